//! Files that only their owner can read, and that are never seen half written.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use tempfile::NamedTempFile;

use crate::error::{IoContext, Result};

/// Milliseconds since 1970.
pub fn now_ms() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |elapsed| elapsed.as_millis() as u64)
}

/// `path`, with a leading `~` replaced by the home folder.
pub fn expand_home(path: &Path) -> PathBuf {
    let home = std::env::home_dir().unwrap_or_default();
    path.strip_prefix("~")
        .map_or_else(|_| path.to_owned(), |under_home| home.join(under_home))
}

/// `path` without `.` and `..`, by its text alone, as Node's `path.resolve` gives it.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// The file that writing to the absolute `path` would reach, with every link followed. It need
/// not exist.
pub fn real_path(path: &Path) -> PathBuf {
    fn follow(path: &Path, links_left: usize) -> Option<PathBuf> {
        let is_missing = |part: &&Path| part.symlink_metadata().is_err();
        // By halves, since asking about each ancestor takes the square of the path's length.
        let ancestors: Vec<&Path> = path.ancestors().collect();
        let existing = ancestors.get(ancestors.partition_point(is_missing))?;
        let real = existing.canonicalize().ok().or_else(|| {
            let dangling_target = existing.parent()?.join(existing.read_link().ok()?);
            follow(&dangling_target, links_left.checked_sub(1)?)
        })?;
        Some(normalize(&real.join(path.strip_prefix(existing).ok()?)))
    }
    const MAX_LINKS: usize = 40;
    follow(path, MAX_LINKS).unwrap_or_else(|| path.to_owned())
}

/// Creates a folder and its parents. Those that are new are closed to other users.
pub fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(path)
        .while_trying_to("create", path)
}

/// Opens a file to append to, creating it with mode 0600.
pub fn open_private(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
        .create(true)
        .read(true)
        .append(true)
        .open(path)
        .while_trying_to("open", path)
}

/// Replaces a file in one step, with mode 0600. Once this returns, it survives a power loss.
pub fn replace_private(path: &Path, content: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let replace = || -> io::Result<()> {
        let mut staged = NamedTempFile::new_in(folder)?;
        staged.write_all(content)?;
        staged.as_file().sync_all()?;
        staged.persist(path)?;
        #[cfg(unix)]
        File::open(folder)?.sync_all()?;
        Ok(())
    };
    replace().while_trying_to("write", path)
}

/// The text of a file without its byte order mark, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    match std::fs::read(path) {
        Ok(content) => Ok(Some(encoding_rs::UTF_8.decode(&content).0.into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).while_trying_to("read", path),
    }
}

/// The name under which a damaged file is kept.
pub fn aside_name(path: &Path) -> PathBuf {
    let mut aside = path.as_os_str().to_owned();
    aside.push(format!(".corrupt-{}", now_ms()));
    aside.into()
}

/// Renames a file that cannot be parsed out of the way, and returns a sentence that says so.
pub fn set_aside(path: &Path, cause: &dyn std::error::Error) -> Result<String> {
    let aside = aside_name(path);
    std::fs::rename(path, &aside).while_trying_to("set aside", path)?;
    Ok(format!(
        "{} was corrupt ({cause}), and is set aside as {}.",
        path.display(),
        aside.display()
    ))
}

/// Takes the lock on `path`, unless another process has it. It lasts until the file is closed,
/// which the system does for a process that dies.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = open_private(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).while_trying_to("lock", path),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_followed_however_much_is_missing_under_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::os::unix::fs::symlink("target", root.join("link")).unwrap();
        for depth in [0, 1, 2, 7, 200_000] {
            let under = |name: &str| root.join(name.to_owned() + &"/a".repeat(depth));
            assert!(real_path(&under("link")) == under("target"), "{depth}");
        }
    }
}
