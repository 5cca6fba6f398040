//! Every word in a collection, and which of them a typed word may mean.

use std::sync::Arc;

use foldhash::HashMap;

use super::words;

/// The place of a word in the vocabulary.
pub type WordId = u32;

/// The most words that one typed word stands for.
const MAX_MEANINGS: usize = 64;

/// A set of words, each with an id.
#[derive(Default)]
pub struct Vocabulary {
    ids: HashMap<Arc<str>, WordId>,
    words: Vec<Arc<str>>,
    /// Lets a search pass over nearly every word without reading it.
    outlines: Vec<Outline>,
}

/// A word that a typed one may mean, and how surely, from 0 to 1.
pub type Meaning = (WordId, f32);

#[derive(Clone, Copy)]
struct Outline {
    /// A bit for each letter that occurs.
    letters: u32,
    length: u32,
}

impl Vocabulary {
    /// The id of `word`. Ids are given out in order, from 0.
    pub fn intern(&mut self, word: &str) -> WordId {
        if let Some(id) = self.ids.get(word) {
            return *id;
        }
        let id = self.words.len() as WordId;
        self.outlines.push(Outline::of(word));
        self.words.push(word.into());
        self.ids.insert(self.words[id as usize].clone(), id);
        id
    }

    /// The word with this id.
    pub fn word(&self, id: WordId) -> &str {
        &self.words[id as usize]
    }

    /// The word itself and those that contain it. If it is not in use, those a typo away too.
    pub fn meanings(&self, typed: &str, is_in_use: impl Fn(WordId) -> bool) -> Vec<Meaning> {
        let exact = self.ids.get(typed).copied().filter(|id| is_in_use(*id));
        let outline = Outline::of(typed);
        if outline.length < 2 || typed.starts_with(words::is_unspaced) {
            return exact.map(|id| (id, 1.0)).into_iter().collect();
        }
        // Issue 1234 is not a misspelling of issue 1235.
        let may_be_typo = exact.is_none() && typed.contains(char::is_alphabetic);
        let typos = match outline.length {
            4..8 if may_be_typo => 1,
            8.. if may_be_typo => 2,
            _ => 0,
        };

        let candidates = (0..)
            .zip(&self.outlines)
            .filter(|(_, other)| outline.may_mean(other, typos));
        let mut meanings: Vec<Meaning> = candidates
            .filter_map(|(id, _)| Some((id, likeness(typed, self.word(id), typos)?)))
            .filter(|(id, _)| is_in_use(*id))
            .collect();
        meanings.sort_by(|(left, left_likeness), (right, right_likeness)| {
            let by_spelling = || self.word(*left).cmp(self.word(*right));
            right_likeness
                .total_cmp(left_likeness)
                .then_with(by_spelling)
        });
        meanings.truncate(MAX_MEANINGS);
        meanings
    }
}

impl Outline {
    fn of(word: &str) -> Self {
        let bit = |character: char| match character {
            'a'..='z' => character as u32 - 'a' as u32,
            '0'..='9' => 26 + character as u32 % 6,
            _ => character as u32 % 32,
        };
        Self {
            letters: word
                .chars()
                .fold(0, |bits, character| bits | 1 << bit(character)),
            length: word.chars().count() as u32,
        }
    }

    /// Each typo takes away one letter at most, and brings one at most.
    fn may_mean(&self, other: &Self, typos: u32) -> bool {
        let missing = self.letters & !other.letters;
        missing == 0
            || (self.length.abs_diff(other.length) <= typos
                && missing.count_ones() <= typos
                && (other.letters & !self.letters).count_ones() <= typos)
    }
}

fn likeness(typed: &str, word: &str, typos: u32) -> Option<f32> {
    let covered = typed.len() as f32 / word.len() as f32;
    if word == typed {
        Some(1.0)
    } else if word.starts_with(typed) {
        Some(0.4 + 0.4 * covered)
    } else if typed.len() >= 4 && word.contains(typed) {
        Some(0.2 + 0.3 * covered)
    } else if typos > 0 && word.chars().count().abs_diff(typed.chars().count()) <= typos as usize {
        let distance = strsim::osa_distance(typed, word);
        (distance <= typos as usize).then(|| 0.6 / distance as f32)
    } else {
        None
    }
}
