//! Finding the links in Markdown, and the `file:` URIs that stand bare in its text.

use std::ops::Range;

use memchr::memmem;
use pulldown_cmark::{CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::bare;
use super::formulas::{self, Formulas};

/// What Pi's parser has besides CommonMark. To it, a footnote is a reference link.
const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_STRIKETHROUGH);
const EMPHASIS_MARKS: [char; 3] = ['*', '_', '~'];

/// Something that points somewhere.
pub struct Mention<'text> {
    pub target: CowStr<'text>,
    pub form: Form,
    /// The part of the source that [`Form`] describes.
    pub range: Range<usize>,
    /// Whether Pi is sure to show the same text once a link is put there.
    pub is_replaceable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// All that follows a link's label, from its `]` on.
    Labelled,
    /// A URI with its angle brackets.
    Angled,
    /// A URI in running text. The target is its source, with any escapes and prose that cling to it.
    Bare,
}

/// Every mention outside code, images, formulas and web addresses, in order and without overlap.
/// Examples are left out.
pub fn mentions(source: &str) -> Vec<Mention<'_>> {
    let has = |needle: &str| memmem::find(source.as_bytes(), needle.as_bytes()).is_some();
    let has_uri = || {
        memchr::memchr_iter(b':', source.as_bytes())
            .any(|colon| bare::start_before(source, colon).is_some())
    };
    if !has("](") && !has("]:") && !has_uri() {
        return Vec::new();
    }

    let mut scan = Scan {
        source,
        has_www: has("www."),
        ..Scan::default()
    };
    let mut events = Parser::new_ext(source, EXTENSIONS).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if scan.is_block_new && !matches!(event, Event::TaskListMarker(_)) {
            scan.is_block_new = false;
            scan.formulas.notice_paragraph(
                source,
                range.start - usize::from(formulas::is_escaped(source, range.start)),
            );
        }
        match event {
            Event::Start(Tag::Paragraph | Tag::Item | Tag::Heading { .. } | Tag::TableCell) => {
                scan.is_block_new = true;
                scan.open_brackets = 0;
            }
            Event::Start(Tag::CodeBlock(_)) => {
                events.find(|(event, _)| matches!(event, Event::End(TagEnd::CodeBlock)));
            }
            Event::Start(Tag::Image { .. }) => scan.taken = scan.taken.max(range.end),
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => {
                let label = events
                    .by_ref()
                    .take_while(|(event, _)| !matches!(event, Event::End(TagEnd::Link)));
                let label_end = label.last().map_or(range.start + 1, |(_, part)| part.end);
                scan.link(link_type, dest_url, range, label_end);
            }
            Event::Start(Tag::Emphasis) => scan.emphasis(range, 1),
            Event::Start(Tag::Strikethrough | Tag::Strong) => scan.emphasis(range, 2),
            Event::End(TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Strong) => {
                scan.emphasis_ends.pop();
            }
            Event::Text(_) => scan.text(range),
            _ => {}
        }
    }
    scan.found.retain(|mention| !is_example(&mention.target));
    scan.found
}

/// Whether an ellipsis, `<user>`, `{id}` or `$HOME` stands for part of `target`. `[...slug]` and
/// `$id` are real names in web projects.
pub fn is_example(target: &str) -> bool {
    let is_ellipsis = |(start, _)| {
        !["[", "%5B"]
            .iter()
            .any(|open| target[..start].ends_with(open))
    };
    let is_variable = |rest: &str| rest.starts_with(|next: char| next.is_ascii_uppercase());
    ['…', '<', '{']
        .into_iter()
        .any(|mark| target.contains(mark))
        || target.split('$').skip(1).any(is_variable)
        || (target.contains("...") && target.match_indices("...").any(is_ellipsis))
}

#[derive(Default)]
struct Scan<'text> {
    source: &'text str,
    has_www: bool,
    found: Vec<Mention<'text>>,
    /// Where the last mention, image or web address ends.
    taken: usize,
    web_address_end: usize,
    /// Where the text of each open emphasis ends, so that a URI does not take in its closing marks.
    emphasis_ends: Vec<usize>,
    formulas: Formulas,
    is_block_new: bool,
    /// How many `[`, `](` or `<` in this block's text wait for their end. A new link could supply it.
    open_brackets: usize,
}

impl<'text> Scan<'text> {
    fn link(&mut self, kind: LinkType, target: CowStr<'text>, whole: Range<usize>, end: usize) {
        if whole.start < self.taken {
            self.keep_mention_at(whole.start);
            return;
        }
        let (form, range) = match kind {
            LinkType::Autolink | LinkType::Email => (Form::Angled, whole),
            // The parser leaves the final `[]` out of its range.
            LinkType::Collapsed => (Form::Labelled, end..whole.end + "[]".len()),
            _ => (Form::Labelled, end..whole.end),
        };
        // Pi's parser may read on into what follows a link, or after a space in it.
        let written = &self.source[range.clone()];
        let is_followed = |mark| self.source[range.end..].starts_with(mark);
        if is_followed("(") || written.starts_with("]( ") || (written == "]" && is_followed(":")) {
            self.open_brackets += 1;
        }
        let is_replaceable = match form {
            // The label may end on a new line, after the marks of a quote.
            Form::Labelled => written.starts_with(']') && !written.contains('\n'),
            _ => self.has_room_for_link(&range) && self.stands_apart(&range),
        };
        self.add(Mention {
            target,
            form,
            range,
            is_replaceable,
        });
    }

