//! The parser's place in the text, and its limits.

use super::redirects::PendingDocument;
use crate::error::{Error, Result, invalid};
use crate::policy::shell::limits;
use crate::sys::text::excerpt;

/// A recursive-descent parser. Its grammar is in the modules beside this one.
pub struct Parser<'a> {
    /// The text not yet read.
    pub rest: &'a str,
    /// Here-documents whose text starts on the next line.
    pub pending: Vec<PendingDocument>,
    depth: usize,
    parts: usize,
}

/// Whether `character` ends a word unless it is quoted.
pub fn is_delimiter(character: char) -> bool {
    matches!(
        character,
        ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>'
    )
}

impl<'a> Parser<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self {
            rest: text,
            pending: Vec::new(),
            depth,
            parts: 0,
        }
    }

    /// Parses one level deeper. Every cycle in the grammar passes through here.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth = limits::deeper(self.depth)?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses other text within this parser's limits.
    pub fn aside<T>(
        &mut self,
        text: &str,
        parse: impl FnOnce(&mut Parser<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut inner = Parser::new(text, limits::deeper(self.depth)?);
        inner.parts = self.parts;
        let parsed = parse(&mut inner);
        self.parts = inner.parts;
        parsed
    }

    /// Counts one part of a word, which keeps the tree small.
    pub fn count_part(&mut self) -> Result<()> {
        self.parts += 1;
        if self.parts > limits::MAX_PARTS {
            return Err(limits::too_complex());
        }
        Ok(())
    }

    /// The next character.
    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    /// Reads the next `length` bytes.
    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Reads one character, or nothing at the end.
    pub fn take_character(&mut self) -> &'a str {
        self.take(self.peek().map_or(0, char::len_utf8))
    }

    /// Reads up to the first character that `is_end` accepts, or to the end.
    pub fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(is_end).unwrap_or(self.rest.len()))
    }

    /// Reads `text` if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest.starts_with(text);
        if is_next {
            self.take(text.len());
        }
        is_next
    }

    /// Whether `keyword` comes next as a whole word.
    pub fn at_keyword(&self, keyword: &str) -> bool {
        self.rest
            .strip_prefix(keyword)
            .is_some_and(|after| after.is_empty() || after.starts_with(is_delimiter))
    }

    /// Reads `keyword` if it is the next word.
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    /// Reads `text`, which must come next.
    pub fn expect(&mut self, text: &str) -> Result<()> {
        self.skip_blanks();
        if self.eat(text) {
            return Ok(());
        }
        Err(self.expected(&format!("`{text}`")))
    }

    /// Skips blanks, continued lines and a comment.
    pub fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            if !self.eat("\\\n") {
                break;
            }
        }
        if self.rest.starts_with('#') {
            self.take_until(|character| character == '\n');
        }
    }

    /// Skips blanks and line ends, reading the here-documents that follow them.
    pub fn skip_lines(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_documents()?;
            self.skip_blanks();
        }
        Ok(())
    }

    /// The error for a place where `wanted` is missing.
    pub fn expected(&self, wanted: &str) -> Error {
        let place = match self.rest.lines().next() {
            None => "at the end".to_owned(),
            Some("") => "at the end of a line".to_owned(),
            Some(line) => format!("before `{}`", excerpt(line, 40)),
        };
        invalid(format!(
            "The command is not valid Bash: expected {wanted} {place}. \
             Correct its syntax or quoting and send it again."
        ))
    }
}
