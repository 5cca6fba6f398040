//! The store behind another extension's `PipaRepository`: any objects, each with an id.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{ErrorKind, Result, invalid};
use crate::sys::codes;
use crate::sys::store::{Fields, ListFile};

/// A list of objects in one file.
pub struct Records {
    file: ListFile,
    id_key: String,
}

/// One question or change.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// Gives every record.
    All,
    /// Adds a record, with a new id if it has none.
    Add(Fields),
    /// Replaces some fields of a record, and removes others.
    Update(Value, Fields, Vec<String>),
    /// Removes a record.
    Delete(Value),
}

impl Records {
    /// The records in `path`, whose ids are under `id_key`.
    pub fn new(path: PathBuf, id_key: String) -> Self {
        Self {
            file: ListFile::new(path),
            id_key,
        }
    }

    /// Gives the records, or the one that was changed.
    pub fn handle(&self, request: Request) -> Result<Value> {
        match request {
            Request::All => self.file.read::<Value>().map(Value::from),
            Request::Add(record) => self.file.update(|records| self.add(records, record)),
            Request::Update(id, patch, removed) => self.file.update(|records| {
                let index = self.position(records, &id)?;
                records[index].extend(patch);
                records[index].retain(|key, _| !removed.contains(key));
                records[index].insert(self.id_key.clone(), id);
                Ok(records[index].clone().into())
            }),
            Request::Delete(id) => self
                .file
                .update(|records| Ok(records.remove(self.position(records, &id)?).into())),
        }
    }

    fn add(&self, records: &mut Vec<Fields>, mut record: Fields) -> Result<Value> {
        let id = record.entry(&self.id_key).or_insert(Value::Null);
        if id.is_null() {
            *id = codes::random().into();
        }
        if self.position(records, id).is_ok() {
            return Err(invalid(format!(
                "A record with the {} {id} exists already.",
                self.id_key
            )));
        }
        records.push(record.clone());
        Ok(record.into())
    }

    fn position(&self, records: &[Fields], id: &Value) -> Result<usize> {
        let position = records
            .iter()
            .position(|record| record.get(&self.id_key) == Some(id));
        position.ok_or_else(|| {
            ErrorKind::NotFound.because(format!("No record has the {} {id}.", self.id_key))
        })
    }
}
