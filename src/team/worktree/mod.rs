//! A teammate's own git worktree: made from the user's files as they are, and merged back into them.

mod git;
pub mod lease;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::git::Checkout;
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::lenient::among;
use crate::sys::{codes, files, text};

/// The worktree's files when it last had nothing to hand in. It is there once the set-up is done.
const BASE: &str = "refs/worktree/bosun-base";
/// The origin's files when the worktree last took them.
const TAKEN: &str = "refs/worktree/bosun-taken";

/// Where a teammate works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    /// In its parent's folder.
    #[default]
    None,
    /// In a [`Worktree`].
    Worktree,
}

/// Where a worktree is, or will be. Every method may wait on git.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Worktree {
    /// The top of the checkout that it is made from, and merged into.
    pub origin: PathBuf,
    /// Its own top.
    pub path: PathBuf,
    /// The folder in it that matches the one in which its parent works.
    pub cwd: PathBuf,
    /// Holds its work for as long as any is unmerged.
    pub branch: String,
}

impl Isolation {
    /// Reads a value as a person or a model may type it. An error holds only the cause.
    pub fn parse(text: &str) -> Result<Self> {
        match among(text, &["none", "worktree"]) {
            Some("none") => Ok(Self::None),
            Some(_) => Ok(Self::Worktree),
            None => Err(invalid("`isolation` must be `worktree` or `none`")),
        }
    }
}

impl Worktree {
    /// Names a worktree for the teammate `name`, whose parent works in `cwd`. It makes nothing.
    pub fn plan(cwd: &Path, home: &Path, name: &str) -> Result<Self> {
        let (origin, subfolder) = git::locate(cwd).map_err(|error| {
            error.kind.because(format!(
                "No worktree can be made of {}. {error}",
                cwd.display()
            ))
        })?;
        let name = format!("{name}-{}", codes::random());
        let path = home.join(".pi").join("worktrees").join(&name);
        Ok(Self {
            origin,
            cwd: files::normalize(&path.join(subfolder)),
            path,
            branch: format!("bosun/{name}"),
        })
    }

    /// Whether it is there, and set up.
    fn is_ready(&self) -> Result<bool> {
        Ok(self.exists() && self.own().find(BASE)?.is_some())
    }

    /// Makes it, from the origin's files as they are now. One that was left half made is replaced.
    fn create(&self) -> Result<()> {
        self.discard()?;
        let origin = Checkout(&self.origin);
        let head = origin.find("HEAD")?;
        let start = origin.commit(
            &origin.picture()?.tree,
            head.as_deref().as_slice(),
            "Start from the files as they were",
        )?;
        files::create_private_folder(&self.path.with_file_name(""))?;
        // It fails if the branch is there, as it is when only the folder was deleted.
        origin.manage_worktree(&[
            "add",
            "--no-checkout",
            "-b",
            &self.branch,
            &self.path.to_string_lossy(),
            &start,
        ])?;
        self.own().run(&["reset", "--hard", "--quiet"])?;
        // Git has no empty folders.
        files::create_private_folder(&self.cwd)?;
        self.own().run(&["update-ref", TAKEN, &start]).map(drop)
    }

    /// What is in it now is not the teammate's work, and will not be handed in.
    fn mark_base(&self, message: &str) -> Result<()> {
        let base = self.save(message)?;
        self.own().run(&["update-ref", BASE, &base]).map(drop)
    }

    /// Merges its work into the origin's files. If that fails they are as they were, and the error
    /// says where the work is.
    pub fn hand_in(&self, title: &str) -> Result<()> {
        if !self.has_work()? {
            return Ok(());
        }
        let (own, origin) = (self.own(), Checkout(&self.origin));
        let work = self.save(title)?;
        let base = own.run(&["rev-parse", BASE])?;
        let cause = match origin
            .picture()
            .and_then(|files| files.merge_in(&base, &format!("{work}^{{tree}}")))
        {
            Ok(clashes) if clashes.is_empty() => {
                return own.run(&["update-ref", BASE, &work]).map(drop);
            }
            Ok(clashes) => format!(
                "It conflicts in {}.",
                text::excerpt(&clashes.join(", "), 300)
            ),
            Err(error) => error.message,
        };
        Err(ErrorKind::Busy.because(format!(
            "The work is on the branch {}, and was not applied. {cause}",
            self.branch
        )))
    }

