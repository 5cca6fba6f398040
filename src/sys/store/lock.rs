//! The right to write in a folder, and the only way that anything there is written.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Stamp, journal};
use crate::error::{ErrorKind, IoContext, Result};

/// Holds the lock, the journal and files on their way in. It hides itself from git.
pub(super) const WORK_FOLDER: &str = ".bosun";
const PATIENCE: Duration = Duration::from_secs(30);

/// Keeps other writers out of a folder until it is dropped, or its process dies.
pub struct Lock {
    folder: PathBuf,
    _file: File,
}

/// What is to become of one file.
pub struct Change {
    /// The file, relative to the folder.
    pub name: String,
    /// The state that `text` was made from, or `None` for a new file.
    pub base: Option<Stamp>,
    /// The new content, or `None` to remove the file.
    pub text: Option<String>,
}

impl Lock {
    /// Waits for the lock on `folder`, which is created if it is missing.
    pub fn acquire(folder: &Path) -> Result<Self> {
        let work = folder.join(WORK_FOLDER);
        prepare(&work).while_trying_to("write in", folder)?;
        let path = work.join("lock");
        let file = open_to_append(&path).while_trying_to("open", &path)?;

        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => {
                    return Err(error).while_trying_to("lock", &path);
                }
                Err(TryLockError::WouldBlock) if started.elapsed() > PATIENCE => {
                    return Err(ErrorKind::Busy.because(format!(
                        "Another process has held {} for {} s. Nothing was changed.",
                        path.display(),
                        PATIENCE.as_secs()
                    )));
                }
                // The system's own wait has no time limit.
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_micros(500)),
            }
        }
        Ok(Self {
            folder: folder.to_owned(),
            _file: file,
        })
    }

    /// Makes `changes` durable, in their order. A crash may leave only the first of them done.
    pub fn commit(&self, changes: &[Change]) -> Result<()> {
        let path_of = |change: &Change| self.folder.join(&change.name);
        let staged_path = |index| {
            self.folder
                .join(WORK_FOLDER)
                .join(format!("staged-{index}"))
        };
        for (index, change) in changes.iter().enumerate() {
            if let Some(text) = &change.text {
                let path = path_of(change);
                if let Some(subfolder) = path.parent().filter(|parent| !parent.exists()) {
                    create_durably(subfolder).while_trying_to("create", subfolder)?;
                }
                stage(&staged_path(index), text, &path).while_trying_to("write", &path)?;
            }
        }

        // Editors and git take no lock, so this is checked as late as it can be.
        let is_stale = |change: &&Change| Stamp::of(&path_of(change)) != change.base;
        if let Some(change) = changes.iter().find(is_stale) {
            return Err(ErrorKind::Busy.because(format!(
                "Another program has just changed {}. Nothing was written; try again.",
                path_of(change).display()
            )));
        }

        let mut folders = BTreeSet::new();
        for (index, change) in changes.iter().enumerate() {
            let path = path_of(change);
            match change.text {
                Some(_) => fs::rename(staged_path(index), &path).while_trying_to("write", &path)?,
                None => fs::remove_file(&path).while_trying_to("remove", &path)?,
            }
            folders.extend(path.parent().map(Path::to_owned));
        }
        // The change is made by now. If the journal is lost, readers find it as they find an edit.
        journal::append(&self.folder, changes.iter().map(|change| &*change.name)).ok();
        folders
            .iter()
            .try_for_each(|folder| sync_folder(folder).while_trying_to("write in", folder))
    }
}

/// Opens one of our own files. A link that a repository put in its place is refused.
pub(super) fn open_to_append(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NOFOLLOW.bits() as i32,
    );
    options.create(true).read(true).append(true).open(path)
}

fn prepare(work: &Path) -> io::Result<()> {
    match work.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {}
        Ok(_) => return Err(io::Error::other(format!("{WORK_FOLDER} is not a folder"))),
        Err(_) => create_durably(work)?,
    }
    let mut ignore_file = open_to_append(&work.join(".gitignore"))?;
    if ignore_file.metadata()?.len() == 0 {
        ignore_file.write_all(b"*\n")?;
    }
    Ok(())
}

/// A new folder is durable only once the one that lists it is.
fn create_durably(folder: &Path) -> io::Result<()> {
    let missing = folder.ancestors().take_while(|path| !path.exists()).count();
    fs::create_dir_all(folder)?;
    folder
        .ancestors()
        .skip(1)
        .take(missing)
        .try_for_each(sync_folder)
}

fn stage(staged: &Path, text: &str, destination: &Path) -> io::Result<()> {
    // A writer that was killed may have left one.
    fs::remove_file(staged).ok();
    let mut file = File::create_new(staged)?;
    if let Ok(replaced) = destination.metadata() {
        file.set_permissions(replaced.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    // Windows cannot open a folder this way, and NTFS journals its entries.
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_since_the_read_stops_the_whole_commit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("edited");
        fs::write(&path, "first").unwrap();
        let change = |name: &str| Change {
            name: name.to_owned(),
            base: Stamp::of(&folder.path().join(name)),
            text: Some("ours".to_owned()),
        };
        let changes = [change("new"), change("edited")];
        fs::write(&path, "by hand").unwrap();

        let outcome = Lock::acquire(folder.path()).unwrap().commit(&changes);
        assert_eq!(outcome.unwrap_err().kind, ErrorKind::Busy);
        assert_eq!(fs::read_to_string(&path).unwrap(), "by hand");
        assert!(!folder.path().join("new").exists());
    }
}
