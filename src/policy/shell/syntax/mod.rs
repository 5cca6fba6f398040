//! Bash's grammar, as a tree that keeps only what decides which programs run.
//!
//! The parser never backtracks and counts its depth, because it runs inside Pi's process on
//! whatever a model wrote. brush-parser 0.4 does neither, and loses its place in a commit message
//! given as `"$(cat <<'EOF' …)"`.

mod commands;
mod cursor;
mod redirects;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

use crate::error::Result;
use cursor::Parser;

/// Parses `text`, which is itself nested `depth` levels deep.
pub fn parse(text: &str, depth: usize) -> Result<Script> {
    Parser::new(text, depth).whole_script()
}

/// Pipelines in the order written, whichever of `;`, `&&` and `||` joins them.
pub type Script = Vec<Pipeline>;

/// Commands joined by `|`.
pub struct Pipeline {
    /// At least one.
    pub commands: Vec<Command>,
    /// Whether `&` follows.
    pub is_background: bool,
}

/// One stage of a pipeline.
pub struct Command {
    /// What it does.
    pub form: Form,
    /// Its redirections, in the order written.
    pub redirects: Vec<Redirect>,
}

/// The kinds of command.
pub enum Form {
    /// Assignments, then a program and its arguments. Either part may be empty.
    Simple {
        assignments: Vec<Pieces>,
        words: Vec<Pieces>,
    },
    /// `( … )`.
    Subshell(Script),
    /// `{ … }`, or all conditions and branches of an `if`, `while` or `until`.
    Group(Script),
    /// `for name in values`, or `select`.
    Loop {
        variable: String,
        values: Vec<Pieces>,
        body: Script,
    },
    /// `case`, `[[ … ]]`, `(( … ))` or `for (( … ))`: words that are expanded but not run.
    Test { words: Vec<Pieces>, body: Script },
    /// The definition of a function.
    Function { name: String, body: Rc<Command> },
}

/// A redirection.
pub enum Redirect {
    /// `<`.
    Read(Pieces),
    /// `>`, `>>`, `&>` and the like.
    Write(Pieces),
    /// `>&` or `<&`, which is followed by a descriptor or else a file to write.
    Duplicate(Pieces),
    /// A here-string, or a here-document, which is filled in when its line ends.
    Text(Rc<OnceCell<Pieces>>),
}

/// A word before it is expanded.
pub type Pieces = Vec<Piece>;

/// A part of a word.
pub enum Piece {
    /// Text in which `~`, braces and wildcards are special.
    Bare(String),
    /// Text that stands for itself.
    Quoted(String),
    /// `$name`, `${name}` or `${name:-fallback}`.
    Variable {
        name: String,
        fallback: Pieces,
        is_split: bool,
    },
    /// `$( … )` or backquotes.
    Output { script: Script, is_split: bool },
    /// `<( … )` or `>( … )`.
    Process(Script),
    /// An expansion whose value is not worked out, though it may hold commands.
    Opaque(Pieces),
}

/// The length of the variable name that `text` starts with.
fn name_length(text: &str) -> usize {
    text.bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        .count()
}

/// Whether `text` starts with `name=`, `name+=` or `name[index]=`.
fn is_assignment(text: &str) -> bool {
    let (name, rest) = text.split_at(name_length(text));
    let is_element = rest.starts_with('[') && rest.contains("]=");
    !name.is_empty() && (rest.starts_with('=') || rest.starts_with("+=") || is_element)
}
