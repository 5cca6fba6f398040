//! Words after expansion, and the programs and paths that they name.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

/// Stands in a word for text that only running the line would give.
///
/// As a character of its own it survives being parsed again, so `sh -c "cd $dir && ls"` is
/// followed like any other script.
pub const UNKNOWN: &str = "\u{FFFC}";

/// The longest text that is taken for a path, as on Linux.
pub const MAX_PATH_BYTES: usize = 4096;

/// An argument as a program would receive it, or the text that it would read or print.
#[derive(Clone, Debug, Default)]
pub struct Word {
    /// The text without its quoting. It may hold [`UNKNOWN`].
    pub text: String,
    /// Whether the shell would match its wildcards against file names.
    pub is_pattern: bool,
    /// The places in the list of the invocations whose output is part of it.
    pub made_by: Range<usize>,
}

impl Word {
    /// A word that is exactly `text`.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// A word of which nothing is known.
    pub fn unknown() -> Self {
        Self::new(UNKNOWN)
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the text is all there, with no wildcard left to match.
    pub fn is_known(&self) -> bool {
        !self.is_pattern && !self.text.contains(UNKNOWN)
    }

    /// A word of the same origin with other text.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            is_pattern: self.is_pattern,
            made_by: self.made_by.clone(),
        }
    }

    /// Adds `other` to the end.
    pub fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.is_pattern |= other.is_pattern;
        if self.made_by.is_empty() {
            self.made_by = other.made_by.clone();
        } else if !other.made_by.is_empty() {
            self.made_by.start = self.made_by.start.min(other.made_by.start);
            self.made_by.end = self.made_by.end.max(other.made_by.end);
        }
    }

    /// One word out of `words`, with blanks between them.
    pub fn joined(words: &[Self]) -> Self {
        let mut joined = Self::default();
        for (index, word) in words.iter().enumerate() {
            if index > 0 {
                joined.text.push(' ');
            }
            joined.append(word);
        }
        joined
    }

    /// The path that this names from `folder`, with `.` and `..` resolved as text.
    pub fn path_from(&self, folder: &Path) -> PathBuf {
        // `$TMPDIR/x` is most likely absolute, and `$name.json` most likely not.
        let has_unknown_root = self.text.starts_with(UNKNOWN) && self.text.contains('/');
        let mut path = if has_unknown_root {
            PathBuf::new()
        } else {
            folder.to_owned()
        };
        if path.as_os_str().len() + self.text.len() > MAX_PATH_BYTES {
            return UNKNOWN.into();
        }
        let native = with_drive_letter(&self.text).filter(|_| cfg!(windows));
        for component in Path::new(native.as_ref().unwrap_or(&self.text)).components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir if path.ends_with(UNKNOWN) => {}
                Component::ParentDir => drop(path.pop()),
                _ => path.push(component),
            }
        }
        path
    }
}

/// Git Bash writes `C:\Users` as `/c/Users`.
fn with_drive_letter(path: &str) -> Option<String> {
    let (drive, rest) = path.strip_prefix('/')?.split_once('/')?;
    (drive.len() == 1).then(|| format!("{}:/{rest}", drive.to_uppercase()))
}

/// The name of the program at `path`, in lower case and without a Windows suffix.
pub fn program_name(path: &str) -> String {
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let file = file.to_ascii_lowercase();
    match file.rsplit_once('.') {
        Some((name, "exe" | "cmd" | "bat" | "ps1" | "com")) => name.to_owned(),
        _ => file,
    }
}
