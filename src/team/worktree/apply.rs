//! Changing a checkout's files from one tree to another: all of them or none.
//!
//! Git's own checkout stops halfway at an error, writes over ignored files, and replaces each file
//! with its own idea of it: other line ends, another mode, and nothing that a filter strips.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::git::{Checkout, GITLINK_MODE};
use crate::error::{IoContext, Result};

/// One path that differs between the trees.
struct Change {
    path: PathBuf,
    was_there: bool,
    will_be_there: bool,
    is_repository: bool,
}

/// The files of both trees as git would write them, beside the real ones.
struct Staging<'a> {
    top: &'a Path,
    old: PathBuf,
    new: PathBuf,
    /// Holds each real file that has been replaced, until all are.
    replaced: PathBuf,
}

/// Takes the files of `checkout` from the tree `old` to `new`. Returns the paths that are in the
/// way, and if there are any, changes nothing.
pub fn apply(checkout: &Checkout<'_>, old: &str, new: &str) -> Result<Vec<String>> {
    let changes = changes(checkout, old, new)?;
    // It is in the checkout so that renames stay on one disk.
    let folder = tempfile::Builder::new()
        .prefix(".pi-bosun-")
        .tempdir_in(checkout.0);
    let folder = folder.while_trying_to("write in", checkout.0)?;
    fs::write(folder.path().join(".gitignore"), "*\n").while_trying_to("write in", checkout.0)?;
    let [old_files, new_files, replaced] =
        ["old", "new", "replaced"].map(|name| folder.path().join(name));
    let staging = Staging {
        top: checkout.0,
        old: old_files,
        new: new_files,
        replaced,
    };

    let paths = |is_wanted: fn(&Change) -> bool| -> Vec<&Path> {
        changes
            .iter()
            .filter(|change| is_wanted(change))
            .map(|change| &*change.path)
            .collect()
    };
    checkout.export(
        old,
        &paths(|change| change.was_there && !change.is_repository),
        &staging.old,
    )?;
    checkout.export(
        new,
        &paths(|change| change.will_be_there && !change.is_repository),
        &staging.new,
    )?;
    let removed = paths(|change| !change.will_be_there).into_iter().collect();
    let clashes = changes
        .iter()
        .filter(|change| staging.is_in_the_way(change, &removed));
    let clashes: Vec<String> = clashes
        .map(|change| change.path.display().to_string())
        .collect();
    if !clashes.is_empty() {
        return Ok(clashes);
    }

    let mut moves = Vec::new();
    let Err(error) = staging.swap(&changes, &mut moves) else {
        return Ok(Vec::new());
    };
    if let Err(error) = moves
        .iter()
        .rev()
        .try_for_each(|(from, to)| move_file(to, from))
    {
        return Err(error).while_trying_to("put back the files in", &folder.keep());
    }
    Err(error).while_trying_to("change the files in", checkout.0)
}

fn changes(checkout: &Checkout<'_>, old: &str, new: &str) -> Result<Vec<Change>> {
    let listing = checkout.run(&["diff-tree", "-r", "-z", "--no-renames", old, new])?;
    let fields: Vec<&str> = listing.split_terminator('\0').collect();
    // `:<old mode> <new mode> <old id> <new id> <letter>`, and then the path.
    let read = |pair: &[&str]| Change {
        path: pair[1].into(),
        was_there: !pair[0].ends_with('A'),
        will_be_there: !pair[0].ends_with('D'),
        is_repository: pair[0].split([':', ' ']).any(|field| field == GITLINK_MODE),
    };
    Ok(fields.chunks_exact(2).map(read).collect())
}

