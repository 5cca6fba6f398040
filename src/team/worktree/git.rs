//! The git commands behind a worktree. None touches a checkout's own index, branch or stash.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::sys::text;

/// The first with `merge-tree --write-tree`.
const OLDEST_VERSION: (u32, u32) = (2, 38);
const GITLINK_MODE: &str = "160000";

/// One checkout, by its top folder.
pub struct Checkout<'a>(pub &'a Path);

/// A checkout's files at one moment, uncommitted changes included.
pub struct Picture<'a> {
    /// The tree that holds them.
    pub tree: String,
    checkout: &'a Checkout<'a>,
    /// Holds an index of our own, which matches `tree`.
    scratch: TempDir,
}

/// The top of the checkout that `folder` is in, and the way down from there.
pub fn locate(folder: &Path) -> Result<(PathBuf, PathBuf)> {
    let git = Checkout(folder);
    let version = git.run(&["--version"])?;
    let mut numbers = version
        .split([' ', '.'])
        .filter_map(|word| word.parse().ok());
    if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) < OLDEST_VERSION {
        let (major, minor) = OLDEST_VERSION;
        return Err(ErrorKind::Unsupported.because(format!(
            "It needs git {major}.{minor}, and found {version}."
        )));
    }
    let top = git.run(&["rev-parse", "--show-toplevel"])?;
    Ok((top.into(), git.run(&["rev-parse", "--show-prefix"])?.into()))
}

impl<'a> Checkout<'a> {
    /// Runs git, and returns what it printed.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        succeed(self.command(), args)
    }

    /// The object that `name` means, if there is one.
    pub fn find(&self, name: &str) -> Result<Option<String>> {
        let args = ["rev-parse", "--verify", "--quiet", name];
        let output = start(self.command(), &args)?;
        match output.status.code() {
            Some(0) => Ok(Some(printed(&output))),
            Some(1) => Ok(None),
            _ => Err(failure(&args, &output)),
        }
    }

    /// Runs `git worktree`, which fails if it meets a worktree that another is making or removing.
    pub fn manage_worktree(&self, args: &[&str]) -> Result<()> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        self.run(&[&["worktree"], args].concat()).map(drop)
    }

    pub fn picture(&'a self) -> Result<Picture<'a>> {
        let scratch = TempDir::new().while_trying_to("create", &std::env::temp_dir())?;
        let index = self
            .0
            .join(self.run(&["rev-parse", "--git-path", "index"])?);
        if index.exists() {
            copy_index(&index, &scratch.path().join("index")).while_trying_to("copy", &index)?;
        }
        let mut picture = Picture {
            tree: String::new(),
            checkout: self,
            scratch,
        };
        picture.run(&["add", "--all"])?;
        picture.tree = picture.run(&["write-tree"])?;
        Ok(picture)
    }

    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut args = vec!["commit-tree", "--no-gpg-sign", "-m", message];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        args.push(tree);
        self.run(&args)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        // The user's hooks are for the user's commits.
        command
            .arg("-C")
            .arg(self.0)
            .args(["-c", "core.hooksPath=/dev/null"])
            // Otherwise git for Windows cannot remove a worktree with a deep `node_modules`.
            .args(["-c", "core.longpaths=true"])
            .stdin(Stdio::null());
        // Pi may itself have been started by a hook.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "pi-bosun");
            command.env(format!("GIT_{role}_EMAIL"), "pi-bosun@localhost");
        }
        command
    }
}

impl Picture<'_> {
    /// Brings into these files what has changed from the commit `base` to the tree `changed`.
    /// Returns the paths that are in the way, and if there are any, changes nothing.
    pub fn merge_in(&self, base: &str, changed: &str) -> Result<Vec<String>> {
        let git = self.checkout;
        let ours = git.commit(&self.tree, &[base], "Ours")?;
        let theirs = git.commit(changed, &[base], "Theirs")?;
        let args = [
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
            &ours,
            &theirs,
        ];
        let output = start(git.command(), &args)?;
        let listing = printed(&output);
        let mut fields = listing.split_terminator('\0');
        let merged = fields.next().unwrap_or_default();
        let clashes = match output.status.code() {
            Some(0) => self.unsafe_paths(merged)?,
            Some(1) if !merged.is_empty() => {
                let paths: Vec<String> = fields.map(str::to_owned).collect();
                // A clash between renamed folders names no file.
                if paths.is_empty() {
                    vec!["a renamed folder".to_owned()]
                } else {
                    paths
                }
            }
            _ => return Err(failure(&args, &output)),
        };
        if clashes.is_empty() {
            // It refuses, before it writes anything, if a file has changed since this picture.
            self.run(&["read-tree", "-m", "-u", &self.tree, merged])?;
        }
        Ok(clashes)
    }

    /// What git would get wrong on the way to `merged`: it writes over ignored files, and leaves
    /// out the files of a repository inside this one.
    fn unsafe_paths(&self, merged: &str) -> Result<Vec<String>> {
        let listing = self.run(&["diff-tree", "-r", "-z", "--no-renames", &self.tree, merged])?;
        let fields: Vec<&str> = listing.split_terminator('\0').collect();
        let changes = || {
            fields
                .chunks_exact(2)
                .map(|change| (change[0], Path::new(change[1])))
        };
        let removed: foldhash::HashSet<&Path> = changes()
            .filter(|(how, _)| how.ends_with('D'))
            .map(|(_, path)| path)
            .collect();
        let found = |path: &Path| self.checkout.0.join(path).symlink_metadata().ok();
        let is_taken = |path: &Path| {
            let is_file = |above: &Path| {
                !removed.contains(above) && found(above).is_some_and(|found| !found.is_dir())
            };
            let above = path.ancestors().skip(1);
            found(path).is_some() || above.filter(|above| above.parent().is_some()).any(is_file)
        };
        let is_unsafe = |(how, path): &(&str, &Path)| {
            let modes = how.trim_start_matches(':').split(' ').take(2);
            modes.into_iter().any(|mode| mode == GITLINK_MODE)
                || (how.ends_with('A') && is_taken(path))
        };
        Ok(changes()
            .filter(is_unsafe)
            .map(|(_, path)| path.display().to_string())
            .collect())
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        let mut command = self.checkout.command();
        command.env("GIT_INDEX_FILE", self.scratch.path().join("index"));
        succeed(command, args)
    }
}

/// The copy spares git reading every file. It keeps the time, by which git tells what it can trust.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let modified = from.metadata()?.modified()?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(modified)
}

fn start(mut command: Command, args: &[&str]) -> Result<Output> {
    command
        .args(args)
        .output()
        .while_trying_to("run", Path::new("git"))
}

fn succeed(command: Command, args: &[&str]) -> Result<String> {
    let output = start(command, args)?;
    match output.status.success() {
        true => Ok(printed(&output)),
        false => Err(failure(args, &output)),
    }
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout)
        .trim_end_matches('\n')
        .to_owned()
}

fn failure(args: &[&str], output: &Output) -> Error {
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = complaint
        .lines()
        .find(|line| line.starts_with("error") || line.starts_with("fatal"));
    ErrorKind::Io.because(format!(
        "git {} failed: {}",
        args[0],
        text::headline(cause.unwrap_or(&complaint))
    ))
}
