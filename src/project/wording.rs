//! Answers as text: one line for each item, which is cheap for a model and easy on the eye.

use super::answer::{Answer, Change, Shown};
use super::kind::Kind;
use super::publish::{Published, Renderer};
use crate::sys::text;

/// How much of each part of an answer is written out.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Where in a body to start, in bytes.
    pub body_offset: usize,
    /// The most bytes of a body, and of a list.
    pub bytes: usize,
    /// The most problems, children or affected items.
    pub asides: usize,
}

impl Bounds {
    /// Keeps a result under the 50 KB at which Pi cuts its own tools'.
    pub const FOR_MODEL: Self = Self {
        body_offset: 0,
        bytes: 32_000,
        asides: 10,
    };
    /// Everything.
    pub const NONE: Self = Self {
        body_offset: 0,
        bytes: usize::MAX,
        asides: usize::MAX,
    };
}

/// The text of an answer, without its [`problems`].
pub fn describe(kind: Kind, answer: &Answer, bounds: Bounds) -> String {
    match answer {
        Answer::Item {
            shown, children, ..
        } => whole_item(shown, children, bounds),
        Answer::Page {
            items,
            offset,
            total,
            ..
        } => page(kind, items, *offset, *total, bounds),
        Answer::Changed(changes) => {
            let lines = changes
                .iter()
                .map(|(change, shown)| changed(*change, shown));
            first_lines(lines, bounds.asides)
        }
    }
}

/// What the reader should know besides the answer.
pub fn problems(answer: &Answer) -> &[String] {
    match answer {
        Answer::Item { oddities, .. } => oddities,
        Answer::Page { problems, .. } => problems,
        Answer::Changed(_) => &[],
    }
}

/// The first `most` of `lines`, and how many were left out.
pub fn first_lines(lines: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let left_out = lines.len().saturating_sub(most);
    let note = (left_out > 0).then(|| format!("… and {left_out} more"));
    lines.take(most).chain(note).collect::<Vec<_>>().join("\n")
}

/// What `publish` did.
pub fn published(site: &Published) -> String {
    let renderer = match site.renderer {
        Renderer::Retype => "Retype",
        Renderer::BuiltIn => "the built-in renderer",
    };
    let count = counted(site.pages, Kind::Docs.noun());
    let head = format!(
        "Published {count} with {renderer}: {}\nMarkdown: {}",
        site.url,
        site.source.display()
    );
    [&[head], &site.notes[..]].concat().join("\n")
}

/// `1 document`, or `2 documents`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn page(kind: Kind, items: &[Shown], offset: usize, total: usize, bounds: Bounds) -> String {
    let mut text = String::new();
    let mut end = offset;
    for shown in items {
        if text.len() > bounds.bytes {
            break;
        }
        text += &row(shown);
        let gist = shown
            .snippet
            .as_deref()
            .filter(|snippet| !snippet.is_empty());
        match gist.unwrap_or(&shown.item.summary) {
            "" => text.push('\n'),
            gist => text += &format!("\n    {}\n", text::headline(gist)),
        }
        end += 1;
    }
    match total {
        0 => format!("No {}s found.", kind.noun()),
        _ if items.is_empty() => format!("None in that range, of {}.", counted(total, kind.noun())),
        _ if end < total => format!(
            "{text}{} to {end} of {total}. For more, use offset {end}.",
            offset + 1
        ),
        _ => text.trim_end().to_owned(),
    }
}

fn changed(change: Change, shown: &Shown) -> String {
    let is_rolled_up = shown.status != shown.item.own_status() && change != Change::Removed;
    let note = if is_rolled_up {
        " Its status follows its children."
    } else {
        ""
    };
    format!("{} {}{note}", change.verb(), row(shown))
}

/// `code [status, priority, type] Title #tag (parent …; blocked by …)`
fn row(shown: &Shown) -> String {
    let item = &*shown.item;
    let mut row = text::headline(&item.code);
    if let Some(work) = &item.work {
        let labels = [shown.status_text(), &work.priority, &work.category].join(", ");
        row += &format!(" [{}]", text::headline(&labels));
    }
    row += &format!(" {}", text::headline(&item.title));
    if !item.tags.is_empty() {
        row += &format!(" #{}", text::headline(&item.tags.join(" #")));
    }
    let parent = item
        .parent_code
        .as_ref()
        .map(|code| format!("parent {code}"));
    let blockers = (!shown.blocked_by.is_empty())
        .then(|| format!("blocked by {}", shown.blocked_by.join(", ")));
    let links: Vec<String> = parent.into_iter().chain(blockers).collect();
    if !links.is_empty() {
        row += &format!(" ({})", text::headline(&links.join("; ")));
    }
    row
}

fn whole_item(shown: &Shown, children: &[Shown], bounds: Bounds) -> String {
    let item = &*shown.item;
    let mut lines = vec![row(shown)];
    let mut add = |key: &str, value: &str| {
        if !value.is_empty() {
            lines.push(format!("{key}: {value}"));
        }
    };
    add("summary", &item.summary);
    if let Some(work) = &item.work {
        add("domain", &work.domain.join(", "));
        add("dependsOn", &work.depends_on.join(", "));
        add(
            "order",
            &work
                .order
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default(),
        );
    }
    add("createdAt", &item.created_at.text);
    add("updatedAt", &item.updated_at.text);
    for (key, value) in &item.rest {
        add(key, &value.to_string());
    }
    if !children.is_empty() {
        let rows = children.iter().map(|child| format!("  {}", row(child)));
        lines.push(format!("children:\n{}", first_lines(rows, bounds.asides)));
    }
    let head = text::shorten(&lines.join("\n"), bounds.bytes / 2);

    let body = &item.body;
    let start = body.floor_char_boundary(bounds.body_offset);
    let end = body.floor_char_boundary(start.saturating_add(bounds.bytes));
    match &body[start..end] {
        "" => head,
        piece if end == body.len() => format!("{head}\n\n{piece}"),
        piece => format!(
            "{head}\n\n{piece}\n\n[The body has {} bytes. For more, use offset {end}.]",
            body.len()
        ),
    }
}
