//! Who may do what to a task, and when.

use std::path::Path;

use serde::Deserialize;

use super::report::Report;
use super::{Dependency, Graph, Owner, Status, Strength, Task};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::{files, text};
use crate::team::roles::normal_name;

const MAX_TASKS: usize = 2000;
const MAX_NAME_CHARACTERS: usize = 100;
const MAX_DESCRIPTION_BYTES: usize = 64 << 10;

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

/// Fields to set. Tasks and people may be named by name or by id.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[allow(missing_docs, reason = "they are those of `Task`")]
pub struct Changes {
    pub name: Option<String>,
    pub description: Option<String>,
    pub blocked_by: Option<Vec<Dependency>>,
    pub parent_task_id: Option<String>,
    pub squad: Option<String>,
    pub role: Option<String>,
    pub owner: Option<String>,
    pub output_directory: Option<String>,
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
        self.require_owner(index)?;
        self.tasks[index].pause_reason = None;
        self.activate(index)
    }

    /// Writes the report and completes a task. `force` waives all but a hard dependency.
    pub fn complete(&mut self, index: usize, report: &Report, force: bool) -> Result<()> {
        let task = &self.tasks[index];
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
        let path = report.write(task)?;
        let task = &mut self.tasks[index];
        task.status = Status::Completed;
        task.completed_at = Some(self.now);
        task.artifact_file = Some(path.display().to_string());
        Ok(())
    }

    /// Takes a completed task up again. One whose owner is gone goes to the caller.
    pub fn reopen(&mut self, index: usize, reason: String) -> Result<()> {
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

    /// Brings each parent's status in line with its children's. Call it after any change.
    pub fn sync_parents(&mut self) {
        loop {
            let graph = Graph::new(self.tasks);
            let out_of_line = self
                .tasks
                .iter()
                .enumerate()
                .find_map(|(index, task)| Some((index, self.synced_status(&graph, task)?)));
            match out_of_line {
                Some((index, status)) => self.tasks[index].status = status,
                None => return,
            }
        }
    }

    fn synced_status<'a>(&self, graph: &Graph<'a>, task: &'a Task) -> Option<Status> {
        let children = graph.children(task);
        let is_idle =
            !children.is_empty() && children.iter().all(|child| child.status == Status::Pending);
        // A teammate with no task in progress loses the right to work.
        let is_teammates = task.owner_id().is_some_and(|id| !self.people.is_main(id));
        match task.status {
            Status::Pending
                if children.iter().any(|child| child.is_active()) && !graph.is_blocked(task) =>
            {
                Some(Status::InProgress)
            }
            Status::InProgress if is_idle && !is_teammates => Some(Status::Pending),
            _ => None,
        }
    }

    fn apply(&mut self, index: usize, changes: Changes) -> Result<()> {
        let held_by = self.blocker_ids(index);
        let has_new_links = changes.blocked_by.is_some() || changes.parent_task_id.is_some();
        self.tasks[index] = self.changed(index, changes)?;
        if !has_new_links {
            return Ok(());
        }

        let cyclic: Vec<_> = Graph::new(self.tasks)
            .in_cycles()
            .iter()
            .map(|task| task.label())
            .collect();
        if !cyclic.is_empty() {
            return Err(invalid(format!(
                "That would make a cycle, of {}.",
                cyclic.join(", ")
            )));
        }
        let still_held_by = self.blocker_ids(index);
        let frees_it = held_by.iter().any(|id| !still_held_by.contains(id));
        let task = &self.tasks[index];
        self.require(
            !frees_it || self.has_say_over(task),
            task,
            "its creator or the main agent, as that lifts a hard dependency,",
        )?;
        if task.is_open() {
            self.reopen_ancestors(index);
        }
        self.hold_back_under(index);
        Ok(())
    }

    fn changed(&self, index: usize, changes: Changes) -> Result<Task> {
        let mut task = self.tasks[index].clone();
        let id_of = |reference: &str| {
            self.find(reference)
                .map(|index| self.tasks[index].id.clone())
        };
        let unless_empty = |text: String| Some(text).filter(|text| !text.is_empty());
        if let Some(name) = changes.name {
            task.name = self.checked_name(index, &name)?;
        }
        if let Some(description) = changes.description {
            if description.len() > MAX_DESCRIPTION_BYTES {
                return Err(ErrorKind::Limit.because(
                    "A goal or description can have 64 KB at most. Put the rest in a file.",
                ));
            }
            task.description = description;
        }
        if let Some(dependencies) = changes.blocked_by {
            let resolve = |dependency: Dependency| {
                Ok(Dependency {
                    id: id_of(&dependency.id)?,
                    ..dependency
                })
            };
            task.blocked_by = dependencies
                .into_iter()
                .map(resolve)
                .collect::<Result<_>>()?;
        }
        if let Some(parent) = changes.parent_task_id {
            task.parent_task_id = unless_empty(parent)
                .map(|parent| id_of(&parent))
                .transpose()?;
            let parent = self
                .tasks
                .iter()
                .find(|other| task.parent_task_id.as_ref() == Some(&other.id));
            task.squad = task.squad.or_else(|| parent?.squad.clone());
        }
        if let Some(squad) = changes.squad {
            task.squad = unless_empty(text::headline(&squad));
        }
        if let Some(role) = changes.role {
            task.owner = task.owner.filter(|_| task.status != Status::Pending);
            task.role = Some(if role == "*" {
                role
            } else {
                normal_name(&role)
            });
        }
        if let Some(owner) = changes.owner {
            task.owner = Some(self.people.owner(&owner)?);
        }
        if let Some(folder) = changes.output_directory {
            self.require(
                self.people.may_write(self.caller),
                &task,
                "a role that can write files, as that sets `outputDirectory`,",
            )?;
            task.output_directory =
                files::normalize(&self.cwd.join(files::expand_home(folder.as_ref())))
                    .display()
                    .to_string();
        }
        Ok(task)
    }

    fn checked_name(&self, index: usize, name: &str) -> Result<String> {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        if !(1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
            return Err(invalid(format!(
                "`name` must have 1 to {MAX_NAME_CHARACTERS} characters."
            )));
        }
        match self.named(&name).filter(|other| *other != index) {
            Some(other) => Err(invalid(format!(
                "The task {} has that name already.",
                self.tasks[other].label()
            ))),
            None => Ok(name),
        }
    }

    fn activate(&mut self, index: usize) -> Result<()> {
        self.check_unblocked(index)?;
        self.tasks[index].status = Status::InProgress;
        self.tasks[index].owner = Some(self.people.owner(self.caller)?);
        Ok(())
    }

    fn set_open(&mut self, index: usize) {
        let is_blocked = !self.blocker_ids(index).is_empty();
        self.tasks[index].status = if is_blocked {
            Status::Pending
        } else {
            Status::InProgress
        };
        self.tasks[index].completed_at = None;
    }

    fn reopen_ancestors(&mut self, index: usize) {
        let graph = Graph::new(self.tasks);
        let closed: Vec<String> = graph
            .lineage(&self.tasks[index])
            .filter(|task| !task.is_open())
            .map(|task| task.id.clone())
            .collect();
        for index in closed
            .iter()
            .filter_map(|id| self.find(id).ok())
            .collect::<Vec<_>>()
        {
            self.set_open(index);
        }
    }

    /// A task that has just become blocked goes back to pending, and so do its parts.
    fn hold_back_under(&mut self, index: usize) {
        let graph = Graph::new(self.tasks);
        let is_under = |task| {
            graph
                .lineage(task)
                .any(|above| above.id == self.tasks[index].id)
        };
        let must_wait: Vec<bool> = self
            .tasks
            .iter()
            .map(|task| task.is_active() && is_under(task) && graph.is_blocked(task))
            .collect();
        for (task, _) in self
            .tasks
            .iter_mut()
            .zip(must_wait)
            .filter(|(_, must_wait)| *must_wait)
        {
            task.status = Status::Pending;
        }
    }

    fn blocker_ids(&self, index: usize) -> Vec<String> {
        let blockers = Graph::new(self.tasks).open_dependencies(&self.tasks[index], Strength::Hard);
        blockers.iter().map(|task| task.id.clone()).collect()
    }

    fn check_unblocked(&self, index: usize) -> Result<()> {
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

    fn has_say_over(&self, task: &Task) -> bool {
        task.creator_id == self.caller || self.people.is_main(self.caller)
    }

    /// A task whose owner is gone is anyone's.
    fn require_owner(&self, index: usize) -> Result<()> {
        let task = &self.tasks[index];
        let owner = task.owner_id().filter(|id| self.people.is_present(id));
        self.require(owner.is_none_or(|id| id == self.caller), task, "its owner")
    }

    fn require(&self, is_allowed: bool, task: &Task, who: &str) -> Result<()> {
        match is_allowed {
            true => Ok(()),
            false => Err(invalid(format!(
                "Only {who} may do that to {}.{}",
                task.label(),
                ownership(task)
            ))),
        }
    }

    fn expect(&self, index: usize, statuses: &[Status]) -> Result<()> {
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
