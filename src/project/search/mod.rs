//! Ranked search over items, with BM25.
//!
//! The index lives in memory and is built from the files on first use. That has to take a moment
//! only, which is why it is not a general engine's.

mod snippet;
mod vocabulary;
mod words;

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use self::vocabulary::{Vocabulary, WordId};
use super::item::Item;
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::parallel;

pub const MAX_QUERY_BYTES: usize = 1000;
/// BM25's `k1`: how soon one more use of a word stops counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much a word counts less in a long body.
const LENGTH_PENALTY: f32 = 0.75;
/// What a word in the title or the tags adds. No number of uses in a body reaches 1.
const TITLE_WEIGHT: f32 = 1.5;
const TAG_WEIGHT: f32 = 1.0;

/// Which items hold which words.
#[derive(Default)]
pub struct Index {
    vocabulary: Vocabulary,
    /// By word.
    postings: Vec<Vec<Posting>>,
    /// A removed item leaves its slot empty, so that postings need not change.
    slots: Vec<Option<Slot>>,
    slot_by_code: HashMap<String, u32>,
    body_bytes: usize,
}

/// The items that match a query.
pub struct Matches<'index> {
    /// Best first.
    pub items: Vec<&'index Arc<Item>>,
    words: Vec<&'index str>,
}

struct Slot {
    item: Arc<Item>,
    body_bytes: usize,
    /// Made from the code, so that every process pages through equals in the same order.
    tie_break: u32,
}

/// The uses of one word in one item.
struct Posting {
    slot: u32,
    in_body: u16,
    is_in_title: bool,
    is_in_tags: bool,
}

/// What a query has found in one item so far.
#[derive(Clone, Copy, Default)]
struct Tally {
    score: f32,
    words_found: u16,
    /// The best that any meaning of the current word scores.
    best: f32,
}

