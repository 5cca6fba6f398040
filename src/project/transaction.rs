//! Writing some items of a collection together, and telling what that changed.

use std::sync::Arc;

use indexmap::IndexMap;

use super::answer::{Answer, Change, Shown};
use super::collection::Collection;
use super::item::Item;
use super::kind::{Kind, MAX_FILE_BYTES};
use super::record::Record;
use super::status::Status;
use super::tombstones::Tombstones;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::store::{self, Lock, Snapshot};

/// Holds the collection's lock. Nothing is written before [`Transaction::commit`].
pub struct Transaction {
    lock: Lock,
    files: Vec<store::Change>,
    /// The items that are written, each as it was before.
    written: Vec<(String, Option<Shown>)>,
    /// Those whose status may roll up anew, with the one that they showed.
    above: IndexMap<String, Option<Status>>,
}

/// An item that is being changed. It comes from the disk and not the catalog, so that an edit by
/// hand is never overwritten by a stale copy.
pub struct Draft {
    /// What will be written.
    pub record: Record,
    code: String,
    file: String,
    original: Option<Snapshot>,
}

impl Draft {
    /// A draft for a file that does not exist.
    pub fn new(code: String, file: String, record: Record) -> Self {
        Self {
            record,
            code,
            file,
            original: None,
        }
    }

    /// A draft of `item` as its file is now.
    pub fn read(collection: &Collection, item: &Item) -> Result<Self> {
        let path = collection.path().join(&item.file);
        let read = || {
            let file = Snapshot::read(&path, MAX_FILE_BYTES)?;
            let file =
                file.ok_or_else(|| ErrorKind::NotFound.because("it has just been removed"))?;
            Ok((Record::decode(collection.kind, &file.text)?, file))
        };
        let (record, file) = read().map_err(|cause: Error| cause.reading(&path))?;
        Ok(Self {
            record,
            code: item.code.clone(),
            file: item.file.clone(),
            original: Some(file),
        })
    }
}

impl Transaction {
    /// Takes the lock, and brings the catalog up to date: surely so for the items in `codes`.
    pub fn begin(collection: &mut Collection, codes: &[String]) -> Result<Self> {
        // A first look reads every file, which other writers should not have to wait for.
        if collection.catalog.items().len() == 0 {
            collection.refresh()?;
        }
        let lock = Lock::acquire(collection.path())?;
        for item in codes.iter().filter_map(|code| collection.catalog.get(code)) {
            collection.folder.suspect(&item.file);
        }
        collection.refresh()?;
        Ok(Self {
            lock,
            files: Vec::new(),
            written: Vec::new(),
            above: IndexMap::new(),
        })
    }

    /// Adds a write. The item that the caller named comes last, so that a crash dangles no link.
    pub fn write(&mut self, collection: &Collection, draft: Draft) -> Result<()> {
        let previous = draft.original.as_ref().map_or("", |file| &file.text);
        let text = draft.record.encode(collection.kind, previous)?;
        self.add(collection, draft, Some(text));
        Ok(())
    }

    /// Adds a removal, after which nothing else may be added.
    pub fn remove(&mut self, collection: &Collection, draft: Draft) {
        let tombstone = collection
            .import()
            .brought(&draft.code)
            .then(|| Tombstones::mark(&draft.code));
        self.add(collection, draft, None);
        self.files.extend(tombstone);
    }

    /// Makes it all durable, and returns each item that is different for it.
    pub fn commit(self, collection: &mut Collection) -> Result<Answer> {
        let outcome = self.lock.commit(&self.files);
        self.files
            .iter()
            .for_each(|file| collection.folder.suspect(&file.name));
        outcome?;
        collection.refresh_suspects();

        let catalog = &collection.catalog;
        let show = |code: &str| catalog.get(code).map(|item| Shown::new(catalog, item));
        let mut above = self.above;
        let mut changes = Vec::new();
        for ((code, before), file) in self.written.into_iter().zip(&self.files).rev() {
            above.shift_remove(&code);
            let after = file.text.as_ref().and_then(|_| show(&code));
            changes.push(match (before, after) {
                (None, Some(after)) => (Change::Created, after),
                (Some(_), Some(after)) => (Change::Updated, after),
                (Some(before), None) if file.text.is_none() => (Change::Removed, before),
                _ => {
                    let cause = format!(
                        "{code} was written, and another program has just changed its file."
                    );
                    return Err(ErrorKind::Busy.because(cause));
                }
            });
        }
        let rolled_up = above
            .iter()
            .filter_map(|(code, status)| show(code).filter(|now| now.status != *status));
        changes.extend(rolled_up.map(|shown| (Change::Updated, shown)));
        Ok(Answer::Changed(changes))
    }

    fn add(&mut self, collection: &Collection, draft: Draft, text: Option<String>) {
        let catalog = &collection.catalog;
        let before = catalog.get(&draft.code);
        let parents = [
            before.and_then(|item| item.parent_code.clone()),
            draft.record.parent(),
        ];
        let status = Status::parse(&draft.record.text("status"));
        let is_alike = |item: &Arc<Item>| item.own_status() == status && parents[0] == parents[1];
        let may_roll_up =
            collection.kind == Kind::Backlog && (text.is_none() || !before.is_some_and(is_alike));
        for parent in parents
            .iter()
            .flatten()
            .filter_map(|code| catalog.get(code))
            .filter(|_| may_roll_up)
        {
            for item in std::iter::once(parent).chain(catalog.ancestors(parent)) {
                self.above
                    .entry(item.code.clone())
                    .or_insert_with(|| catalog.status(item));
            }
        }

        self.written
            .push((draft.code, before.map(|item| Shown::new(catalog, item))));
        self.files.push(store::Change {
            name: draft.file,
            base: draft.original.map(|file| file.stamp),
            text,
        });
    }
}
