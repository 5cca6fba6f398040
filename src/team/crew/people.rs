//! The team, as the rules for tasks see it.

use super::Crew;
use crate::error::Result;
use crate::team::tasks::{Owner, People, Task};

impl People for Crew {
    fn is_main(&self, id: &str) -> bool {
        self.roster.is_main(id)
    }

    fn is_present(&self, id: &str) -> bool {
        self.roster.get(id).is_some()
    }

    fn parent_of(&self, id: &str) -> Option<&str> {
        self.roster.parent_of(id)
    }

    fn role_of(&self, id: &str) -> &str {
        self.roster
            .get(id)
            .map_or("", |member| &member.record.definition.name)
    }

    fn may_write(&self, id: &str) -> bool {
        self.is_main(id) || self.roster[id].record.brief.may_write()
    }

    fn hand_in(&self, task: &Task) -> Result<()> {
        self.apply_work(task)
    }

    fn owner(&self, reference: &str) -> Result<Owner> {
        let member = self.roster.find(reference)?;
        Ok(Owner {
            session_id: member.id().to_owned(),
            name: member.name().to_owned(),
        })
    }
}
