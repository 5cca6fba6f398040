//! A teammate's own git worktree: made from the user's files as they are, and merged back into them.

mod apply;
mod git;
pub mod lease;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::apply::apply;
use self::git::{Checkout, Merged, Misfits};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::lenient::among;
use crate::sys::{codes, files, text};

/// The worktree's files when it last had nothing to hand in. It is there once the set-up is done.
const BASE: &str = "refs/worktree/bosun-base";
/// The origin's files when the worktree was made, and its own after the set-up.
const START: &str = "refs/worktree/bosun-start";
const SET_UP: &str = "refs/worktree/bosun-set-up";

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
        let refuse = |cause: &str| {
            invalid(format!(
                "No worktree can be made of {}. {cause}",
                cwd.display()
            ))
        };
        let (origin, subfolder) = git::locate(cwd).map_err(|error| refuse(&error.message))?;
        if is_ignored(&origin, &subfolder)? {
            return Err(refuse("Git ignores that folder."));
        }
        let name = format!("{name}-{}", codes::random());
        let path = home.join(".pi").join("worktrees").join(&name);
        Ok(Self {
            origin,
            cwd: files::normalize(&path.join(subfolder)),
            path,
            branch: format!("bosun/{name}"),
        })
    }

    /// Merges its work into the origin's files. If that fails they are as they were, and the error
    /// says where the work is.
    pub fn hand_in(&self, title: &str) -> Result<()> {
        let Some(tree) = self.work()? else {
            return Ok(());
        };
        let work = self.save(&tree, title)?;
        let cause = match self.merge_into_origin(&tree) {
            Ok(clashes) if clashes.is_empty() => {
                return self.own().run(&["update-ref", BASE, &work]).map(drop);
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

    /// Makes it what a new one would be, unless it has work in hand.
    pub fn catch_up(&self) -> Result<()> {
        if !self.is_ready()? || self.has_work()? {
            return Ok(());
        }
        let own = self.own();
        let current = Checkout(&self.origin).picture(Misfits::LeaveOut)?;
        let wanted = match own.merge(START, &format!("{SET_UP}^{{tree}}"), &current)? {
            Merged::Tree(with_set_up) => with_set_up,
            Merged::Conflict(_) => current,
        };
        match apply(&own, BASE, &wanted)?.as_slice() {
            [] => own
                .run(&["update-ref", BASE, &self.save(&wanted, "Catch up")?])
                .map(drop),
            clashes => Err(invalid(format!(
                "In its worktree, {} is in the way.",
                clashes[0]
            ))),
        }
    }

    /// Whether it has changes that the origin has not been given.
    pub fn has_work(&self) -> Result<bool> {
        Ok(self.work()?.is_some())
    }

    /// Whether a change to the file `path` in it would stay behind, as git does not see it.
    pub fn would_strand(&self, path: &Path) -> Result<bool> {
        let repositories = self.own().repositories_in("HEAD")?;
        Ok(repositories.iter().any(|folder| path.starts_with(folder))
            || is_ignored(&self.path, path)?)
    }

    /// Whether it is there, and set up.
    fn is_ready(&self) -> Result<bool> {
        Ok(self.exists() && self.own().find(BASE)?.is_some())
    }

    /// Makes it, from the origin's files as they are now. One that was left half made is replaced.
    fn create(&self) -> Result<()> {
        self.discard()?;
        let origin = Checkout(&self.origin);
        let (tree, head) = (origin.picture(Misfits::LeaveOut)?, origin.find("HEAD")?);
        let start = origin.commit(
            &tree,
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
        self.own().run(&["update-ref", START, &start]).map(drop)
    }

    /// What is in it now is not the teammate's work, and will not be handed in.
    fn end_set_up(&self) -> Result<()> {
        self.mark_ready(&self.save(&self.own().picture(Misfits::Fail)?, "Set up")?)
    }

    fn mark_ready(&self, base: &str) -> Result<()> {
        self.own().run(&["update-ref", SET_UP, base])?;
        self.own().run(&["update-ref", BASE, base]).map(drop)
    }

    /// The tree of its files, if it has changes that the origin has not been given.
    fn work(&self) -> Result<Option<String>> {
        if !self.is_ready()? {
            return Ok(None);
        }
        let tree = self.own().picture_since(BASE)?;
        let has_changed = Some(&tree) != self.own().find(&format!("{BASE}^{{tree}}"))?.as_ref();
        Ok((has_changed || !self.changed_repositories(&tree)?.is_empty()).then_some(tree))
    }

    /// The submodules with changes in them, of which `tree` knows nothing.
    fn changed_repositories(&self, tree: &str) -> Result<Vec<String>> {
        let mut changed = Vec::new();
        for name in self.own().repositories_in(tree)? {
            let folder = self.path.join(&name);
            let has_changed = match folder.join(".git").exists() {
                true => !Checkout(&folder)
                    .run(&["status", "--porcelain"])?
                    .is_empty(),
                false => folder
                    .read_dir()
                    .is_ok_and(|mut entries| entries.next().is_some()),
            };
            changed.extend(has_changed.then(|| name.display().to_string()));
        }
        Ok(changed)
    }

    /// Returns the paths that are in the way.
    fn merge_into_origin(&self, tree: &str) -> Result<Vec<String>> {
        if let Some(name) = self.changed_repositories(tree)?.first() {
            return Err(invalid(format!(
                "Its changes to the submodule {name} are only in {}.",
                self.path.display()
            )));
        }
        let origin = Checkout(&self.origin);
        let (base, current) = (
            self.own().run(&["rev-parse", BASE])?,
            origin.picture(Misfits::LeaveOut)?,
        );
        match origin.merge(&base, &current, tree)? {
            Merged::Tree(merged) => apply(&origin, &current, &merged),
            // A clash between renamed folders names no file.
            Merged::Conflict(paths) if paths.is_empty() => Ok(vec!["a renamed folder".to_owned()]),
            Merged::Conflict(paths) => Ok(paths),
        }
    }

    /// Removes it. Returns a sentence if there is work that was not handed in, which is kept.
    fn close(&self) -> Result<Option<String>> {
        match self.work()? {
            Some(tree) => {
                self.save(&tree, "Keep work that was not applied")?;
                if !self.changed_repositories(&tree)?.is_empty() {
                    return Ok(Some(self.describe_left()));
                }
            }
            None if !self.has_stray_commits()? => return self.discard().map(|()| None),
            None => {}
        }
        // Without `--force`, git refuses if anything would be lost, such as a repository inside it.
        let path = self.path.to_string_lossy();
        Ok(Some(
            match Checkout(&self.repository()?).manage_worktree(&["remove", &path]) {
                Ok(()) => format!(
                    "Work that was not applied is kept on the branch {}.",
                    self.branch
                ),
                Err(_) => self.describe_left(),
            },
        ))
    }

    /// Removes it only if it has no work in hand, since a resumed session can make it again.
    fn park(&self) -> Result<Option<String>> {
        match self.has_work()? || self.has_stray_commits()? {
            true => Ok(Some(self.describe_left())),
            false => self.discard().map(|()| None),
        }
    }

    fn describe_left(&self) -> String {
        format!("Work that was not applied is in {}.", self.path.display())
    }

    /// Whether the teammate has committed to its branch, and then left that.
    fn has_stray_commits(&self) -> Result<bool> {
        Ok(self.is_ready()?
            && self
                .own()
                .ask(&["diff-tree", "--quiet", "-r", BASE, &self.branch])?
                .is_none())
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

    /// Commits `tree` to its branch, whichever the teammate may have switched to.
    fn save(&self, tree: &str, message: &str) -> Result<String> {
        let own = self.own();
        let head = own.run(&["rev-parse", "HEAD"])?;
        let commit = match own.run(&["rev-parse", "HEAD^{tree}"])? == tree {
            true => head,
            false => own.commit(tree, &[&head], &text::headline(message))?,
        };
        let branch = format!("refs/heads/{}", self.branch);
        // Commits that the teammate has made there, and then left, stay within reach.
        if own
            .ask(&["merge-base", "--is-ancestor", &branch, &commit])?
            .is_none()
            && self.has_stray_commits()?
        {
            own.run(&[
                "update-ref",
                &format!("{branch}-left-{}", codes::random()),
                &branch,
            ])?;
        }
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

fn is_ignored(top: &Path, path: &Path) -> Result<bool> {
    let name = path.to_string_lossy();
    Ok(!name.is_empty()
        && Checkout(top)
            .ask(&["check-ignore", "--quiet", "--", &name])?
            .is_some())
}
