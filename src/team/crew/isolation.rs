//! Teammates that work in a worktree of their own.

use std::path::Path;

use super::Crew;
use super::member::Record;
use super::protocol::ToolCall;
use crate::error::{ErrorKind, Result};
use crate::pi::paths;
use crate::sys::files;
use crate::team::tasks::Task;
use crate::team::worktree::Worktree;

const NOTICE: &str = include_str!("../../../js/prompts/worktree.md");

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

    /// Why a teammate may not make this call, if it would write past its worktree. A goal or a plan
    /// often gives paths in the user's checkout.
    pub(super) fn keep_in_worktree(&self, id: &str, call: &ToolCall) -> Option<String> {
        let worktree = self.worktree_around(id)?;
        let path = call
            .path
            .as_ref()
            .filter(|_| matches!(call.tool.as_str(), "edit" | "write"))?;
        let path = files::real_path(&paths::resolve(path, &worktree.cwd));
        let inside = path.strip_prefix(files::real_path(&worktree.origin)).ok()?;
        (!path.starts_with(files::real_path(&worktree.path))).then(|| {
            format!(
                "You work in a worktree of your own. Change {} instead.",
                worktree.path.join(inside).display()
            )
        })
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

    fn worktree_for(&self, task: &Task) -> Option<&Worktree> {
        self.roster.get(task.owner_id()?)?.record.worktree.as_ref()
    }

    /// Its own, or the nearest of those above it.
    fn worktree_around(&self, id: &str) -> Option<&Worktree> {
        let mut line = std::iter::successors(self.roster.get(id), |member| {
            self.roster.get(member.parent_id()?)
        });
        line.find_map(|member| member.record.worktree.as_ref())
    }
}
