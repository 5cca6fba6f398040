//! One Pi model request, from finding the agent's session to the last piece of the reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use super::Provider;
use super::catalog::{self, split_model_id};
use super::continuity::{self, Checkpoint, SavedCheckpoint};
use super::conversation::{Conversation, Link, SignIn};
use super::message::{Message, text_block};
use super::outcome::{Accounts, Outcome};
use super::preferences::Preferences;
use super::reply::{Event, Reply};
use super::request::{Audience, Request};
use super::side_request;
use super::watch::Span;
use crate::acp::choices::Setting;
use crate::acp::turn::{Turn, TurnResult};
use crate::error::{Error, ErrorKind, Result};
use crate::pi::summary;

/// Half of what a JavaScript string can hold.
const MAX_REPLY_BYTES: usize = 256 << 20;
const REFUSAL_NOTE: &str = include_str!("../../../js/prompts/acp-refusal.md");
const MAX_EXPLANATIONS: usize = 3;

/// Its steps are [`Exchange::prepare`], [`Exchange::send`], then [`Exchange::next`] until an
/// outcome comes. [`Exchange::close`] ends it at any point.
pub struct Exchange {
    provider: Arc<Provider>,
    closed: CancellationToken,
    /// Taken at the end, which frees the conversation for the next request.
    active: Mutex<Option<Arc<Active>>>,
}

struct Active {
    request: Request,
    conversation: Arc<Conversation>,
    link: Link,
    checkpoint: Checkpoint,
    is_command: bool,
    /// The session's mode and options as the turn began.
    preferences: Preferences,
    turn: Mutex<Option<Arc<Turn>>>,
    /// How often the agent has been told why it was refused, and to go on.
    explanations: AtomicUsize,
    _in_use: OwnedMutexGuard<()>,
    _folder: Option<TempDir>,
}

/// A prompt that is ready to go.
#[derive(Serialize)]
pub struct Prepared {
    /// The parameters of `session/prompt`, which Pi's hooks may replace.
    payload: Value,
    /// To be saved in Pi's session as the prompt is sent.
    checkpoint: Checkpoint,
}

/// What Pi has to do about a batch of updates.
#[derive(Serialize)]
pub struct Progress {
    /// The updates themselves, for Pi's stream hook.
    updates: Box<RawValue>,
    events: Vec<Event>,
    outcome: Option<Outcome>,
    /// To be saved in Pi's session, where the turn changed them.
    preferences: Option<Preferences>,
}

impl Exchange {
    /// An exchange that has not started.
    pub fn new(provider: Arc<Provider>) -> Self {
        Self {
            closed: provider.supervisor.stop_token(),
            provider,
            active: Mutex::default(),
        }
    }

    /// Starts the agent if needed, and sets up its session, model and thinking level.
    pub async fn prepare(&self, request: Request) -> Result<Prepared> {
        let prepared = self.closed.run_until_cancelled(self.set_up(request)).await;
        let (active, blocks) = prepared.unwrap_or_else(|| Err(aborted()))?;
        let prepared = Prepared {
            payload: json!({ "sessionId": active.link.session.id(), "prompt": blocks }),
            checkpoint: active.checkpoint.clone(),
        };
        *self.active.lock() = Some(Arc::new(active));
        Ok(prepared)
    }

    /// Sends the prompt.
    pub fn send(&self, payload: Map<String, Value>) -> Result<()> {
        let active = self.active()?;
        if self.closed.is_cancelled() {
            return Err(aborted());
        }
        let session = &active.link.session;
        let banner = session.with_state(|state| state.banner.clone());
        active.conversation.user.objection.lock().take();
        *active.turn.lock() = Some(Arc::new(session.prompt(payload)?));
        let mut memory = active.conversation.memory.lock();
        memory.head = Some(active.checkpoint.clone());
        memory.reply = Reply::new(banner, active.link.client.terminals());
        Ok(())
    }

    /// Waits for the next part of the reply.
    pub async fn next(&self) -> Result<Progress> {
        let active = self.active()?;
        let turn = active.turn.lock().clone().ok_or_else(aborted)?;
        let batch = turn.next().await;
        let mut events = active
            .conversation
            .memory
            .lock()
            .reply
            .translate(&batch.updates);
        let end = active.enforce_limits(&mut events).or(batch.end);
        let end = end.filter(|end| !self.explain_refusal(&active, end));
        let outcome = end.map(|end| {
            turn.cancel();
            self.active.lock().take();
            self.conclude(&active, end, &mut events)
        });
        let preferences = active.preferences_to_save(outcome.is_some());
        if outcome.is_some() {
            active.conversation.report_changes(Span::Turn).await;
        } else if active.conversation.has_slipped(&active.link) {
            active.restrain_again();
        }
        Ok(Progress {
            updates: RawValue::from_string(batch.updates).expect("a feed holds valid JSON"),
            events,
            preferences,
            outcome,
        })
    }

