//! Sends a model that reaches for the backlog's files to the `backlog` tool.

use std::path::{Path, PathBuf};

use super::import;
use super::kind::{Kind, MAX_FILE_BYTES, PIPA_BACKLOG};
use super::layout::{Layout, Place};
use super::record::Record;
use crate::error::ErrorKind;
use crate::pi::paths;
use crate::policy::shell;
use crate::sys::files;
use crate::sys::store::{ListFile, Snapshot};

/// Knows the backlog's files by any path that leads to them.
pub struct Guard {
    folder: PathBuf,
}

impl Guard {
    /// The guard of the project at `place`.
    pub fn new(place: &Place) -> Self {
        Self {
            folder: files::real_path(&Layout::find(place).folder(Kind::Backlog)),
        }
    }

    /// Why Pi's `read`, `write`, `edit` or `find` may not use `path`, as the model wrote it.
    pub fn check_tool(&self, place: &Place, tool: &str, path: &str) -> Option<String> {
        let path = files::real_path(&paths::resolve(path, &place.cwd));
        // Where the backlog shares a folder with other files, searching there is no mistake.
        let is_search = tool == "find" && self.is_folder(&path) && !place.cwd.starts_with(&path);
        let advice = match tool {
            "read" | "find" => "`list`, `select` or `get`",
            _ => "`instantiate`, `update-frontmatter`, `update-body` or `update-metadata`",
        };
        (is_search || self.protects(&path)).then(|| {
            format!(
                "{} is part of the backlog. Use the `backlog` tool instead: {advice}.",
                path.display()
            )
        })
    }

    /// Why a shell may not write to `path`, which may hold a wildcard.
    pub fn check_shell_write(&self, place: &Place, path: &Path) -> Option<String> {
        let path = files::real_path(path);
        let is_whole_folder = |path: &Path| self.is_folder(path) && !place.cwd.starts_with(path);
        let text = path.to_string_lossy();
        let is_unsure = ["*", shell::UNKNOWN].iter().any(|part| text.contains(part))
            && path.parent().is_some_and(is_whole_folder);
        (is_whole_folder(&path) || is_unsure || self.protects(&path)).then(|| {
            format!(
                "{} is part of the backlog. Change it with the `backlog` tool.",
                path.display()
            )
        })
    }

    /// Whether `path`, which has no links in it, is or would be one of the backlog's files.
    /// One that does not parse is left open to repair.
    fn protects(&self, path: &Path) -> bool {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return false;
        };
        let name = name.to_string_lossy();
        let is_pipas = name.eq_ignore_ascii_case(PIPA_BACKLOG);
        if !self.is_folder(folder) {
            false
        } else if is_pipas {
            import::read_entries(Kind::Backlog, path).is_ok()
        } else if name == import::LEDGER {
            ListFile::new(path.to_owned()).read::<String>().is_ok()
        } else {
            Kind::Backlog.filing().includes(&name) && !needs_repair(path)
        }
    }

    /// Ignores case, as the disks of macOS and Windows do.
    fn is_folder(&self, path: &Path) -> bool {
        path.as_os_str().eq_ignore_ascii_case(&self.folder)
    }
}

/// Whether the tool cannot reach this file: it does not parse, or it is a copy of another.
fn needs_repair(path: &Path) -> bool {
    let read = |file: Snapshot| Record::decode(Kind::Backlog, &file.text);
    match Snapshot::read(path, MAX_FILE_BYTES).and_then(|file| file.map(read).transpose()) {
        Ok(Some(record)) => {
            let original = path.with_file_name(format!("{}.json", record.text("code")));
            original != path && original.exists()
        }
        Ok(None) => false,
        Err(error) => error.kind != ErrorKind::Unsupported,
    }
}
