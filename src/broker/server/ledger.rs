//! What has happened, and what each chat has yet to be told. It does no I/O: every change is a
//! [`Record`], so that replaying the journal gives the same ledger again.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::journal::Body;
use crate::broker::link::{Ending, EventKind};

/// A call that comes this soon after a reply was sent beside it, and not in answer to it.
const READING_MS: u64 = 1000;

/// The header of a journal line.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Record {
    pub at: u64,
    pub change: Change,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    /// An operation is about to be sent to its session.
    Accepted { id: String, operation: Accepted },
    /// A session's event. The line's body holds its blocks.
    Happened {
        id: String,
        session: String,
        kind: EventKind,
    },
    /// A chat has addressed a session, and gets its user's messages from now on.
    Followed { chat: String, session: String },
    /// A reply that carried these items has been written.
    Delivered { chat: String, ids: Vec<String> },
    /// The client will not read that reply after all.
    Returned { chat: String, ids: Vec<String> },
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    pub chat: String,
    pub session: String,
    /// The Pi that it was sent to.
    pub instance: String,
    /// Equal for calls that are the same.
    pub fingerprint: String,
    pub summary: String,
    /// Whether it is a `chat` call, which answers the messages before it.
    pub is_answer: bool,
    #[serde(skip)]
    pub is_cancelling: bool,
}

/// A result or a user's message.
#[derive(Debug)]
pub struct Item {
    pub at: u64,
    pub session: String,
    pub kind: EventKind,
    pub summary: String,
    pub body: Body,
    /// The chats that have been given it.
    received_by: Vec<String>,
}

#[derive(Default)]
pub struct Ledger {
    unfinished: IndexMap<String, Accepted>,
    items: IndexMap<String, Item>,
    chats: HashMap<String, Chat>,
    /// By session, the messages that no `chat` call has answered. A chat that comes late gets these.
    unanswered: HashMap<String, Vec<String>>,
}

#[derive(Default)]
struct Chat {
    sessions: HashSet<String>,
    undelivered: IndexSet<String>,
    /// By session, when the chat was last given a stop.
    stopped_at: HashMap<String, u64>,
    last_active: u64,
}

impl Ledger {
    pub fn apply(&mut self, Record { at, change }: Record, body: Body) {
        match change {
            Change::Accepted { id, operation } => {
                self.touch(&operation.chat, at);
                self.unfinished.insert(id, operation);
            }
            Change::Happened { id, session, kind } => {
                let accepted = self.unfinished.shift_remove(&id);
                self.address(&id, &session, &kind, accepted.as_ref());
                let earlier = self.items.shift_remove(&id).map(|item| item.summary);
                let item = Item {
                    at,
                    session,
                    kind,
                    summary: accepted
                        .map(|accepted| accepted.summary)
                        .or(earlier)
                        .unwrap_or_default(),
                    body,
                    received_by: Vec::new(),
                };
                self.items.insert(id, item);
            }
            Change::Followed { chat, session } => {
                let is_new = |id: &&String| {
                    self.items
                        .get(*id)
                        .is_some_and(|item| !item.received_by.contains(&chat))
                };
                let waiting: Vec<String> = self
                    .unanswered
                    .get(&session)
                    .into_iter()
                    .flatten()
                    .filter(is_new)
                    .cloned()
                    .collect();
                self.touch(&chat, at);
                let chat = self.chats.entry(chat).or_default();
                chat.undelivered.extend(waiting);
                chat.sessions.insert(session);
            }
            Change::Delivered { chat: name, ids } => {
                let chat = self.chats.entry(name.clone()).or_default();
                for id in &ids {
                    chat.undelivered.shift_remove(id);
                    if let Some(item) = self.items.get_mut(id).filter(|item| item.is_message()) {
                        item.received_by.push(name.clone());
                        if item.kind == EventKind::Stop {
                            chat.stopped_at.insert(item.session.clone(), at);
                        }
                    }
                }
            }
            Change::Returned { chat, ids } => {
                let known = ids.into_iter().filter(|id| self.items.contains_key(id));
                self.chats
                    .entry(chat)
                    .or_default()
                    .undelivered
                    .extend(known);
            }
        }
    }

    /// Notes that a chat is alive. This alone is not journaled, since every call does it.
    pub fn touch(&mut self, chat: &str, at: u64) {
        self.chats.entry(chat.to_owned()).or_default().last_active = at;
    }

