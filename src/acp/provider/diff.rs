//! A file change that an agent reports, cut down to what is worth showing.

use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::sys::text;

const CONTEXT_LINES: usize = 2;
const MAX_SHOWN_LINES: usize = 400;
const MAX_LINE_CHARACTERS: usize = 400;
/// Past this, the diff is still right but may not be the shortest.
const SEARCH_TIME: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub path: String,
    pub added: usize,
    pub removed: usize,
    /// Each starts with `+`, `-` or a space. Lines are not numbered, since many agents send
    /// only the part of the file that changed.
    pub lines: Vec<String>,
}

impl Diff {
    pub fn new(path: &str, old_text: &str, new_text: &str) -> Self {
        let text_diff = TextDiff::configure()
            .timeout(SEARCH_TIME)
            .diff_lines(old_text, new_text);
        let mut diff = Self {
            path: text::headline(path),
            added: 0,
            removed: 0,
            lines: Vec::new(),
        };
        let mut hidden = 0;
        for (index, hunk) in text_diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
            if index > 0 && diff.lines.len() < MAX_SHOWN_LINES {
                diff.lines.push(" …".to_owned());
            }
            for change in hunk
                .iter()
                .flat_map(|operation| text_diff.iter_changes(operation))
            {
                diff.added += usize::from(change.tag() == ChangeTag::Insert);
                diff.removed += usize::from(change.tag() == ChangeTag::Delete);
                if diff.lines.len() < MAX_SHOWN_LINES {
                    let line = text::excerpt(change.value().trim_end(), MAX_LINE_CHARACTERS);
                    diff.lines.push(format!("{}{line}", change.tag()));
                } else {
                    hidden += 1;
                }
            }
        }
        if hidden > 0 {
            diff.lines.push(format!(" … {hidden} more lines"));
        }
        diff
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_shown_with_a_little_context() {
        let diff = Diff::new("f", "a\nb\nc\nd\ne\nf\ng\nh\n", "A\nb\nc\nd\ne\nf\ng\n");
        assert_eq!(diff.lines, ["-a", "+A", " b", " c", " …", " f", " g", "-h"]);
        assert_eq!((diff.added, diff.removed), (1, 2));
    }

    #[test]
    fn a_long_diff_is_cut_but_counted_whole() {
        let diff = Diff::new("f", "", &"line\n".repeat(1000));
        assert_eq!(diff.added, 1000);
        assert_eq!(diff.lines[MAX_SHOWN_LINES..], [" … 600 more lines"]);
    }
}
