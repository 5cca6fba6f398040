//! The one error type that crosses to JavaScript.

use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::json;

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure with a kind for programs and a message for people.
#[derive(Clone, Debug)]
pub struct Error {
    /// What a caller can branch on.
    pub kind: ErrorKind,
    /// The cause and, where there is one, the fix.
    pub message: String,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The caller sent something that cannot be used.
    InvalidInput,
    /// Nothing has the code or id that was given.
    NotFound,
    /// A stored file does not parse.
    Unreadable,
    /// A program could not be started.
    Spawn,
    /// A peer's process ended.
    Exited,
    /// A peer did not answer in time.
    Timeout,
    /// A peer broke its protocol.
    Protocol,
    /// A peer answered with an error.
    Agent,
    /// A peer wants the user to sign in.
    AuthRequired,
    /// A peer does not offer what was asked for.
    Unsupported,
    /// Input went past a stated limit.
    Limit,
    /// Earlier work is still running.
    Busy,
    /// The caller cancelled the work.
    Cancelled,
    /// The handle was closed.
    Closed,
    /// A file, socket or download failed.
    Io,
    /// A fault in this crate.
    Internal,
}

impl ErrorKind {
    /// The value of `error.kind` in JavaScript.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidInput => "invalid_input",
            Self::NotFound => "not_found",
            Self::Unreadable => "unreadable",
            Self::Spawn => "spawn",
            Self::Exited => "exited",
            Self::Timeout => "timeout",
            Self::Protocol => "protocol",
            Self::Agent => "agent",
            Self::AuthRequired => "auth_required",
            Self::Unsupported => "unsupported",
            Self::Limit => "limit",
            Self::Busy => "busy",
            Self::Cancelled => "cancelled",
            Self::Closed => "closed",
            Self::Io => "io",
            Self::Internal => "internal",
        }
    }

    /// Makes an error of this kind.
    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            kind: self,
            message: message.into(),
        }
    }
}

impl Error {
    /// Turns a bare cause into "Could not read `path`: cause."
    pub fn reading(self, path: &Path) -> Self {
        self.kind.because(format!(
            "Could not read {}: {}.",
            path.display(),
            self.message
        ))
    }
}

/// An error of the kind [`ErrorKind::InvalidInput`].
pub fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidInput.because(message)
}

/// Says what was being done when the system refused.
pub trait IoContext<T> {
    /// Turns a failure into "Could not `action` `path`: cause".
    fn while_trying_to(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn while_trying_to(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| {
            ErrorKind::Io.because(format!("Could not {action} {}: {error}", path.display()))
        })
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        json!({ "kind": self.kind.name(), "message": self.message }).serialize(serializer)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
