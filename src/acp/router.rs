//! Sending each frame from an agent to whoever it is for.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use bytes::BytesMut;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::feed::{Delivery, Update};
use super::frame::{self, Frame};
use super::session::Session;
use super::transport::MAX_FRAME_BYTES;
use super::workspace::{Method, Workspace};
use crate::error::{ErrorKind, Result};
use crate::sys::json;
use crate::sys::lines::Line;

const MAX_OPEN_QUESTIONS: usize = 256;
const MAX_UNCLAIMED_SESSIONS: usize = 16;

const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
const RESOURCE_NOT_FOUND: i32 = -32002;
const REQUEST_CANCELLED: i32 = -32800;

/// Receives what an agent sends outside the flow of a turn.
pub trait Listener: Send + Sync {
    /// Produces the result for a question, or `None` if it was dismissed.
    /// The future is dropped when the question no longer stands.
    fn answer(self: Arc<Self>, question: Question) -> BoxFuture<'static, Option<Value>>;

    /// Passes on what the agent prints while it signs in, which may be a link or a code.
    fn sign_in_said(&self, _line: &str) {}

    /// Says that [`Session::take_idle_updates`] has something new. It must not block.
    fn idle_updates_arrived(&self, session_id: &str);
}

/// A request from the agent that a person or a policy answers.
#[derive(Debug, Serialize)]
#[serde(tag = "type", content = "request", rename_all = "lowercase")]
pub enum Question {
    /// The parameters of `session/request_permission`.
    Permission(Value),
    /// The parameters of `elicitation/create`.
    Elicitation(Value),
}

pub(super) struct Router {
    connection: Arc<Connection>,
    pub listener: Arc<dyn Listener>,
    delivery: Delivery,
    workspace: Option<Arc<Workspace>>,
    last_line: Mutex<LastLine>,
    sessions: Mutex<Sessions>,
    open_questions: Arc<Mutex<HashMap<String, CancellationToken>>>,
}

/// A request from the agent that is being answered.
struct Pending {
    answer: BoxFuture<'static, Option<Result<Value>>>,
    /// The reply if there is no answer, or the request no longer stands.
    dismissed: Result<Value>,
    ends_with_turn: bool,
}

/// Kept to tell a frame behind unfinished output from a log line that quotes its neighbour.
#[derive(Default)]
enum LastLine {
    #[default]
    Junk,
    Frame(BytesMut),
    FrameBehindJunk(String),
}

#[derive(Default)]
struct Sessions {
    known: Vec<Arc<Session>>,
    /// Sessions that have sent updates, though no reply to `session/new` has named them yet.
    unclaimed: Vec<Arc<Session>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionNotification<'line> {
    #[serde(borrow)]
    session_id: Cow<'line, str>,
    update: &'line RawValue,
}

impl Router {
    pub fn new(
        connection: Arc<Connection>,
        listener: Arc<dyn Listener>,
        delivery: Delivery,
        workspace: Option<Arc<Workspace>>,
    ) -> Self {
        Self {
            connection,
            listener,
            delivery,
            workspace,
            last_line: Mutex::default(),
            sessions: Mutex::default(),
            open_questions: Arc::default(),
        }
    }

    /// Starts routing to session `id`, keeping any updates that came ahead of it.
    pub fn claim(&self, id: &str) -> Arc<Session> {
        let mut sessions = self.sessions.lock();
        let early = sessions
            .unclaimed
            .extract_if(.., |session| session.id() == id)
            .next();
        let session = early.unwrap_or_else(|| self.create_session(id));
        sessions.known.retain(|known| known.id() != id);
        sessions.known.push(session.clone());
        session
    }

    pub fn forget(&self, session: &Arc<Session>) {
        self.sessions
            .lock()
            .known
            .retain(|known| !Arc::ptr_eq(known, session));
    }

    /// Waits while any turn's reader is behind. The full pipe then slows the agent down.
    pub async fn wait_for_room(&self) {
        let sessions = self.sessions.lock().known.clone();
        for session in sessions {
            session.wait_for_room().await;
        }
    }

    pub fn receive(&self, line: Line) {
        let Line::Complete(bytes) = line else {
            return self.fail_running_turns();
        };
        // The strict check is several times faster than the lossy one.
        let line =
            str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Cow::from);
        let mut last_line = self.last_line.lock();
        if let Some(frame) = Frame::parse(&line) {
            if !matches!(&*last_line, LastLine::FrameBehindJunk(quoted) if quoted == line.trim_end())
            {
                self.dispatch(frame);
            }
            drop(line);
            *last_line = LastLine::Frame(bytes);
            return;
        }

