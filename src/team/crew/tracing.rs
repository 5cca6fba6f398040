//! Backlog items follow the tasks that name them.

use super::Crew;
use crate::project::status::Status as ItemStatus;
use crate::project::{Place, trace};
use crate::team::tasks::{Status, Task};

impl Crew {
    /// Notes each item for which a change to the tasks means another status.
    pub(super) fn note_items(&mut self, before: &[Task], after: &[Task]) {
        for code in before
            .iter()
            .chain(after)
            .filter_map(|task| task.backlog.as_ref())
        {
            let status = match (status_of(code, before), status_of(code, after)) {
                (was, is) if was == is || self.is_plans_item(code) => continue,
                // What is left is completed only because the rest was given up.
                (_, Some(ItemStatus::Done)) if is_any_given_up(code, before, after) => {
                    ItemStatus::Triage
                }
                (_, Some(status)) => status,
                // Clearing away a completed task does not undo its work.
                (Some(ItemStatus::Done), None) => continue,
                (_, None) => ItemStatus::Triage,
            };
            self.due_items.insert(code.clone(), status);
        }
    }

    /// The backlog is part of the project, so it waits while a plan does.
    pub(super) fn update_items(&mut self) {
        if self.is_gated {
            return;
        }
        for (code, status) in std::mem::take(&mut self.due_items) {
            match trace::follow(&Place::of(self.cwd.clone()), &code, status) {
                Ok(events) => self.events.extend(events),
                Err(error) => self.tell_user(&format!(
                    "The backlog item {code} could not be set to {}. {error}",
                    status.name()
                )),
            }
        }
    }
}

/// What `tasks` say of an item. Nothing, until one that names it has started.
fn status_of(code: &str, tasks: &[Task]) -> Option<ItemStatus> {
    let named = || {
        tasks
            .iter()
            .filter(|task| task.backlog.as_deref() == Some(code))
    };
    if named().all(|task| task.status == Status::Pending) {
        None
    } else if !named().any(Task::is_open) {
        Some(ItemStatus::Done)
    } else if named().any(|task| task.status == Status::Stopped) && !named().any(Task::is_active) {
        Some(ItemStatus::Blocked)
    } else {
        Some(ItemStatus::InProgress)
    }
}

fn is_any_given_up(code: &str, before: &[Task], after: &[Task]) -> bool {
    let is_for_item = |task: &&Task| task.backlog.as_deref() == Some(code);
    let mut open = before
        .iter()
        .filter(is_for_item)
        .filter(|task| task.is_open());
    open.any(|task| {
        !after
            .iter()
            .filter(is_for_item)
            .any(|kept| kept.id == task.id)
    })
}
