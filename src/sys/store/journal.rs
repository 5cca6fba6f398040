//! Tells readers in other processes which files a writer has changed, so that they need not scan.
//!
//! It is a random id and then file names, each ended by NUL. Losing it costs only a scan.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::lock::{WORK_FOLDER, open_to_append};

const MAX_BYTES: u64 = 1 << 20;

/// How far one reader has read.
#[derive(Default)]
pub struct Cursor {
    id: Option<uuid::Bytes>,
    offset: u64,
}

/// Records that `names` have changed. The caller holds the folder's lock.
pub fn append<'a>(folder: &Path, names: impl Iterator<Item = &'a str>) -> io::Result<()> {
    let path = path_in(folder);
    let mut length = path.symlink_metadata().map_or(0, |metadata| metadata.len());
    if length > MAX_BYTES {
        fs::remove_file(&path)?;
        length = 0;
    }
    let mut record = Vec::new();
    if length == 0 {
        record.extend(Uuid::new_v4().as_bytes());
    }
    for name in names {
        record.extend(name.bytes().chain([0]));
    }
    open_to_append(&path)?.write_all(&record)
}

impl Cursor {
    /// The files that were changed since the last call, or `None` if it could be any.
    pub fn advance(&mut self, folder: &Path) -> Option<Vec<String>> {
        self.read(folder).unwrap_or_else(|error| {
            let never_existed = error.kind() == io::ErrorKind::NotFound && self.id.take().is_none();
            never_existed.then(Vec::new)
        })
    }

    fn read(&mut self, folder: &Path) -> io::Result<Option<Vec<String>>> {
        let mut file = File::open(path_in(folder))?;
        let mut id = uuid::Bytes::default();
        file.read_exact(&mut id)?;
        if self.id.replace(id) != Some(id) {
            self.offset = file.seek(SeekFrom::End(0))?;
            return Ok(None);
        }

        let mut news = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_to_end(&mut news)?;
        // A name that is still being written waits for the next call.
        news.truncate(memchr::memrchr(0, &news).map_or(0, |last| last + 1));
        self.offset += news.len() as u64;
        let names = String::from_utf8_lossy(&news);
        Ok(Some(
            names.split_terminator('\0').map(str::to_owned).collect(),
        ))
    }
}

fn path_in(folder: &Path) -> PathBuf {
    folder.join(WORK_FOLDER).join("journal")
}
