//! One ACP session: its state, its running turn, and what arrives between turns.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::choices::{Choices, Setting};
use super::connection::{Connection, parse_result};
use super::feed::{Delivery, Feed, Update};
use super::router::Listener;
use super::session_state::{SessionSetup, SessionState};
use super::turn::{Turn, TurnChannel};
use crate::error::{Error, ErrorKind, Result};

/// How long an agent has to confirm a cancellation.
const CANCEL_GRACE: Duration = Duration::from_secs(5);
/// Nobody has to read between turns, so past this size updates are dropped, not waited for.
const MAX_IDLE_BYTES: usize = 1 << 20;

/// A conversation that the agent keeps.
pub struct Session {
    id: String,
    connection: Arc<Connection>,
    listener: Arc<dyn Listener>,
    delivery: Delivery,
    inner: Mutex<Inner>,
}

struct Inner {
    state: SessionState,
    is_replaying: bool,
    last_turn: Option<Arc<TurnChannel>>,
    idle_updates: Feed,
}

impl Session {
    pub(super) fn new(
        id: &str,
        connection: Arc<Connection>,
        listener: Arc<dyn Listener>,
        delivery: Delivery,
    ) -> Self {
        let inner = Inner {
            state: SessionState::default(),
            is_replaying: false,
            last_turn: None,
            idle_updates: Feed::new(delivery),
        };
        Self {
            id: id.to_owned(),
            connection,
            listener,
            delivery,
            inner: Mutex::new(inner),
        }
    }

    /// The agent's id for this session.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Looks at the session's state. `read` must not call back into the session.
    pub fn with_state<T>(&self, read: impl FnOnce(&SessionState) -> T) -> T {
        read(&self.inner.lock().state)
    }

    /// Takes the updates that arrived outside any turn, as a JSON array.
    pub fn take_idle_updates(&self) -> String {
        self.inner.lock().idle_updates.take()
    }

    /// Sets a model, mode or thinking level to one that the agent lists, by id or name.
    pub async fn select(self: &Arc<Self>, setting: Setting, wanted: &str) -> Result<()> {
        let choices = self.choices(setting)?;
        match choices.find(wanted) {
            Some(choice) => self.set(setting, &choice.id).await,
            None if choices.current == wanted => Ok(()),
            None => {
                let (name, noun) = (&self.connection.name, setting.noun());
                let ids: Vec<&str> = choices
                    .options
                    .iter()
                    .map(|choice| choice.id.as_str())
                    .collect();
                let message = format!(
                    "{name} has no {noun} `{wanted}`. It offers: {}.",
                    ids.join(", ")
                );
                Err(ErrorKind::InvalidInput.because(message))
            }
        }
    }

    /// Sets a value by id, even one that is not listed, such as the model in the agent's own
    /// settings. A value in force is not sent again.
    pub async fn set(self: &Arc<Self>, setting: Setting, id: &str) -> Result<()> {
        self.send_choice(Some(setting), &self.choices(setting)?, id)
            .await
    }

    /// Sets a config option that is no [`Setting`], if the agent still offers that value.
    pub async fn restore_option(self: &Arc<Self>, option: &str, value: &str) -> Result<()> {
        let choices = self.with_state(|state| state.other_options.get(option).cloned());
        match choices.filter(|choices| choices.find(value).is_some()) {
            Some(choices) => self.send_choice(None, &choices, value).await,
            None => Ok(()),
        }
    }

    /// Waits for the agent to confirm a cancelled turn, so that none of it leaks into the next.
    pub async fn ready(&self) -> Result<()> {
        let Some(turn) = self.unanswered_turn() else {
            return Ok(());
        };
        if turn.is_running() {
            return Err(self.busy());
        }
        let confirmed = tokio::time::timeout(CANCEL_GRACE, turn.answered.cancelled()).await;
        confirmed.map_err(|_| {
            let (name, seconds) = (&self.connection.name, CANCEL_GRACE.as_secs());
            ErrorKind::Timeout.because(format!(
                "{name} did not stop within {seconds} s of a cancel."
            ))
        })
    }

