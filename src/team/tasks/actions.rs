//! Who may do what to a task, and when.

use super::report::Report;
use super::{Board, Changes, Graph, Status, Task, may_claim};
use crate::error::{ErrorKind, Result, invalid};

const MAX_TASKS: usize = 2000;

impl Board<'_> {
    /// Adds a task, which is `wanted` to be pending or active. A blocked one is pending anyway.
    pub fn instantiate(&mut self, id: String, changes: Changes, wanted: Status) -> Result<usize> {
        if self.tasks.len() >= MAX_TASKS {
            return Err(ErrorKind::Limit.because(format!(
                "A session can have {MAX_TASKS} tasks at most. Remove some."
            )));
        }
        if changes.name.is_none() {
            return Err(invalid("`instantiate` needs `name`."));
        }
        self.check_not_waiting()?;
        let index = self.tasks.len();
        self.tasks.push(Task {
            id,
            status: wanted,
            owner: Some(self.people.owner(self.caller)?),
            directory: self.cwd.display().to_string(),
            output_directory: self.reports.display().to_string(),
            creator_id: self.caller.to_owned(),
            created_at: self.now,
            ..Task::default()
        });
        self.apply(index, changes)?;
        Ok(index)
    }

    /// Changes the fields of a task.
    pub fn update(&mut self, index: usize, changes: Changes) -> Result<()> {
        self.check_not_step(index)?;
        let task = &self.tasks[index];
        self.require(
            task.is_owned_by(self.caller) || self.has_say_over(task),
            task,
            "its owner, its creator or the main agent",
        )?;
        self.apply(index, changes)
    }

    /// Gives a goal its details, and starts it unless they block it.
    pub fn setup(&mut self, index: usize, changes: Changes) -> Result<()> {
        self.expect(index, &[Status::Setup])?;
        self.update(index, changes)?;
        self.tasks[index].owner = Some(self.people.owner(self.caller)?);
        if self.tasks[index].status == Status::Setup {
            self.tasks[index].status = Status::InProgress;
        }
        Ok(())
    }

    /// Claims a task and starts it.
    pub fn start(&mut self, index: usize) -> Result<()> {
        let task = &self.tasks[index];
        if task.is_active() && task.is_owned_by(self.caller) {
            self.tasks[index].status = Status::InProgress;
            return Ok(());
        }
        self.expect(index, &[Status::Pending])?;
        let role = task.role.as_deref().filter(|_| task.owner.is_none());
        let claimants = role.map_or("its owner".to_owned(), |role| format!("a {role}"));
        self.require(may_claim(self.people, self.caller, task), task, &claimants)?;
        self.activate(index)
    }

    /// Starts a pending task, which keeps its owner.
    pub fn start_for_owner(&mut self, index: usize) -> Result<()> {
        self.expect(index, &[Status::Pending])?;
        self.check_unblocked(index)?;
        self.tasks[index].status = Status::InProgress;
        Ok(())
    }

    /// The first ready task that the caller may claim: its own before any other.
    pub fn next_ready(&self) -> Result<usize> {
        let graph = Graph::new(self.tasks);
        let claimable = graph
            .ready()
            .filter(|task| may_claim(self.people, self.caller, task));
        let next = claimable.min_by_key(|task| !task.is_owned_by(self.caller));
        self.find(&next.ok_or_else(|| ErrorKind::NotFound.because("No task is ready for you. End your turn, and you will be woken when one is."))?.id)
    }

    /// Stops work on a task, for a reason.
    pub fn pause(&mut self, index: usize, reason: String) -> Result<()> {
        self.expect(index, &[Status::Setup, Status::InProgress])?;
        self.require_owner(index)?;
        self.tasks[index].status = Status::Stopped;
        self.tasks[index].pause_reason = Some(reason);
        Ok(())
    }

    /// Takes a stopped task up again.
    pub fn resume(&mut self, index: usize) -> Result<()> {
        self.expect(index, &[Status::Stopped])?;
        self.check_not_step(index)?;
        self.require_owner(index)?;
        self.tasks[index].pause_reason = None;
        self.activate(index)
    }

    /// Writes the report and completes a task. `force` waives all but a hard dependency.
    /// Work that cannot be applied leaves it stopped. With `force`, none is applied.
    pub fn complete(&mut self, index: usize, report: &Report, force: bool) -> Result<()> {
        let task = &self.tasks[index];
        if !task.is_owned_by(self.caller) {
            self.check_not_step(index)?;
        }
        let is_main = self.people.is_main(self.caller);
        self.require(
            is_main || !force,
            task,
            "the main agent, when `force` is set,",
        )?;
        self.require(
            is_main || task.is_owned_by(self.caller),
            task,
            "its owner or the main agent",
        )?;
        self.check_unblocked(index)?;
        if !force || !task.is_open() {
            self.expect(index, &[Status::Setup, Status::InProgress])?;
            let graph = Graph::new(self.tasks);
            if let Some(child) = graph.children(task).iter().find(|child| child.is_open()) {
                return Err(invalid(format!(
                    "Its part {} is {}. Complete or remove that first.",
                    child.label(),
                    child.status.name()
                )));
            }
        }
        let path = report.path(task)?;
        // Its report comes after this, since a plan takes a report as proof that a step is done.
        if !force && let Err(refusal) = self.people.hand_in(task) {
            let task = &mut self.tasks[index];
            task.status = Status::Stopped;
            task.pause_reason = Some(format!("{refusal}\nIts report:\n{}", report.text));
            return Ok(());
        }
        report.write(&path)?;
        let task = &mut self.tasks[index];
        task.status = Status::Completed;
        task.completed_at = Some(self.now);
        task.artifact_file = Some(path.display().to_string());
        Ok(())
    }

    /// Takes a completed task up again. One whose owner is gone goes to the caller.
    pub fn reopen(&mut self, index: usize, reason: String) -> Result<()> {
        self.check_not_step(index)?;
        self.expect(index, &[Status::Completed])?;
        let task = &self.tasks[index];
        let owner = task.owner_id().filter(|id| self.people.is_present(id));
        let is_close = owner
            .is_some_and(|id| id == self.caller || self.people.parent_of(id) == Some(self.caller));
        self.require(
            is_close || self.has_say_over(task),
            task,
            "its owner, their parent or the main agent",
        )?;
        if owner.is_none() {
            self.tasks[index].owner = Some(self.people.owner(self.caller)?);
        }
        self.tasks[index].reopen_reason = Some(reason);
        self.set_open(index);
        self.reopen_ancestors(index);
        Ok(())
    }

    /// Deletes a task. Its parts move up, and whatever depended on it is free.
    pub fn remove(&mut self, index: usize, force: bool) -> Result<Task> {
        self.check_not_step(index)?;
        let task = &self.tasks[index];
        let holds_others = task.is_open()
            && Graph::new(self.tasks)
                .waiting_for(&task.id)
                .next()
                .is_some();
        if task.is_active() || holds_others {
            self.require(
                self.has_say_over(task),
                task,
                "its creator or the main agent",
            )?;
        }
        if task.is_active() && !force {
            return Err(invalid(format!(
                "{} is in progress. Set `force` to remove it anyway.",
                task.label()
            )));
        }
        Ok(self.delete(index))
    }

    /// [`Board::remove`], with no questions asked.
    pub fn delete(&mut self, index: usize) -> Task {
        let removed = self.tasks.remove(index);
        for task in self.tasks.iter_mut() {
            task.blocked_by
                .retain(|dependency| dependency.id != removed.id);
            if task.parent_task_id.as_ref() == Some(&removed.id) {
                task.parent_task_id.clone_from(&removed.parent_task_id);
                // What held the parent back still holds its parts.
                task.blocked_by.extend(removed.blocked_by.iter().cloned());
            }
        }
        removed
    }

    fn activate(&mut self, index: usize) -> Result<()> {
        self.check_unblocked(index)?;
        self.tasks[index].status = Status::InProgress;
        self.tasks[index].owner = Some(self.people.owner(self.caller)?);
        Ok(())
    }
}