    pub fn last_active(&self, chat: &str) -> u64 {
        self.chats.get(chat).map_or(0, |chat| chat.last_active)
    }

    pub fn follows(&self, chat: &str, session: &str) -> bool {
        self.chats
            .get(chat)
            .is_some_and(|chat| chat.sessions.contains(session))
    }

    /// Whether the user stopped the work in `session`, and `chat` cannot have read that yet.
    pub fn has_unread_stop(&self, chat: &str, session: &str, now: u64) -> bool {
        let stopped_at = self
            .chats
            .get(chat)
            .and_then(|chat| chat.stopped_at.get(session));
        let is_stop =
            |(_, item): &(&String, &Item)| item.kind == EventKind::Stop && item.session == session;
        stopped_at.is_some_and(|at| now.abs_diff(*at) < READING_MS)
            || self.undelivered(chat).iter().any(is_stop)
    }

    /// Whether a `chat` call has answered the user's message `id`.
    pub fn is_answered(&self, session: &str, id: &String) -> bool {
        self.unanswered
            .get(session)
            .is_none_or(|ids| !ids.contains(id))
    }

    /// Notes that an operation's session has been asked to stop it. This is not journaled.
    pub fn mark_cancelling(&mut self, id: &str) -> Option<&Accepted> {
        let operation = self.unfinished.get_mut(id)?;
        operation.is_cancelling = true;
        Some(operation)
    }

    /// Whether an event is news. A real result is, even after we gave it up as unknown.
    pub fn is_news(&self, id: &str, kind: &EventKind) -> bool {
        self.items
            .get(id)
            .is_none_or(|item| item.ending() == Some(Ending::Unknown) && item.kind != *kind)
    }

    pub fn unfinished(&self) -> &IndexMap<String, Accepted> {
        &self.unfinished
    }

    /// An item that `chat` may read.
    pub fn item(&self, chat: &str, id: &str) -> Option<&Item> {
        self.items.get(id).filter(|item| self.may_read(chat, item))
    }

    /// The items that `chat` may read, newest first.
    pub fn recent<'a>(&'a self, chat: &'a str) -> impl Iterator<Item = (&'a String, &'a Item)> {
        self.items
            .iter()
            .rev()
            .filter(move |(_, item)| self.may_read(chat, item))
    }

    /// What `chat` has yet to be given, oldest first.
    pub fn undelivered(&self, chat: &str) -> Vec<(&String, &Item)> {
        let ids = self
            .chats
            .get(chat)
            .into_iter()
            .flat_map(|chat| &chat.undelivered);
        let mut found: Vec<_> = ids.filter_map(|id| self.items.get_full(id)).collect();
        found.sort_unstable_by_key(|(index, ..)| *index);
        found.into_iter().map(|(_, id, item)| (id, item)).collect()
    }

    /// Forgets what happened before `cutoff`.
    pub fn expire(&mut self, cutoff: u64) {
        self.items.retain(|_, item| item.at >= cutoff);
        self.unanswered.retain(|_, ids| {
            ids.retain(|id| self.items.contains_key(id));
            !ids.is_empty()
        });
        self.chats.retain(|_, chat| {
            chat.undelivered.retain(|id| self.items.contains_key(id));
            chat.last_active >= cutoff || !chat.undelivered.is_empty()
        });
    }

    /// Makes an event deliverable to the chats that it concerns.
    fn address(&mut self, id: &str, session: &str, kind: &EventKind, accepted: Option<&Accepted>) {
        let unanswered = self.unanswered.entry(session.to_owned()).or_default();
        if let EventKind::Result { chat, ending } = kind {
            let undelivered = &mut self.chats.entry(chat.clone()).or_default().undelivered;
            if *ending == Ending::Completed && accepted.is_some_and(|accepted| accepted.is_answer) {
                unanswered.retain(|message| undelivered.contains(message));
            }
            undelivered.insert(id.to_owned());
            return;
        }
        // A stop means nothing to a chat that will not be given the work that was stopped.
        if *kind == EventKind::Input || !unanswered.is_empty() {
            unanswered.push(id.to_owned());
        }
        for chat in self
            .chats
            .values_mut()
            .filter(|chat| chat.sessions.contains(session))
        {
            chat.undelivered.insert(id.to_owned());
        }
    }

    fn may_read(&self, reader: &str, item: &Item) -> bool {
        match &item.kind {
            EventKind::Result { chat, .. } => chat == reader,
            EventKind::Input | EventKind::Stop => self.follows(reader, &item.session),
        }
    }
}

