//! One reading of a file, and how to tell later whether the file has changed.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::error::{ErrorKind, Result};
use crate::sys::text;

/// What changes whenever a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// When the content was last written.
    pub modified: SystemTime,
    length: u64,
    /// The inode and its change time, which catch tools that restore `modified`.
    identity: (u64, i64, i64),
}

/// The text of a file at one moment.
pub struct Snapshot {
    /// The content, without a byte order mark.
    pub text: String,
    /// The state in which it was read.
    pub stamp: Stamp,
}

impl Stamp {
    /// The stamp of what is at `path` now, if anything is.
    pub fn of(path: &Path) -> Option<Self> {
        Some(Self::from(&path.symlink_metadata().ok()?))
    }

    /// Whether a later edit is sure to give another stamp. One within the same tick of the file
    /// system's clock may not, as git's "racy" files show.
    pub fn is_settled(&self) -> bool {
        let since_1970 = self.modified.duration_since(UNIX_EPOCH);
        let has_fine_clock = since_1970.is_ok_and(|time| time.subsec_nanos() != 0);
        let tick = Duration::from_millis(if has_fine_clock { 20 } else { 2000 });
        let age = self.modified.elapsed();
        age.unwrap_or_else(|ahead| ahead.duration()) > tick
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Self {
            modified: metadata.modified().unwrap_or(UNIX_EPOCH),
            length: metadata.len(),
            identity,
        }
    }
}

impl Snapshot {
    /// Reads a file of at most `max_bytes`, or gives `None` if there is none. An error holds only
    /// the cause, for [`crate::error::Error::reading`].
    pub fn read(path: &Path, max_bytes: u64) -> Result<Option<Self>> {
        let unreadable = |cause: &str| Err(ErrorKind::Unreadable.because(cause));
        let metadata = match path.symlink_metadata() {
            Ok(metadata) => metadata,
            Err(error) => return missing_or_failed(&error),
        };
        // A link in a cloned repository could lead to any file of the user's.
        if metadata.is_symlink() {
            return unreadable("it is a symbolic link, and those are not followed");
        }
        if !metadata.is_file() {
            return unreadable("it is not a regular file");
        }
        if metadata.len() > max_bytes {
            let cause = format!("it is larger than {} MiB", max_bytes >> 20);
            return Err(ErrorKind::Limit.because(cause));
        }

        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        if let Err(error) =
            File::open(path).and_then(|file| file.take(max_bytes).read_to_end(&mut bytes))
        {
            return missing_or_failed(&error);
        }
        Ok(Some(Self {
            text: text::decode(&bytes)?,
            stamp: Stamp::from(&metadata),
        }))
    }
}

fn missing_or_failed(error: &io::Error) -> Result<Option<Snapshot>> {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(None),
        _ => Err(ErrorKind::Io.because(error.to_string())),
    }
}
