//! Checking a collection without changing it.

use std::sync::Arc;

use super::collection::Collection;
use super::item::Item;
use super::status::{self, Status};
use super::wording;
use crate::error::Result;

/// The state of a collection.
#[derive(serde::Serialize)]
pub struct Health {
    /// What is there, and where.
    pub summary: String,
    /// What keeps data from being served.
    pub problems: Vec<String>,
    /// What is served, but odd.
    pub warnings: Vec<String>,
}

impl Collection {
    /// Reads every file. Unlike a request, it imports nothing.
    pub fn check(&mut self) -> Result<Health> {
        self.refresh()?;
        let count = wording::counted(self.catalog.items().len(), self.kind.noun());
        let mut summary = format!("{count} in {}", self.path().display());
        let mut problems = self.problems();
        let import = self.import();
        match import.pending().map(|entries| entries.len()) {
            Ok(0) => {}
            Ok(count) => {
                summary += &format!(
                    ", and {count} to import from {} on first use",
                    import.source.display()
                )
            }
            Err(error) => problems.push(error.message),
        }
        problems.dedup();

        let mut warnings = Vec::new();
        for item in self.catalog.items() {
            warnings.extend(self.catalog.oddities(item));
            let is_open = |child: &Arc<Item>| !status::is_closed(self.catalog.status(child));
            if item.own_status() == Some(Status::Done)
                && self.catalog.children(&item.code).any(is_open)
            {
                warnings.push(format!("{}: it is done, and has open children.", item.code));
            }
        }
        let cyclic = self.catalog.codes_in_cycles().into_iter();
        warnings
            .extend(cyclic.map(|code| {
                format!("{code}: its `parentCode` or `dependsOn` is part of a cycle.")
            }));
        warnings.sort();
        Ok(Health {
            summary,
            problems,
            warnings,
        })
    }
}
