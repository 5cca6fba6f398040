//! Which messages go, and when.
//!
//! The schedule is replayed from the start of the history, and each step looks only backwards. So a
//! longer history repeats the decisions of a shorter one, in any process and on any branch.

use std::collections::HashMap;

use serde::Deserialize;

use super::archive;
use super::outline::{Message, ToolResult};

/// A message stays until the model has replied this many times since.
const FRESH_TURNS: usize = 5;
const MIN_TURNS_BETWEEN_BATCHES: usize = 15;
const MAX_KEPT_TEXT: usize = 1000;
/// An estimate, so that the length of a path never moves a batch.
const STUB_SIZE: usize = 200;
/// Prices of cached input, in percent of the plain price.
const READ_PRICE: usize = 10;
const WRITE_PRICE: usize = 125;

/// A kind of message that may go.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Rule {
    /// A reminder that is repeated later. The last copy stays, so that "on, off, on" ends in "on".
    Reminders,
    /// A bulky tool result.
    Results,
}

/// The positions of the messages that the batches so far have pruned.
///
/// A batch waits until reading its messages has cost as much as the rewrite of the cache will. That
/// is taken to be the whole conversation, since some providers cache only at a few marked places.
pub fn pruned(messages: &[Message], rules: &[Rule]) -> Vec<usize> {
    let replies: Vec<usize> = (0..messages.len())
        .filter(|index| messages[*index].is_reply())
        .collect();
    let mut waiting = candidates(messages, rules).into_iter().peekable();
    let mut pruned = Vec::new();
    let mut batch = Batch::default();
    let mut size = 0;
    let mut counted = 0;

    for (fresh_from, reply) in replies.iter().zip(replies.iter().skip(FRESH_TURNS - 1)) {
        size += messages[counted..*reply]
            .iter()
            .map(Message::size)
            .sum::<usize>();
        counted = *reply;
        while let Some(candidate) = waiting.next_if(|next| next.cause < *fresh_from) {
            batch.positions.push(candidate.position);
            batch.saving += candidate.saving;
        }
        batch.turns += 1;
        batch.waste += batch.saving * READ_PRICE;

        let size_after = size.saturating_sub(batch.saving);
        let rewrite_cost = size_after * (WRITE_PRICE - READ_PRICE);
        if batch.turns >= MIN_TURNS_BETWEEN_BATCHES && batch.waste > rewrite_cost {
            pruned.extend(std::mem::take(&mut batch).positions);
            size = size_after;
        }
    }
    pruned
}

/// What has gathered since the last batch.
#[derive(Default)]
struct Batch {
    positions: Vec<usize>,
    saving: usize,
    turns: usize,
    /// What it has cost to keep these messages.
    waste: usize,
}

/// The message at `position` may go once the one at `cause` is no longer fresh.
struct Candidate {
    position: usize,
    cause: usize,
    saving: usize,
}

/// In the order of their causes.
fn candidates(messages: &[Message], rules: &[Rule]) -> Vec<Candidate> {
    let mut last_copies = HashMap::new();
    let candidate_for = |(cause, message): (usize, &Message)| {
        let (position, saving) = match message {
            Message::Result(result) if rules.contains(&Rule::Results) && may_stub(result) => {
                (cause, result.text_size - STUB_SIZE)
            }
            Message::Reminder { size, wording } if rules.contains(&Rule::Reminders) => {
                (last_copies.insert(*wording, cause)?, *size)
            }
            _ => return None,
        };
        Some(Candidate {
            position,
            cause,
            saving,
        })
    };
    messages
        .iter()
        .enumerate()
        .filter_map(candidate_for)
        .collect()
}

/// What the model has fetched back from a stub it evidently needs, and would only fetch again.
fn may_stub(result: &ToolResult) -> bool {
    result.text_size > MAX_KEPT_TEXT && !result.is_error && !archive::holds(&result.path)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const BOTH: &[Rule] = &[Rule::Reminders, Rule::Results];

    fn result(size: usize) -> ToolResult {
        ToolResult {
            size,
            text_size: size,
            ..ToolResult::default()
        }
    }

    fn repeated(message: Message, turns: usize) -> Vec<Message> {
        let turn = [message, Message::Reply { size: 50 }];
        turn.into_iter().cycle().take(2 * turns).collect()
    }

    fn histories() -> impl Strategy<Value = Vec<Message>> {
        let message = prop_oneof![
            4 => (0..400usize).prop_map(|size| Message::Reply { size }),
            3 => (0..30_000usize).prop_map(|size| Message::Result(result(size))),
            2 => (0..9usize).prop_map(|wording| Message::Reminder { size: 300, wording }),
            1 => (0..2000usize).prop_map(|size| Message::Prompt { size }),
            1 => Just(Message::Aside),
        ];
        prop::collection::vec(message, 0..200)
    }

    fn turns_in(messages: &[Message]) -> usize {
        messages.iter().filter(|message| message.is_reply()).count()
    }

    #[test]
    fn small_failed_and_fetched_back_results_stay() {
        let stubs = |result| pruned(&repeated(Message::Result(result), 100), BOTH).len();
        let read_from = |path: &str| ToolResult {
            path: path.to_owned(),
            ..result(9000)
        };
        let failed = ToolResult {
            is_error: true,
            ..result(9000)
        };
        assert!(stubs(result(1001)) > 0);
        assert!(stubs(read_from("src/compact/s/call.txt")) > 0);
        assert_eq!(stubs(result(1000)), 0);
        assert_eq!(stubs(failed), 0);
        assert_eq!(stubs(read_from("~/.pi/compact/s/call.txt")), 0);
    }

    #[test]
    fn a_small_saving_does_not_rewrite_a_large_conversation() {
        let mut messages = repeated(Message::Result(result(2000)), 60);
        assert!(!pruned(&messages, BOTH).is_empty());
        messages.insert(0, Message::Prompt { size: 400_000 });
        assert!(pruned(&messages, BOTH).is_empty());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_growing_history_changes_only_in_rare_batches(messages in histories()) {
            let mut before = Vec::new();
            let mut last_batch = 0;
            for length in 1..=messages.len() {
                let now = pruned(&messages[..length], BOTH);
                prop_assert!(now.starts_with(&before));
                if now != before {
                    let turn = turns_in(&messages[..length]);
                    prop_assert!(turn - last_batch >= MIN_TURNS_BETWEEN_BATCHES);
                    last_batch = turn;
                }
                before = now;
            }
        }

        #[test]
        fn nothing_fresh_goes_and_every_reminder_keeps_its_last_copy(messages in histories()) {
            for position in pruned(&messages, BOTH) {
                let later = &messages[position + 1..];
                prop_assert!(turns_in(later) >= FRESH_TURNS);
                let is_allowed = match &messages[position] {
                    Message::Reminder { wording, .. } => later.iter().any(|other| {
                        matches!(other, Message::Reminder { wording: same, .. } if same == wording)
                    }),
                    other => matches!(other, Message::Result(_)),
                };
                prop_assert!(is_allowed);
            }
        }
    }
}
