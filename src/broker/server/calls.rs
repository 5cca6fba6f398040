//! What each of the broker's tools does.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::ledger::Change;
use super::operations::Dialogs;
use super::reply::{Answer, Receipt, Reply};
use super::routing::Route;
use super::{Server, State};
use crate::broker::block::{Block, Room};
use crate::broker::link::{Ending, Event, Query, Work};
use crate::broker::tools::{Action, OperationAction, OperationArguments, Request};
use crate::broker::uri::{self, Reference};
use crate::error::{ErrorKind, Result};
use crate::sys::files;

/// How a client can give up on a call.
#[derive(Clone, Default)]
pub struct Cancellation {
    /// Fires when nobody will read the reply. Any work goes on.
    pub abandoned: CancellationToken,
    /// Fires first when the client wants the work stopped too.
    pub stop_work: CancellationToken,
}

/// One tool call while it is being answered.
struct Call {
    server: Arc<Server>,
    route: Route,
    arrived_at: Instant,
    deadline: Instant,
    receipt: Receipt,
    /// The session whose user messages ride on the reply, where that is not the route's.
    session: Option<String>,
    /// The operation that this call started or joined.
    started: Option<String>,
}

/// Why `wait` stops waiting.
enum Waited {
    Enough,
    TurnIsOpen,
}

impl Server {
    /// Answers a tool call within the deadline, or returns `None` if the client gave up on it.
    pub async fn call(
        self: &Arc<Self>,
        chat: &str,
        tool: &str,
        arguments: Map<String, Value>,
        cancellation: &Cancellation,
    ) -> Option<Reply> {
        self.state.lock().ledger.touch(chat, files::now_ms());
        let mut call = Call::new(self, chat);
        let answer = async { call.run(Request::parse(tool, arguments)?).await };
        let Some(answer) = cancellation.abandoned.run_until_cancelled(answer).await else {
            if cancellation.stop_work.is_cancelled() {
                call.stop_work();
            }
            return None;
        };
        let answer = answer.unwrap_or_else(|error| Answer::Failure(error.message));
        let mut state = self.state.lock();
        let session = call.session.or_else(|| state.target(&call.route).cloned());
        Some(state.compose(call.receipt, session.as_deref(), answer))
    }

    /// Reads a `chappie://` resource from the session that it names.
    pub async fn read_resource(&self, uri: &str) -> Result<Value> {
        let Some(reference) = Reference::parse(uri) else {
            return Err(ErrorKind::InvalidInput
                .because(format!("A resource has the form {}.", uri::TEMPLATE)));
        };
        let deadline = Instant::now() + self.deadline;
        let until = deadline.min(Instant::now() + super::OFFLINE_WAIT);
        if self
            .wait(Some(until), |state| {
                state.reachable(&reference.session).map(|_| ())
            })
            .await
            .is_none()
        {
            let route = Route {
                chat: String::new(),
                named: Some(reference.session),
            };
            return Err(self.state.lock().unreachable(&route));
        }
        self.query(
            &reference.session,
            Query::Resource(uri.to_owned()),
            deadline,
        )
        .await
    }
}

impl Call {
    fn new(server: &Arc<Server>, chat: &str) -> Self {
        let now = Instant::now();
        Self {
            server: server.clone(),
            route: Route {
                chat: chat.to_owned(),
                named: None,
            },
            arrived_at: now,
            deadline: now + server.deadline,
            receipt: Receipt::new(server.clone(), chat),
            session: None,
            started: None,
        }
    }

    async fn run(&mut self, request: Request) -> Result<Answer> {
        self.route.named = request.session;
        match request.action {
            Action::Init => self.init().await,
            Action::Sessions => self.sessions(),
            Action::Tools => self.tools().await,
            Action::Wait => self.wait().await,
            Action::Work(work) => self.work(&work).await,
            Action::Operation(arguments) => self.operation(arguments).await,
        }
    }

    async fn init(&mut self) -> Result<Answer> {
        let chat = &self.route.chat;
        let bind = |state: &mut State, session: &str| {
            state.bind(chat, session).map(|()| session.to_owned())
        };
        let session = self.server.route(&self.route, self.deadline, bind).await?;
        let mut description = self.describe(&session).await?;
        if let Some(instructions) = files::read_if_present(&self.server.paths.global_agents())? {
            description["globalAgents"] = json!(instructions);
        }
        self.server.state.lock().add_problems(&mut description);
        Ok(self.pageable(&session, description))
    }

    async fn tools(&mut self) -> Result<Answer> {
        let session = self
            .server
            .route(&self.route, self.deadline, |_, session| {
                Ok(session.to_owned())
            })
            .await?;
        let mut description = self.describe(&session).await?;
        description
            .as_object_mut()
            .map(|fields| fields.shift_remove("skills"));
        Ok(self.pageable(&session, description))
    }

    fn sessions(&self) -> Result<Answer> {
        let Route { chat, named } = &self.route;
        let mut state = self.server.state.lock();
        if let Some(session) = state
            .target(&self.route)
            .filter(|id| state.reachable(id).is_some())
            .cloned()
        {
            state.follow(chat, &session);
        } else if named.is_some() {
            return Err(state.unreachable(&self.route));
        }
        let mut sessions = state.live_sessions();
        sessions.retain(|session| named.as_ref().is_none_or(|named| *named == session.id));
        let mut listing =
            json!({ "binding": state.bindings.session_of(chat), "sessions": sessions });
        state.add_problems(&mut listing);
        Ok(Answer::Json(listing))
    }

