//! Work that runs in Pi: sending it once, and waiting for it no longer than a call may.

use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use super::ledger::{Accepted, Change};
use super::{Server, State};
use crate::broker::link::{Call, EventKind, Operation, ToSession, Work};
use crate::broker::session::transfer;
use crate::error::{ErrorKind, Result};
use crate::sys::{files, text};

const MAX_UNFINISHED_PER_SESSION: usize = 256;
const MAX_LISTED: usize = 30;
/// A user who is at Pi answers within this time, and then the call just returns its result.
const DIALOG_PATIENCE: Duration = Duration::from_secs(5);

/// Which dialogs in Pi the chat has yet to hear of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialogs {
    Any,
    OpenedLater,
}

impl Server {
    /// Waits for an operation to end. A dialog that stays open cuts the wait short, so that the
    /// chat can send the user to it.
    pub(super) async fn wait_for(
        &self,
        id: &str,
        dialogs: Dialogs,
        asked_at: Instant,
        deadline: Instant,
    ) {
        let mut until = deadline;
        loop {
            let check = |state: &mut State| {
                let Some(operation) = state.ledger.unfinished().get(id) else {
                    return Some(None);
                };
                let session = state.sessions.get(&operation.session);
                let dialog = session.filter(|session| {
                    session.state.info.dialog.is_some()
                        && (dialogs == Dialogs::Any || session.since >= asked_at)
                });
                let due = dialog.map_or(deadline, |session| {
                    deadline.min(session.since.max(asked_at) + DIALOG_PATIENCE)
                });
                (due != until).then_some(Some(due))
            };
            match self.wait(Some(until), check).await.flatten() {
                Some(due) => until = due,
                None => return,
            }
        }
    }
}

impl State {
    /// Sends `work` to a session, unless the same call is under way. Returns the operation's id.
    pub(super) fn submit(&mut self, chat: &str, session: &str, work: &Work) -> Result<String> {
        let fingerprint = fingerprint(chat, session, work);
        let unfinished = self.ledger.unfinished();
        if let Some((id, _)) = unfinished
            .iter()
            .find(|(_, operation)| operation.fingerprint == fingerprint && !operation.is_cancelling)
        {
            return Ok(id.clone());
        }
        if matches!(work, Work::Calls(_))
            && self.ledger.has_unread_stop(chat, session, files::now_ms())
        {
            return Err(ErrorKind::Cancelled
                .because("This call did not run, since the user stopped the work in Pi."));
        }
        let waiting = unfinished
            .values()
            .filter(|operation| operation.session == session)
            .count();
        if waiting >= MAX_UNFINISHED_PER_SESSION || !self.sessions[session].is_reading() {
            let message =
                format!("This call did not run: session {session} has {waiting} calls waiting.");
            return Err(ErrorKind::Limit.because(message));
        }

        let id = uuid::Uuid::new_v4().to_string();
        let operation = Accepted {
            chat: chat.to_owned(),
            session: session.to_owned(),
            instance: self.sessions[session].instance.clone(),
            fingerprint,
            summary: summarize(work),
            is_answer: matches!(work, Work::Say(_)),
            is_cancelling: false,
        };
        let recorded = self.try_record(Change::Accepted {
            id: id.clone(),
            operation,
        });
        recorded.map_err(|error| {
            error
                .kind
                .because(format!("This call did not run. {error}"))
        })?;
        self.sessions[session].send(ToSession::Run(Operation {
            id: id.clone(),
            chat: chat.to_owned(),
            work: work.clone(),
        }));
        Ok(id)
    }

    /// Asks the operation's session to drop or stop it. Its result comes as any other does.
    pub(super) fn cancel(&mut self, id: &str) {
        let operation = self.ledger.mark_cancelling(id);
        if let Some(session) = operation.and_then(|operation| self.sessions.get(&operation.session))
        {
            session.send(ToSession::Cancel(id.to_owned()));
        }
    }

    /// The session of an operation or message that `chat` may read.
    pub(super) fn session_of(&self, chat: &str, id: &str) -> Option<String> {
        let unfinished = self
            .ledger
            .unfinished()
            .get(id)
            .filter(|operation| operation.chat == chat);
        let session = unfinished.map(|operation| &operation.session);
        session
            .or_else(|| Some(&self.ledger.item(chat, id)?.session))
            .cloned()
    }

    /// What a chat is told about an operation that has not ended.
    pub(super) fn progress(&self, id: &str, operation: &Accepted) -> Value {
        let session = self
            .sessions
            .get(&operation.session)
            .map(|session| &session.state);
        let is_queued = session.is_some_and(|session| session.running.as_deref() != Some(id));
        let mut progress = json!({
            "operationId": id,
            "sessionId": operation.session,
            "status": if is_queued { "queued" } else { "running" },
            "summary": operation.summary,
        });
        if operation.is_cancelling {
            progress["cancelling"] = json!(true);
        }
        if let Some(dialog) = session.and_then(|session| session.info.dialog.as_ref()) {
            progress["dialog"] = json!(dialog);
        }
        progress
    }

    /// The chat's unfinished operations, then its latest results and messages.
    pub(super) fn list_operations(&self, chat: &str, session: Option<&str>) -> Vec<Value> {
        let is_wanted = |id: &str| session.is_none_or(|wanted| wanted == id);
        let unfinished = self.ledger.unfinished().iter().rev();
        let unfinished = unfinished
            .filter(|(_, operation)| operation.chat == chat && is_wanted(&operation.session));
        let recent = self.ledger.recent(chat).filter(|(_, item)| is_wanted(&item.session)).map(|(id, item)| {
            let status = match item.kind {
                EventKind::Result { ending, .. } => json!(ending),
                EventKind::Input => json!("user_message"),
                EventKind::Stop => json!("user_stop"),
            };
            json!({ "operationId": id, "sessionId": item.session, "status": status, "summary": item.summary })
        });
        unfinished
            .map(|(id, operation)| self.progress(id, operation))
            .chain(recent)
            .take(MAX_LISTED)
            .collect()
    }
}

fn fingerprint(chat: &str, session: &str, work: &Work) -> String {
    let mut work = work.clone();
    if let Work::Calls(calls) = &mut work {
        // The host signs a new link each time it sends the same file.
        calls.iter_mut().for_each(transfer::hide_download_links);
    }
    let mut call = json!([chat, session, work]);
    call.sort_all_objects();
    hex::encode(&Sha256::digest(call.to_string())[..16])
}

fn summarize(work: &Work) -> String {
    let describe = |Call { name, arguments }: &Call| {
        let subject = ["command", "path"]
            .iter()
            .find_map(|key| arguments.get(*key)?.as_str());
        subject.map_or_else(
            || name.clone(),
            |subject| format!("{name} {}", text::headline(subject)),
        )
    };
    text::headline(&match work {
        Work::Say(message) => format!("chat {}", text::headline(message)),
        Work::Calls(calls) => calls.iter().map(describe).collect::<Vec<_>>().join("; "),
    })
}
