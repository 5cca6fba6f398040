//! Putting a reply together, and learning whether it reached the chat.

use std::sync::Arc;

use serde_json::{Value, json};

use super::ledger::{Change, Item};
use super::{Server, State};
use crate::broker::block::{Block, Room};
use crate::broker::link::{Ending, EventKind};

/// The content of a tool result.
pub struct Reply {
    pub blocks: Vec<Block>,
    pub is_error: bool,
    pub receipt: Receipt,
}

/// The items that a reply carries. Unless it is confirmed, a later reply carries them again.
pub struct Receipt {
    server: Arc<Server>,
    chat: String,
    claimed: Vec<String>,
    carried: Vec<String>,
}

/// A reply that was written.
pub struct Delivery {
    server: Arc<Server>,
    chat: String,
    ids: Vec<String>,
}

/// What the call itself asked for.
pub(super) enum Answer {
    Json(Value),
    Failure(String),
    /// A result or message from the ledger, or word that the operation is still under way.
    Operation {
        id: String,
        offset: usize,
    },
}

impl Receipt {
    pub(super) fn new(server: Arc<Server>, chat: &str) -> Self {
        Self {
            server,
            chat: chat.to_owned(),
            claimed: Vec::new(),
            carried: Vec::new(),
        }
    }

    /// Keeps an item off other replies while this one is under way.
    pub(super) fn claim(&mut self, state: &mut State, id: &str) {
        *state
            .claims
            .entry((self.chat.clone(), id.to_owned()))
            .or_default() += 1;
        self.claimed.push(id.to_owned());
    }

    /// Records that the reply has been written.
    pub fn confirm(mut self) -> Option<Delivery> {
        let (chat, ids) = (self.chat.clone(), std::mem::take(&mut self.carried));
        if ids.is_empty() {
            return None;
        }
        let change = Change::Delivered {
            chat: chat.clone(),
            ids: ids.clone(),
        };
        self.server.change(|state| state.record(change, ""));
        Some(Delivery {
            server: self.server.clone(),
            chat,
            ids,
        })
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        for id in std::mem::take(&mut self.claimed) {
            let claims = &mut self.server.state.lock().claims;
            let key = (self.chat.clone(), id);
            if let Some(count @ 2..) = claims.remove(&key) {
                claims.insert(key, count - 1);
            }
        }
    }
}

impl Delivery {
    /// Makes the items deliverable again, since the client gave up before the reply reached it.
    pub fn take_back(self) {
        let Self { server, chat, ids } = self;
        server.change(|state| state.record(Change::Returned { chat, ids }, ""));
    }
}

impl State {
    /// The answer, with the user's new messages in `session` and the chat's deferred results.
    pub(super) fn compose(
        &mut self,
        mut receipt: Receipt,
        session: Option<&str>,
        answer: Answer,
    ) -> Reply {
        let chat = receipt.chat.clone();
        let own_id = match &answer {
            Answer::Operation { id, .. } => Some(id),
            Answer::Json(_) | Answer::Failure(_) => None,
        };
        let is_free = |(id, _): &(&String, &Item)| {
            Some(*id) != own_id && !self.claims.contains_key(&(chat.clone(), (*id).clone()))
        };
        let waiting = self.ledger.undelivered(&chat).into_iter().filter(is_free);
        let (mut messages, results): (Vec<_>, Vec<_>) =
            waiting.partition(|(_, item)| item.is_message());
        messages.retain(|(_, item)| Some(item.session.as_str()) == session);

        let mut draft = Draft {
            state: self,
            room: Room::WHOLE,
            carried: Vec::new(),
            is_cut: false,
            left_out: 0,
        };
        let messages = draft.riders(&messages);
        let (own, is_error) = draft.answer(&chat, answer);
        // A host may cut a long reply short, and the user's words must not be what goes.
        let mut blocks = if draft.is_cut {
            [messages, own]
        } else {
            [own, messages]
        }
        .concat();
        blocks.extend(draft.riders(&results));
        if draft.left_out > 0 {
            let message = "More messages or results are waiting. Call `sessions` to get them.";
            blocks.push(Block::json(
                &json!({ "waiting": draft.left_out, "message": message }),
            ));
        }

        receipt.carried = draft.carried;
        for id in receipt.carried.clone() {
            receipt.claim(self, &id);
        }
        Reply {
            blocks,
            is_error,
            receipt,
        }
    }
}

