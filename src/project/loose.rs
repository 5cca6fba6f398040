//! The docs' search, for Markdown files that are in no collection.

use std::path::PathBuf;
use std::sync::Arc;

use super::item::Item;
use super::kind::{Kind, MAX_FILE_BYTES};
use super::search::{Index, MAX_QUERY_BYTES};
use crate::sys::store::Snapshot;

/// A file that matches.
pub struct Found {
    /// Where it is.
    pub path: String,
    /// From its front matter, or its first heading.
    pub title: String,
    /// Its text, without front matter.
    pub body: String,
}

/// The best `limit` of `files` for the start of `query`. A file that cannot be read is left out.
pub fn search(files: impl Iterator<Item = PathBuf>, query: &str, limit: usize) -> Vec<Found> {
    let read = |(number, path): (usize, PathBuf)| {
        let file = Snapshot::read(&path, MAX_FILE_BYTES).ok()??;
        let item = Item::read(Kind::Docs, &path.file_name()?.to_string_lossy(), &file).ok()?;
        Some(Arc::new(Item {
            // A code is searched too, and the words of a path would match every file.
            code: format!("loose{number}"),
            file: path.display().to_string(),
            ..item
        }))
    };
    let items: Vec<Arc<Item>> = files.enumerate().filter_map(read).collect();
    let index = Index::of(items.iter());
    let matches = index.search(&query[..query.floor_char_boundary(MAX_QUERY_BYTES)]);
    let best = matches
        .into_iter()
        .flat_map(|matches| matches.items)
        .take(limit);
    best.map(|item| Found {
        path: item.file.clone(),
        title: item.title.clone(),
        body: item.body.clone(),
    })
    .collect()
}
