//! What a collection answers, and its form as JSON.

use std::sync::Arc;

use serde_json::{Value, json};

use super::catalog::Catalog;
use super::item::Item;
use super::status::Status;
use crate::pi::tool::{self, Event};
use crate::sys::store::Fields;

/// The answer to a [`super::request::Request`].
pub enum Answer {
    /// To `Get`.
    Item {
        /// The item.
        shown: Shown,
        /// Its children, oldest first.
        children: Vec<Shown>,
        /// What is odd in its file.
        oddities: Vec<String>,
    },
    /// To `List`, `Ready` and `Search`.
    Page {
        /// The items that were asked for.
        items: Vec<Shown>,
        /// How many came before them.
        offset: usize,
        /// How many there are in all.
        total: usize,
        /// The files that could not be looked at, and what is odd in these items.
        problems: Vec<String>,
    },
    /// To a change. The item that was named comes first, and then those that it affected.
    Changed(Vec<(Change, Shown)>),
}

/// What became of an item.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Change {
    Created,
    Updated,
    Unchanged,
    Removed,
}

/// An item, with what follows from its links.
pub struct Shown {
    /// The item.
    pub item: Arc<Item>,
    /// Its status, with its children's rolled up.
    pub status: Option<Status>,
    /// The open items that it waits for.
    pub blocked_by: Vec<String>,
    /// Where a search matched.
    pub snippet: Option<String>,
}

/// How much of an item is given.
#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    /// What a row in a list needs.
    Brief,
    /// The body, the metadata and unknown fields too.
    Whole,
}

impl Answer {
    /// The item, or `{ items, total, problems }`.
    pub fn to_json(&self, detail: Detail) -> Value {
        match self {
            Self::Item { shown, .. } => shown.to_json(detail),
            Self::Changed(changes) => changes[0].1.to_json(detail),
            Self::Page {
                items,
                total,
                problems,
                ..
            } => {
                let items: Value = items.iter().map(|shown| shown.to_json(detail)).collect();
                let mut page = json!({ "total": total, "problems": problems });
                page["items"] = items;
                page
            }
        }
    }

    /// A domain event for each item that changed.
    pub fn events(&self, kind: super::Kind) -> Vec<Event> {
        let Self::Changed(changes) = self else {
            return Vec::new();
        };
        let happened = changes
            .iter()
            .filter(|(change, _)| *change != Change::Unchanged);
        happened
            .map(|(change, shown)| Event {
                name: kind.event(&change.verb().to_lowercase()),
                payload: shown.to_json(Detail::Whole),
            })
            .collect()
    }
}

impl Change {
    /// The word for it.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Created => "Created",
            Self::Updated => "Updated",
            Self::Unchanged => "Unchanged",
            Self::Removed => "Removed",
        }
    }
}

impl Shown {
    /// `item` as it stands in `catalog`.
    pub fn new(catalog: &Catalog, item: &Arc<Item>) -> Self {
        let is_work = item.work.is_some();
        Self {
            item: item.clone(),
            status: is_work.then(|| catalog.status(item)).flatten(),
            blocked_by: if is_work {
                catalog.blockers(item)
            } else {
                Vec::new()
            },
            snippet: None,
        }
    }

    /// The name of the status that it shows. A document has none.
    pub fn status_text(&self) -> &str {
        let own = self.item.work.as_ref().map_or("", |work| &work.status_text);
        self.status.map_or(own, |status| status.name())
    }

    /// A `DocItem` or a `BacklogItem`. What is not set is left out.
    pub fn to_json(&self, detail: Detail) -> Value {
        let item = &*self.item;
        let mut fields = Fields::new();
        let mut put = |key: &str, value: Value| {
            if !tool::is_blank(&value) {
                fields.insert(key.to_owned(), value);
            }
        };
        put("code", json!(item.code));
        put("title", json!(item.title));
        if let Some(work) = &item.work {
            put("type", json!(work.category));
            put("status", json!(self.status_text()));
            put("priority", json!(work.priority));
            put("domain", json!(work.domain));
            put("dependsOn", json!(work.depends_on));
            put("blockedBy", json!(self.blocked_by));
            put("order", json!(work.order));
        }
        put("tags", json!(item.tags));
        put("parentCode", json!(item.parent_code));
        put("createdAt", json!(item.created_at.text));
        put("updatedAt", json!(item.updated_at.text));
        put("snippet", json!(self.snippet));
        if item.work.is_none() {
            fields.insert("summary".to_owned(), json!(item.summary));
        }
        if detail == Detail::Whole {
            fields.insert("body".to_owned(), json!(item.body));
            for (key, value) in &item.rest {
                fields.entry(key).or_insert_with(|| value.clone());
            }
        }
        fields.into()
    }
}