    /// Takes in what has changed in the origin, unless it has work of its own in hand.
    pub fn catch_up(&self) -> Result<()> {
        if !self.is_ready()? || self.has_work()? {
            return Ok(());
        }
        let (own, origin) = (self.own(), Checkout(&self.origin));
        let (taken, base) = (
            own.run(&["rev-parse", TAKEN])?,
            own.run(&["rev-parse", BASE])?,
        );
        let current = origin.commit(
            &origin.picture()?.tree,
            &[&taken],
            "Take the files as they were",
        )?;
        // Its own last work is in the origin by now, so where the two differ, the origin is right.
        let changed = own
            .run(&["merge-tree", "--write-tree", &base, &current])
            .unwrap_or_else(|_| format!("{current}^{{tree}}"));
        if own.picture()?.merge_in(&base, &changed)?.is_empty() {
            own.run(&[
                "update-ref",
                "HEAD",
                &own.commit(&changed, &[&base, &current], "Catch up")?,
            ])?;
            own.run(&["update-ref", TAKEN, &current])?;
            self.mark_base("Catch up")?;
        }
        Ok(())
    }

    /// Whether it has changes that the origin has not been given.
    pub fn has_work(&self) -> Result<bool> {
        let own = self.own();
        Ok(self.is_ready()?
            && Some(own.picture()?.tree) != own.find(&format!("{BASE}^{{tree}}"))?)
    }

    /// Removes it. Returns a sentence if there is work that was not handed in, which is kept.
    fn close(&self) -> Result<Option<String>> {
        if !self.has_work()? {
            return self.discard().map(|()| None);
        }
        self.save("Keep work that was not applied")?;
        // Without `--force`, git refuses if anything would be lost, such as a repository inside it.
        let path = self.path.to_string_lossy();
        let place = match Checkout(&self.repository()?).manage_worktree(&["remove", &path]) {
            Ok(()) => String::new(),
            Err(_) => format!(", and in {}", self.path.display()),
        };
        Ok(Some(format!(
            "Work that was not applied is kept on the branch {}{place}.",
            self.branch
        )))
    }

    /// Removes it only if it has no work in hand, since a resumed session can make it again.
    fn park(&self) -> Result<Option<String>> {
        match self.has_work()? {
            true => Ok(Some(format!(
                "Work that was not applied is in {}.",
                self.path.display()
            ))),
            false => self.discard().map(|()| None),
        }
    }

    fn discard(&self) -> Result<()> {
        if self.exists() {
            let repository = self.repository()?;
            let git = Checkout(&repository);
            git.manage_worktree(&["remove", "--force", "--force", &self.path.to_string_lossy()])?;
            git.run(&["update-ref", "-d", &format!("refs/heads/{}", self.branch)])?;
        }
        Ok(())
    }

    /// Commits its files to its branch, whichever the teammate may have switched to.
    fn save(&self, message: &str) -> Result<String> {
        let own = self.own();
        let (tree, head) = (own.picture()?.tree, own.run(&["rev-parse", "HEAD"])?);
        let commit = match own.find("HEAD^{tree}")? == Some(tree.clone()) {
            true => head,
            false => own.commit(&tree, &[&head], &text::headline(message))?,
        };
        let branch = format!("refs/heads/{}", self.branch);
        own.run(&["update-ref", &branch, &commit])?;
        own.run(&["symbolic-ref", "HEAD", &branch])?;
        own.run(&["reset", "--quiet"])?;
        Ok(commit)
    }

    /// The origin may be a worktree too, and gone by now.
    fn repository(&self) -> Result<PathBuf> {
        let args = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
        self.own().run(&args).map(PathBuf::from)
    }

    fn exists(&self) -> bool {
        self.path.join(".git").exists()
    }

    fn own(&self) -> Checkout<'_> {
        Checkout(&self.path)
    }
}
