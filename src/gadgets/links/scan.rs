//! Finding the links in Markdown, and the `file:` URIs that stand bare in its text.

use std::ops::Range;

use memchr::memmem;
use pulldown_cmark::{CowStr, Event, LinkType, Tag, TagEnd};

use crate::sys::markdown;

const SCHEME: &str = "file";
/// Besides white space. The full-width marks end a URI in text that has no spaces.
const URI_TERMINATORS: &str = "<>\"`|，。、；：！？（）「」『』【】《》“”‘’";
const SENTENCE_PUNCTUATION: [char; 7] = ['.', ',', ';', ':', '!', '?', '\''];

/// Something that points somewhere.
pub struct Mention<'text> {
    pub target: CowStr<'text>,
    pub form: Form,
    /// The part of the source that [`Form`] describes.
    pub range: Range<usize>,
}

pub enum Form {
    /// All that follows a link's label, from its `]` on.
    Labelled,
    /// A URI that shows as itself, with its angle brackets if it has them.
    Bare,
}

/// Every mention outside code, in order and without overlap. Examples with an ellipsis are left out.
pub fn mentions(source: &str) -> Vec<Mention<'_>> {
    let has = |needle: &str| memmem::find(source.as_bytes(), needle.as_bytes()).is_some();
    if !has("](") && !has("]:") && uri_starts(source).next().is_none() {
        return Vec::new();
    }

    let mut found: Vec<Mention> = Vec::new();
    // Where the text of each open emphasis ends, so that a URI does not take in its closing marks.
    let mut emphasis_ends = Vec::new();
    let mut events = markdown::parse(source).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let taken = |found: &[Mention]| found.last().map_or(0, |last| last.range.end);
        match event {
            Event::Start(Tag::CodeBlock(_)) => {
                events.find(|(event, _)| matches!(event, Event::End(TagEnd::CodeBlock)));
            }
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => {
                let label = events
                    .by_ref()
                    .take_while(|(event, _)| !matches!(event, Event::End(TagEnd::Link)));
                let label_end = label.last().map_or(range.start + 1, |(_, part)| part.end);
                if range.start >= taken(&found) {
                    found.push(link(link_type, dest_url, range, label_end));
                }
            }
            Event::Start(Tag::Emphasis | Tag::Strikethrough | Tag::Strong) => {
                let mark = char::from(source.as_bytes()[range.start]);
                let marks = if matches!(event, Event::Start(Tag::Emphasis)) {
                    1
                } else {
                    2
                };
                let closing = source[..range.end].chars().rev().take(marks);
                emphasis_ends.push(range.end - closing.take_while(|found| *found == mark).count());
            }
            Event::End(TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Strong) => {
                emphasis_ends.pop();
            }
            // The parser splits text at marks such as the `__` of `__init__`, so only the start
            // of a URI is looked for here, and its end in the source.
            Event::Text(_) => {
                let limit = emphasis_ends.last().copied().unwrap_or(source.len());
                for start in uri_starts(&source[range.clone()]).map(|start| range.start + start) {
                    if start >= taken(&found) {
                        let uri = bare_uri(&source[start..limit]);
                        found.push(Mention {
                            target: uri.into(),
                            form: Form::Bare,
                            range: start..start + uri.len(),
                        });
                    }
                }
            }
            _ => {}
        }
    }
    found.retain(|mention| !is_example(&mention.target));
    found
}

fn link(kind: LinkType, target: CowStr<'_>, whole: Range<usize>, label_end: usize) -> Mention<'_> {
    let (form, range) = match kind {
        LinkType::Autolink | LinkType::Email => (Form::Bare, whole),
        // The parser leaves the final `[]` out of its range.
        LinkType::Collapsed => (Form::Labelled, label_end..whole.end + "[]".len()),
        _ => (Form::Labelled, label_end..whole.end),
    };
    Mention {
        target,
        form,
        range,
    }
}

fn uri_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b':', bytes).filter_map(move |colon| {
        let start = colon.checked_sub(SCHEME.len())?;
        let is_uri = bytes.get(colon + 1) == Some(&b'/')
            && bytes[start..colon].eq_ignore_ascii_case(SCHEME.as_bytes())
            && !bytes[..start].last().is_some_and(u8::is_ascii_alphanumeric);
        is_uri.then_some(start)
    })
}

/// The URI that `text` starts with, without the brackets and punctuation of the sentence around it.
fn bare_uri(text: &str) -> &str {
    let mut open_brackets = 0;
    let end = text.find(|character: char| {
        match character {
            '(' | '[' => open_brackets += 1,
            ')' | ']' => open_brackets -= 1,
            _ => {}
        }
        open_brackets < 0 || character.is_whitespace() || URI_TERMINATORS.contains(character)
    });
    let uri = &text[..end.unwrap_or(text.len())];
    match is_example(uri) {
        true => uri,
        false => uri.trim_end_matches(SENTENCE_PUNCTUATION),
    }
}

/// Whether an ellipsis stands for part of `target`. `[...slug]` is a real name in web projects.
fn is_example(target: &str) -> bool {
    let is_ellipsis = |(start, _)| {
        !["[", "%5B"]
            .iter()
            .any(|open| target[..start].ends_with(open))
    };
    target.contains('…') || target.match_indices("...").any(is_ellipsis)
}
