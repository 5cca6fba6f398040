//! What a Bash command line would run, worked out without running it.
//!
//! Every branch counts as taken, in the order written. The contents of script files, and what
//! other languages or other machines are told to do, stay unseen.

mod expand;
pub(super) mod limits;
mod options;
mod output;
mod scope;
mod syntax;
mod walk;
mod word;
mod wrappers;

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::sys::text::excerpt;
pub use options::{Options, is_listed};
pub use word::{UNKNOWN, Word, program_name};
pub use wrappers::GIT_VALUED_OPTIONS;

/// Lists what `line` would run if started in `folder`.
///
/// A wrapper such as `sudo` is listed, and then what it runs. The commands of a substitution come
/// before the command that uses them. Fails if the line does not parse or is past a limit.
pub fn invocations(line: &str, folder: &Path, home: &Path) -> Result<Vec<Invocation>> {
    limits::check_length(line)?;
    let mut walker = walk::Walker::new(folder, home);
    walker.source(line, &Word::unknown())?;
    Ok(walker.found)
}

/// One run of a program, builtin or function.
#[derive(Debug, Default)]
pub struct Invocation {
    /// The program and its arguments. Empty for redirections that belong to no single program.
    pub words: Vec<Word>,
    /// The files that it is redirected from and to.
    pub redirections: Vec<Redirection>,
    /// Its working folder, which may hold [`UNKNOWN`].
    pub folder: PathBuf,
    /// What its first word names.
    pub callee: Callee,
    /// The variables that the line has assigned since the invocation before it.
    pub assigned: Vec<String>,
    /// The places in the list of the invocations whose output it would run as code.
    pub code_from: Range<usize>,
}

/// What the first word of an invocation names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Callee {
    /// A program or a builtin.
    #[default]
    Program,
    /// A function that the line defines. Its commands are listed too.
    Function,
    /// The function that it is itself part of, in a new process.
    ForkOfItself,
}

/// A file that the shell opens for a command.
#[derive(Debug)]
pub enum Redirection {
    /// It is only read.
    Read(Word),
    /// It is created, replaced or appended to.
    Write(Word),
}

impl Invocation {
    /// The [`program_name`] of the first word, which may hold [`UNKNOWN`]. Empty without one.
    pub fn program(&self) -> String {
        self.words
            .first()
            .map_or_else(String::new, |word| program_name(&word.text))
    }

    /// The words after the program.
    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The start of the command, to quote in a message.
    pub fn show(&self) -> String {
        let words: Vec<_> = self.words.iter().map(Word::as_str).collect();
        excerpt(&words.join(" "), 80)
            .replace(UNKNOWN, "…")
            .replace('\n', " ")
    }
}
