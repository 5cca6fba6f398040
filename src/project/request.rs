//! What can be asked of a collection. The tools, the command line and the API all ask this.

use serde::Deserialize;

use super::edit::Edit;
use crate::sys::store::Fields;

/// One question or change.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Request {
    /// Makes an item with these fields.
    Create(Fields),
    /// Changes the item with this code.
    Update(String, Edit),
    /// Deletes the item with this code.
    Remove(String),
    /// The whole item with this code.
    Get(String),
    /// The items that pass a filter.
    List(Query),
    /// The same, of those that can be worked on now, most urgent first.
    Ready(Query),
    /// The same, of those that match some words, best first.
    Search(String, Query),
}

/// Which items, in what order.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Query {
    /// Only those with any of these tags.
    pub tags: Vec<String>,
    /// Only those that show this status.
    pub status: Option<String>,
    /// Only those of this type.
    #[serde(rename = "type")]
    pub category: Option<String>,
    /// Only those of this priority.
    pub priority: Option<String>,
    /// Only the children of this item.
    pub parent_code: Option<String>,
    /// In place of the request's own order.
    pub sort: Option<Sort>,
    /// How many to skip.
    pub offset: usize,
    /// How many to give at most.
    pub limit: Option<usize>,
}

/// An order of items.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sort {
    /// What to compare.
    pub field: SortField,
    /// Which way.
    #[serde(default)]
    pub order: Direction,
}

/// What items can be sorted by.
#[derive(Clone, Copy, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "camelCase")]
#[value(rename_all = "camelCase")]
#[allow(missing_docs, reason = "each is the name of a field")]
pub enum SortField {
    Title,
    CreatedAt,
    UpdatedAt,
    Priority,
    Order,
}

/// Which way to sort.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum Direction {
    /// Lowest first.
    #[default]
    #[serde(rename = "ASC", alias = "asc")]
    Ascending,
    /// Highest first.
    #[serde(rename = "DESC", alias = "desc")]
    Descending,
}
