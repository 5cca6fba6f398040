//! An item as callers see it: each field of the expected type, however the file spells it.

use serde_json::{Number, Value};

use super::date::Written;
use super::field::{DOMAINS, PRIORITIES, TYPES};
use super::kind::Kind;
use super::record::Record;
use super::status::Status;
use crate::error::Result;
use crate::sys::lenient;
use crate::sys::store::{Fields, Snapshot, VERSION_KEY};

/// A document or a backlog item.
#[derive(PartialEq)]
pub struct Item {
    /// Its file, relative to the collection's folder.
    pub file: String,
    /// What names it. A file that gives none is named by its path.
    pub code: String,
    /// A document that gives none has its first heading.
    pub title: String,
    /// Only documents have one.
    pub summary: String,
    /// Markdown.
    pub body: String,
    /// Free words.
    pub tags: Vec<String>,
    /// May name an item that does not exist, after a merge or an import.
    pub parent_code: Option<String>,
    /// From the file's own time where it gives none.
    pub created_at: Written,
    /// Likewise.
    pub updated_at: Written,
    /// What only a backlog item has.
    pub work: Option<Work>,
    /// `metadata`, and every field that we do not know.
    pub rest: Fields,
}

/// The fields of a backlog item. Each text is one of its known values, or else as it was found.
#[derive(PartialEq)]
pub struct Work {
    /// Its `type`.
    pub category: String,
    /// Its own status, before any roll-up.
    pub status_text: String,
    /// The same, if it is one that we know.
    pub status: Option<Status>,
    /// How urgent it is.
    pub priority: String,
    /// The parts of the system that it touches.
    pub domain: Vec<String>,
    /// The items that have to be closed before it starts.
    pub depends_on: Vec<String>,
    /// Its place among items of the same priority.
    pub order: Option<Number>,
}

impl Item {
    /// Reads the file `name`. An error holds only the cause.
    pub fn read(kind: Kind, name: &str, file: &Snapshot) -> Result<Self> {
        let Record { mut fields, body } = Record::decode(kind, &file.text)?;
        let odd_order = fields
            .get("order")
            .filter(|order| lenient::number(order).is_none())
            .cloned();
        let mut take = |key: &str| fields.shift_remove(key).unwrap_or_default();
        take(VERSION_KEY);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let date = |value| {
            present(value).map_or_else(|| file.stamp.modified.into(), |text| Written::parse(&text))
        };
        Ok(Self {
            file: name.to_owned(),
            code: present(take("code")).unwrap_or_else(|| stem.to_owned()),
            title: present(take("title"))
                .unwrap_or_else(|| first_heading(&body).unwrap_or(stem).to_owned()),
            summary: match kind {
                Kind::Docs => present(take("summary")).unwrap_or_default(),
                Kind::Backlog => String::new(),
            },
            tags: lenient::as_list(&take("tags")),
            parent_code: present(take("parentCode")),
            created_at: date(take("createdAt")),
            updated_at: date(take("updatedAt")),
            work: (kind == Kind::Backlog).then(|| Work::read(&mut take)),
            body,
            rest: fields
                .into_iter()
                .chain(odd_order.map(|order| ("order".to_owned(), order)))
                .collect(),
        })
    }

    /// Its own status, if it has one that we know.
    pub fn own_status(&self) -> Option<Status> {
        self.work.as_ref()?.status
    }

    /// The codes that it depends on.
    pub fn depends_on(&self) -> &[String] {
        self.work.as_ref().map_or(&[], |work| &work.depends_on)
    }
}

impl Work {
    fn read(take: &mut impl FnMut(&str) -> Value) -> Self {
        let respell =
            |text: String, options| lenient::among(&text, options).map_or(text, str::to_owned);
        let mut one_of = |key, options, default: &str| {
            respell(
                present(take(key)).unwrap_or_else(|| default.to_owned()),
                options,
            )
        };
        let status_text = one_of("status", Status::NAMES, "triage");
        let category = one_of("type", TYPES, "task");
        let priority = one_of("priority", PRIORITIES, "medium");
        let domain = lenient::as_list(&take("domain")).into_iter();
        Self {
            category,
            status: Status::parse(&status_text),
            status_text,
            priority,
            domain: domain.map(|text| respell(text, DOMAINS)).collect(),
            depends_on: lenient::as_list(&take("dependsOn")),
            order: lenient::number(&take("order")),
        }
    }

    /// Higher is more urgent. A priority that we do not know comes last.
    pub fn urgency(&self) -> Option<usize> {
        PRIORITIES.iter().position(|name| *name == self.priority)
    }
}

fn present(value: Value) -> Option<String> {
    let text = lenient::as_text(&value);
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

/// A `#` further down may be a comment in a code block.
fn first_heading(body: &str) -> Option<&str> {
    let mut before_code = body.lines().take_while(|line| !line.starts_with("```"));
    before_code
        .find_map(|line| line.strip_prefix("# "))
        .map(str::trim)
}
