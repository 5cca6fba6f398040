//! What follows from the links between tasks.

use foldhash::{HashMap, HashSet};

use super::{Status, Strength, Task};
use crate::sys::cycles;

/// A list of tasks, indexed.
pub struct Graph<'a> {
    /// In the order that they were made.
    pub tasks: &'a [Task],
    by_id: HashMap<&'a str, &'a Task>,
    children: HashMap<&'a str, Vec<&'a Task>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Moment {
    Start,
    Finish,
}

impl<'a> Graph<'a> {
    /// Indexes `tasks`.
    pub fn new(tasks: &'a [Task]) -> Self {
        let mut children: HashMap<_, Vec<_>> = HashMap::default();
        for task in tasks {
            if let Some(parent) = task.parent_task_id.as_deref() {
                children.entry(parent).or_default().push(task);
            }
        }
        let by_id = tasks.iter().map(|task| (task.id.as_str(), task)).collect();
        Self {
            tasks,
            by_id,
            children,
        }
    }

    /// The task with this id.
    pub fn get(&self, id: &str) -> Option<&'a Task> {
        self.by_id.get(id).copied()
    }

    /// The tasks that are part of `task`.
    pub fn children(&self, task: &Task) -> &[&'a Task] {
        self.children
            .get(task.id.as_str())
            .map_or(&[], Vec::as_slice)
    }

    /// Whether any part of `task` is not completed.
    pub fn has_open_children(&self, task: &Task) -> bool {
        self.children(task).iter().any(|child| child.is_open())
    }

    /// `task`, then its parent, and so on. A file that was edited into a cycle cannot keep it going.
    pub fn lineage(&self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        let parent_of = |task: &&Task| self.get(task.parent_task_id.as_deref()?);
        std::iter::successors(Some(task), parent_of).take(self.tasks.len().max(1))
    }

    /// The tasks that `task` and its ancestors depend on with this strength, and that are open.
    pub fn open_dependencies(&self, task: &'a Task, strength: Strength) -> Vec<&'a Task> {
        let dependencies = self.lineage(task).flat_map(|task| &task.blocked_by);
        let of_strength = dependencies.filter(|dependency| dependency.strength == strength);
        of_strength
            .filter_map(|dependency| self.get(&dependency.id))
            .filter(|task| task.is_open())
            .collect()
    }

    /// Whether a hard dependency holds `task` back.
    pub fn is_blocked(&self, task: &'a Task) -> bool {
        !self.open_dependencies(task, Strength::Hard).is_empty()
    }

    /// The pending tasks that could be started now. Of a parent, it is the children that are ready.
    pub fn ready(&self) -> impl Iterator<Item = &'a Task> {
        let pending = self
            .tasks
            .iter()
            .filter(|task| task.status == Status::Pending);
        pending.filter(|task| !self.has_open_children(task) && !self.is_blocked(task))
    }

    /// The open tasks that have a hard dependency on `id`.
    pub fn waiting_for(&self, id: &str) -> impl Iterator<Item = &'a Task> {
        let waits = move |task: &&Task| {
            task.blocked_by
                .iter()
                .any(|dependency| dependency.id == id && dependency.strength == Strength::Hard)
        };
        self.tasks
            .iter()
            .filter(|task| task.is_open())
            .filter(waits)
    }

    /// The ids of `tasks`, of the open tasks that block them, of those that block these, and so on.
    pub fn with_blockers(&self, tasks: impl Iterator<Item = &'a Task>) -> HashSet<&'a str> {
        let mut found = HashSet::default();
        let mut open: Vec<&Task> = tasks.collect();
        while let Some(task) = open.pop() {
            if found.insert(task.id.as_str()) {
                open.extend(self.open_dependencies(task, Strength::Hard));
            }
        }
        found
    }

    /// The tasks that would wait for themselves, by dependencies of either strength or by parents.
    pub fn in_cycles(&self) -> Vec<&'a Task> {
        use Moment::{Finish, Start};

        let waits = self.tasks.iter().flat_map(|task| {
            let id = task.id.as_str();
            let dependencies = task
                .blocked_by
                .iter()
                .map(move |other| ((id, Start), (other.id.as_str(), Finish)));
            let parent = task.parent_task_id.as_deref();
            let family = parent.into_iter().flat_map(move |parent| {
                [
                    ((id, Start), (parent, Start)),
                    ((parent, Finish), (id, Finish)),
                ]
            });
            dependencies
                .chain(family)
                .chain([((id, Finish), (id, Start))])
        });
        let cyclic = cycles::members(waits);
        self.tasks
            .iter()
            .filter(|task| cyclic.iter().any(|(id, _)| *id == task.id))
            .collect()
    }
}
