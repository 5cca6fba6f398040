//! The backlog item that a plan names follows it, from its approval on.

use super::Workflow;
use super::protocol::Effect;
use crate::error::Result;
use crate::pi::tool::Event;
use crate::project::status::Status;
use crate::project::{Place, trace};

impl Workflow {
    /// The code of the item that a revision is for. One that names none is for the same as the last.
    pub(super) fn find_item(&self, given: Option<String>) -> Result<Option<String>> {
        match given.filter(|code| !code.trim().is_empty()) {
            Some(code) => Ok(Some(trace::find(&Place::of(self.cwd.clone()), &code)?.0)),
            None => Ok(self.state.backlog.clone()),
        }
    }

    pub(super) fn set_item(&mut self, status: Status) {
        self.change_item(|place, code| trace::follow(place, code, status));
    }

    pub(super) fn link_from_item(&mut self, walkthrough: &str) {
        self.change_item(|place, code| trace::link_walkthrough(place, code, walkthrough));
    }

    /// The plan goes on, whatever has become of its item.
    fn change_item(&mut self, change: impl FnOnce(&Place, &str) -> Result<Vec<Event>>) {
        let Some(code) = self.state.backlog.clone() else {
            return;
        };
        match change(&Place::of(self.cwd.clone()), &code) {
            Ok(events) => self
                .effects
                .extend(events.into_iter().map(|event| Effect::Emit { event })),
            Err(error) => self.warn(format!(
                "The backlog item {code} could not be updated. {error}"
            )),
        }
    }
}