    /// Stops the agent's work. A turn that was sent still ends with an outcome.
    pub fn abort(&self) {
        self.closed.cancel();
        if let Some(turn) = self
            .active()
            .ok()
            .and_then(|active| active.turn.lock().clone())
        {
            turn.cancel();
        }
    }

    /// Aborts whatever is left, and frees the conversation.
    pub fn close(&self) {
        self.abort();
        self.active.lock().take();
    }

    fn active(&self) -> Result<Arc<Active>> {
        self.active.lock().clone().ok_or_else(aborted)
    }

    /// Codex takes a refusal for a wish to stop. Where it was a guard's, the agent is told the
    /// reason and goes on, as a Pi model would. Returns whether it does.
    fn explain_refusal(&self, active: &Active, end: &Result<TurnResult>) -> bool {
        // Held throughout, so that an abort finds the new turn if it does not prevent it.
        let mut turn = active.turn.lock();
        let has_given_up = !self.closed.is_cancelled()
            && matches!(end, Ok(result) if result.stop_reason == "cancelled");
        let objection = active.conversation.user.objection.lock().take();
        let Some(objection) = objection.filter(|_| has_given_up) else {
            return false;
        };
        if active.explanations.fetch_add(1, Ordering::Relaxed) >= MAX_EXPLANATIONS {
            return false;
        }
        let prompt = json!([text_block(&format!("{REFUSAL_NOTE}{objection}"))]);
        let params = Map::from_iter([("prompt".to_owned(), prompt)]);
        let next = active.link.session.prompt(params);
        next.map(|next| *turn = Some(Arc::new(next))).is_ok()
    }

    async fn set_up(&self, mut request: Request) -> Result<(Active, Vec<Value>)> {
        let audience = request.audience();
        let conversation = self.provider.conversation_for(&request)?;
        let in_use = conversation.in_use.clone().lock_owned().await;
        if audience != Audience::Main {
            // The saved checkpoints are those of the user's session.
            let head = conversation.memory.lock().head.clone();
            request.checkpoints = Vec::from_iter(head.map(|checkpoint| SavedCheckpoint {
                checkpoint,
                current: true,
            }));
        }
        request.unsent()?;

        let folder = (audience == Audience::Side)
            .then(side_request::empty_folder)
            .transpose()?;
        let cwd = folder.as_ref().map_or(request.cwd.as_path(), TempDir::path);
        let (key, pi_session) = (
            &conversation.agent.key,
            request.session_id.as_deref().unwrap_or_default(),
        );
        let last =
            continuity::continuable(&request.checkpoints, key, pi_session, &request.messages);
        let link = conversation.session_for(cwd, last, SignIn::Allowed).await?;
        if audience == Audience::Side {
            side_request::restrict(&link).await?;
        }
        self.provider.learn(&conversation.agent, &link);
        select_model_and_level(&request, &conversation, &link).await?;
        conversation.follow_assignment(&link).await?;
        conversation.report_changes(Span::Pause).await;
        conversation.watch_project(&link).await;

        let head = conversation.memory.lock().head.clone();
        let briefing = conversation.assignment().briefing();
        let prompt = request.prompt(key, &link, head.as_ref(), briefing)?;
        let active = Active {
            preferences: conversation.own_preferences(&link),
            request,
            conversation,
            link,
            checkpoint: prompt.checkpoint,
            is_command: prompt.is_command,
            turn: Mutex::default(),
            explanations: AtomicUsize::new(0),
            _in_use: in_use,
            _folder: folder,
        };
        Ok((active, prompt.blocks))
    }

