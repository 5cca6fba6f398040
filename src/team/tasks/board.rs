//! The tasks as one caller sees them: finding one, and the checks that actions share.

use std::path::Path;

use super::{Graph, Owner, Status, Strength, Task};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::text;

/// What the rules need to know of the team. Each `&str` is a session id.
pub trait People {
    /// Whether this is the main agent.
    fn is_main(&self, id: &str) -> bool;
    /// Whether they are still on the team.
    fn is_present(&self, id: &str) -> bool;
    /// Who they report to.
    fn parent_of(&self, id: &str) -> Option<&str>;
    /// Their role.
    fn role_of(&self, id: &str) -> &str;
    /// Whether their tools can change files.
    fn may_write(&self, id: &str) -> bool;
    /// Applies what the owner of `task` has changed in a worktree of its own, if it has one.
    fn hand_in(&self, _task: &Task) -> Result<()> {
        Ok(())
    }
    /// Who is meant by a name or an id.
    fn owner(&self, reference: &str) -> Result<Owner>;
}

/// The tasks, as one caller is about to change them. After an error they must be thrown away.
pub struct Board<'a> {
    /// All of them.
    pub tasks: &'a mut Vec<Task>,
    /// The team.
    pub people: &'a dyn People,
    /// The session that acts.
    pub caller: &'a str,
    /// The project's folder.
    pub cwd: &'a Path,
    /// Where reports go by default.
    pub reports: &'a Path,
    /// Milliseconds since 1970.
    pub now: u64,
}

impl Board<'_> {
    /// Where the task with this id or name is.
    pub fn find(&self, reference: &str) -> Result<usize> {
        let reference = reference.trim();
        let by_id = self.tasks.iter().position(|task| task.id == reference);
        by_id.or_else(|| self.named(reference)).ok_or_else(|| {
            let reference = text::headline(reference);
            ErrorKind::NotFound.because(format!(
                "No task has the id or name \"{reference}\". `list` shows them."
            ))
        })
    }

    /// Where the task with this name is, in any letter case.
    pub fn named(&self, name: &str) -> Option<usize> {
        let name = name.to_lowercase();
        self.tasks
            .iter()
            .position(|task| task.name.to_lowercase() == name)
    }

    pub(super) fn blocker_ids(&self, index: usize) -> Vec<String> {
        let blockers = Graph::new(self.tasks).open_dependencies(&self.tasks[index], Strength::Hard);
        blockers.iter().map(|task| task.id.clone()).collect()
    }

    pub(super) fn check_unblocked(&self, index: usize) -> Result<()> {
        let task = &self.tasks[index];
        match Graph::new(self.tasks)
            .open_dependencies(task, Strength::Hard)
            .first()
        {
            Some(blocker) => Err(invalid(format!(
                "{} is blocked by {}, which is {}.",
                task.label(),
                blocker.label(),
                blocker.status.name()
            ))),
            None => Ok(()),
        }
    }

    /// A teammate whose work is blocked must not get round that with a task of its own making.
    pub(super) fn check_not_waiting(&self) -> Result<()> {
        let own = || {
            (0..self.tasks.len()).filter(|index| {
                self.tasks[*index].is_open() && self.tasks[*index].is_owned_by(self.caller)
            })
        };
        if self.people.is_main(self.caller) || own().any(|index| self.tasks[index].is_active()) {
            return Ok(());
        }
        own().try_for_each(|index| self.check_unblocked(index))
    }

    /// Changing or removing a step would have the plan run otherwise than it was approved.
    pub(super) fn check_not_step(&self, index: usize) -> Result<()> {
        let task = &self.tasks[index];
        match task.is_step {
            true => Err(invalid(format!(
                "{} is a step of the plan. Only its teammate may complete or pause it.",
                task.label()
            ))),
            false => Ok(()),
        }
    }

    pub(super) fn has_say_over(&self, task: &Task) -> bool {
        task.creator_id == self.caller || self.people.is_main(self.caller)
    }

    /// A task whose owner is gone is anyone's.
    pub(super) fn require_owner(&self, index: usize) -> Result<()> {
        let task = &self.tasks[index];
        let owner = task.owner_id().filter(|id| self.people.is_present(id));
        self.require(owner.is_none_or(|id| id == self.caller), task, "its owner")
    }

    pub(super) fn require(&self, is_allowed: bool, task: &Task, who: &str) -> Result<()> {
        match is_allowed {
            true => Ok(()),
            false => Err(invalid(format!(
                "Only {who} may do that to {}.{}",
                task.label(),
                ownership(task)
            ))),
        }
    }

    pub(super) fn expect(&self, index: usize, statuses: &[Status]) -> Result<()> {
        let task = &self.tasks[index];
        let wanted = statuses[statuses.len() - 1].name();
        match statuses.contains(&task.status) {
            true => Ok(()),
            false => Err(invalid(format!(
                "{} is {}, not {wanted}.{}",
                task.label(),
                task.status.name(),
                ownership(task)
            ))),
        }
    }
}

/// Whether `claimant` may take a pending task: its own, one for its role, one that comes down from
/// whoever it works for, or one whose owner is gone.
pub fn may_claim(people: &dyn People, claimant: &str, task: &Task) -> bool {
    match task.owner_id().filter(|id| people.is_present(id)) {
        _ if task.is_step => false,
        Some(owner) => {
            std::iter::successors(Some(claimant), |id| people.parent_of(id)).any(|id| id == owner)
        }
        None => {
            people.is_main(claimant)
                || task
                    .role
                    .as_deref()
                    .is_none_or(|role| role == "*" || role == people.role_of(claimant))
        }
    }
}

fn ownership(task: &Task) -> String {
    task.owner
        .as_ref()
        .map(|owner| format!(" Its owner is {}.", owner.name))
        .unwrap_or_default()
}
