//! Deciding what an agent already knows of a Pi conversation.
//!
//! An agent keeps one straight history. Pi keeps a tree that can be forked, rewound, compacted
//! and shared with other models. A checkpoint, saved in Pi's session with each prompt, ties
//! the two together.

use serde::{Deserialize, Serialize};

use super::message::{Message, ReplyNotes, Role};

/// The format of a [`Checkpoint`]. A newer one is passed over, and the agent gets a transcript.
pub const CHECKPOINT_VERSION: u32 = 1;

/// The record of one prompt to an agent.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    pub version: u32,
    pub agent: String,
    /// A fork copies checkpoints into another Pi session, which must not share the agent's.
    pub pi_session: String,
    pub acp_session: String,
    /// The model that the agent's session began with.
    pub default_model: Option<String>,
    /// This prompt.
    pub sent: Mark,
    /// The last prompt up to which the agent knows everything. Only a command leaves it behind.
    pub seen: Option<Mark>,
    /// What `seen` was before, for when the agent turns this prompt away unread.
    pub seen_before: Option<Mark>,
    /// Pi's id for the model that was asked.
    #[serde(default)]
    pub model: String,
    /// The session's cost that earlier replies carry, for when Pi dies before saving this one's.
    #[serde(default)]
    pub billed: f64,
}

/// A place in Pi's context.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Mark {
    /// The `responseId` of the reply.
    pub turn: String,
    /// The timestamp of the prompt's last message, for when Pi died before saving a reply.
    pub timestamp: f64,
}

/// A checkpoint in Pi's session file.
#[derive(Debug, Deserialize)]
pub struct SavedCheckpoint {
    #[serde(flatten)]
    pub checkpoint: Checkpoint,
    /// Whether it is on the current branch, with no compaction after it.
    pub current: bool,
}

impl Checkpoint {
    /// What we noted on the reply to this prompt, if Pi saved one.
    pub fn notes<'a>(&self, messages: &'a [Message]) -> Option<&'a ReplyNotes> {
        let is_reply = |message: &&Message| message.response_id.as_ref() == Some(&self.sent.turn);
        messages.iter().rfind(is_reply).map(|reply| &reply.acp)
    }
}

impl Mark {
    /// The index of the first message after this place.
    pub fn end_in(&self, messages: &[Message]) -> Option<usize> {
        let is_reply = |message: &Message| message.response_id.as_ref() == Some(&self.turn);
        let is_prompt =
            |message: &Message| message.role == Role::User && message.timestamp == self.timestamp;
        let index = messages.iter().rposition(is_reply);
        index
            .or_else(|| messages.iter().rposition(is_prompt))
            .map(|index| index + 1)
    }
}

/// The checkpoint whose agent session holds the current branch and nothing else.
pub fn continuable<'a>(
    saved: &'a [SavedCheckpoint],
    agent: &str,
    pi_session: &str,
    messages: &[Message],
) -> Option<&'a Checkpoint> {
    let is_ours = |saved: &SavedCheckpoint| saved.checkpoint.agent == agent;
    let position = saved
        .iter()
        .rposition(|saved| saved.current && is_ours(saved))?;
    let checkpoint = &saved[position].checkpoint;
    let went_on_elsewhere = saved[position + 1..]
        .iter()
        .any(|later| is_ours(later) && later.checkpoint.acp_session == checkpoint.acp_session);
    let is_usable = checkpoint.version <= CHECKPOINT_VERSION
        && checkpoint.pi_session == pi_session
        && checkpoint.sent.end_in(messages).is_some();
    (is_usable && !went_on_elsewhere).then_some(checkpoint)
}

