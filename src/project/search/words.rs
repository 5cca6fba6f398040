//! Cutting text into the words that search compares: no case, no accents.

use unicode_normalization::char::{compose, decompose_compatible, is_combining_mark};

/// Longer runs are hashes and base64, which nobody types whole.
const MAX_WORD_BYTES: usize = 64;

/// Calls `visit` with each word and the byte offset at which it starts.
///
/// Scripts that use no spaces give each character and each pair of neighbours, as Lucene's CJK
/// analyzer does.
pub fn split(text: &str, visit: impl FnMut(&str, usize)) {
    let mut splitter = Splitter {
        word: String::new(),
        start: 0,
        unspaced: Vec::new(),
        visit,
    };
    let mut offset = 0;
    while offset < text.len() {
        offset += splitter.take_plain_words(text, offset);
        if let Some(character) = text[offset..].chars().next() {
            decompose_compatible(character, |part| splitter.push(part, offset));
            offset += character.len_utf8();
        }
    }
    splitter.end_word();
    splitter.end_unspaced();
}

/// Whether the character is of a script with no spaces between words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0E00}'..='\u{0EFF}' // Thai and Lao
        | '\u{3005}' // The repeat mark
        | '\u{3041}'..='\u{30FA}' | '\u{30FC}' // Kana
        | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3FFFF}' // Han
    )
}

struct Splitter<Visit> {
    word: String,
    start: usize,
    unspaced: Vec<(char, usize)>,
    visit: Visit,
}

impl<Visit: FnMut(&str, usize)> Splitter<Visit> {
    /// Passes on lower-case ASCII words as they stand, which is most of the work in most text.
    /// Returns how many bytes that covered.
    fn take_plain_words(&mut self, text: &str, from: usize) -> usize {
        if !self.word.is_empty() || !self.unspaced.is_empty() {
            return 0;
        }
        let mut start = from;
        for (end, byte) in (from..).zip(&text.as_bytes()[from..]) {
            if byte.is_ascii_lowercase() || byte.is_ascii_digit() {
                continue;
            }
            if !byte.is_ascii() || byte.is_ascii_uppercase() {
                break;
            }
            if end > start {
                (self.visit)(&text[start..end.min(start + MAX_WORD_BYTES)], start);
            }
            start = end + 1;
        }
        // The word that stopped the loop goes on character by character.
        let rest = &text[start..];
        let plain = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        self.start = start;
        self.word.push_str(&rest[..plain.min(MAX_WORD_BYTES)]);
        self.word.make_ascii_lowercase();
        start + plain - from
    }

    fn push(&mut self, character: char, offset: usize) {
        match character {
            '\u{0300}'..='\u{036F}' => {}
            // Voicing marks are no accents: パス is a path, and バス a bus.
            '\u{3099}' | '\u{309A}' => {
                if let Some((last, _)) = self.unspaced.last_mut() {
                    *last = compose(*last, character).unwrap_or(*last);
                }
            }
            _ if is_unspaced(character) => {
                self.end_word();
                self.unspaced.push((character, offset));
            }
            _ if character.is_alphanumeric() || is_combining_mark(character) => {
                self.end_unspaced();
                if self.word.is_empty() {
                    self.start = offset;
                }
                character
                    .to_lowercase()
                    .for_each(|letter| self.push_letter(letter));
            }
            _ => {
                self.end_word();
                self.end_unspaced();
            }
        }
    }

    /// Unicode gives these letters no decomposition.
    fn push_letter(&mut self, letter: char) {
        match letter {
            _ if self.word.len() >= MAX_WORD_BYTES => {}
            'ß' => self.word.push_str("ss"),
            'æ' => self.word.push_str("ae"),
            'œ' => self.word.push_str("oe"),
            'ø' => self.word.push('o'),
            'ł' => self.word.push('l'),
            'đ' => self.word.push('d'),
            'ı' => self.word.push('i'),
            'ς' => self.word.push('σ'),
            _ => self.word.push(letter),
        }
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            (self.visit)(&self.word, self.start);
            self.word.clear();
        }
    }

    fn end_unspaced(&mut self) {
        for (index, (character, offset)) in self.unspaced.iter().enumerate() {
            self.word.push(*character);
            (self.visit)(&self.word, *offset);
            if let Some((next, _)) = self.unspaced.get(index + 1) {
                self.word.push(*next);
                (self.visit)(&self.word, *offset);
            }
            self.word.clear();
        }
        self.unspaced.clear();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use unicode_normalization::UnicodeNormalization;

    use super::*;
    use crate::testing::seeded;

    fn words(text: &str) -> Vec<String> {
        let mut words = Vec::new();
        split(text, |word, offset| {
            assert!(text.is_char_boundary(offset));
            words.push(word.to_owned());
        });
        words
    }

    #[test]
    fn words_lose_case_and_accents() {
        assert_eq!(
            words("the Café-Straße, ŁÓDŹ 2x"),
            ["the", "cafe", "strasse", "lodz", "2x"]
        );
        assert_eq!(
            words("ＡＰＩのﾊﾟｽ"),
            ["api", "の", "のパ", "パ", "パス", "ス"]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn spelling_does_not_change_the_words(text in "([a-zA-Zéã0 .,が漢한]|x{70}){0,30}") {
            let decomposed: String = text.nfd().collect();
            prop_assert_eq!(words(&decomposed), words(&text));
            prop_assert_eq!(words(&text.to_uppercase()), words(&text));
        }
    }
}
