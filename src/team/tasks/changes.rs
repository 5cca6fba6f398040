//! Setting the fields of a task, and keeping its links sound.

use super::{Board, Dependency, Graph, Status, Task};
use crate::error::{ErrorKind, Result, invalid};
use crate::project::{Place, trace};
use crate::sys::{files, text};
use crate::team::roles::normal_name;

const MAX_NAME_CHARACTERS: usize = 100;
const MAX_DESCRIPTION_BYTES: usize = 64 << 10;

/// Fields to set. Tasks and people may be named by name or by id.
#[derive(Default)]
#[allow(missing_docs, reason = "they are those of `Task`")]
pub struct Changes {
    pub name: Option<String>,
    pub description: Option<String>,
    pub blocked_by: Option<Vec<Dependency>>,
    pub parent_task_id: Option<String>,
    pub squad: Option<String>,
    pub role: Option<String>,
    pub owner: Option<String>,
    pub backlog: Option<String>,
    pub output_directory: Option<String>,
}

impl Board<'_> {
    pub(super) fn apply(&mut self, index: usize, changes: Changes) -> Result<()> {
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
        if let Some(code) = changes.backlog {
            task.backlog = Some(trace::find(&Place::of(self.cwd.to_owned()), &code)?.0);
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
}