struct Draft<'state> {
    state: &'state State,
    room: Room,
    carried: Vec<String>,
    is_cut: bool,
    left_out: usize,
}

impl Draft<'_> {
    fn answer(&mut self, chat: &str, answer: Answer) -> (Vec<Block>, bool) {
        let (id, offset) = match answer {
            Answer::Json(value) => {
                let text = value.to_string();
                self.room.text_bytes = self.room.text_bytes.saturating_sub(text.len());
                self.is_cut |= self.room.is_used_up();
                return (vec![Block::text(text)], false);
            }
            Answer::Failure(message) => return (vec![Block::text(message)], true),
            Answer::Operation { id, offset } => (id, offset),
        };
        let Some(item) = self.state.ledger.item(chat, &id) else {
            return (vec![self.unfinished(&id)], false);
        };
        let mut blocks = self.page(&id, item, offset);
        if let Some(ending) = item
            .ending()
            .filter(|ending| ending.explanation().is_some())
        {
            blocks.push(Block::json(
                &json!({ "operationId": id, "status": ending, "error": ending.explanation() }),
            ));
        }
        (
            blocks,
            item.ending()
                .is_some_and(|ending| ending != Ending::Completed),
        )
    }

    fn unfinished(&self, id: &str) -> Block {
        let operation = self.state.ledger.unfinished().get(id);
        let mut progress =
            operation.map_or(json!({}), |operation| self.state.progress(id, operation));
        let dialog = match progress.get("dialog") {
            Some(_) => "A dialog is waiting in Pi: ask the user to answer it there. ",
            None => "",
        };
        progress["message"] = json!(format!(
            "{dialog}The call goes on; do not send it again. Its result comes with a later reply, or wait for it with `operation`."
        ));
        Block::json(&progress)
    }

    fn riders(&mut self, items: &[(&String, &Item)]) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (id, item) in items {
            if self.room.is_used_up() {
                self.left_out += 1;
                continue;
            }
            if let EventKind::Result { ending, .. } = item.kind {
                let mut header = json!({ "deferredResult": id, "sessionId": item.session, "summary": item.summary });
                if let Some(error) = ending.explanation() {
                    header["error"] = json!(error);
                }
                self.room.text_bytes = self
                    .room
                    .text_bytes
                    .saturating_sub(header.to_string().len());
                blocks.push(Block::json(&header));
            }
            if item.kind == EventKind::Input && self.state.ledger.is_answered(&item.session, id) {
                let message =
                    "The next message has been answered already. It is history, not a task.";
                blocks.push(Block::json(
                    &json!({ "piAnswered": true, "message": message }),
                ));
            }
            blocks.extend(self.page(id, item, 0));
        }
        blocks
    }

    fn page(&mut self, id: &str, item: &Item, offset: usize) -> Vec<Block> {
        let body = self.state.journal.read(&item.body);
        let mut page = self.room.take(
            body.unwrap_or_else(|error| vec![Block::text(error.message)]),
            offset,
        );
        if let Some(next_offset) = page.next_offset {
            self.is_cut = true;
            let message = "There is more. To read on, call `operation` with this id and `offset`.";
            page.blocks.push(Block::json(
                &json!({ "operationId": id, "nextOffset": next_offset, "message": message }),
            ));
        }
        if offset == 0 {
            self.carried.push(id.to_owned());
        }
        page.blocks
    }
}