    async fn work(&mut self, work: &Work) -> Result<Answer> {
        let submit = |state: &mut State, session: &str| {
            let id = state.submit(&self.route.chat, session, work)?;
            self.receipt.claim(state, &id);
            self.session = Some(session.to_owned());
            Ok(id)
        };
        let id = self
            .server
            .route(&self.route, self.deadline, submit)
            .await?;
        self.started = Some(id.clone());
        self.server
            .wait_for(&id, Dialogs::Any, self.arrived_at, self.deadline)
            .await;
        Ok(Answer::Operation { id, offset: 0 })
    }

    /// Pi hands a model its messages only between turns, so an open turn is ended first.
    async fn wait(&mut self) -> Result<Answer> {
        let (server, chat) = (self.server.clone(), self.route.chat.clone());
        let follow = |state: &mut State, session: &str| {
            state.follow(&chat, session);
            Ok(session.to_owned())
        };
        let session = server.route(&self.route, self.deadline, follow).await?;
        self.session = Some(session.clone());
        loop {
            let look = |state: &mut State| match state.sessions.get(&session) {
                _ if state.has_news(&chat, &session) => Some(Waited::Enough),
                // Another chat's wait may be ending the turn already.
                Some(_)
                    if state
                        .ledger
                        .unfinished()
                        .values()
                        .any(|accepted| accepted.session == session) =>
                {
                    None
                }
                Some(session) => session.is_ready().then_some(Waited::TurnIsOpen),
                None => Some(Waited::Enough),
            };
            match server.wait(Some(self.deadline), look).await {
                Some(Waited::TurnIsOpen) => self.end_turn().await?,
                Some(Waited::Enough) => return Ok(Answer::Json(json!({ "timedOut": false }))),
                None => return Ok(Answer::Json(json!({ "timedOut": true }))),
            }
        }
    }

    async fn end_turn(&mut self) -> Result<()> {
        self.work(&Work::Say("Waiting.".to_owned())).await?;
        let (chat, ids) = (self.route.chat.clone(), Vec::from_iter(self.started.take()));
        // The chat did not ask for this operation, and has no use for its result.
        self.server
            .change(|state| state.record(Change::Delivered { chat, ids }, ""));
        Ok(())
    }

    async fn operation(&mut self, arguments: OperationArguments) -> Result<Answer> {
        let chat = &self.route.chat;
        let cancels = arguments.action == Some(OperationAction::Cancel);
        let id = {
            let mut state = self.server.state.lock();
            let Some(id) = arguments.operation_id.filter(|id| !id.is_empty()) else {
                if cancels {
                    return Err(
                        ErrorKind::InvalidInput.because("To cancel, give the `operationId`.")
                    );
                }
                return Ok(Answer::Json(
                    json!({ "operations": state.list_operations(chat, self.route.named.as_deref()) }),
                ));
            };
            self.session = Some(state.session_of(chat, &id).ok_or_else(|| {
                ErrorKind::InvalidInput.because(format!(
                    "This chat has no operation {id} from the last 24 hours. Call `operation` with no arguments for a list."
                ))
            })?);
            self.receipt.claim(&mut state, &id);
            if cancels {
                state.cancel(&id);
            }
            id
        };
        self.server
            .wait_for(&id, Dialogs::OpenedLater, self.arrived_at, self.deadline)
            .await;
        Ok(Answer::Operation {
            id,
            offset: arguments.offset.unwrap_or(0),
        })
    }

    /// The session with its tools and skills.
    async fn describe(&self, session: &str) -> Result<Value> {
        let mut catalog = self
            .server
            .query(session, Query::Tools, self.deadline)
            .await?;
        let state = self.server.state.lock();
        let info = state
            .sessions
            .get(session)
            .map(|session| &session.state.info);
        Ok(
            json!({ "session": info, "tools": catalog["tools"].take(), "skills": catalog["skills"].take() }),
        )
    }

    /// Journals an answer that is too long for one reply, so that `operation` can give the rest.
    fn pageable(&self, session: &str, answer: Value) -> Answer {
        let text = answer.to_string();
        if text.len() <= Room::WHOLE.text_bytes {
            return Answer::Json(answer);
        }
        let id = uuid::Uuid::new_v4().to_string();
        let mut event = Event::bare_result(&id, session, &self.route.chat, Ending::Completed);
        event.blocks.push(Block::text(text));
        self.server.change(|state| state.take_in(event));
        Answer::Operation { id, offset: 0 }
    }

    /// Cancels this call's operation, unless another call waits for it too.
    fn stop_work(&self) {
        let mut state = self.server.state.lock();
        if let Some(id) = &self.started
            && state.claims.get(&(self.route.chat.clone(), id.clone())) == Some(&1)
        {
            state.cancel(id);
        }
    }
}

impl State {
    /// Whether a reply to `chat` would carry a message from `session`, or a deferred result.
    fn has_news(&self, chat: &str, session: &str) -> bool {
        self.ledger.undelivered(chat).into_iter().any(|(id, item)| {
            let is_free = !self.claims.contains_key(&(chat.to_owned(), id.clone()));
            is_free && (item.session == session || !item.is_message())
        })
    }

    fn add_problems(&self, answer: &mut Value) {
        if !self.problems.is_empty() {
            answer["problems"] = json!(self.problems);
        }
    }
}