impl Index {
    /// An index of `items`.
    pub fn of<'a>(items: impl Iterator<Item = &'a Arc<Item>>) -> Self {
        let index_share = |items: &[&Arc<Item>]| {
            let mut index = Self::default();
            items.iter().for_each(|item| index.insert(item));
            index
        };
        let shares = parallel::map_shares(&items.collect::<Vec<_>>(), index_share);
        shares.into_iter().reduce(Self::joined).unwrap_or_default()
    }

    /// Adds an item whose code is not in the index.
    pub fn insert(&mut self, item: &Arc<Item>) {
        let slot = self.slots.len() as u32;
        self.post(slot, &item.title, |posting| posting.is_in_title = true);
        for text in item.tags.iter().chain([&item.code]) {
            self.post(slot, text, |posting| posting.is_in_tags = true);
        }
        for text in [&item.summary, &item.body] {
            self.post(slot, text, |posting| {
                posting.in_body = posting.in_body.saturating_add(1)
            });
        }
        let body_bytes = item.summary.len() + item.body.len();
        self.body_bytes += body_bytes;
        self.slot_by_code.insert(item.code.clone(), slot);
        self.slots.push(Some(Slot {
            item: item.clone(),
            body_bytes,
            tie_break: FixedState::default().hash_one(&item.code) as u32,
        }));
    }

    /// Takes an item out.
    pub fn remove(&mut self, code: &str) {
        let slot = self.slot_by_code.remove(code);
        if let Some(slot) = slot.and_then(|slot| self.slots[slot as usize].take()) {
            self.body_bytes -= slot.body_bytes;
        }
    }

    /// Whether so much was removed that a new index would be better.
    pub fn is_mostly_stale(&self) -> bool {
        self.slots.len() > 2 * self.slot_by_code.len() + 100
    }

    /// The items that hold any word of `query`. Those that hold more of them rank far higher.
    pub fn search(&self, query: &str) -> Result<Matches<'_>> {
        let mut tallies = vec![Tally::default(); self.slots.len()];
        let mut words = Vec::new();
        for typed in query_words(query)? {
            let meanings = self
                .vocabulary
                .meanings(&typed, |id| self.live_postings(id).next().is_some());
            words.extend(meanings.iter().map(|(id, _)| self.vocabulary.word(*id)));

            let mut found_in = Vec::new();
            for (id, likeness) in meanings {
                for (posting, slot) in self.live_postings(id) {
                    let tally = &mut tallies[posting.slot as usize];
                    if tally.best == 0.0 {
                        found_in.push(posting.slot);
                    }
                    tally.best = tally.best.max(likeness * self.weigh(posting, slot));
                }
            }
            // One rarity for all meanings, or a rare misspelling would outrank the word itself.
            let rarity = self.rarity(found_in.len());
            for slot in found_in {
                let tally = &mut tallies[slot as usize];
                tally.score += rarity * std::mem::take(&mut tally.best);
                tally.words_found += 1;
            }
        }

        let found = tallies
            .iter()
            .zip(&self.slots)
            .filter(|(tally, _)| tally.words_found > 0);
        let mut ranked: Vec<(u64, &Arc<Item>)> = found
            .filter_map(|(tally, slot)| slot.as_ref().map(|slot| (tally.rank(slot), &slot.item)))
            .collect();
        ranked.sort_unstable_by_key(|(rank, _)| Reverse(*rank));
        let items = ranked.into_iter().map(|(_, item)| item).collect();
        Ok(Matches { items, words })
    }

    fn joined(mut self, other: Self) -> Self {
        let first_slot = self.slots.len() as u32;
        for (id, postings) in (0..).zip(other.postings) {
            let moved = postings.into_iter().map(|posting| Posting {
                slot: first_slot + posting.slot,
                ..posting
            });
            self.postings_of(other.vocabulary.word(id)).extend(moved);
        }
        let codes = other.slot_by_code.into_iter();
        self.slot_by_code
            .extend(codes.map(|(code, slot)| (code, first_slot + slot)));
        self.slots.extend(other.slots);
        self.body_bytes += other.body_bytes;
        self
    }

    fn postings_of(&mut self, word: &str) -> &mut Vec<Posting> {
        let id = self.vocabulary.intern(word) as usize;
        if id == self.postings.len() {
            self.postings.push(Vec::new());
        }
        &mut self.postings[id]
    }

    fn post(&mut self, slot: u32, text: &str, note: impl Fn(&mut Posting)) {
        words::split(text, |word, _| {
            let postings = self.postings_of(word);
            if postings.last().is_none_or(|last| last.slot != slot) {
                postings.push(Posting {
                    slot,
                    in_body: 0,
                    is_in_title: false,
                    is_in_tags: false,
                });
            }
            let last = postings.len() - 1;
            note(&mut postings[last]);
        });
    }

    fn live_postings(&self, id: WordId) -> impl Iterator<Item = (&Posting, &Slot)> {
        let postings = self.postings[id as usize].iter();
        postings.filter_map(|posting| Some((posting, self.slots[posting.slot as usize].as_ref()?)))
    }

    fn weigh(&self, posting: &Posting, slot: &Slot) -> f32 {
        let usual_bytes = (self.body_bytes as f32 / self.slot_by_code.len() as f32).max(1.0);
        let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * slot.body_bytes as f32 / usual_bytes;
        let uses = f32::from(posting.in_body);
        uses / (uses + SATURATION * length)
            + TITLE_WEIGHT * f32::from(posting.is_in_title)
            + TAG_WEIGHT * f32::from(posting.is_in_tags)
    }

    fn rarity(&self, found_in: usize) -> f32 {
        let others = (self.slot_by_code.len() - found_in) as f32;
        ((others + 0.5) / (found_in as f32 + 0.5)).ln_1p()
    }
}

impl Tally {
    /// The score and the tie-break as one number. Positive floats sort as their bits do.
    fn rank(&self, slot: &Slot) -> u64 {
        let score = self.score * f32::from(self.words_found).powi(2);
        u64::from(score.to_bits()) << 32 | u64::from(slot.tie_break)
    }
}

impl Matches<'_> {
    /// A short piece of the item's body, around the words that matched.
    pub fn snippet(&self, item: &Item) -> String {
        snippet::around(&item.body, &self.words)
    }
}

fn query_words(query: &str) -> Result<Vec<String>> {
    if query.len() > MAX_QUERY_BYTES {
        return Err(
            ErrorKind::Limit.because(format!("A query can have at most {MAX_QUERY_BYTES} bytes."))
        );
    }
    let mut all = Vec::new();
    words::split(query, |word, _| all.push(word.to_owned()));
    all.sort();
    all.dedup();
    // A pair of unspaced characters says more than either, so they count only where they stand alone.
    let is_in_pair = |word: &String| {
        word.starts_with(words::is_unspaced)
            && all.iter().any(|pair| pair != word && pair.contains(word))
    };
    let words: Vec<String> = all
        .iter()
        .filter(|word| !is_in_pair(word))
        .cloned()
        .collect();
    if words.is_empty() {
        return Err(invalid(
            "`query` needs a word to look for. To see everything, use `list`.",
        ));
    }
    Ok(words)
}
