//! Where Pi sees LaTeX, which a Markdown parser takes for text. The rules are those of pi-tui's
//! `markdown.js`, widened wherever that makes them simpler.

/// What is known of the formulas so far. Places are noticed and asked about in order.
#[derive(Default)]
pub struct Formulas {
    /// The end of the last `$$…$$`, `\[…\]` or `\(…\)`.
    display_end: usize,
    /// The end of the last `$…$`.
    inline_end: usize,
    /// The end of the last line with a `$` that may open one. Pi shows the rest of it as it is
    /// written, in case the formula is still to be closed.
    doubt_end: usize,
}

impl Formulas {
    /// Whether `index` is in a formula.
    pub fn cover(&self, index: usize) -> bool {
        index < self.display_end.max(self.inline_end)
    }

    /// Whether Pi might take `index` to be in one.
    pub fn may_cover(&self, index: usize) -> bool {
        index < self.doubt_end
    }

    /// Takes in the paragraph that starts at `index`. Pi takes its second character, too, for the
    /// start of a line, even after a backslash or in a link.
    pub fn notice_paragraph(&mut self, source: &str, index: usize) {
        let mut characters = source[index..].chars();
        characters.next();
        let rest = characters.as_str().trim_start_matches(' ');
        for (opening, closing) in [("$$", "$$"), (r"\[", r"\]")] {
            if index >= self.display_end && rest.starts_with(opening) {
                self.display_end = block_end(source, source.len() - rest.len(), closing);
            }
        }
    }

    /// Takes in the text that starts at `index`, as an escaped bracket always does.
    pub fn notice_bracket(&mut self, source: &str, index: usize) {
        let closing = match source.as_bytes().get(index) {
            Some(b'[') => r"\]",
            Some(b'(') => r"\)",
            _ => return,
        };
        if index >= self.display_end && is_escaped(source, index) {
            self.display_end = end_of(source, index - 1, closing);
        }
    }

    /// Takes in the `$` at `index`.
    pub fn notice_dollar(&mut self, source: &str, index: usize) {
        let rest = &source[index + 1..];
        if index < self.display_end || is_escaped(source, index) {
            return;
        }
        if rest.starts_with('$') {
            self.display_end = end_of(source, index, "$$");
            return;
        }
        let length = memchr::memchr2(b'$', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        let (inside, after) = rest.split_at(length);
        let has_partner = after.starts_with('$');
        let is_price = !has_partner && rest.starts_with(|next: char| next.is_ascii_digit());
        if is_price || rest.starts_with(char::is_whitespace) {
            return;
        }
        if has_partner && index >= self.inline_end && !inside.ends_with(char::is_whitespace) {
            self.inline_end = index + length + "$$".len();
        }
        if index >= self.doubt_end {
            self.doubt_end = rest.find('\n').map_or(source.len(), |end| index + 1 + end);
        }
    }
}

/// Whether a backslash escapes the character at `index`.
pub fn is_escaped(source: &str, index: usize) -> bool {
    let before = &source[..index];
    (before.len() - before.trim_end_matches('\\').len()) % 2 == 1
}

/// The end of the formula whose two opening characters are at `start`.
fn end_of(source: &str, start: usize, closing: &str) -> usize {
    let is_indent = |character: char| character.is_ascii_digit() || " \t>-+*.)".contains(character);
    let before = source[..start].trim_end_matches(is_indent);
    if closing != r"\)" && (before.is_empty() || before.ends_with('\n')) {
        return block_end(source, start, closing);
    }
    // On a later line, a `$$` may as well open a formula as close one.
    let end = possible_ends(source, start, closing).next();
    end.filter(|end| closing != "$$" || !source[start..*end].contains('\n'))
        .unwrap_or(source.len())
}

/// Only a mark at the end of a line closes a formula that starts one.
fn block_end(source: &str, start: usize, closing: &str) -> usize {
    let ends_line = |end: &usize| {
        let after = source[*end..].trim_start_matches([' ', '\t']);
        after.is_empty() || after.starts_with(['\r', '\n'])
    };
    let mut ends = possible_ends(source, start, closing);
    ends.find(ends_line).unwrap_or(source.len())
}

fn possible_ends(source: &str, start: usize, closing: &str) -> impl Iterator<Item = usize> {
    let inside = &source[start + "$$".len()..];
    inside
        .match_indices(closing)
        .filter(|(index, _)| *index > 0 && !is_escaped(inside, *index))
        .map(move |(index, _)| source.len() - inside.len() + index + closing.len())
}
