//! A document's Markdown as HTML that can run nothing and fetch nothing.

use std::borrow::Cow;
use std::collections::HashMap;

use pulldown_cmark::{CowStr, Event, Tag, TagEnd};
use url::Url;

use crate::project::publish::Job;
use crate::project::publish::links::Target;
use crate::project::publish::markdown::{self, body_under_title};

/// The sanitizer's time grows with the square of the depth.
const MAX_DEPTH: usize = 500;
/// Elements that have no end tag, or that HTML lets the next one end.
const SELF_ENDING: [&str; 11] = [
    "br", "hr", "img", "input", "p", "li", "dt", "dd", "tr", "td", "th",
];

/// Renders the body of the page at `index`.
pub fn render(job: &Job, index: usize) -> String {
    let markdown = body_under_title(&job.outline.nodes[index].page);
    let events = markdown::parse(markdown).map(with_distinct_footnote_id);
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, with_anchors(events).into_iter());
    if is_too_deep(&html) {
        let text = ammonia::clean_text(markdown);
        return format!(
            "<p>This nests over {MAX_DEPTH} levels deep, so it is shown as typed.</p><pre>{text}</pre>"
        );
    }
    // No `style` attribute survives, and `align` says the same.
    for cell in ["th", "td"] {
        let styled = format!("<{cell} style=\"text-align: ");
        html = html.replace(&styled, &format!("<{cell} align=\""));
    }
    sanitize(job, index, &html)
}

fn is_too_deep(html: &str) -> bool {
    let mut depth: usize = 0;
    html.split('<').skip(1).any(|tag| {
        let mut words = tag
            .trim_start_matches('/')
            .split(|letter: char| !letter.is_alphanumeric());
        let name = words.next().unwrap_or_default();
        if !name.is_empty()
            && !SELF_ENDING
                .iter()
                .any(|known| known.eq_ignore_ascii_case(name))
        {
            depth = if tag.starts_with('/') {
                depth.saturating_sub(1)
            } else {
                depth + 1
            };
        }
        depth > MAX_DEPTH
    })
}

/// Markdown links and those in raw HTML all pass through here, so this is where they are moved.
fn sanitize(job: &Job, index: usize, html: &str) -> String {
    let links = job.links.clone();
    let way_to_root = job.outline.nodes[index].way_to_root();
    ammonia::Builder::default()
        .add_generic_attributes(["id"])
        .add_allowed_classes("a", ["anchor"])
        .add_allowed_classes("div", ["footnote-definition"])
        .add_tag_attributes("details", ["open"])
        .add_tags(["input"])
        .add_tag_attributes("input", ["checked"])
        .set_tag_attribute_value("input", "type", "checkbox")
        .set_tag_attribute_value("input", "disabled", "")
        .add_url_schemes(["data"])
        .attribute_filter(move |_element, attribute, value| {
            let address = match attribute {
                "href" => link_address(&way_to_root, value, links.resolve(index, value)),
                "src" => image_address(&way_to_root, value, links.resolve(index, value)),
                _ => return Some(Cow::Borrowed(value)),
            };
            address.map(Cow::Owned)
        })
        .clean(html)
        .to_string()
}

fn link_address(way_to_root: &str, link: &str, target: Target) -> Option<String> {
    match target {
        Target::Page { path, fragment } => Some(format!("{path}.html{fragment}")),
        Target::Image(image) if !image.is_svg() => Some(format!("{way_to_root}{}", image.path)),
        Target::Unchanged if !is_data_url(link) => Some(link.to_owned()),
        _ => None,
    }
}

fn image_address(way_to_root: &str, link: &str, target: Target) -> Option<String> {
    match target {
        // Embedded, so that the site has no file in which script could run.
        Target::Image(image) if image.is_svg() => image.svg_data_url(),
        Target::Image(image) => Some(format!("{way_to_root}{}", image.path)),
        Target::Unchanged if is_data_url(link) => Some(link.to_owned()),
        _ => None,
    }
}

fn is_data_url(link: &str) -> bool {
    Url::parse(link).is_ok_and(|url| url.scheme() == "data")
}

/// Keeps the footnote `[^setup]` from taking the id of the heading "Setup".
fn with_distinct_footnote_id(event: Event<'_>) -> Event<'_> {
    let id = |label: &str| CowStr::from(format!("note:{}", label.to_lowercase()));
    match event {
        Event::FootnoteReference(label) => Event::FootnoteReference(id(&label)),
        Event::Start(Tag::FootnoteDefinition(label)) => {
            Event::Start(Tag::FootnoteDefinition(id(&label)))
        }
        other => other,
    }
}

/// Gives each heading an id, and a link to itself.
fn with_anchors<'text>(events: impl Iterator<Item = Event<'text>>) -> Vec<Event<'text>> {
    let mut anchored = Vec::new();
    let mut repeats = HashMap::new();
    let mut heading_start = 0;
    for event in events {
        match event {
            Event::Start(Tag::Heading { .. }) => heading_start = anchored.len(),
            Event::End(TagEnd::Heading(_)) => {
                let name = unique(&mut repeats, anchor_name(&anchored[heading_start..]));
                let link = format!(r##"<a class="anchor" href="#{name}" title="Link here">#</a>"##);
                anchored.push(Event::InlineHtml(link.into()));
                if let Event::Start(Tag::Heading { id, .. }) = &mut anchored[heading_start] {
                    *id = Some(name.into());
                }
            }
            _ => {}
        }
        anchored.push(event);
    }
    anchored
}

/// Follows GitHub's rule, which is the one that authors write their links for.
fn anchor_name(heading: &[Event<'_>]) -> String {
    let texts = heading.iter().filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.to_lowercase()),
        _ => None,
    });
    let mut name = texts.collect::<String>().replace(' ', "-");
    name.retain(|character| {
        character.is_alphanumeric()
            || matches!(character, '-' | '_')
            || unicode_normalization::char::is_combining_mark(character)
    });
    name
}

fn unique(repeats: &mut HashMap<String, usize>, name: String) -> String {
    let mut candidate = name.clone();
    while candidate.is_empty() || repeats.contains_key(&candidate) {
        let count = repeats.entry(name.clone()).or_default();
        *count += 1;
        candidate = format!("{name}-{count}");
    }
    repeats.insert(candidate.clone(), 0);
    candidate
}
