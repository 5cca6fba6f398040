//! Checking a collection without changing it.

use super::collection::Collection;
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
            if self.catalog.is_in_cycle(item) {
                warnings.push(format!(
                    "{}: its `parentCode` or `dependsOn` is part of a cycle.",
                    item.code
                ));
            }
        }
        warnings.sort();
        Ok(Health {
            summary,
            problems,
            warnings,
        })
    }
}
