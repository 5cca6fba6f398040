//! Keeps a removed item of Pipa's removed, though another branch has imported it too.
//!
//! To git, that branch added the item's file and this one never had it, so a merge brings it back.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::sys::codes;
use crate::sys::store::{Change, Stamp};

const FOLDER: &str = ".removed";

/// A file for each imported item that was removed. One each, so that they merge.
pub struct Tombstones {
    path: PathBuf,
    stamp: Option<Stamp>,
    names: HashSet<String>,
}

impl Tombstones {
    /// Those of the collection in `folder`. None is read yet.
    pub fn new(folder: &Path) -> Self {
        Self {
            path: folder.join(FOLDER),
            stamp: None,
            names: HashSet::default(),
        }
    }

    /// Reads them again, and returns whether they have changed.
    pub fn refresh(&mut self) -> bool {
        let stamp = Stamp::of(&self.path);
        if stamp == self.stamp && (stamp.is_some() || self.names.is_empty()) {
            return false;
        }
        let entries = self.path.read_dir().into_iter().flatten().flatten();
        let names = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        self.stamp = stamp.filter(Stamp::is_settled);
        std::mem::replace(&mut self.names, names) != self.names
    }

    /// Whether the item with this code was removed.
    pub fn has(&self, code: &str) -> bool {
        !self.names.is_empty() && self.names.contains(&codes::derived(code.as_bytes()))
    }

    /// The file that marks `code` as removed.
    pub fn mark(code: &str) -> Change {
        Change {
            name: format!("{FOLDER}/{}", codes::derived(code.as_bytes())),
            base: None,
            text: Some(format!("{code}\n")),
        }
    }
}
