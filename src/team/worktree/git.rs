//! The git commands behind a worktree. None touches a checkout's own index, branch or stash.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::sys::text;

pub const GITLINK_MODE: &str = "160000";
/// The first with `merge-tree --write-tree`.
const OLDEST_VERSION: (u32, u32) = (2, 38);
/// Keeps a command line within what Windows takes.
const PATHS_PER_COMMAND: usize = 100;
const SETTINGS: [&str; 5] = [
    // The user's hooks are for the user's commits.
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
    "core.safecrlf=false",
    // Otherwise git for Windows cannot remove a worktree with a deep `node_modules`.
    "core.longpaths=true",
    // One for each core.
    "checkout.workers=0",
];

/// One checkout, by its top folder.
pub struct Checkout<'a>(pub &'a Path);

/// What comes of merging two trees.
pub enum Merged {
    Tree(String),
    /// With the paths that both have changed.
    Conflict(Vec<String>),
}

/// What to do about a file that git cannot take, such as one that cannot be read.
#[derive(Clone, Copy, PartialEq)]
pub enum Misfits {
    Fail,
    LeaveOut,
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

impl Checkout<'_> {
    /// Runs git, and returns what it printed.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        succeed(self.command(), args)
    }

    /// The same for a command whose exit code 1 means "no".
    pub fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = start(self.command(), args)?;
        match output.status.code() {
            Some(0) => Ok(Some(printed(&output))),
            Some(1) => Ok(None),
            _ => Err(failure(args, &output)),
        }
    }

    /// The object that `name` means, if there is one.
    pub fn find(&self, name: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--verify", "--quiet", name])
    }

    /// Runs `git worktree`, which fails if it meets a worktree that another is making or removing.
    pub fn manage_worktree(&self, args: &[&str]) -> Result<()> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        self.run(&[&["worktree"], args].concat()).map(drop)
    }

    /// The tree of its files as they are now, uncommitted changes included.
    pub fn picture(&self, misfits: Misfits) -> Result<String> {
        self.add_all(&self.copy_of_index()?, misfits)
    }

    /// The same, where a file of the commit `base` is gone only if it is really gone, and not just
    /// untracked or ignored by now.
    pub fn picture_since(&self, base: &str) -> Result<String> {
        let scratch = self.copy_of_index()?;
        // With `--reset`, what git knows of each unchanged file is kept.
        succeed(
            self.with_index_in(&scratch),
            &["read-tree", "--reset", base],
        )?;
        self.add_all(&scratch, Misfits::Fail)
    }

    fn copy_of_index(&self) -> Result<TempDir> {
        let scratch = scratch_folder()?;
        let index = self
            .0
            .join(self.run(&["rev-parse", "--git-path", "index"])?);
        if index.exists() {
            copy_index(&index, &scratch.path().join("index")).while_trying_to("copy", &index)?;
        }
        Ok(scratch)
    }

    fn add_all(&self, scratch: &TempDir, misfits: Misfits) -> Result<String> {
        let args = ["add", "--all", "--sparse", "--ignore-errors"];
        let output = start(self.with_index_in(scratch), &args)?;
        match (output.status.code(), misfits) {
            (Some(0), _) | (Some(1), Misfits::LeaveOut) => {
                succeed(self.with_index_in(scratch), &["write-tree"])
            }
            _ => Err(failure(&args, &output)),
        }
    }

    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut args = vec!["commit-tree", "--no-gpg-sign", "-m", message];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        args.push(tree);
        self.run(&args)
    }

    /// Merges what two trees have each changed since the commit `base`. No file is touched.
    pub fn merge(&self, base: &str, ours: &str, theirs: &str) -> Result<Merged> {
        let (ours, theirs) = (
            self.commit(ours, &[base], "Ours")?,
            self.commit(theirs, &[base], "Theirs")?,
        );
        let args = [
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
            &ours,
            &theirs,
        ];
        let output = start(self.command(), &args)?;
        let listing = printed(&output);
        let mut fields = listing.split_terminator('\0').map(str::to_owned);
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(Merged::Tree(tree)),
            (Some(1), Some(_)) => Ok(Merged::Conflict(fields.collect())),
            _ => Err(failure(&args, &output)),
        }
    }

    /// Writes these files of `tree` under `folder`, as git would check them out here.
    pub fn export(&self, tree: &str, paths: &[&Path], folder: &Path) -> Result<()> {
        let scratch = scratch_folder()?;
        succeed(
            self.with_index_in(&scratch),
            &["read-tree", "--no-sparse-checkout", tree],
        )?;
        let prefix = format!("--prefix={}/", folder.display());
        for chunk in paths.chunks(PATHS_PER_COMMAND) {
            let mut args = vec![
                "checkout-index",
                "--ignore-skip-worktree-bits",
                &prefix,
                "--",
            ];
            args.extend(chunk.iter().filter_map(|path| path.to_str()));
            succeed(self.with_index_in(&scratch), &args)?;
        }
        Ok(())
    }

    /// The submodules and other repositories in `tree`.
    pub fn repositories_in(&self, tree: &str) -> Result<Vec<PathBuf>> {
        let listing = self.run(&["ls-tree", "-r", "-d", "-z", tree])?;
        let entries = listing
            .split_terminator('\0')
            .filter(|entry| entry.starts_with(GITLINK_MODE));
        Ok(entries
            .filter_map(|entry| Some(entry.split_once('\t')?.1.into()))
            .collect())
    }

    fn with_index_in(&self, scratch: &TempDir) -> Command {
        let mut command = self.command();
        command.env("GIT_INDEX_FILE", scratch.path().join("index"));
        command
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(self.0).stdin(Stdio::null());
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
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

fn scratch_folder() -> Result<TempDir> {
    TempDir::new().while_trying_to("write in", &std::env::temp_dir())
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
    let complaint = String::from_utf8_lossy(&output.stderr).replace('\n', " ");
    ErrorKind::Io.because(format!(
        "git {} failed: {}",
        args[0],
        text::excerpt(complaint.trim(), 400)
    ))
}
