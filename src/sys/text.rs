//! Making a peer's text safe and short enough to show.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::error::{ErrorKind, Result};

/// Whole CSI and OSC sequences (ECMA-48), then any control character but tab and newline.
static TERMINAL_CONTROLS: LazyLock<Regex> = LazyLock::new(|| {
    let csi = r"\x1b\[[0-?]*[ -/]*[@-~]";
    let osc = r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)";
    let control = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]";
    pattern(&format!("{csi}|{osc}|{control}"))
});

/// Compiles a pattern of our own.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The text in `bytes`, without a byte order mark. An error holds only the cause.
pub fn decode(bytes: &[u8]) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        // Writing a guess back would destroy the original.
        (_, _, true) => {
            Err(ErrorKind::Unreadable.because("it is not UTF-8 text. Save it as UTF-8"))
        }
    }
}

/// Removes everything that a terminal would obey instead of print.
pub fn printable(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if may_hold_controls(line) {
            result.push_str(&TERMINAL_CONTROLS.replace_all(line, ""));
        } else {
            result.push_str(line);
        }
    }
    result
}

/// Has no early exit, so that it compiles to vector instructions. 0xC2 opens each C1 control.
fn may_hold_controls(line: &str) -> bool {
    let is_suspect = |byte| matches!(byte, 0x00..=0x08 | 0x0B..=0x1F | 0x7F | 0xC2);
    line.bytes()
        .fold(false, |found, byte| found | is_suspect(byte))
}

/// Keeps of each line only its last state, where a progress meter has redrawn it.
pub fn without_overwritten(output: &str) -> String {
    let last_states = output
        .split('\n')
        .map(|line| line.rsplit('\r').find(|state| !state.is_empty()));
    last_states
        .map(Option::unwrap_or_default)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The first line that is not blank, printable and at most 200 characters long.
pub fn headline(text: &str) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty());
    excerpt(line.unwrap_or_default(), 200).replace('\t', " ")
}

/// The printable start of `text`, with an ellipsis where more than `max_characters` followed.
pub fn excerpt(text: &str, max_characters: usize) -> String {
    match text.char_indices().nth(max_characters) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

/// The last `max_bytes` of `text` at most, cut between characters.
pub fn tail(text: &str, max_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

/// `text`, or its start and end where it is longer than `max_bytes`.
pub fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let start_length = text.ceil_char_boundary(max_bytes / 2);
    format!(
        "{}\n[…]\n{}",
        &text[..start_length],
        tail(text, max_bytes / 2)
    )
}

/// Text that keeps growing, of which only the end matters.
#[derive(Debug, Default)]
pub struct Tail<const MAX_BYTES: usize> {
    text: String,
    is_cut: bool,
}

impl<const MAX_BYTES: usize> Tail<MAX_BYTES> {
    /// Appends `more`, forgetting the start where needed.
    pub fn push(&mut self, more: &str) {
        self.is_cut |= self.text.len() + more.len() > MAX_BYTES;
        self.text.push_str(more);
        // Trimming at twice the size keeps many small pushes linear.
        if self.text.len() > 2 * MAX_BYTES {
            self.text = tail(&self.text, MAX_BYTES).to_owned();
        }
    }

    /// The printable text that is kept, after an ellipsis where some was lost.
    pub fn show(&self) -> String {
        let mark = if self.is_cut { "…" } else { "" };
        format!(
            "{mark}{}",
            printable(&without_overwritten(tail(&self.text, MAX_BYTES))).trim_end()
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn sequences_go_and_text_stays() {
        assert_eq!(printable("\x1b[1;31mred\x1b[0m\r\n\tx"), "red\n\tx");
        assert_eq!(printable("a\x1b]52;c;ZXZpbA==\x07b"), "ab");
        assert_eq!(printable("a\x1b]never closed"), "a]never closed");
    }

    #[test]
    fn a_progress_meter_shows_its_last_state() {
        assert_eq!(
            without_overwritten("10%\r50%\r100%\r\ndone\r\n"),
            "100%\ndone\n"
        );
    }

    #[test]
    fn a_headline_is_one_short_line() {
        assert_eq!(headline("\n  first\tline \nsecond"), "first line");
        assert_eq!(headline(&"é".repeat(300)), "é".repeat(200) + "…");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_control_survives(text in "[\\x00-\\x20\\x7f-\\xa0\\[\\]\\\\a;0]{0,40}") {
            let shown = printable(&text).replace(['\n', '\t'], "");
            prop_assert!(!shown.contains(char::is_control));
        }

        #[test]
        fn a_tail_ends_like_the_whole(pieces in prop::collection::vec("[a-zé]{0,30}", 0..12)) {
            let mut kept = Tail::<16>::default();
            pieces.iter().for_each(|piece| kept.push(piece));
            let whole = pieces.concat();
            let shown = kept.show();
            prop_assert_eq!(shown.starts_with('…'), whole.len() > 16);
            prop_assert_eq!(shown.trim_start_matches('…'), tail(&whole, 16));
        }
    }
}
