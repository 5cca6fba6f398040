//! Following a folder of files: which have changed since the last look, by anyone's hand.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use notify::RecursiveMode;

use super::journal::Cursor;
use super::watch::Watch;
use super::{Snapshot, Stamp};
use crate::error::{ErrorKind, IoContext, Result};
use crate::sys::parallel;

/// Below this many files, every look is a scan.
const SMALL: usize = 250;
/// From this many on, a scan takes too long to wait for, and a watcher is worth its thread.
const LARGE: usize = 2500;
/// How long a scan stays good. An edit must show within 200 ms.
const SCAN_INTERVAL: Duration = Duration::from_millis(100);

/// Which files of a folder count. Hidden ones never do.
#[derive(Clone, Copy)]
pub struct Filing {
    /// Their extension, in any letter case.
    pub extension: &'static str,
    /// Whether those in subfolders count too.
    pub is_recursive: bool,
    /// A name that looks like one of them, and is not.
    pub except: &'static str,
    /// The size of the largest that is read.
    pub max_bytes: u64,
}

/// A folder, and what was last seen in it.
pub struct Folder {
    path: PathBuf,
    filing: Filing,
    /// By name. A file with no stamp is read again at the next scan.
    seen: HashMap<String, Option<Stamp>>,
    /// To be read again.
    suspects: HashSet<String>,
    /// To be read again if their stamps have changed.
    listed: Vec<String>,
    journal: Cursor,
    watch: Option<Watch>,
    scanned_at: Option<Instant>,
}

/// A file's name, and what it now holds: `None` if it is gone.
pub type News<T> = (String, Option<Result<T>>);

impl Filing {
    /// Whether the file counts. `name` is relative to the folder, with `/` between its parts.
    pub fn includes(&self, name: &str) -> bool {
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        extension.is_some_and(|extension| extension.eq_ignore_ascii_case(self.extension))
            && name
                .split('/')
                .all(|part| !part.is_empty() && !part.starts_with('.'))
            && (self.is_recursive || !name.contains('/'))
            && name != self.except
    }
}

