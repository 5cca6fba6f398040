//! Choosing the piece of a body that shows why it matched.

use foldhash::HashSet;

use super::words;

const SNIPPET_BYTES: usize = 180;
const LEAD_IN_BYTES: usize = 40;
/// A long body is searched in pieces of this size, up to the first that has a match.
const PIECE_BYTES: usize = 16 << 10;

/// One line from `body`, where most of `words` come together, or else from its start.
pub fn around(body: &str, words: &[&str]) -> String {
    let found = densest(body, &words.iter().copied().collect()).unwrap_or(0);
    let earliest = body.floor_char_boundary(found.saturating_sub(LEAD_IN_BYTES));
    let start = match body[earliest..found].find([' ', '\n']) {
        Some(space) if earliest > 0 => earliest + space,
        _ => earliest,
    };
    let end = body.floor_char_boundary(start + SNIPPET_BYTES);
    let line = body[start..end]
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{line}{}", mark(start > 0), mark(end < body.len()))
}

fn densest(body: &str, wanted: &HashSet<&str>) -> Option<usize> {
    let mut uses: Vec<(usize, &str)> = Vec::new();
    let mut start = 0;
    while uses.is_empty() && start < body.len() {
        let limit = body.floor_char_boundary(start + PIECE_BYTES);
        let end = body[limit..]
            .find([' ', '\n'])
            .map_or(body.len(), |space| limit + space);
        words::split(&body[start..end], |word, offset| {
            uses.extend(wanted.get(word).map(|word| (start + offset, *word)));
        });
        start = end;
    }

    let words_from = |first: &usize| {
        let reach = uses[*first].0 + SNIPPET_BYTES - LEAD_IN_BYTES;
        let near = uses[*first..]
            .iter()
            .take_while(|(offset, _)| *offset < reach);
        near.map(|(_, word)| word).collect::<HashSet<_>>().len()
    };
    // Of equals, `max_by_key` takes the last.
    let best = (0..uses.len().min(100)).rev().max_by_key(words_from)?;
    Some(uses[best].0)
}