impl Staging<'_> {
    fn is_in_the_way(&self, change: &Change, removed: &HashSet<&Path>) -> bool {
        let real = self.top.join(&change.path);
        if change.is_repository {
            return true;
        }
        if change.was_there {
            // Whatever else differs from git's copy would be lost.
            let content = |path: &Path| {
                content_of(path)
                    .map(|bytes| with_line_ends(&bytes, b"\n"))
                    .ok()
            };
            return content(&real) != content(&self.old.join(&change.path));
        }
        let stays = |path: &Path| {
            let is_removed = path
                .strip_prefix(self.top)
                .is_ok_and(|path| removed.contains(path));
            !is_removed && path.symlink_metadata().is_ok_and(|found| !found.is_dir())
        };
        let mut above = real.ancestors().take_while(|folder| *folder != self.top);
        above.any(stays)
            || walkdir::WalkDir::new(&real)
                .into_iter()
                .flatten()
                .any(|entry| stays(entry.path()))
    }

    /// Notes each rename in `moves`, so that it can be undone.
    fn swap(&self, changes: &[Change], moves: &mut Vec<(PathBuf, PathBuf)>) -> io::Result<()> {
        for change in changes
            .iter()
            .filter(|change| change.was_there && change.will_be_there)
        {
            self.keep_manner(&change.path)?;
        }
        // Removals come first, as a folder may become a file.
        let (kept, removed): (Vec<&Change>, Vec<_>) =
            changes.iter().partition(|change| change.will_be_there);
        for change in removed.iter().chain(&kept) {
            let [real, new, replaced] =
                [self.top, &self.new, &self.replaced].map(|folder| folder.join(&change.path));
            if change.was_there {
                fs::create_dir_all(replaced.with_file_name(""))?;
                // With a link, the user's file is never away from its place, even if we are killed.
                if !change.will_be_there || fs::hard_link(&real, &replaced).is_err() {
                    fs::rename(&real, &replaced)?;
                }
                moves.push((real.clone(), replaced));
            }
            if change.will_be_there {
                move_file(&new, &real)?;
                moves.push((new, real));
            }
        }
        for change in removed {
            let mut folders = change
                .path
                .ancestors()
                .skip(1)
                .filter(|folder| folder.parent().is_some());
            folders
                .try_for_each(|folder| remove_if_unused(&self.top.join(folder)))
                .ok();
        }
        Ok(())
    }

    /// Gives the new version of a file the line ends and the mode that the user's has.
    fn keep_manner(&self, path: &Path) -> io::Result<()> {
        let [real, old, new] = [self.top, &self.old, &self.new].map(|folder| folder.join(path));
        if real.is_symlink() || new.is_symlink() {
            return Ok(());
        }
        let own = fs::read(&real)?;
        if own != fs::read(&old)? {
            let has_crlf = own.windows(2).any(|pair| pair == b"\r\n");
            fs::write(
                &new,
                with_line_ends(&fs::read(&new)?, if has_crlf { b"\r\n" } else { b"\n" }),
            )?;
        }
        // Where the two differ, the change is to the mode.
        if old.metadata()?.permissions() == new.metadata()?.permissions() {
            fs::set_permissions(&new, real.metadata()?.permissions())?;
        }
        Ok(())
    }
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    // Folders with no file left in them may have the name.
    let inside = walkdir::WalkDir::new(to)
        .follow_root_links(false)
        .contents_first(true);
    for entry in inside.into_iter().flatten() {
        fs::remove_dir(entry.path()).ok();
    }
    fs::rename(from, to)
}

/// Fails for a folder that has anything in it, or that Pi is running in.
fn remove_if_unused(folder: &Path) -> io::Result<()> {
    match std::env::current_dir()? == folder {
        true => Err(io::ErrorKind::ResourceBusy.into()),
        false => fs::remove_dir(folder),
    }
}

/// Of a link, that is where it leads.
fn content_of(path: &Path) -> io::Result<Vec<u8>> {
    match path.is_symlink() {
        true => Ok(path.read_link()?.into_os_string().into_encoded_bytes()),
        false => fs::read(path),
    }
}

fn with_line_ends(text: &[u8], end: &[u8]) -> Vec<u8> {
    let lines = text.split_inclusive(|byte| *byte == b'\n');
    let pieces =
        lines.flat_map(
            |line| match line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) {
                Some(line) => [line, end],
                None => [line, &[]],
            },
        );
    pieces.collect::<Vec<_>>().concat()
}
