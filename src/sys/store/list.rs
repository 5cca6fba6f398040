//! A short list that lives in one JSON file, and is read whole each time.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Change, Fields, Lock, Snapshot, Stamp, VERSION, VERSION_KEY};
use crate::error::{ErrorKind, Result};

const MAX_BYTES: u64 = 64 << 20;

/// `{ "formatVersion": 1, "items": […] }`. A bare array, as Pipa wrote, is read too.
pub struct ListFile {
    path: PathBuf,
}

struct Contents<T> {
    items: Vec<T>,
    other_fields: Fields,
    stamp: Option<Stamp>,
}

impl ListFile {
    /// The list in `path`. No file is an empty list.
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// The items as they are on disk now.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        Ok(self.load()?.items)
    }

    /// Changes the list under the lock. If `edit` fails, nothing is written.
    pub fn update<T, R>(&self, edit: impl FnOnce(&mut Vec<T>) -> Result<R>) -> Result<R>
    where
        T: Serialize + DeserializeOwned,
    {
        self.update_under(
            &Lock::acquire(self.path.parent().unwrap_or(&self.path))?,
            edit,
        )
    }

    /// [`ListFile::update`] for a caller that holds the folder's lock already.
    pub fn update_under<T, R>(
        &self,
        lock: &Lock,
        edit: impl FnOnce(&mut Vec<T>) -> Result<R>,
    ) -> Result<R>
    where
        T: Serialize + DeserializeOwned,
    {
        let mut contents = self.load()?;
        let outcome = edit(&mut contents.items)?;

        let mut fields = Fields::from_iter([(VERSION_KEY.to_owned(), VERSION.into())]);
        fields.extend(contents.other_fields);
        fields.insert("items".to_owned(), serde_json::json!(contents.items));
        let text = super::pretty_json(&fields);
        // What could not be read back must not replace what can.
        if text.len() as u64 > MAX_BYTES || super::parse_json(&text).is_err() {
            return Err(ErrorKind::Limit.because(format!(
                "{} would be over {} MiB, or nested too deeply. Nothing was changed.",
                self.path.display(),
                MAX_BYTES >> 20
            )));
        }
        lock.commit(&[Change {
            name: self
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            base: contents.stamp,
            text: Some(text),
        }])?;
        Ok(outcome)
    }

    fn load<T: DeserializeOwned>(&self) -> Result<Contents<T>> {
        let snapshot = Snapshot::read(&self.path, MAX_BYTES);
        snapshot
            .and_then(parse)
            .map_err(|error| error.reading(&self.path))
    }
}

fn parse<T: DeserializeOwned>(snapshot: Option<Snapshot>) -> Result<Contents<T>> {
    let text = snapshot
        .as_ref()
        .map_or("", |snapshot| snapshot.text.trim());
    let (items, other_fields) = match super::parse_json(if text.is_empty() { "[]" } else { text })?
    {
        Value::Object(mut fields) => {
            super::check_version(&fields)?;
            (fields.shift_remove("items").unwrap_or_default(), fields)
        }
        items => (items, Fields::new()),
    };
    let Value::Array(items) = items else {
        return Err(ErrorKind::Unreadable.because("it has no list of `items`"));
    };
    let read = |(number, item): (usize, Value)| {
        T::deserialize(item)
            .map_err(|error| ErrorKind::Unreadable.because(format!("in item {number}: {error}")))
    };
    let items = (1..).zip(items).map(read).collect::<Result<_>>()?;
    Ok(Contents {
        items,
        other_fields,
        stamp: snapshot.map(|snapshot| snapshot.stamp),
    })
}