    fn emphasis(&mut self, range: Range<usize>, marks: usize) {
        let mark = char::from(self.source.as_bytes()[range.start]);
        let closing = self.source[..range.end].chars().rev().take(marks);
        let text_end = range.end - closing.take_while(|found| *found == mark).count();
        self.emphasis_ends.push(text_end);
        // A link would part the opening mark from the closing one.
        if range.end > self.taken {
            self.keep_mention_at(range.start);
        }
    }

    /// Rules out replacing the last mention if something else starts in it, at `index`.
    fn keep_mention_at(&mut self, index: usize) {
        if let Some(last) = self.found.last_mut().filter(|last| index < last.range.end) {
            last.is_replaceable = false;
        }
    }

    /// The parser splits text at marks such as the `__` of `__init__`, so only the start of
    /// anything is looked for in `range`, and its end in the source.
    fn text(&mut self, range: Range<usize>) {
        let source = self.source;
        self.formulas.notice_bracket(source, range.start);
        self.count_bracket(range.start);
        let text = source[range.clone()].as_bytes();
        // Dots are everywhere, so they are only looked at when one of them matters.
        let dot = if self.has_www { b'.' } else { b':' };
        for index in memchr::memchr3_iter(b':', dot, b'$', text).map(|index| range.start + index) {
            let (before, rest) = source.split_at(index);
            if rest.starts_with('$') {
                self.formulas.notice_dollar(source, index);
            } else if index < self.web_address_end {
                continue;
            } else if let Some(start) = bare::start_before(source, index) {
                self.bare_uri(start);
            } else if rest.starts_with("://") || (rest.starts_with('.') && before.ends_with("www"))
            {
                // Pi makes a link of a bare web address, with all that is in it.
                self.keep_mention_at(index);
                self.web_address_end = index + bare::web_address_length(rest);
                self.taken = self.taken.max(self.web_address_end);
            }
        }
    }

    /// The parser starts a new piece of text at each bracket.
    fn count_bracket(&mut self, index: usize) {
        let change = match self.source.as_bytes()[index..] {
            [b'[', ..] | [b'!', b'[', ..] | [b']', b'(' | b':', ..] => 1,
            [b'<', next, ..] if !next.is_ascii_whitespace() => 1,
            [b']', ..] => -1,
            _ => return,
        };
        if !formulas::is_escaped(self.source, index) {
            self.open_brackets = self.open_brackets.saturating_add_signed(change);
        }
    }

    /// Whether the angle brackets at `range` are not needed to end a web address before them, or
    /// to keep Pi from making a heading of their line.
    fn stands_apart(&self, range: &Range<usize>) -> bool {
        let before = &self.source[..range.start];
        let next_line = self.source[range.end..]
            .trim_start_matches(' ')
            .strip_prefix('\n');
        (before.is_empty() || before.ends_with(' ') || before.ends_with("\n\n"))
            && !next_line.is_some_and(|line| line.trim_start_matches(' ').starts_with(['-', '=']))
    }

    fn bare_uri(&mut self, start: usize) {
        if start < self.taken {
            return;
        }
        let source = self.source;
        let limit = self.emphasis_ends.last().copied().unwrap_or(source.len());
        let uri = bare::uri(&source[start..limit]);
        let range = start..start + uri.len();
        if bare::is_fragment(&source[..start], uri, &source[range.end..]) {
            self.taken = range.end;
            return;
        }
        self.add(Mention {
            target: uri.into(),
            form: Form::Bare,
            is_replaceable: self.has_room_for_link(&range) && bare::is_fit_for_label(uri),
            range,
        });
    }

    fn add(&mut self, mut mention: Mention<'text>) {
        self.taken = mention.range.end;
        if !self.formulas.cover(mention.range.start) {
            mention.is_replaceable &=
                self.open_brackets == 0 && !self.formulas.may_cover(mention.range.start);
            self.found.push(mention);
        }
    }

    /// Whether a `[` before `range` and a `)` after it leave their neighbours' meaning alone.
    fn has_room_for_link(&self, range: &Range<usize>) -> bool {
        let (before, after) = (&self.source[..range.start], &self.source[range.end..]);
        // The new bracket would start an image, a reference or a formula, or join the last link.
        !before.ends_with(['!', ']', ')', '<', '\\'])
            && keeps_emphasis(before.chars().rev(), "(")
            && keeps_emphasis(after.chars(), ").,:;!?")
    }
}

/// Whether any marks of emphasis that start `outwards` mean the same beside a bracket as beside a
/// letter. That depends on what is past them: space, some `punctuation`, or one of the scripts
/// without spaces, which start at U+2E80.
fn keeps_emphasis(mut outwards: impl Iterator<Item = char>, punctuation: &str) -> bool {
    let Some(mark) = outwards
        .next()
        .filter(|first| EMPHASIS_MARKS.contains(first))
    else {
        return true;
    };
    let past = outwards.find(|character| *character != mark);
    past.is_none_or(|past| {
        past.is_whitespace() || punctuation.contains(past) || (mark == '*' && past >= '\u{2e80}')
    })
}
