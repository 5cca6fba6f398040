//! Words: quoting, variables and substitutions.

use super::cursor::{Parser, is_delimiter};
use super::{Piece, Pieces, Script, is_assignment, name_length};
use crate::error::Result;

/// How far to look for what tells `((1 + 2))` from `((ls); ls)`.
const ARITHMETIC_LOOKAHEAD: usize = 512;

impl Parser<'_> {
    /// Reads a word, if one comes next.
    pub fn word(&mut self) -> Result<Option<Pieces>> {
        self.skip_blanks();
        let mut pieces = Pieces::new();
        while let Some(next) = self.peek() {
            if !is_delimiter(next) {
                self.unquoted_part(&mut pieces)?;
            } else if self.eat("<(") || self.eat(">(") {
                pieces.push(Piece::Process(self.substitution()?));
            } else if next == '(' && opens_array(&pieces) {
                pieces.extend(self.nested(Self::array)?);
            } else if opens_extended_glob(&pieces) && self.eat("(") {
                pieces.push(Piece::Opaque(self.enclosed(")")?));
            } else {
                break;
            }
        }
        Ok((!pieces.is_empty()).then_some(pieces))
    }

    /// Reads a word, which must come next.
    pub fn required_word(&mut self) -> Result<Pieces> {
        self.word()?.ok_or_else(|| self.expected("a word"))
    }

    /// Reads the inside of double quotes up to `closer`, or without one a whole here-document.
    pub fn interpolated(&mut self, closer: Option<char>) -> Result<Pieces> {
        let mut pieces = Pieces::new();
        loop {
            let mut text = String::new();
            loop {
                text.push_str(
                    self.take_until(|c| matches!(c, '\\' | '$' | '`') || Some(c) == closer),
                );
                if !self.eat("\\") {
                    break;
                }
                match self.peek() {
                    Some('\n') => drop(self.take_character()),
                    next if next == closer || matches!(next, Some('\\' | '$' | '`')) => {
                        text.push_str(self.take_character());
                    }
                    _ => text.push('\\'),
                }
            }
            // An empty piece keeps `""` a word.
            if !text.is_empty() || pieces.is_empty() {
                pieces.push(Piece::Quoted(text));
            }
            match self.peek() {
                next if next == closer => break,
                None => return Err(self.expected("a closing `\"`")),
                Some(_) => pieces.push(self.expansion(Quoting::Double)?),
            }
        }
        self.take_character();
        Ok(pieces)
    }

    /// Whether `((` comes next and opens arithmetic rather than two subshells.
    pub fn at_arithmetic(&self) -> bool {
        let Some(inside) = self.rest.strip_prefix("((") else {
            return false;
        };
        let mut open = 1;
        for (index, byte) in inside.bytes().enumerate().take(ARITHMETIC_LOOKAHEAD) {
            match byte {
                b'(' => open += 1,
                b')' if open == 1 => return inside[index..].starts_with("))"),
                b')' => open -= 1,
                _ => {}
            }
        }
        true
    }

    /// Reads `(( … ))`.
    pub fn arithmetic(&mut self) -> Result<Pieces> {
        self.expect("((")?;
        let pieces = self.enclosed(")")?;
        self.expect(")")?;
        Ok(pieces)
    }

    fn unquoted_part(&mut self, pieces: &mut Pieces) -> Result<()> {
        self.count_part()?;
        if self.eat("\\") {
            match self.take_character() {
                "\n" => {}
                escaped => pieces.push(Piece::Quoted(escaped.to_owned())),
            }
        } else if self.eat("'") {
            pieces.push(Piece::Quoted(self.take_until(|c| c == '\'').to_owned()));
            self.expect("'")?;
        } else if self.eat("$'") {
            pieces.push(Piece::Quoted(self.ansi_c_text()?));
        } else if self.eat("\"") || self.eat("$\"") {
            pieces.extend(self.interpolated(Some('"'))?);
        } else if self.rest.starts_with(['$', '`']) {
            pieces.push(self.expansion(Quoting::None)?);
        } else {
            let first = self.take_character();
            let others = self.take_until(|c| is_delimiter(c) || "\\'\"$`}".contains(c));
            match pieces.last_mut() {
                Some(Piece::Bare(text)) => text.extend([first, others]),
                _ => pieces.push(Piece::Bare([first, others].concat())),
            }
        }
        Ok(())
    }

    /// Reads what starts with `$` or a backquote.
    fn expansion(&mut self, quoting: Quoting) -> Result<Piece> {
        self.count_part()?;
        let is_split = quoting == Quoting::None;
        if self.take_character() == "`" {
            let script = self.backquoted()?;
            return Ok(Piece::Output { script, is_split });
        }
        if self.at_arithmetic() {
            return Ok(Piece::Opaque(self.arithmetic()?));
        }
        if self.eat("(") {
            let script = self.substitution()?;
            return Ok(Piece::Output { script, is_split });
        }
        if self.eat("{") {
            return self.braced_variable(quoting);
        }
        let length = match self.peek() {
            Some('0'..='9' | '@' | '*' | '#' | '?' | '-' | '$' | '!') => 1,
            _ => name_length(self.rest),
        };
        Ok(match self.take(length) {
            "" => Piece::Quoted("$".to_owned()),
            name => Piece::Variable {
                name: name.to_owned(),
                fallback: Pieces::new(),
                is_split,
            },
        })
    }

    fn braced_variable(&mut self, quoting: Quoting) -> Result<Piece> {
        let length = if self.peek() == Some('@') {
            1
        } else {
            name_length(self.rest)
        };
        let name = self.take(length).to_owned();
        let is_array = self.eat("[@]");
        let keeps_value = self.peek() == Some('}')
            || [":-", ":=", "-", "="]
                .iter()
                .any(|operator| self.eat(operator));
        let inside = self.enclosed("}")?;
        if !keeps_value {
            return Ok(Piece::Opaque(inside));
        }
        Ok(Piece::Variable {
            name,
            fallback: inside,
            is_split: is_array || quoting == Quoting::None,
        })
    }

    /// Reads up to `closer`, where blanks and operators are plain text.
    fn enclosed(&mut self, closer: &str) -> Result<Pieces> {
        self.nested(|parser| {
            let mut pieces = Pieces::new();
            while !parser.eat(closer) {
                if parser.rest.is_empty() {
                    return Err(parser.expected(&format!("`{closer}`")));
                }
                if closer == ")" && parser.eat("(") {
                    parser.count_part()?;
                    pieces.push(Piece::Opaque(parser.enclosed(")")?));
                } else {
                    parser.unquoted_part(&mut pieces)?;
                }
            }
            Ok(pieces)
        })
    }

    /// Reads an array as one word, with blanks between its elements.
    fn array(&mut self) -> Result<Pieces> {
        let mut pieces = Pieces::new();
        self.expect("(")?;
        self.skip_lines()?;
        while let Some(element) = self.word()? {
            pieces.extend(element);
            pieces.push(Piece::Quoted(" ".to_owned()));
            self.skip_lines()?;
        }
        self.expect(")")?;
        pieces.pop();
        // Ends the word's bare text, so that no second array can open.
        pieces.push(Piece::Quoted(String::new()));
        Ok(pieces)
    }

    fn substitution(&mut self) -> Result<Script> {
        self.count_part()?;
        // A line that ends inside a substitution does not start the outer line's documents.
        let outer_documents = std::mem::take(&mut self.pending);
        let script = self.script_until(")")?;
        let inner_documents = std::mem::replace(&mut self.pending, outer_documents);
        self.pending.extend(inner_documents);
        Ok(script)
    }

    fn backquoted(&mut self) -> Result<Script> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_until(|c| matches!(c, '`' | '\\')));
            match self.take_character() {
                "`" => return self.aside(&text, |parser| parser.whole_script()),
                "" => return Err(self.expected("a closing backquote")),
                _ if self.rest.starts_with(['`', '\\', '$']) => {
                    text.push_str(self.take_character())
                }
                backslash => text.push_str(backslash),
            }
        }
    }

    /// Reads the rest of `$'…'`.
    fn ansi_c_text(&mut self) -> Result<String> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_until(|c| matches!(c, '\'' | '\\')));
            if !self.eat("\\") {
                self.expect("'")?;
                return Ok(text);
            }
            if self.rest.starts_with(|c: char| c.is_digit(8)) {
                text.extend(self.character_code(8, 3));
                continue;
            }
            match self.take_character() {
                "x" => text.extend(self.character_code(16, 2)),
                "u" => text.extend(self.character_code(16, 4)),
                "n" => text.push('\n'),
                "t" => text.push('\t'),
                quote @ ("'" | "\"" | "\\") => text.push_str(quote),
                other => text.extend(["\\", other]),
            }
        }
    }

    fn character_code(&mut self, radix: u32, max_digits: usize) -> Option<char> {
        let digits = self.rest.chars().take(max_digits);
        let digits = self.take(digits.take_while(|c| c.is_digit(radix)).count());
        char::from_u32(u32::from_str_radix(digits, radix).ok()?)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Double,
}

fn opens_array(pieces: &[Piece]) -> bool {
    matches!(pieces, [Piece::Bare(text)] if text.ends_with('=') && is_assignment(text))
}

fn opens_extended_glob(pieces: &[Piece]) -> bool {
    matches!(pieces.last(), Some(Piece::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']))
}
