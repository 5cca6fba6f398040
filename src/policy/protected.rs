//! Whether a path that a command would write is protected, or is a disk.

use std::path::{Path, PathBuf};

use super::shell::{UNKNOWN, Word};
use crate::sys::text::excerpt;

/// How the names of disks under `/dev` start.
const DISKS: [&str; 12] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper", "dm-", "md", "loop",
];

/// The most folders and entries that are read to match the wildcards of one line.
const MAX_ENTRIES: usize = 10_000;

/// Checks the paths that one line would write.
pub struct Protection<'a> {
    cwd: &'a Path,
    protected: &'a dyn Fn(&Path) -> Option<String>,
    entries_left: usize,
}

impl<'a> Protection<'a> {
    /// For a line that starts in `cwd`.
    pub fn new(cwd: &'a Path, protected: &'a dyn Fn(&Path) -> Option<String>) -> Self {
        Self {
            cwd,
            protected,
            entries_left: MAX_ENTRIES,
        }
    }

    /// The refusal for writing `target` from `folder`, if there is one.
    pub fn check(&mut self, target: &Word, folder: &Path) -> Option<String> {
        let path = target.path_from(folder);
        if is_disk(&path) {
            return Some(format!(
                "Writing to `{}` is refused: it would overwrite a disk. Write to a file instead.",
                excerpt(&path.to_string_lossy(), 80).replace(UNKNOWN, "…")
            ));
        }
        let mut candidates = self.under_project_folders(&path);
        if path.has_root() {
            if target.is_pattern || folder.to_string_lossy().contains(['*', '?']) {
                candidates.extend(self.matching(&path));
            }
            candidates.push(path);
        }
        candidates.iter().find_map(|path| (self.protected)(path))
    }

    /// The unknown folder in `$root/a/b` may well be the project's, as from `git rev-parse`.
    fn under_project_folders(&self, path: &Path) -> Vec<PathBuf> {
        let unknown_folder = path
            .ancestors()
            .skip(1)
            .find(|folder| folder.ends_with(UNKNOWN));
        let Some(known_end) = unknown_folder.and_then(|folder| path.strip_prefix(folder).ok())
        else {
            return Vec::new();
        };
        self.cwd
            .ancestors()
            .map(|root| root.join(known_end))
            .collect()
    }

    /// The paths that `pattern` stands for. Only the folders themselves can tell.
    fn matching(&mut self, pattern: &Path) -> Vec<PathBuf> {
        let mut paths = vec![PathBuf::new()];
        for component in pattern.components() {
            let name = component.as_os_str().to_string_lossy();
            if name.contains(['*', '?', '[']) {
                paths = paths
                    .iter()
                    .flat_map(|folder| self.entries(folder, &name))
                    .collect();
            } else {
                paths.iter_mut().for_each(|path| path.push(component));
            }
        }
        paths
    }

    fn entries(&mut self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        if self.entries_left == 0 {
            return Vec::new();
        }
        self.entries_left -= 1;
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries
            .take(self.entries_left)
            .inspect(|_| self.entries_left -= 1)
            .filter(|entry| may_match(pattern, &entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect()
    }
}

fn is_disk(path: &Path) -> bool {
    let device = path.strip_prefix("/dev").ok().and_then(Path::to_str);
    device.is_some_and(|device| DISKS.iter().any(|start| device.starts_with(start)))
}

/// Compares only the text before the first wildcard and after the last, which errs on the side
/// of a match and takes no time.
fn may_match(pattern: &str, name: &str) -> bool {
    let start = pattern.split(['*', '?', '[']).next().unwrap_or_default();
    let end = pattern.rsplit(['*', '?', ']']).next().unwrap_or_default();
    let is_hidden = name.starts_with('.') && !start.starts_with('.');
    !is_hidden && name.starts_with(start) && name.ends_with(end)
}
