//! Bringing in what Pipa kept: one JSON array for each collection, which stays untouched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::catalog::Catalog;
use super::kind::Kind;
use super::naming;
use super::record::Record;
use super::status::{self, Status};
use crate::error::{ErrorKind, Result};
use crate::sys::codes;
use crate::sys::lenient;
use crate::sys::store::{self, Change, ListFile, Lock, Snapshot, Stamp};

const MAX_BYTES: u64 = 512 << 20;
/// Lists the codes that were imported. Git carries it, so that a removed item stays removed in
/// every clone.
pub const LEDGER: &str = ".imported.json";

/// What tells Pipa's documents from any other JSON.
const DOC_KEYS: [&str; 4] = ["code", "title", "body", "createdAt"];

/// One item of Pipa's, with the code that it has or is given.
pub struct Entry {
    code: String,
    record: Record,
}

/// The import into one collection.
pub struct Import {
    /// Which collection.
    pub kind: Kind,
    /// Pipa's file.
    pub source: PathBuf,
    /// The collection's folder.
    pub folder: PathBuf,
}

impl Import {
    /// What changes when there may be more to import. A branch switch can take the ledger away.
    pub fn stamps(&self) -> [Option<Stamp>; 2] {
        [
            Stamp::of(&self.source),
            Stamp::of(&self.folder.join(LEDGER)),
        ]
    }

    /// The entries that were never imported.
    pub fn pending(&self) -> Result<Vec<Entry>> {
        let mut entries = read_entries(self.kind, &self.source)?;
        if !entries.is_empty() {
            let imported: BTreeSet<String> = self.ledger().read()?.into_iter().collect();
            entries.retain(|entry| !imported.contains(&entry.code));
        }
        Ok(entries)
    }

    /// Writes a file for each pending entry that `catalog` lacks, and then the ledger. Returns
    /// why any entry could not be written.
    pub fn run(&self, lock: &Lock, catalog: &Catalog) -> Result<Vec<String>> {
        let mut taken: HashSet<String> = catalog
            .items()
            .map(|item| item.file.to_lowercase())
            .collect();
        let (mut changes, mut codes, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for Entry { code, record } in self.pending()? {
            // A run that was killed has written some already.
            if catalog.get(&code).is_none() && catalog.unreadable_with(&code).is_none() {
                let text = match record.encode(self.kind, "") {
                    Ok(text) => text,
                    Err(cause) => {
                        failures.push(format!(
                            "Could not import {code} from {}. {cause}",
                            self.source.display()
                        ));
                        continue;
                    }
                };
                let title = lenient::as_text(&record.fields["title"]);
                let name = naming::file_name(self.kind, &code, &title, |name| {
                    taken.contains(&name.to_lowercase())
                });
                taken.insert(name.to_lowercase());
                changes.push(Change {
                    name,
                    base: None,
                    text: Some(text),
                });
            }
            codes.push(code);
        }
        if !codes.is_empty() {
            lock.commit(&changes)?;
            self.ledger().update_under(lock, |imported| {
                imported.extend(codes);
                Ok(())
            })?;
        }
        Ok(failures)
    }

    /// Whether the item with this code came from Pipa's file.
    pub fn brought(&self, code: &str) -> bool {
        self.ledger()
            .read::<String>()
            .is_ok_and(|codes| codes.iter().any(|other| other == code))
    }

    fn ledger(&self) -> ListFile {
        ListFile::new(self.folder.join(LEDGER))
    }
}

/// Whether `path` is Pipa's `docs/entries.json`, and not a file of the project's with that name.
pub fn holds_pipa_docs(path: &Path) -> bool {
    !matches!(read_entries(Kind::Docs, path).as_deref(), Ok([]))
}

/// Every entry in Pipa's file. There are none in a file that is missing or not Pipa's.
pub fn read_entries(kind: Kind, path: &Path) -> Result<Vec<Entry>> {
    let text = match (Snapshot::read(path, MAX_BYTES), kind) {
        (Ok(Some(file)), _) => file.text,
        (Ok(None), _) | (Err(_), Kind::Docs) => return Ok(Vec::new()),
        (Err(cause), Kind::Backlog) => return Err(cause.reading(path)),
    };
    let has_key = |key| text.contains(&format!("\"{key}\""));
    let is_pipas = kind == Kind::Backlog || DOC_KEYS.into_iter().all(has_key);
    if !is_pipas || text.trim().is_empty() {
        return Ok(Vec::new());
    }

    let is_doc = |entry: &Value| DOC_KEYS.iter().all(|key| entry.get(key).is_some());
    match (
        store::parse_json(&text).map_err(|cause| cause.reading(path))?,
        kind,
    ) {
        (Value::Array(entries), Kind::Backlog) => Ok(without_roll_ups(name_entries(kind, entries))),
        (Value::Array(entries), Kind::Docs) if entries.iter().any(is_doc) => {
            Ok(name_entries(kind, entries))
        }
        (_, Kind::Docs) => Ok(Vec::new()),
        (_, Kind::Backlog) => Err(ErrorKind::Unreadable
            .because("it is not a JSON array")
            .reading(path)),
    }
}

fn name_entries(kind: Kind, entries: Vec<Value>) -> Vec<Entry> {
    let mut codes = HashSet::default();
    let name = |entry: Value| {
        let mut code = lenient::as_text(&entry["code"]).trim().to_owned();
        // Each clone has to arrive at the same code.
        while code.is_empty() || !codes.insert(code.clone()) {
            code = codes::derived(format!("{code}{entry}").as_bytes());
        }
        let mut record = match entry {
            Value::Object(fields) => Record::from_json(kind, fields),
            other => Record {
                body: lenient::as_text(&other).into_owned(),
                ..Record::default()
            },
        };
        record.set("code", Some(code.as_str().into()));
        record
            .fields
            .entry("title")
            .or_insert_with(|| code.as_str().into());
        Entry { code, record }
    };
    entries
        .into_iter()
        .filter(|entry| !entry.is_null())
        .map(name)
        .collect()
}

/// Pipa stored a parent's roll-up in the parent, where we would take it for someone's choice.
/// The parent shows the same status without it.
fn without_roll_ups(mut entries: Vec<Entry>) -> Vec<Entry> {
    let status_of = |entry: &Entry| Status::parse(&entry.record.text("status"));
    let mut children: HashMap<String, Vec<Option<Status>>> = HashMap::default();
    for (parent, entry) in entries
        .iter()
        .filter_map(|entry| Some((entry.record.parent()?, entry)))
    {
        children.entry(parent).or_default().push(status_of(entry));
    }
    for entry in &mut entries {
        let follows =
            |children: &Vec<_>| status::roll_up(Some(Status::Triage), children) == status_of(entry);
        if children.get(&entry.code).is_some_and(follows) {
            entry
                .record
                .set("status", Some(Status::Triage.name().into()));
        }
    }
    entries
}