impl Folder {
    /// Follows `path`, which need not exist. Nothing is read yet.
    pub fn new(path: PathBuf, filing: Filing) -> Self {
        Self {
            path,
            filing,
            seen: HashMap::default(),
            suspects: HashSet::default(),
            listed: Vec::new(),
            journal: Cursor::default(),
            watch: None,
            scanned_at: None,
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Has this file read again, whatever else is known of it.
    pub fn suspect(&mut self, name: &str) {
        if self.filing.includes(name) {
            self.suspects.insert(name.to_owned());
        }
    }

    /// Has every file read again.
    pub fn suspect_all(&mut self) {
        self.suspects.extend(self.seen.keys().cloned());
    }

    /// Finds out which files may have changed, for [`Folder::read_news`].
    pub fn survey(&mut self) -> Result<()> {
        if !self.collect_suspects() {
            self.listed = self.scan()?;
        }
        Ok(())
    }

    /// Reads, through `parse`, each file that is suspected or that the last survey finds changed.
    pub fn read_news<T: Send>(
        &mut self,
        parse: impl Fn(&str, &Snapshot) -> Result<T> + Sync,
    ) -> Vec<News<T>> {
        let mut names = std::mem::take(&mut self.listed);
        names.retain(|name| !self.suspects.contains(name));
        for name in self.suspects.drain() {
            self.seen.insert(name.clone(), None);
            names.push(name);
        }

        let read = |name: &String| {
            let path = self.path.join(name);
            let known = self.seen.get(name).copied().flatten();
            if known.is_some() && known == Stamp::of(&path) {
                return None;
            }
            let snapshot = Snapshot::read(&path, self.filing.max_bytes).transpose();
            let stamp = snapshot
                .iter()
                .flatten()
                .map(|snapshot| snapshot.stamp)
                .find(Stamp::is_settled);
            let content = snapshot.map(|snapshot| parse(name, &snapshot?));
            Some((name.clone(), stamp, content))
        };
        let readings = parallel::map_shares(&names, |names| {
            names.iter().filter_map(read).collect::<Vec<_>>()
        });

        let remember = |(name, stamp, content): (String, _, Option<Result<T>>)| {
            match content {
                Some(_) => self.seen.insert(name.clone(), stamp),
                None => self.seen.remove(&name),
            };
            // The system may do better next time, and no event would say so.
            if matches!(&content, Some(Err(error)) if error.kind == ErrorKind::Io) {
                self.suspects.insert(name.clone());
            }
            (name, content)
        };
        readings.into_iter().flatten().map(remember).collect()
    }

    /// Asks the journal and the watcher, and returns whether they make a scan needless.
    fn collect_suspects(&mut self) -> bool {
        let written = self.journal.advance(&self.path);
        let is_journal_whole = written.is_some();
        written.iter().flatten().for_each(|name| self.suspect(name));

        let is_watch_whole = match self.watch.as_ref().map(|watch| watch.take(&self.path)) {
            Some(Some(paths)) => paths.iter().all(|path| self.note_event(path)),
            Some(None) => {
                self.watch = None;
                false
            }
            None => {
                let is_recent = |time: Instant| time.elapsed() < SCAN_INTERVAL;
                self.seen.len() >= SMALL && self.scanned_at.is_some_and(is_recent)
            }
        };
        is_journal_whole && is_watch_whole && self.scanned_at.is_some()
    }

    /// Returns whether the event is fully dealt with. One for a folder is not.
    fn note_event(&mut self, path: &Path) -> bool {
        let name = path.to_string_lossy();
        self.suspect(&name);
        let may_be_folder = name.is_empty() || (self.filing.is_recursive && !name.starts_with('.'));
        self.filing.includes(&name) || !may_be_folder
    }

    /// The names of all files that are there. Those that are gone become suspects.
    fn scan(&mut self) -> Result<Vec<String>> {
        // It starts before the scan, so that no change falls between the two.
        if self.watch.is_none() && self.seen.len() >= LARGE {
            let mode = match self.filing.is_recursive {
                true => RecursiveMode::Recursive,
                false => RecursiveMode::NonRecursive,
            };
            self.watch = Watch::start(&self.path, mode);
        }
        self.scanned_at = None;
        let started = Instant::now();
        let mut names = Vec::with_capacity(self.seen.len());
        self.list("", &mut names)?;
        let still_there = names.iter().filter(|name| self.seen.contains_key(*name));
        if still_there.count() < self.seen.len() {
            let present: HashSet<&String> = names.iter().collect();
            let gone = self.seen.keys().filter(|name| !present.contains(name));
            self.suspects.extend(gone.cloned());
        }
        self.scanned_at = Some(started);
        Ok(names)
    }

    fn list(&self, prefix: &str, names: &mut Vec<String>) -> Result<()> {
        let path = self.path.join(prefix);
        let entries = match path.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            entries => entries.while_trying_to("list", &path)?,
        };
        for entry in entries {
            let entry = entry.while_trying_to("list", &path)?;
            let file_name = entry.file_name();
            let file_name = file_name.to_string_lossy();
            let name = [prefix, &file_name].concat();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                names.extend(self.filing.includes(&name).then_some(name));
            } else if self.filing.is_recursive && !file_name.starts_with('.') {
                self.list(&format!("{name}/"), names)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fs;

    use super::*;
    use crate::sys::store::{Change, Lock};

    const FILING: Filing = Filing {
        extension: "md",
        is_recursive: true,
        except: "",
        max_bytes: 1 << 20,
    };

    /// A folder, and all that it has reported so far.
    struct Mirror(Folder, BTreeMap<String, String>);

    impl Mirror {
        fn of(path: &Path, files: usize) -> Self {
            fs::create_dir(path).unwrap();
            for index in 0..files {
                fs::write(path.join(format!("{index}.md")), "old").unwrap();
            }
            let mut mirror = Self(Folder::new(path.to_owned(), FILING), BTreeMap::new());
            assert_eq!(mirror.look().len(), files);
            // The second scan is the one that starts a watcher.
            std::thread::sleep(SCAN_INTERVAL);
            mirror.look();
            mirror
        }

        fn look(&mut self) -> &BTreeMap<String, String> {
            self.0.survey().unwrap();
            for (name, content) in self.0.read_news(|_, file| Ok(file.text.clone())) {
                match content {
                    Some(text) => self.1.insert(name, text.unwrap()),
                    None => self.1.remove(&name),
                };
            }
            &self.1
        }

        fn look_until(&mut self, is_done: impl Fn(&BTreeMap<String, String>) -> bool) {
            let started = Instant::now();
            while !is_done(self.look()) {
                assert!(started.elapsed().as_secs() < 30, "the change never showed");
            }
        }
    }

    #[test]
    fn every_kind_of_edit_shows_at_every_size() {
        for size in [3, SMALL, LARGE] {
            let root = tempfile::tempdir().unwrap();
            let path = root.path().join("docs");
            let mut mirror = Mirror::of(&path, size);

            fs::write(path.join("0.md"), "new").unwrap();
            fs::remove_file(path.join("1.md")).unwrap();
            mirror.look_until(|files| files["0.md"] == "new" && !files.contains_key("1.md"));

            fs::create_dir(root.path().join("moved")).unwrap();
            fs::write(root.path().join("moved/in.md"), "in").unwrap();
            fs::rename(root.path().join("moved"), path.join("moved")).unwrap();
            mirror.look_until(|files| files.contains_key("moved/in.md"));

            fs::rename(&path, root.path().join("away")).unwrap();
            mirror.look_until(BTreeMap::is_empty);
        }
    }

    #[test]
    fn a_commit_shows_at_once_with_no_scan_and_no_watcher() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("docs");
        let mut mirror = Mirror::of(&path, SMALL);
        for round in 0..3 {
            let change = Change {
                name: "0.md".to_owned(),
                base: Stamp::of(&path.join("0.md")),
                text: Some(round.to_string()),
            };
            Lock::acquire(&path).unwrap().commit(&[change]).unwrap();
            mirror.0.scanned_at = Some(Instant::now() + Duration::from_secs(60));
            assert_eq!(mirror.look()["0.md"], round.to_string());
        }
    }
}
