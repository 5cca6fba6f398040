//! Turning words as written into words as received, and following the commands inside them.

use super::syntax::{Piece, Pieces};
use super::walk::Walker;
use super::word::MAX_PATH_BYTES;
use super::{UNKNOWN, Word};
use crate::error::Result;

/// A word whose braces give more alternatives than this counts as unknown.
const MAX_ALTERNATIVES: usize = 256;

/// The words that one written word has given so far.
#[derive(Default)]
struct Fields {
    words: Vec<Word>,
    /// Whether the next text continues the last word.
    is_open: bool,
}

impl Fields {
    fn append(&mut self, text: &Word) {
        match self.words.last_mut() {
            Some(last) if self.is_open => last.append(text),
            _ => self.words.push(text.clone()),
        }
        self.is_open = true;
    }
}

impl Walker {
    /// Expands the words of a command.
    pub fn expand_all(&mut self, written: &[Pieces], input: &Word) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        for pieces in written {
            let has_braces = pieces
                .iter()
                .any(|piece| matches!(piece, Piece::Bare(text) if text.contains('{')));
            for word in self.fields(pieces, input)? {
                if has_braces && word.text.len() <= MAX_PATH_BYTES {
                    words.extend(self.alternatives(&word)?);
                } else {
                    words.push(word);
                }
            }
        }
        Ok(words)
    }

    /// Expands a word that the shell does not split, such as an assignment.
    pub fn expand(&mut self, pieces: &[Piece], input: &Word) -> Result<Word> {
        let mut word = Word::default();
        for (index, piece) in pieces.iter().enumerate() {
            word.append(&self.value(piece, index, input)?);
        }
        Ok(word)
    }

    fn fields(&mut self, pieces: &[Piece], input: &Word) -> Result<Vec<Word>> {
        let mut fields = Fields::default();
        for (index, piece) in pieces.iter().enumerate() {
            // `"$@"` keeps each parameter whole.
            if matches!(piece, Piece::Variable { name, .. } if name == "@")
                && !self.scope.parameters.is_empty()
            {
                for (index, parameter) in self.scope.parameters.iter().enumerate() {
                    self.budget.spend(parameter.text.len())?;
                    fields.is_open &= index == 0;
                    fields.append(parameter);
                }
                continue;
            }
            let mut value = self.value(piece, index, input)?;
            if !matches!(
                piece,
                Piece::Variable { is_split: true, .. } | Piece::Output { is_split: true, .. }
            ) {
                fields.append(&value);
                continue;
            }
            value.is_pattern |= has_wildcard(&value.text);
            for (index, field) in value.text.split([' ', '\t', '\n']).enumerate() {
                self.budget.spend(0)?;
                fields.is_open &= index == 0;
                if !field.is_empty() {
                    fields.append(&value.with_text(field));
                }
            }
        }
        Ok(fields.words)
    }

    /// The text of the piece at `index` in its word.
    fn value(&mut self, piece: &Piece, index: usize, input: &Word) -> Result<Word> {
        let value = match piece {
            Piece::Quoted(text) => Word::new(text),
            Piece::Bare(text) => Word {
                is_pattern: has_wildcard(text),
                ..Word::new(self.with_home(text, index))
            },
            Piece::Variable { name, .. } if matches!(name.as_str(), "@" | "*") => {
                match self.scope.parameters.make_contiguous() {
                    [] => Word::unknown(),
                    parameters => Word::joined(parameters),
                }
            }
            Piece::Variable { name, fallback, .. } => {
                self.budget.spend(name.len())?;
                let fallback = self.nested(|walker| walker.expand(fallback, input))?;
                match self.scope.get(name) {
                    Some(value) if !value.text.is_empty() || fallback.text.is_empty() => {
                        value.clone()
                    }
                    _ if fallback.text.is_empty() => Word::unknown(),
                    _ => fallback,
                }
            }
            Piece::Output { script, .. } => {
                let output = self.subshell(|walker| walker.script(script, input))?;
                output.with_text(output.text.trim_end_matches('\n'))
            }
            Piece::Process(script) => self
                .subshell(|walker| walker.script(script, input))?
                .with_text(format!("/dev/fd/{UNKNOWN}")),
            Piece::Opaque(pieces) => self
                .nested(|walker| walker.expand(pieces, input))?
                .with_text(UNKNOWN),
        };
        self.budget.spend(value.text.len())?;
        Ok(value)
    }

    /// `~` is the home folder at the start of a word, and of the value in `name=value`.
    fn with_home(&self, text: &str, index: usize) -> String {
        let home = self.scope.get("HOME").map_or(UNKNOWN, Word::as_str);
        match text.split_once('~') {
            Some((before, after))
                if index == 0
                    && (before.is_empty() || before.ends_with('='))
                    && (after.is_empty() || after.starts_with('/')) =>
            {
                [before, home, after].concat()
            }
            _ => text.to_owned(),
        }
    }

    /// Expands `{a,b}`. The numbers of `{1..9}` count as unknown.
    fn alternatives(&mut self, word: &Word) -> Result<Vec<Word>> {
        let mut finished = Vec::new();
        let mut unfinished = vec![word.text.clone()];
        while let Some(text) = unfinished.pop() {
            match innermost_braces(&text) {
                None => finished.push(word.with_text(text)),
                Some((before, choices, after)) => {
                    let choices = if choices.contains(',') {
                        choices
                    } else {
                        UNKNOWN
                    };
                    for choice in choices.rsplit(',') {
                        self.budget.spend(text.len())?;
                        unfinished.push([before, choice, after].concat());
                    }
                }
            }
            if finished.len() + unfinished.len() > MAX_ALTERNATIVES {
                let start = word.text.split('{').next().unwrap_or_default();
                return Ok(vec![word.with_text([start, UNKNOWN].concat())]);
            }
        }
        Ok(finished)
    }
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?']) || (text.contains('[') && text.contains(']'))
}

/// The text before, inside and after the first braces that expand and hold no others.
fn innermost_braces(text: &str) -> Option<(&str, &str, &str)> {
    let mut opened_at = None;
    for (index, brace) in text.match_indices(['{', '}']) {
        if brace == "{" {
            opened_at = Some(index);
        } else if let Some(start) = opened_at.take() {
            let inside = &text[start + 1..index];
            if inside.contains(',') || inside.contains("..") {
                return Some((&text[..start], inside, &text[index + 1..]));
            }
        }
    }
    None
}
