//! The storage layer. Files are the truth, and memory is only ever a cache of them.
//!
//! Writers take a folder's [`Lock`], read what they change from disk, and replace it in one
//! rename. Readers take no lock. docs/architecture.md lists what this promises.

mod folder;
mod journal;
mod list;
mod lock;
mod numbers;
mod queue;
mod snapshot;
mod watch;

pub use folder::{Filing, Folder};
pub use list::ListFile;
pub use lock::{Change, Lock};
pub use queue::{Queue, off_thread};
use serde_json::{Map, Value};
pub use snapshot::{Snapshot, Stamp};

use super::json;
use crate::error::{Error, ErrorKind, Result};

/// A JSON object, in the order that it was written.
pub type Fields = Map<String, Value>;

/// The key under which each file says which format it has.
pub const VERSION_KEY: &str = "formatVersion";
/// The format that this release writes.
pub const VERSION: u64 = 1;

/// Refuses a format that a later release wrote. A file with no version is of the first.
pub fn check_version(fields: &Fields) -> Result<()> {
    let Some(version) = fields.get(VERSION_KEY).filter(|value| !value.is_null()) else {
        return Ok(());
    };
    let number = version.as_f64();
    match number.or_else(|| version.as_str()?.trim().parse().ok()) {
        Some(number) if number <= VERSION as f64 => Ok(()),
        Some(number) => Err(ErrorKind::Unsupported.because(format!(
            "it has format {number}, and this pi-bosun reads up to {VERSION}. Update pi-bosun"
        ))),
        None => Err(ErrorKind::Unreadable.because(format!("`{VERSION_KEY}` is not a number"))),
    }
}

/// Parses a stored file as JSON.
pub fn parse_json(text: &str) -> Result<Value> {
    json::parse(text).map_err(|error| syntax_error("JSON", text, &error))
}

/// JSON with one value on each line, which is what git merges best.
pub fn pretty_json(fields: &Fields) -> String {
    serde_json::to_string_pretty(fields).expect("the keys are strings") + "\n"
}

/// The same in place of the text `previous`, whose numbers keep all their digits.
pub fn pretty_json_over(previous: &str, fields: &Fields) -> String {
    let spelled = numbers::Spelled::object(fields, previous);
    serde_json::to_string_pretty(&spelled).expect("the keys are strings") + "\n"
}

/// Explains why `text` is not valid `language`.
pub fn syntax_error(language: &str, text: &str, cause: &dyn std::fmt::Display) -> Error {
    let has_conflict = text.lines().any(|line| line.starts_with("<<<<<<< "));
    ErrorKind::Unreadable.because(match has_conflict {
        true => "it has an unresolved merge conflict".to_owned(),
        false => format!("it is not valid {language}: {cause}"),
    })
}
