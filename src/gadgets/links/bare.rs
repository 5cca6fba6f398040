//! Where a `file:` URI starts and ends in running text.

use super::scan::is_example;

const SCHEME: &str = "file";
/// These end an address in text that has no spaces.
const WIDE_PUNCTUATION: &str = "，。、；：！？（）「」『』【】《》";
const QUOTES: &str = "<>\"`|“”‘’";
const SENTENCE_PUNCTUATION: [char; 7] = ['.', ',', ';', ':', '!', '?', '\''];
/// Each costs a look at the disk.
const MAX_CUTS: usize = 4;

/// Where the URI starts, if `colon` is the one of a `file:/`.
pub fn start_before(text: &str, colon: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let start = colon.checked_sub(SCHEME.len())?;
    let is_uri = bytes[colon..].starts_with(b":/")
        && bytes[start..colon].eq_ignore_ascii_case(SCHEME.as_bytes())
        && !bytes[..start].last().is_some_and(u8::is_ascii_alphanumeric);
    is_uri.then_some(start)
}

/// The most that the URI at the start of `text` can be, without the brackets and punctuation of
/// the sentence around it.
pub fn uri(text: &str) -> &str {
    let mut open_brackets = 0;
    let end = text.char_indices().find_map(|(index, character)| {
        let is_end = match character {
            'a'..='z' | '/' => false,
            ':' => return start_before(text, index).filter(|next_uri| *next_uri > 0),
            '(' | '[' => {
                open_brackets += 1;
                false
            }
            ')' | ']' => {
                open_brackets -= 1;
                open_brackets < 0
            }
            _ => is_break(character) || QUOTES.contains(character),
        };
        is_end.then_some(index)
    });
    let uri = &text[..end.unwrap_or(text.len())];
    match is_example(uri) {
        true => uri,
        false => uri.trim_end_matches(|last| last == '\\' || SENTENCE_PUNCTUATION.contains(&last)),
    }
}

/// How much of `text` Pi takes for the rest of a web address.
pub fn web_address_length(text: &str) -> usize {
    let end = text.find(|character| character == '<' || is_break(character));
    end.unwrap_or(text.len())
}

/// Whether `uri` is only part of something, and so names no file: of `git+file:`, `jar:file:`, a
/// link that a space has broken, `/home/<user>` or `*.log`.
pub fn is_fragment(before: &str, uri: &str, after: &str) -> bool {
    let is_tag = ["</", "<br", "<!--"]
        .iter()
        .any(|tag| after.starts_with(tag));
    ["+", "jar:", "](", "](<"]
        .iter()
        .any(|end| before.ends_with(end))
        || uri.contains('*')
        || (after.starts_with('<') && !is_tag)
}

/// Whether Pi shows `uri` the same in a link's label as outside one.
pub fn is_fit_for_label(uri: &str) -> bool {
    let mut brackets = uri.matches(['[', ']']);
    while let Some(first) = brackets.next() {
        if (first, brackets.next()) != ("[", Some("]")) {
            return false;
        }
    }
    !["$", "~~", "[^", "](", r"\(", r"\[", r"\]"]
        .iter()
        .any(|mark| uri.contains(mark))
}

/// `uri` without the prose that most likely clings to it, going by the text alone.
pub fn without_prose(uri: &str) -> &str {
    let is_prose = |cut: &usize| {
        let (kept, rest) = uri.split_at(*cut);
        let has_extension = || {
            let stem = kept.trim_end_matches(|last: char| last.is_ascii_alphanumeric());
            stem.ends_with('.') && !stem.ends_with("/.")
        };
        let is_other_script = rest.starts_with(|next: char| !next.is_ascii());
        rest.starts_with('—') || rest == "'s" || (is_other_script && has_extension())
    };
    cuts(uri).find(is_prose).map_or(uri, |cut| &uri[..cut])
}

/// All that `uri` may be, longest first, for the disk to choose from.
pub fn readings(uri: &str) -> Vec<&str> {
    // What goes on to a folder or an extension is more of the name, though the file be missing.
    let last_part = uri.rfind(['/', '.']).unwrap_or(0);
    let cuts = cuts(uri).filter(|cut| *cut > last_part).take(MAX_CUTS);
    let mut readings: Vec<&str> = cuts.map(|cut| &uri[..cut]).collect();
    readings.extend([uri, without_prose(uri)]);
    readings.sort_by_key(|reading| std::cmp::Reverse(reading.len()));
    readings.dedup();
    readings
}

/// `uri` as Markdown reads it.
pub fn unescape(uri: &str) -> String {
    let mut plain = String::with_capacity(uri.len());
    let mut characters = uri.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && next.is_ascii_punctuation());
        plain.push(escaped.unwrap_or(character));
    }
    plain.replace("&amp;", "&")
}

/// Each place where a name may end and prose begin with no space between them.
fn cuts(uri: &str) -> impl Iterator<Item = usize> {
    let pairs = uri.chars().zip(uri.char_indices().skip(1));
    pairs.filter_map(|(last, (index, next))| {
        let is_cut = match next {
            '—' | '–' | '\'' | ',' | ';' => last.is_alphanumeric() || last == '/',
            _ => last.is_ascii_alphanumeric() && !next.is_ascii(),
        };
        is_cut.then_some(index)
    })
}

fn is_break(character: char) -> bool {
    character.is_whitespace() || (!character.is_ascii() && WIDE_PUNCTUATION.contains(character))
}
