//! Append-only files that hold each record for a day.
//!
//! There is one file an hour. A line is a small header in JSON, a tab, and a body in JSON, so that
//! a start reads only the headers and a body is fetched when it is needed.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{ErrorKind, IoContext, Result};
use crate::sys::{files, json};

const VERSION: u32 = 1;
const HOUR_MS: u64 = 60 * 60 * 1000;
pub const RETENTION_MS: u64 = 24 * HOUR_MS;

pub struct Journal {
    folder: PathBuf,
    current: Option<Segment>,
    has_unsynced_writes: bool,
}

struct Segment {
    hour: u64,
    file: Arc<File>,
    length: u64,
}

/// Where a record's body is.
#[derive(Clone, Debug)]
pub enum Body {
    Saved {
        hour: u64,
        offset: u64,
        length: usize,
    },
    /// The journal could not be written, and the body must not be lost for that.
    Unsaved(Arc<str>),
}

/// The readable lines of one file.
struct Scan<Header> {
    records: Vec<(Header, Body)>,
    /// The start and length of each.
    lines: Vec<(usize, usize)>,
    damaged_lines: usize,
}

impl Journal {
    /// Opens the journal, and gives each record to `replay`, oldest first. Damage is added to `problems`.
    pub fn open<Header: DeserializeOwned>(
        folder: &Path,
        now: u64,
        problems: &mut Vec<String>,
        mut replay: impl FnMut(Header, Body),
    ) -> Result<Self> {
        let journal = Self {
            folder: folder.to_owned(),
            current: None,
            has_unsynced_writes: false,
        };
        for hour in journal.remove_expired(now)? {
            let path = journal.path_of(hour);
            let mut scan = scan(&path, hour)?;
            if scan.damaged_lines > 0 {
                problems.push(salvage(&path, &scan)?);
                scan = self::scan(&path, hour)?;
            }
            scan.records
                .into_iter()
                .for_each(|(header, body)| replay(header, body));
        }
        Ok(journal)
    }

    /// Appends a record. Once this returns, it survives the death of this process.
    pub fn append(&mut self, now: u64, header: &impl Serialize, body: &str) -> Result<Body> {
        let hour = now / HOUR_MS;
        let path = self.path_of(hour);
        let mut segment = match self.current.take().filter(|segment| segment.hour == hour) {
            Some(segment) => segment,
            None => {
                let file = Arc::new(files::open_private(&path)?);
                let length = file.metadata().while_trying_to("read", &path)?.len();
                Segment { hour, file, length }
            }
        };
        let header = json::stringify(header);
        let line = [&header, "\t", body, "\n"].concat();
        let written = (&*segment.file).write_all(line.as_bytes());
        // Half a line would damage the next one too. Windows cuts no file by a handle that appends.
        let cut = || {
            File::options()
                .write(true)
                .open(&path)?
                .set_len(segment.length)
        };
        written
            .inspect_err(|_| drop(cut()))
            .while_trying_to("write", &path)?;

        let offset = segment.length + header.len() as u64 + 1;
        segment.length += line.len() as u64;
        self.current = Some(segment);
        self.has_unsynced_writes = true;
        Ok(Body::Saved {
            hour,
            offset,
            length: body.len(),
        })
    }

    pub fn read<T: DeserializeOwned>(&self, body: &Body) -> Result<T> {
        let (hour, offset, length) = match body {
            Body::Unsaved(text) => return Ok(json::parse(text).expect("we wrote it")),
            Body::Saved {
                hour,
                offset,
                length,
            } => (*hour, *offset, *length),
        };
        let path = self.path_of(hour);
        let read = || -> std::io::Result<T> {
            let mut file = File::open(&path)?;
            let mut bytes = vec![0; length];
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut bytes)?;
            Ok(serde_json::from_slice(&bytes)?)
        };
        read().while_trying_to("read a result from", &path)
    }

    /// The file to flush to disk, if it was written since this was last asked.
    pub fn take_unsynced(&mut self) -> Option<Arc<File>> {
        let segment = self
            .current
            .as_ref()
            .filter(|_| std::mem::take(&mut self.has_unsynced_writes));
        segment.map(|segment| segment.file.clone())
    }

    /// Removes the files whose every record is past its time, and returns the hours of the rest.
    pub fn remove_expired(&self, now: u64) -> Result<Vec<u64>> {
        let mut hours = Vec::new();
        for entry in std::fs::read_dir(&self.folder)
            .while_trying_to("list", &self.folder)?
            .flatten()
        {
            let Some((version, hour)) = entry.file_name().to_str().and_then(parse_name) else {
                continue;
            };
            if version > VERSION {
                return Err(newer_format(&entry.path()));
            }
            if hour.saturating_add(1).saturating_mul(HOUR_MS) <= now.saturating_sub(RETENTION_MS) {
                std::fs::remove_file(entry.path()).ok();
            } else {
                hours.push(hour);
            }
        }
        hours.sort_unstable();
        Ok(hours)
    }

    fn path_of(&self, hour: u64) -> PathBuf {
        self.folder.join(format!("v{VERSION}-{hour}.log"))
    }
}

