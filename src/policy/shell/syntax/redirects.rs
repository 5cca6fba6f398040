//! Redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::Parser;
use super::{Piece, Pieces, Redirect};
use crate::error::Result;

/// Each comes before those that it starts with.
const OPERATORS: [&str; 12] = [
    "<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">",
];

const QUOTES: [char; 3] = ['\'', '"', '\\'];

/// A here-document whose operator has been read, but not yet its text.
pub struct PendingDocument {
    delimiter: String,
    is_literal: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Pieces>>,
}

impl Parser<'_> {
    /// Reads a redirection, if one comes next.
    pub fn redirect(&mut self) -> Result<Option<Redirect>> {
        self.skip_blanks();
        let after_descriptor = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_process = after_descriptor.starts_with("<(") || after_descriptor.starts_with(">(");
        let operator = OPERATORS
            .into_iter()
            .find(|operator| !is_process && after_descriptor.starts_with(operator));
        let Some(operator) = operator else {
            return Ok(None);
        };
        self.rest = &after_descriptor[operator.len()..];
        self.skip_blanks();

        let from_target = self.rest;
        let target = self.required_word()?;
        Ok(Some(match operator {
            "<<" | "<<-" => {
                let written = &from_target[..from_target.len() - self.rest.len()];
                let text = Rc::default();
                self.pending.push(PendingDocument {
                    delimiter: written.replace(QUOTES, ""),
                    is_literal: written.contains(QUOTES),
                    strips_tabs: operator == "<<-",
                    text: Rc::clone(&text),
                });
                Redirect::Text(text)
            }
            "<<<" => Redirect::Text(Rc::new(target.into())),
            "<" => Redirect::Read(target),
            "<&" | ">&" => Redirect::Duplicate(target),
            _ => Redirect::Write(target),
        }))
    }

    /// Reads the text of each here-document that the line just ended has opened.
    pub fn read_documents(&mut self) -> Result<()> {
        for document in std::mem::take(&mut self.pending) {
            let text = self.document_text(&document);
            let pieces = if document.is_literal {
                vec![Piece::Quoted(text)]
            } else {
                self.aside(&text, |parser| parser.interpolated(None))?
            };
            document.text.get_or_init(|| pieces);
        }
        Ok(())
    }

    /// Like Bash, takes the end of the text in place of a missing delimiter.
    fn document_text(&mut self, document: &PendingDocument) -> String {
        let mut text = String::new();
        while !self.rest.is_empty() {
            if document.strips_tabs {
                self.rest = self.rest.trim_start_matches('\t');
            }
            let length = self.rest.find('\n').map_or(self.rest.len(), |end| end + 1);
            match self.rest[..length].strip_prefix(&document.delimiter) {
                Some("" | "\n") => {
                    self.take(length);
                    break;
                }
                // Bash lets a substitution close on the delimiter's own line.
                Some(after) if matches!(after.trim_end(), ")" | ")\"") => {
                    self.take(document.delimiter.len());
                    break;
                }
                _ => text.push_str(self.take(length)),
            }
        }
        text
    }
}
