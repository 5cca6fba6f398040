//! The files that stubs point at.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::error::Result;
use crate::sys::{codes, files, text};
use crate::team::identity;

/// `~/.pi/compact/<session>`
pub struct Archive {
    folder: PathBuf,
}

/// A file that held a result's text when it was saved.
pub struct Saved {
    /// Where it is.
    pub path: PathBuf,
    /// Its length in bytes.
    pub length: u64,
}

/// Whether `path` names a file in the archive of any session.
pub fn holds(path: &str) -> bool {
    let root = Path::new(path).ancestors().nth(2);
    root.is_some_and(|root| root.ends_with(".pi/compact"))
}

impl Archive {
    /// Nothing is created yet.
    pub fn new(home: &Path, session_id: &str) -> Result<Self> {
        let session = identity::folder_name(session_id)?;
        let folder = home.join(".pi").join("compact").join(session);
        Ok(Self { folder })
    }

    /// Saves `text` as `<call id>.txt`. Where another text has that name, a digest is added.
    pub fn save(&self, call_id: &str, text: &str) -> Result<Saved> {
        let stem = file_stem(call_id);
        let holds_text = |path: &Path| std::fs::read(path).is_ok_and(|old| old == text.as_bytes());
        let mut path = self.folder.join(format!("{stem}.txt"));
        if path.exists() && !holds_text(&path) {
            path.set_file_name(format!("{stem}.{}.txt", codes::derived(text.as_bytes())));
        }
        if !holds_text(&path) {
            files::create_private_folder(&self.folder)?;
            files::replace_private(&path, text.as_bytes())?;
        }
        let length = text.len() as u64;
        Ok(Saved { path, length })
    }
}

impl Saved {
    /// Whether it still seems to. Reading every file for every request would cost too much.
    pub fn is_intact(&self) -> bool {
        let metadata = self.path.metadata();
        metadata.is_ok_and(|metadata| metadata.len() == self.length)
    }
}

/// The id itself where every system takes it for a plain name, and otherwise its digest.
fn file_stem(call_id: &str) -> String {
    static WINDOWS_DEVICE: LazyLock<Regex> =
        LazyLock::new(|| text::pattern(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)"));
    const MAX_LENGTH: usize = 128;
    let is_plain = identity::folder_name(call_id).is_ok()
        && call_id.len() <= MAX_LENGTH
        && !WINDOWS_DEVICE.is_match(call_id);
    if is_plain {
        call_id.to_owned()
    } else {
        codes::derived(call_id.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_text_gets_a_lasting_file_in_the_folder_whatever_its_id() {
        let home = tempfile::tempdir().unwrap();
        let archive = Archive::new(home.path(), "session").unwrap();
        let long = "x".repeat(300);
        let ids = [
            "a", "a", "a", "A", "", "../a", "/a", "a|b", "a\0", "NUL", &long,
        ];
        let save_all = || -> Vec<PathBuf> {
            let save = |(number, id)| archive.save(id, &format!("text {number}")).unwrap();
            ids.into_iter()
                .enumerate()
                .map(save)
                .map(|saved| saved.path)
                .collect()
        };

        let paths = save_all();
        assert!(paths[0].ends_with(".pi/compact/session/a.txt"));
        assert!(!paths.iter().any(|path| path.ends_with("NUL.txt")));
        assert_eq!(save_all(), paths);
        for (number, path) in paths.iter().enumerate() {
            assert_eq!(path.parent().unwrap(), archive.folder);
            assert_eq!(
                std::fs::read_to_string(path).unwrap(),
                format!("text {number}")
            );
        }
    }
}
