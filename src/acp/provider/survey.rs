//! Telling which files of a project have changed between two moments.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use crate::sys::store::Stamp;

const MAX_FILES: usize = 200_000;
/// These change when a project is only looked at, or are the plan's own.
const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", ".pi/context-optimizer"];

/// The files under a folder, at one moment.
pub struct Survey {
    root: PathBuf,
    stamps: BTreeMap<PathBuf, Stamp>,
}

impl Survey {
    /// Waits on the disk.
    pub fn of(root: PathBuf) -> Self {
        let entries = WalkDir::new(&root)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry));
        let files = entries
            .flatten()
            .filter(|entry| !entry.file_type().is_dir());
        let stamped = |file: DirEntry| {
            let path = file.path().strip_prefix(&root).ok()?;
            Some((path.to_owned(), Stamp::of(file.path())?))
        };
        Self {
            stamps: files.take(MAX_FILES).filter_map(stamped).collect(),
            root,
        }
    }

    /// A new survey, and the files that were written, added or removed since this one, but for
    /// those last written after `until`. Waits on the disk.
    pub fn repeat(self, until: Option<SystemTime>) -> (Self, Vec<PathBuf>) {
        let next = Self::of(self.root.clone());
        let now = &next.stamps;
        let has_changed = |path: &&PathBuf| {
            let stamp = Stamp::of(&self.root.join(path));
            self.stamps.get(*path) != stamp.as_ref()
        };
        let added = now.keys().filter(|path| !self.stamps.contains_key(*path));
        let gone_or_written = self.stamps.keys().filter(|path| {
            // One that has only moved past the limit is looked at again.
            now.get(*path) != self.stamps.get(*path) && has_changed(path)
        });
        let mut changes: Vec<PathBuf> = added.chain(gone_or_written).cloned().collect();
        if let Some(until) = until {
            let written_at = |path: &Path| self.root.join(path).symlink_metadata()?.modified();
            changes.retain(|path| !written_at(path).is_ok_and(|time| time > until));
        }
        changes.sort();
        (next, changes)
    }
}

fn is_skipped(entry: &DirEntry) -> bool {
    let path: &Path = entry.path();
    // Cargo and other tools mark their output with this file.
    entry.file_type().is_dir()
        && (SKIPPED_FOLDERS.iter().any(|name| path.ends_with(name))
            || path.join("CACHEDIR.TAG").exists())
}