    /// Sends `session/prompt` with these content blocks, and any other `params` beside them.
    pub fn prompt(&self, mut params: serde_json::Map<String, Value>) -> Result<Turn> {
        let channel = Arc::new(TurnChannel::new(
            self.connection.clone(),
            &self.id,
            self.delivery,
        ));
        {
            let last_turn = &mut self.inner.lock().last_turn;
            if last_turn
                .as_ref()
                .is_some_and(|turn| !turn.answered.is_cancelled())
            {
                return Err(self.busy());
            }
            if last_turn.replace(channel.clone()).is_some() {
                self.connection.log.clear();
            }
        }
        params.insert("sessionId".to_owned(), json!(self.id));
        let (turn, name) = (channel.clone(), self.connection.name.clone());
        self.connection
            .send_request("session/prompt", params.into(), move |reply| {
                turn.answer(reply.and_then(|result| parse_result(&name, "session/prompt", result)));
            });
        Ok(Turn::new(channel))
    }

    pub(super) fn begin_replay(&self) {
        self.inner.lock().is_replaying = true;
    }

    pub(super) fn set_up(&self, setup: SessionSetup) {
        let mut inner = self.inner.lock();
        inner.is_replaying = false;
        inner.state.set_up(setup);
    }

    pub(super) fn receive(&self, update: &Update<'_>) {
        let mut inner = self.inner.lock();
        if let Update::Json(json) = update
            && let Err(error) = inner.state.apply(json)
        {
            self.connection
                .log
                .debug(|| format!("← a malformed update: {error}"));
            // Readers may rely on every update being an object.
            if !json.starts_with('{') {
                return;
            }
        }
        if inner.is_replaying
            || inner
                .last_turn
                .as_ref()
                .is_some_and(|turn| turn.offer(update))
        {
            return;
        }
        let waiting_bytes = inner.idle_updates.byte_count();
        if waiting_bytes < MAX_IDLE_BYTES {
            inner.idle_updates.push(update);
        }
        drop(inner);
        if waiting_bytes == 0 {
            self.listener.idle_updates_arrived(&self.id);
        }
    }

    pub(super) fn complete_tool_call(&self, call: &mut Value) {
        let Some(call) = call.as_object_mut() else {
            return;
        };
        self.inner.lock().state.complete_tool_call(call);
        if self.delivery == Delivery::Merged {
            let mut update = call.clone();
            update.insert("sessionUpdate".to_owned(), json!("tool_call_update"));
            update.insert("status".to_owned(), json!("pending"));
            self.receive(&Update::Json(&Value::from(update).to_string()));
        }
    }

    /// Fires when a question that is asked now no longer stands.
    pub(super) fn question_token(&self) -> CancellationToken {
        match self.unanswered_turn() {
            Some(turn) => turn.questions.child_token(),
            None => self.connection.stop.child_token(),
        }
    }

    pub(super) fn fail_turn(&self, error: Error) {
        if let Some(turn) = self.unanswered_turn() {
            turn.abandon(Err(error));
        }
    }

    pub(super) async fn wait_for_room(&self) {
        let turn = self.inner.lock().last_turn.clone();
        if let Some(turn) = turn {
            turn.wait_for_room().await;
        }
    }

    async fn send_choice(
        self: &Arc<Self>,
        setting: Option<Setting>,
        choices: &Choices,
        id: &str,
    ) -> Result<()> {
        if choices.current == id {
            return Ok(());
        }
        let (method, params) = choices.request(setting, &self.id, id);
        let (session, current) = (self.clone(), id.to_owned());
        let apply = move |setup: SessionSetup| {
            let state = &mut session.inner.lock().state;
            if let Some(setting) = setting {
                state.set_current(setting, current);
            }
            state.set_up(setup);
        };
        self.connection
            .request(method, params, apply)
            .await
            .map_err(|error| {
                let noun = setting.map_or("option", Setting::noun);
                error
                    .kind
                    .because(format!("Could not set the {noun} to `{id}`. {error}"))
            })
    }

    fn choices(&self, setting: Setting) -> Result<Choices> {
        self.with_state(|state| state.choices(setting).cloned())
            .ok_or_else(|| {
                let (name, noun) = (&self.connection.name, setting.noun());
                ErrorKind::Unsupported.because(format!("{name} offers no choice of {noun}."))
            })
    }

    fn unanswered_turn(&self) -> Option<Arc<TurnChannel>> {
        let turn = self.inner.lock().last_turn.clone();
        turn.filter(|turn| !turn.answered.is_cancelled())
    }

    fn busy(&self) -> Error {
        let name = &self.connection.name;
        ErrorKind::Busy.because(format!(
            "{name} is still answering a prompt in this session."
        ))
    }
}