/// The index from which every message is a user's that no model has been sent.
pub fn first_unsent(saved: &[SavedCheckpoint], messages: &[Message]) -> usize {
    let last_reply = messages
        .iter()
        .rposition(|message| message.role != Role::User);
    let last_prompt = saved.iter().rfind(|saved| saved.current);
    let after_prompt = last_prompt.and_then(|saved| saved.checkpoint.sent.end_in(messages));
    last_reply
        .map_or(0, |index| index + 1)
        .max(after_prompt.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::{seeded, typed};

    #[derive(Clone, Debug)]
    enum Step {
        Prompt { agent: &'static str, pi_dies: bool },
        OtherModel,
        Rewind(prop::sample::Index),
        Fork,
    }

    /// A Pi session tree beside the histories that agents would hold.
    #[derive(Default)]
    struct World {
        pi_session: usize,
        /// The exchanges on the current branch: an id, and whether a reply was saved.
        branch: Vec<(usize, bool)>,
        checkpoints: Vec<(usize, Checkpoint)>,
        agent_sessions: Vec<Vec<usize>>,
    }

    impl World {
        fn messages(&self) -> Vec<Message> {
            let exchange = |&(id, has_reply): &(usize, bool)| {
                let reply =
                    json!({ "role": "assistant", "timestamp": id, "responseId": id.to_string() });
                [
                    Some(json!({ "role": "user", "timestamp": id })),
                    has_reply.then_some(reply),
                ]
            };
            self.branch
                .iter()
                .flat_map(exchange)
                .flatten()
                .map(typed)
                .collect()
        }

        fn saved(&self) -> Vec<SavedCheckpoint> {
            let save = |(id, checkpoint): &(usize, Checkpoint)| SavedCheckpoint {
                checkpoint: checkpoint.clone(),
                current: self.branch.iter().any(|(on_branch, _)| on_branch == id),
            };
            self.checkpoints.iter().map(save).collect()
        }

        fn prompt(&mut self, id: usize, agent: &str) {
            self.branch.push((id, false));
            let (saved, messages) = (self.saved(), self.messages());
            assert_eq!(first_unsent(&saved, &messages), messages.len() - 1);

            let continued = continuable(&saved, agent, &self.pi_session.to_string(), &messages);
            let session = continued.map_or(self.agent_sessions.len(), |last| {
                last.acp_session.parse().unwrap()
            });
            self.agent_sessions
                .resize(self.agent_sessions.len().max(session + 1), Vec::new());
            let start = continued
                .and_then(|last| last.sent.end_in(&messages))
                .unwrap_or(0);
            let unseen = messages[start..]
                .iter()
                .filter(|message| message.role == Role::User);
            self.agent_sessions[session].extend(unseen.map(|message| message.timestamp as usize));

            let on_branch: Vec<usize> = self.branch.iter().map(|(id, _)| *id).collect();
            assert_eq!(self.agent_sessions[session], on_branch);
            let checkpoint = typed(json!({
                "version": 1, "agent": agent, "piSession": self.pi_session.to_string(),
                "acpSession": session.to_string(), "sent": { "turn": id.to_string(), "timestamp": id },
            }));
            self.checkpoints.push((id, checkpoint));
            self.branch.pop();
        }
    }

    fn step() -> impl Strategy<Value = Step> {
        let prompt = (
            prop::sample::select(vec!["a", "b"]),
            prop::bool::weighted(0.2),
        );
        prop_oneof![
            6 => prompt.prop_map(|(agent, pi_dies)| Step::Prompt { agent, pi_dies }),
            1 => Just(Step::OtherModel),
            1 => any::<prop::sample::Index>().prop_map(Step::Rewind),
            1 => Just(Step::Fork),
        ]
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_agent_knows_the_branch_exactly_once(steps in prop::collection::vec(step(), 1..25)) {
            let mut world = World::default();
            for (id, step) in steps.into_iter().enumerate() {
                match step {
                    Step::Prompt { agent, pi_dies } => {
                        world.prompt(id, agent);
                        world.branch.push((id, !pi_dies));
                    }
                    Step::OtherModel => world.branch.push((id, true)),
                    Step::Rewind(to) => world.branch.truncate(to.index(world.branch.len() + 1)),
                    Step::Fork => world.pi_session += 1,
                }
            }
        }
    }
}
