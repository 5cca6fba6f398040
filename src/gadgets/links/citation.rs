//! One link, written so that Pi's renderer shows its label letter for letter.

use serde::Serialize;

use crate::sys::{markdown, text};

/// A link to one file.
#[derive(Serialize)]
pub struct Citation {
    /// What the link shows.
    pub label: String,
    /// What the link opens.
    pub uri: String,
    /// The link itself.
    pub markdown: String,
    /// `None` where this machine cannot look.
    pub exists: Option<bool>,
    /// Whether it is on a network share.
    #[serde(skip)]
    pub is_remote: bool,
}

pub fn link(label: &str, uri: &str) -> String {
    // Pi unescapes a label's brackets and parses it again, where `](` would start another link.
    // It reads `\(` as a formula, so a comment, which it hides, has to part the two.
    let label = markdown::escape(&one_line(label)).replace("](", "]<!-- -->(");
    format!("[{label}]({uri})")
}

pub fn one_line(label: &str) -> String {
    text::printable(label).replace(['\n', '\t'], " ")
}