pub fn newer_format(path: &Path) -> crate::error::Error {
    let message = format!(
        "{} was written by a newer pi-bosun. Update this one.",
        path.display()
    );
    ErrorKind::Unsupported.because(message)
}

fn parse_name(name: &str) -> Option<(u32, u64)> {
    let (version, hour) = name
        .strip_prefix('v')?
        .strip_suffix(".log")?
        .split_once('-')?;
    Some((version.parse().ok()?, hour.parse().ok()?))
}

fn scan<Header: DeserializeOwned>(path: &Path, hour: u64) -> Result<Scan<Header>> {
    let mut scan = Scan {
        records: Vec::new(),
        lines: Vec::new(),
        damaged_lines: 0,
    };
    let mut reader = BufReader::new(File::open(path).while_trying_to("read", path)?);
    let (mut line, mut start) = (Vec::new(), 0);
    while reader
        .read_until(b'\n', &mut line)
        .while_trying_to("read", path)?
        > 0
    {
        let tab = memchr::memchr(b'\t', &line).filter(|_| line.ends_with(b"\n"));
        match tab.and_then(|tab| Some((serde_json::from_slice(&line[..tab]).ok()?, tab + 1))) {
            Some((header, body_start)) => {
                let (offset, length) = ((start + body_start) as u64, line.len() - body_start - 1);
                scan.records.push((
                    header,
                    Body::Saved {
                        hour,
                        offset,
                        length,
                    },
                ));
                scan.lines.push((start, line.len()));
            }
            None => scan.damaged_lines += 1,
        }
        start += line.len();
        line.clear();
    }
    Ok(scan)
}

/// Sets a damaged file aside, puts its readable lines back, and says so.
fn salvage<Header>(path: &Path, scan: &Scan<Header>) -> Result<String> {
    let content = std::fs::read(path).while_trying_to("read", path)?;
    let readable: Vec<&[u8]> = scan
        .lines
        .iter()
        .map(|(start, length)| &content[*start..start + length])
        .collect();
    let aside = files::aside_name(path);
    files::replace_private(&aside, &content)?;
    files::replace_private(path, &readable.concat())?;
    Ok(format!(
        "{} had {} corrupt line(s). The rest was kept, and the file as it was is set aside as {}.",
        path.display(),
        scan.damaged_lines,
        aside.display(),
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tempfile::TempDir;

    use super::*;
    use crate::testing::seeded;

    fn reopen(folder: &TempDir, now: u64) -> (Journal, Vec<(usize, String)>, Vec<String>) {
        let (mut records, mut problems) = (Vec::new(), Vec::new());
        let journal = Journal::open(folder.path(), now, &mut problems, |header, body| {
            records.push((header, body))
        })
        .unwrap();
        let records = records
            .iter()
            .map(|(header, body)| (*header, journal.read(body).unwrap()))
            .collect();
        (journal, records, problems)
    }

    #[test]
    fn a_record_is_kept_for_a_day_and_no_more_than_an_hour_longer() {
        let folder = TempDir::new().unwrap();
        reopen(&folder, 0)
            .0
            .append(HOUR_MS - 1, &1, "\"body\"")
            .unwrap();
        assert_eq!(
            reopen(&folder, HOUR_MS - 1 + RETENTION_MS).1,
            [(1, "body".to_owned())]
        );
        assert_eq!(reopen(&folder, HOUR_MS + RETENTION_MS).1, []);
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_newer_format_is_refused() {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("v2-0.log"), "").unwrap();
        let opened = Journal::open(folder.path(), 0, &mut Vec::new(), |(), _| ());
        assert_eq!(opened.err().unwrap().kind, ErrorKind::Unsupported);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..seeded() })]

        #[test]
        fn a_file_cut_anywhere_keeps_its_whole_records(
            bodies in prop::collection::vec("[a\t\né]{0,6}", 1..6),
            cut in any::<prop::sample::Index>(),
        ) {
            let folder = TempDir::new().unwrap();
            let mut journal = reopen(&folder, 0).0;
            for (index, body) in bodies.iter().enumerate() {
                journal.append(0, &index, &json::stringify(body)).unwrap();
            }
            let content = std::fs::read(journal.path_of(0)).unwrap();
            let kept = &content[..cut.index(content.len())];
            std::fs::write(journal.path_of(0), kept).unwrap();

            let (mut journal, _, problems) = reopen(&folder, 0);
            prop_assert_eq!(problems.is_empty(), kept.last().is_none_or(|last| *last == b'\n'));
            journal.append(0, &99, "\"new\"").unwrap();
            let whole = kept.iter().filter(|byte| **byte == b'\n').count();
            let expected = bodies.into_iter().enumerate().take(whole).chain([(99, "new".to_owned())]);
            prop_assert_eq!(reopen(&folder, 0).1, expected.collect::<Vec<_>>());
        }
    }
}