impl Item {
    pub fn is_message(&self) -> bool {
        self.ending().is_none()
    }

    pub fn ending(&self) -> Option<Ending> {
        match self.kind {
            EventKind::Result { ending, .. } => Some(ending),
            EventKind::Input | EventKind::Stop => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Script(Ledger);

    impl Script {
        fn apply(&mut self, change: Change) -> &mut Self {
            self.0
                .apply(Record { at: 1, change }, Body::Unsaved("[]".into()));
            self
        }

        fn happen(&mut self, id: &str, kind: EventKind) -> &mut Self {
            let (id, session) = (id.to_owned(), "s".to_owned());
            self.apply(Change::Happened { id, session, kind })
        }

        fn follow(&mut self, chat: &str) -> &mut Self {
            let (chat, session) = (chat.to_owned(), "s".to_owned());
            self.apply(Change::Followed { chat, session })
        }

        fn deliver(&mut self, chat: &str) -> &mut Self {
            let (chat, ids) = (chat.to_owned(), self.waiting(chat));
            self.apply(Change::Delivered { chat, ids })
        }

        fn answer(&mut self, chat: &str) -> &mut Self {
            let operation = Accepted {
                chat: chat.to_owned(),
                session: "s".to_owned(),
                instance: String::new(),
                fingerprint: String::new(),
                summary: String::new(),
                is_answer: true,
                is_cancelling: false,
            };
            let id = "answer".to_owned();
            self.apply(Change::Accepted { id, operation })
                .happen("answer", result(chat, Ending::Completed))
        }

        fn waiting(&self, chat: &str) -> Vec<String> {
            self.0
                .undelivered(chat)
                .into_iter()
                .map(|(id, _)| id.clone())
                .collect()
        }
    }

    fn result(chat: &str, ending: Ending) -> EventKind {
        let chat = chat.to_owned();
        EventKind::Result { chat, ending }
    }

    #[test]
    fn each_chat_gets_a_message_and_a_late_one_only_what_is_unanswered() {
        let mut script = Script::default();
        script
            .happen("task", EventKind::Input)
            .follow("a")
            .deliver("a")
            .follow("b");
        assert_eq!(script.waiting("b"), ["task"]);

        script
            .happen("crossed", EventKind::Input)
            .answer("a")
            .follow("late");
        assert_eq!(script.waiting("a"), ["crossed", "answer"]);
        assert_eq!(script.waiting("b"), ["task", "crossed"]);
        assert_eq!(script.waiting("late"), ["crossed"]);
        assert!(script.0.item("b", "answer").is_none());
    }

    #[test]
    fn a_stop_is_unread_until_a_moment_after_its_delivery_whatever_follows_it() {
        let mut script = Script::default();
        script
            .follow("a")
            .happen("esc", EventKind::Stop)
            .happen("no!", EventKind::Input);
        assert!(script.0.has_unread_stop("a", "s", 60_000));
        assert!(!script.0.has_unread_stop("a", "other", 1));
        script.deliver("a");
        assert!(script.0.has_unread_stop("a", "s", READING_MS));
        assert!(!script.0.has_unread_stop("a", "s", READING_MS + 1));
    }

    #[test]
    fn only_a_real_result_replaces_an_unknown_one() {
        let mut script = Script::default();
        script
            .happen("x", result("a", Ending::Unknown))
            .deliver("a");
        assert!(!script.0.is_news("x", &result("a", Ending::Unknown)));
        assert!(script.0.is_news("x", &result("a", Ending::Completed)));
        script.happen("x", result("a", Ending::Completed));
        assert_eq!(script.waiting("a"), ["x"]);
        assert!(!script.0.is_news("x", &result("a", Ending::Unknown)));
    }

    #[test]
    fn expiry_leaves_nothing_behind() {
        let mut script = Script::default();
        script
            .follow("a")
            .happen("task", EventKind::Input)
            .answer("a")
            .0
            .expire(2);
        let Ledger {
            items,
            chats,
            unanswered,
            ..
        } = script.0;
        assert_eq!((items.len(), chats.len(), unanswered.len()), (0, 0, 0));
    }
}
