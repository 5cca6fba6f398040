//! Events that a session could not hand over, left in a file for the next server to find.
//!
//! Without it, a result would be lost when Pi quits while no broker runs.

use std::path::PathBuf;

use super::link::Event;
use super::paths::Paths;
use crate::error::Result;
use crate::sys::{files, json};

const SUFFIX: &str = ".spool-v1.json";

/// Saves everything that the Pi with this `instance` id has yet to hand over.
pub fn write(paths: &Paths, instance: &str, events: &[Event]) -> Result<()> {
    files::create_private_folder(&paths.journal())?;
    files::replace_private(
        &path_of(paths, instance),
        json::stringify(&events).as_bytes(),
    )
}

pub fn remove(paths: &Paths, instance: &str) {
    std::fs::remove_file(path_of(paths, instance)).ok();
}

/// The spool files that are there now.
pub fn list(paths: &Paths) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(paths.journal())
        .into_iter()
        .flatten()
        .flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| path.to_string_lossy().ends_with(SUFFIX))
        .collect()
}

fn path_of(paths: &Paths, instance: &str) -> PathBuf {
    paths.journal().join(format!("{instance}{SUFFIX}"))
}