    fn conclude(
        &self,
        active: &Active,
        mut end: Result<TurnResult>,
        events: &mut Vec<Event>,
    ) -> Outcome {
        let (agent, link) = (&active.conversation.agent, &active.link);
        self.provider.learn(agent, link);
        let mut memory = active.conversation.memory.lock();
        events.extend(memory.reply.finish());
        match &mut end {
            Err(error) if error.kind == ErrorKind::AuthRequired => {
                memory.needs_sign_in = true;
                error.message = format!("{error}\n{}", link.client.info().sign_in_hint());
            }
            // pi-acp does this when its model fails.
            Ok(result)
                if result.stop_reason == "end_turn"
                    && memory.reply.is_empty()
                    && !active.is_command =>
            {
                let cause = format!("{} ended its turn without an answer.", agent.launch.name);
                events.push(Event::Notice {
                    severity: "warning",
                    message: link.client.with_last_output(&cause),
                });
            }
            _ => {}
        }
        let assignment = active.conversation.assignment();
        let is_planner = assignment.is_planning && assignment.role.is_none();
        if is_planner && link.tools.is_some() && !link.has_tools() {
            events.push(Event::Notice {
                severity: "warning",
                message: format!(
                    "{} takes no MCP tools, so it cannot submit a plan. Pick another model to write it.",
                    agent.launch.name
                ),
            });
        }
        let lacks_tools = assignment.role.is_some() && !link.has_tools();
        let accounts = Accounts {
            context: link.session.with_state(|state| state.usage.clone()),
            context_window: self
                .provider
                .catalog
                .lock()
                .context_window(&active.request.model),
            billed: active.checkpoint.billed,
            actions: memory.reply.actions(),
            report_start: lacks_tools.then_some(memory.reply.preamble_bytes),
        };
        Outcome::new(&agent.launch.name, &end, accounts)
    }
}

impl Active {
    /// At the turn's end, that includes what an agent's own command, such as `/plan`, has switched.
    fn preferences_to_save(&self, has_ended: bool) -> Option<Preferences> {
        let now = has_ended.then(|| self.conversation.own_preferences(&self.link));
        let mut memory = self.conversation.memory.lock();
        let has_changed =
            now.is_some_and(|now| memory.preferences.adopt_changes(&self.preferences, now));
        let is_unsaved = std::mem::take(&mut memory.has_unsaved_preferences);
        (has_changed || is_unsaved).then(|| memory.preferences.clone())
    }

    /// Not awaited, since the agent's answer may be behind updates that we have yet to read.
    fn restrain_again(&self) {
        let (conversation, link) = (self.conversation.clone(), self.link.clone());
        if conversation.switching.try_lock().is_ok() {
            tokio::spawn(async move {
                if let Err(error) = conversation.follow_assignment(&link).await {
                    conversation.user.warn(error.message);
                }
            });
        }
    }

    /// The end of a turn that may not go on.
    fn enforce_limits(&self, events: &mut Vec<Event>) -> Option<Result<TurnResult>> {
        let name = &self.conversation.agent.launch.name;
        let reply = &self.conversation.memory.lock().reply;
        if reply.byte_count() > MAX_REPLY_BYTES {
            let message = format!(
                "{name} went past the limit of {} MiB for one reply.",
                MAX_REPLY_BYTES >> 20
            );
            return Some(Err(ErrorKind::Limit.because(message)));
        }
        if self.request.audience() != Audience::Side || !reply.has_run_a_tool() {
            return None;
        }

        self.link.client.kill();
        let cause =
            format!("{name} started a tool in a request that allows none, and was stopped.");
        if !self.request.is_summary() {
            return Some(Err(ErrorKind::Protocol.because(cause)));
        }
        self.conversation
            .user
            .warn(format!("{cause} An excerpt stands in for its summary."));
        let request: String = self.request.messages.iter().map(Message::to_text).collect();
        let delta = format!("\n\n{}", summary::excerpt(&request));
        events.push(Event::Text { delta });
        Some(Ok(TurnResult::default()))
    }
}

/// The model goes first, since it decides which levels there are.
async fn select_model_and_level(
    request: &Request,
    conversation: &Conversation,
    link: &Link,
) -> Result<()> {
    let session = &link.session;
    let named = split_model_id(&request.model).1;
    // Only our own choice is undone. One that the agent made, or was told to make, stands.
    let was_named = conversation.memory.lock().has_named_model;
    match (named, link.default_model.as_deref()) {
        (Some(model), _) => session.select(Setting::Model, model).await?,
        (None, Some(default)) if was_named && !default.is_empty() => {
            session.set(Setting::Model, default).await?
        }
        (None, _) => {}
    }
    conversation.memory.lock().has_named_model = named.is_some();
    let level = session.with_state(|state| {
        catalog::agent_level(state.thought_levels.as_ref()?, request.thinking.as_ref()?)
            .map(str::to_owned)
    });
    match level {
        Some(level) => session.select(Setting::ThoughtLevel, &level).await,
        None => Ok(()),
    }
}

fn aborted() -> Error {
    ErrorKind::Cancelled.because("Request was aborted")
}