        let is_quote = |text: &&str| {
            self.connection.has_just_sent(text)
                || matches!(&*last_line, LastLine::Frame(last) if last.trim_ascii() == text.as_bytes())
        };
        let text = frame::after_unfinished_output(&line).filter(|text| !is_quote(text));
        *last_line = match text.and_then(|text| Some((text, Frame::parse(text)?))) {
            Some((text, frame)) => {
                self.dispatch(frame);
                LastLine::FrameBehindJunk(text.to_owned())
            }
            None => {
                self.connection.log.record(&line);
                LastLine::Junk
            }
        };
    }

    fn dispatch(&self, frame: Frame<'_>) {
        match frame {
            Frame::Text { session_id, chunk } => self.deliver(session_id, &Update::Text(&chunk)),
            Frame::Notification { method, params } => self.notification(&method, params),
            Frame::Request { id, method, params } => self.request(id, &method, params),
            Frame::Response { id, outcome } => self.connection.settle(id, outcome),
            Frame::Rejection { error } => self.connection.reject_last(error),
        }
    }

    fn notification(&self, method: &str, params: &str) {
        match method {
            "session/update" => {
                if let Ok(notification) = serde_json::from_str::<SessionNotification<'_>>(params) {
                    self.deliver(
                        &notification.session_id,
                        &Update::Json(notification.update.get()),
                    );
                }
            }
            "$/cancel_request" => {
                let params: Value = json::parse(params).unwrap_or_default();
                let id = params["requestId"].to_string();
                if let Some(question) = self.open_questions.lock().get(&id) {
                    question.cancel();
                }
            }
            _ => self
                .connection
                .log
                .debug(|| format!("← {method} (ignored)")),
        }
    }

    fn deliver(&self, session_id: &str, update: &Update<'_>) {
        let session = self
            .find(session_id)
            .unwrap_or_else(|| self.unclaimed(session_id));
        session.receive(update);
    }

    fn request(&self, id: &RawValue, method: &str, params: &str) {
        self.connection.log.debug(|| format!("← {method} #{id}"));
        let params: Value = json::parse(params).unwrap_or_default();
        let session = params["sessionId"].as_str().and_then(|id| self.find(id));
        let Some(pending) = self.begin(method, params, session.as_deref()) else {
            return self
                .connection
                .refuse(id, METHOD_NOT_FOUND, "Method not found");
        };

        let standing = match session.filter(|_| pending.ends_with_turn) {
            Some(session) => session.question_token(),
            None => self.connection.stop.child_token(),
        };
        let mut open_questions = self.open_questions.lock();
        if open_questions.len() >= MAX_OPEN_QUESTIONS {
            return self
                .connection
                .refuse(id, INVALID_PARAMS, "Too many open requests");
        }
        open_questions.insert(id.get().to_owned(), standing.clone());

        let (id, connection) = (id.to_owned(), self.connection.clone());
        let open_questions = self.open_questions.clone();
        tokio::spawn(async move {
            let answer = standing.run_until_cancelled(pending.answer).await.flatten();
            open_questions.lock().remove(id.get());
            match answer.unwrap_or(pending.dismissed) {
                Ok(result) => connection.respond(&id, &result),
                Err(error) => connection.refuse(&id, code_of(error.kind), &error.message),
            }
        });
    }

    /// `None` for a method that we do not serve. Nothing happens until the answer is awaited.
    fn begin(&self, method: &str, mut params: Value, session: Option<&Session>) -> Option<Pending> {
        let (question, dismissed) = match method {
            "session/request_permission" => {
                if let (Some(session), Some(call)) = (session, params.get_mut("toolCall")) {
                    session.complete_tool_call(call);
                }
                (
                    Question::Permission(params),
                    json!({ "outcome": { "outcome": "cancelled" } }),
                )
            }
            "elicitation/create" => (Question::Elicitation(params), json!({ "action": "cancel" })),
            _ => {
                let (workspace, method) = (self.workspace.clone()?, Method::named(method)?);
                return Some(Pending {
                    answer: workspace.serve(method, params).map(Some).boxed(),
                    dismissed: Err(ErrorKind::Cancelled.because("Request cancelled")),
                    ends_with_turn: method.ends_with_turn(),
                });
            }
        };
        let answer = self.listener.clone().answer(question);
        Some(Pending {
            answer: answer.map(|result| result.map(Ok)).boxed(),
            dismissed: Ok(dismissed),
            ends_with_turn: true,
        })
    }

    /// The frame was never parsed, so any running turn may be missing something.
    fn fail_running_turns(&self) {
        let (name, limit) = (&self.connection.name, MAX_FRAME_BYTES >> 20);
        let message = format!("{name} sent a message larger than the limit of {limit} MiB.");
        self.connection.log.debug(|| message.clone());
        let sessions = self.sessions.lock().known.clone();
        for session in sessions {
            session.fail_turn(ErrorKind::Limit.because(&message));
        }
    }

    fn find(&self, id: &str) -> Option<Arc<Session>> {
        let sessions = self.sessions.lock();
        sessions
            .known
            .iter()
            .find(|session| session.id() == id)
            .cloned()
    }

    fn unclaimed(&self, id: &str) -> Arc<Session> {
        let unclaimed = &mut self.sessions.lock().unclaimed;
        if let Some(session) = unclaimed.iter().find(|session| session.id() == id) {
            return session.clone();
        }
        if unclaimed.len() == MAX_UNCLAIMED_SESSIONS {
            unclaimed.remove(0);
        }
        let session = self.create_session(id);
        unclaimed.push(session.clone());
        session
    }

    fn create_session(&self, id: &str) -> Arc<Session> {
        let (connection, listener) = (self.connection.clone(), self.listener.clone());
        Arc::new(Session::new(id, connection, listener, self.delivery))
    }
}

fn code_of(kind: ErrorKind) -> i32 {
    match kind {
        ErrorKind::InvalidInput | ErrorKind::Limit => INVALID_PARAMS,
        ErrorKind::NotFound => RESOURCE_NOT_FOUND,
        ErrorKind::Cancelled => REQUEST_CANCELLED,
        _ => INTERNAL_ERROR,
    }
}
