//! How the status of a task follows from its parts, and theirs from it.

use super::{Board, Graph, Status, Task};

impl Board<'_> {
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

    pub(super) fn set_open(&mut self, index: usize) {
        let is_blocked = !self.blocker_ids(index).is_empty();
        self.tasks[index].status = if is_blocked {
            Status::Pending
        } else {
            Status::InProgress
        };
        self.tasks[index].completed_at = None;
    }

    pub(super) fn reopen_ancestors(&mut self, index: usize) {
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
    pub(super) fn hold_back_under(&mut self, index: usize) {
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
}
