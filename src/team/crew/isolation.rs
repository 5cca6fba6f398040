//! Teammates that work in a worktree of their own.

use std::path::Path;

use super::Crew;
use super::member::{Member, Record};
use super::protocol::ToolCall;
use crate::error::{ErrorKind, Result};
use crate::pi::paths;
use crate::policy;
use crate::sys::files;
use crate::team::tasks::Task;
use crate::team::worktree::Worktree;

const NOTICE: &str = include_str!("../../../js/prompts/worktree.md");
const STASH: &str = "The stash is the user's, and is shared with your worktree. Use `git diff` or `git show HEAD:<path>` instead.";
const STRANDED: &str = "Git ignores that file, or it is in a submodule, so your change would never reach the user. \
    Use another place, or say in your report what it should hold.";

impl Crew {
    /// Gives a new teammate a worktree, which is made when it first runs.
    pub(super) fn isolate(&self, record: &mut Record) -> Result<()> {
        let parent = record.parent_session_id.as_deref().unwrap_or_default();
        let worktree = Worktree::plan(self.cwd_of(parent), &self.home, &record.name)?;
        let notice = NOTICE
            .replace("{origin}", &worktree.origin.to_string_lossy())
            .replace("{path}", &worktree.path.to_string_lossy());
        record.brief.prompt += &format!("\n\n{}", notice.trim());
        record.worktree = Some(worktree);
        Ok(())
    }

    pub(super) fn cwd_of(&self, id: &str) -> &Path {
        self.worktree_around(id)
            .map_or(&self.cwd, |worktree| &worktree.cwd)
    }

    /// The worktrees that have to be there before `id` runs, the outermost first.
    pub(super) fn worktrees_for(&self, id: &str) -> Vec<Worktree> {
        let mut worktrees: Vec<_> = self
            .line_of(id)
            .filter_map(|member| member.record.worktree.clone())
            .collect();
        worktrees.reverse();
        worktrees
    }

    /// Why a teammate may not make this call, if it would reach past its worktree or be left in it.
    pub(super) fn keep_in_worktree(&self, id: &str, call: &ToolCall) -> Option<String> {
        let worktree = self.worktree_around(id)?;
        if let Some(line) = call.command.as_ref().filter(|_| call.tool == "bash") {
            return policy::uses_stash(line, &worktree.cwd, &self.home).then(|| STASH.to_owned());
        }
        let path = call
            .path
            .as_ref()
            .filter(|_| matches!(call.tool.as_str(), "edit" | "write"))?;
        let path = files::real_path(&paths::resolve(path, &worktree.cwd));
        if let Ok(inside) = path.strip_prefix(files::real_path(&worktree.path)) {
            return worktree
                .would_strand(inside)
                .ok()?
                .then(|| STRANDED.to_owned());
        }
        // A goal or a plan often gives paths in the user's checkout.
        let inside = path.strip_prefix(files::real_path(&worktree.origin)).ok()?;
        Some(format!(
            "You work in a worktree of your own. Change {} instead.",
            worktree.path.join(inside).display()
        ))
    }

    /// Merges what the owner of `task` has changed in its worktree into its parent's files.
    pub(super) fn apply_work(&self, task: &Task) -> Result<()> {
        match self.worktree_for(task) {
            Some(worktree) if self.is_gated && worktree.has_work()? => Err(ErrorKind::Busy.because(format!(
                "The work is in {}, and was not applied, as a plan awaits approval. Complete the task again after that.",
                worktree.path.display()
            ))),
            Some(worktree) => worktree.hand_in(&task.name),
            None => Ok(()),
        }
    }

    /// A task that starts in a worktree that is open already must see what others have done since.
    pub(super) fn refresh_worktree(&mut self, task: &Task) {
        let worktree = self.worktree_for(task).filter(|_| task.is_active());
        if let Some(Err(error)) = worktree.map(Worktree::catch_up) {
            self.tell_user(&format!(
                "{} starts from older files. {error}",
                task.label()
            ));
        }
    }

    /// One that its owner only works in is handed in by the teammate above, while that has a task.
    fn worktree_for(&self, task: &Task) -> Option<&Worktree> {
        let owner = task.owner_id()?;
        let holder = self
            .line_of(owner)
            .find(|member| member.record.worktree.is_some())?;
        let is_due = holder.id() == owner || self.open_tasks(holder.id()).next().is_none();
        holder.record.worktree.as_ref().filter(|_| is_due)
    }

    /// Its own, or the nearest of those above it.
    fn worktree_around(&self, id: &str) -> Option<&Worktree> {
        self.line_of(id)
            .find_map(|member| member.record.worktree.as_ref())
    }

    /// A member, its parent, and so on.
    fn line_of(&self, id: &str) -> impl Iterator<Item = &Member> {
        std::iter::successors(self.roster.get(id), |member| {
            self.roster.get(member.parent_id()?)
        })
    }
}
