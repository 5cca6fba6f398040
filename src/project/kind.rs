//! The two collections, and all that differs between them.

use serde::Deserialize;

use super::field::{self, Field};
use crate::sys::store::Filing;

/// The size of the largest item.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// Where Pipa kept the whole backlog, in the backlog's folder.
pub const PIPA_BACKLOG: &str = "backlog.json";

/// One of a project's collections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Markdown documents.
    Docs,
    /// Work items, in JSON.
    Backlog,
}

impl Kind {
    /// The name of its tool and its command.
    pub fn name(self) -> &'static str {
        match self {
            Self::Docs => "docs",
            Self::Backlog => "backlog",
        }
    }

    /// What messages call one of its items.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Docs => "document",
            Self::Backlog => "backlog item",
        }
    }

    /// The name of the domain event for `change`, such as `doc_created`.
    pub fn event(self, change: &str) -> String {
        match self {
            Self::Docs => format!("doc_{change}"),
            Self::Backlog => format!("backlog_{change}"),
        }
    }

    /// The fields that a caller may set, besides the body and the metadata.
    pub fn fields(self) -> &'static [Field] {
        use field::{
            DEPENDS_ON, DOMAIN, ORDER, PARENT, PRIORITY, STATUS, SUMMARY, TAGS, TITLE, TYPE,
        };
        match self {
            Self::Docs => &[TITLE, SUMMARY, TAGS, PARENT],
            Self::Backlog => &[
                TITLE, TYPE, STATUS, PRIORITY, DOMAIN, TAGS, PARENT, DEPENDS_ON, ORDER,
            ],
        }
    }

    /// Which files in its folder are items.
    pub fn filing(self) -> Filing {
        let (extension, is_recursive) = match self {
            Self::Docs => ("md", true),
            Self::Backlog => ("json", false),
        };
        Filing {
            extension,
            is_recursive,
            except: PIPA_BACKLOG,
            max_bytes: MAX_FILE_BYTES,
        }
    }
}
