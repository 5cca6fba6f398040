//! Telling a program's options from its operands, as `getopt_long` does.
//!
//! Lists of names are written as one string with blanks between them, which keeps tables short.

use super::Word;

/// No real group of short options, as in `-xzvf`, is longer.
const MAX_GROUPED_LETTERS: usize = 16;

/// Whether `name` is one of the blank-separated `names`.
pub fn is_listed(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name) && !name.is_empty()
}

/// A program's arguments, sorted.
#[derive(Default)]
pub struct Options<'a> {
    /// The arguments that are neither options nor their values.
    pub operands: Vec<&'a Word>,
    /// How many of the operands follow `--`.
    pub after_separator: usize,
    given: Vec<(String, Option<Word>)>,
}

impl<'a> Options<'a> {
    /// Reads options wherever they stand. Those listed in `valued` take a value.
    pub fn anywhere(mut arguments: &'a [Word], valued: &str) -> Self {
        let mut options = Self::default();
        loop {
            match options.read(arguments, valued) {
                [] => return options,
                [separator, rest @ ..] if separator.text == "--" => {
                    options.operands.extend(rest);
                    options.after_separator = rest.len();
                    return options;
                }
                [operand, rest @ ..] => {
                    options.operands.push(operand);
                    arguments = rest;
                }
            }
        }
    }

    /// Reads the options before the first operand, and returns the arguments from there on.
    pub fn leading(arguments: &'a [Word], valued: &str) -> (Self, &'a [Word]) {
        let mut options = Self::default();
        match options.read(arguments, valued) {
            [separator, rest @ ..] if separator.text == "--" => (options, rest),
            rest => (options, rest),
        }
    }

    /// Whether any of `names` was given.
    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(given, _)| means(given, names))
    }

    /// Whether no option but `names` was given.
    pub fn has_only(&self, names: &str) -> bool {
        self.given.iter().all(|(given, _)| means(given, names))
    }

    /// The first value given for any of `names`.
    pub fn value(&self, names: &str) -> Option<&Word> {
        self.values(names).next()
    }

    /// Every value given for any of `names`.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &Word> {
        self.given
            .iter()
            .filter(move |(given, _)| means(given, names))
            .filter_map(|(_, value)| value.as_ref())
    }

    /// Whether the first operands are the blank-separated `subcommands`.
    pub fn starts_with(&self, subcommands: &str) -> bool {
        let mut operands = self.operands.iter();
        subcommands
            .split_whitespace()
            .all(|name| operands.next().is_some_and(|operand| operand.text == name))
    }

    fn read(&mut self, mut arguments: &'a [Word], valued: &str) -> &'a [Word] {
        while let [argument, rest @ ..] = arguments
            && argument.text.starts_with('-')
            && !matches!(argument.as_str(), "-" | "--")
        {
            arguments = rest;
            self.add(argument, valued);
            if let Some((name, value @ None)) = self.given.last_mut()
                && is_listed(valued, name)
                && let [next, rest @ ..] = arguments
            {
                *value = Some(next.clone());
                arguments = rest;
            }
        }
        arguments
    }

    fn add(&mut self, argument: &Word, valued: &str) {
        let text = argument.as_str();
        if text.starts_with("--") {
            self.given.push(match text.split_once('=') {
                Some((name, value)) => (name.to_owned(), Some(argument.with_text(value))),
                None => (text.to_owned(), None),
            });
            return;
        }
        for (index, letter) in text.char_indices().skip(1).take(MAX_GROUPED_LETTERS) {
            let name = format!("-{letter}");
            let attached = &text[index + letter.len_utf8()..];
            if !attached.is_empty() && is_listed(valued, &name) {
                self.given.push((name, Some(argument.with_text(attached))));
                return;
            }
            self.given.push((name, None));
        }
    }
}

/// A long option may be cut short, as in `--har`.
fn means(given: &str, names: &str) -> bool {
    let may_be_short_for = |name: &str| given.len() > "--ab".len() && name.starts_with(given);
    names
        .split(' ')
        .any(|name| name == given || may_be_short_for(name))
}
