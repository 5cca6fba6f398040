//! The Markdown tree, which is both an export and Retype's input.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};
use regex_lite::Regex;
use serde_json::json;

use super::links::Target;
use super::markdown::{self, body_under_title, escape};
use super::{Job, Page, write_file};
use crate::error::Result;
use crate::sys::text;

/// The home page indents no further, or its size would grow with the square of the depth.
const MAX_INDENT: usize = 6;

static HTML_LINK: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r#"(?i)\s(?:src|href)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))"#)
});

/// A span of a document, and the text to put in its place.
type Edit = (Range<usize>, String);

/// Writes every page, a home page and the images into the staged tree.
pub fn write(job: &Job) -> Result<()> {
    let folder = job.staging.source();
    for (index, node) in job.outline.nodes.iter().enumerate() {
        job.stop_if_cancelled()?;
        write_file(&folder.join(format!("{}.md", node.path)), page(job, index))?;
    }
    write_file(&folder.join("index.md"), home(job))?;
    let images = job.links.images();
    images.iter().try_for_each(|image| image.copy_into(&folder))
}

fn page(job: &Job, index: usize) -> String {
    let node = &job.outline.nodes[index];
    let body = relink(body_under_title(&node.page), |link| {
        match job.links.resolve(index, link) {
            Target::Page { path, fragment } => Some(format!("{path}.md{fragment}")),
            Target::Image(image) => Some(node.way_to_root() + &image.path),
            Target::Unchanged | Target::Broken => None,
        }
    });
    // Without the heading, Retype would show the title as HTML.
    format!(
        "{}\n# {}\n\n{}\n",
        front_matter(&node.page),
        escape(&node.page.title),
        body.trim_end()
    )
}

/// The values are JSON, which is valid YAML.
fn front_matter(page: &Page) -> String {
    // Retype puts the description in an attribute unescaped. Given none, it does the same with
    // the markup of the first paragraph.
    let description = match page.summary.as_str() {
        "" => &page.title,
        summary => summary,
    };
    let description = description.replace('"', "'").replace(['<', '>'], "");
    // Retype names a folder after each tag, so `..` would replace the home page.
    let is_dots = |tag: &str| tag.contains('.') && !tag.contains(char::is_alphanumeric);
    let tags: Vec<_> = page.tags.iter().filter(|tag| !is_dots(tag)).collect();
    format!(
        "---\ntitle: {}\ntags: {}\nmeta: {}\n---\n",
        json!(page.title),
        json!(tags),
        json!({ "description": description })
    )
}

fn home(job: &Job) -> String {
    let mut home = format!("# {}\n\n", escape(&job.site_name));
    for node in &job.outline.nodes {
        let indent = "  ".repeat(node.depth.min(MAX_INDENT));
        home += &format!("{indent}- [{}]({}.md)", escape(&node.page.title), node.path);
        if !node.page.summary.is_empty() {
            home += &format!(": {}", escape(&node.page.summary));
        }
        home.push('\n');
    }
    home
}

/// Changes the links that `moved` gives a new address for, and no other byte.
fn relink(body: &str, moved: impl Fn(&str) -> Option<String>) -> String {
    let mut edits = Vec::new();
    let mut open_links = Vec::new();
    // At the end of a link, this is where its text stops.
    let mut text_end = 0;
    for (event, span) in markdown::parse(body).into_offset_iter() {
        match event {
            Event::Start(
                Tag::Link {
                    link_type,
                    dest_url,
                    title,
                    ..
                }
                | Tag::Image {
                    link_type,
                    dest_url,
                    title,
                    ..
                },
            ) => {
                let is_email = link_type == LinkType::Email;
                let address = if is_email { None } else { moved(&dest_url) };
                open_links.push((
                    link_type,
                    address.map(|address| link_tail(&address, &title)),
                ));
                text_end = span.start;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let (link_type, tail) = open_links.pop().expect("a link ends after it starts");
                // The span of `[text][]` leaves out the second pair of brackets.
                let is_cut = link_type == LinkType::Collapsed && body[span.end..].starts_with("[]");
                let end = span.end + if is_cut { "[]".len() } else { 0 };
                if let Some(tail) = tail
                    && let Some(bracket) = body[text_end..end].find(']')
                {
                    edits.push((text_end + bracket..end, tail));
                }
                text_end = end;
            }
            Event::Html(_) | Event::InlineHtml(_) => {
                text_end = span.end;
                edits.extend(html_edits(body, span, &moved));
            }
            _ => text_end = span.end,
        }
    }
    apply(body, edits)
}

/// All of an inline link that follows its text.
fn link_tail(address: &str, title: &str) -> String {
    let address = address.replace('(', "%28").replace(')', "%29");
    if title.is_empty() {
        format!("]({address})")
    } else {
        format!("]({address} \"{}\")", escape(title))
    }
}

fn html_edits(body: &str, html: Range<usize>, moved: impl Fn(&str) -> Option<String>) -> Vec<Edit> {
    let offset = html.start;
    HTML_LINK
        .captures_iter(&body[html])
        .filter_map(|attribute| {
            let value = attribute.iter().skip(1).flatten().next()?;
            let span = offset + value.start()..offset + value.end();
            Some((span, moved(value.as_str())?))
        })
        .collect()
}

/// `edits` must be in order, and must not overlap.
fn apply(body: &str, edits: Vec<Edit>) -> String {
    let mut edited = String::with_capacity(body.len());
    let mut copied = 0;
    for (span, replacement) in edits {
        edited.push_str(&body[copied..span.start]);
        edited.push_str(&replacement);
        copied = span.end;
    }
    edited + &body[copied..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::project::publish::tests;
    use crate::testing::seeded;

    fn relinked(body: &str) -> String {
        relink(body, |link| (link == "old").then(|| "new".to_owned()))
    }

    #[test]
    fn only_links_change() {
        for (body, expected) in [
            (
                "[old](old) [](old) [a](other)",
                "[old](new) [](new) [a](other)",
            ),
            (
                r#"[*a* `]` \]]( <old> 'T "q"' )"#,
                r#"[*a* `]` \]](new "T \"q\"")"#,
            ),
            ("[![a](old)](old)", "[![a](new)](new)"),
            (
                "[a][r] [r][] [r]\n\n[r]: old",
                "[a](new) [r](new) [r](new)\n\n[r]: old",
            ),
            ("<img alt=old src='old'>", "<img alt=old src='new'>"),
            ("`[a](old)`\n\n    [a](old)", "`[a](old)`\n\n    [a](old)"),
        ] {
            assert_eq!(relinked(body), expected);
        }
    }

    #[test]
    fn front_matter_has_nothing_that_trips_retype() {
        let page = Page {
            tags: ["..", "v1.2"].map(str::to_owned).into(),
            ..tests::page("a", r#"The "<b>" tag"#, None)
        };
        let expected = [
            "---",
            r#"title: "The \"<b>\" tag""#,
            r#"tags: ["v1.2"]"#,
            r#"meta: {"description":"The 'b' tag"}"#,
            "---\n",
        ];
        assert_eq!(front_matter(&page), expected.join("\n"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn markdown_keeps_its_text(
            body in r"(\[|\]|!\[|\]\(old\)|\[r\]|\[\]|\*|`|é|\n|> |<a href=old>){0,24}"
        ) {
            let body = body + "\n\n[r]: old";
            prop_assert_eq!(relinked(&body).matches('é').count(), body.matches('é').count());
        }
    }
}
