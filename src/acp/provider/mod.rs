//! Pi's `acp` provider: every decision between a Pi model request and an agent's session.

pub mod assignment;
mod catalog;
mod content;
mod continuity;
mod conversation;
mod dialog;
mod diff;
mod elicitation;
pub mod exchange;
mod form_field;
mod guard;
mod message;
mod outcome;
mod permission;
pub mod preferences;
mod reply;
pub mod request;
mod restraint;
pub mod settings;
mod side_request;
pub mod status;
mod survey;
mod tool_row;
mod tool_server;
mod transcript;
mod watch;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use indexmap::IndexMap;
use parking_lot::Mutex;

use self::assignment::Assignment;
use self::catalog::Catalog;
use self::conversation::{Conversation, Link, SignIn};
use self::dialog::{Approval, User};
use self::guard::Guard;
use self::preferences::Preferences;
use self::request::{Audience, Request};
use self::settings::{Agent, Settings};
use self::status::{AgentStatus, Aside};
use self::watch::Span;
use super::choices::Setting;
use crate::error::{ErrorKind, Result};
use crate::sys::host::Host;
use crate::sys::process::{self, Supervisor};

/// Nothing tells us when another extension's session ends, so only this many keep an idle agent.
const MAX_IDLE_GUESTS: usize = 4;
/// Agents list their commands just after they open a session, if they have any.
const COMMANDS_WAIT: Duration = Duration::from_secs(2);

/// The agents of one Pi session.
pub struct Provider {
    settings: Settings,
    host: Arc<Host>,
    guard: Arc<Guard>,
    attention: Arc<tokio::sync::Mutex<()>>,
    supervisor: Supervisor,
    catalog: Mutex<Catalog>,
    has_new_models: AtomicBool,
    /// One for each agent, in the user's own session.
    main: Vec<Arc<Conversation>>,
    /// By session id and agent key, the most recently used last.
    guests: Mutex<IndexMap<(String, String), Arc<Conversation>>>,
}

impl Provider {
    /// A provider that has started nothing.
    pub fn new(settings: Settings, host: Arc<Host>) -> Self {
        Self::with_attention(settings, host, Arc::default())
    }

    /// A provider of the same agents for a teammate's session. Its dialogs take turns with ours.
    pub fn for_teammate(&self, host: Arc<Host>) -> Self {
        let provider = Self::with_attention(self.settings.clone(), host, self.attention.clone());
        provider.catalog.lock().clone_from(&self.catalog.lock());
        provider
    }

    fn with_attention(
        settings: Settings,
        host: Arc<Host>,
        attention: Arc<tokio::sync::Mutex<()>>,
    ) -> Self {
        let mut provider = Self {
            settings,
            guard: Arc::new(Guard::new(host.clone())),
            host,
            attention,
            supervisor: Supervisor::default(),
            catalog: Mutex::default(),
            has_new_models: AtomicBool::new(false),
            main: Vec::new(),
            guests: Mutex::default(),
        };
        let agents = provider.settings.agents.iter();
        provider.main = agents
            .map(|agent| provider.new_conversation(agent, Audience::Main))
            .collect();
        provider
    }

    /// What was read from the user's settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Says what agents are given and held to, from their next session or prompt on.
    pub fn assign(&self, assignment: Assignment) {
        self.guard.assign(assignment);
    }

    /// Holds the agents that are in a turn to a new assignment, and frees those that it lets go.
    /// `current` is the key of the agent that would get the next prompt.
    pub async fn follow_assignment(&self, current: Option<&str>) {
        let guests: Vec<_> = self.guests.lock().values().cloned().collect();
        let is_planning = self.guard.assignment().is_planning;
        let follow = async |conversation: &Arc<Conversation>| {
            let is_in_turn = conversation.in_use.try_lock().is_err();
            if !is_planning {
                let span = if is_in_turn { Span::Turn } else { Span::Pause };
                conversation.report_changes(span).await;
            } else if !is_in_turn {
                return;
            }
            let Some(link) = conversation.live_link() else {
                return;
            };
            if is_in_turn {
                conversation.watch_project(&link).await;
            }
            if let Err(error) = conversation.follow_assignment(&link).await {
                conversation.user.warn(error.message);
            }
        };
        join_all(self.main.iter().chain(&guests).map(follow)).await;
        if let Some(key) = current.filter(|_| is_planning) {
            self.warn_if_unrestrained(key).await;
        }
    }

    /// The state of each agent.
    pub fn agents(&self) -> Vec<AgentStatus> {
        self.main
            .iter()
            .map(|conversation| AgentStatus::of(conversation))
            .collect()
    }

    /// Agent `key`'s line in Pi's footer.
    pub fn footer(&self, key: &str) -> Option<String> {
        status::footer(self.main_conversation(key).ok()?)
    }

    /// The models for Pi to list.
    pub fn models(&self) -> Vec<serde_json::Value> {
        self.catalog.lock().models(&self.settings.agents)
    }

    /// Whether [`Provider::models`] has changed since this was last asked.
    pub fn take_models_changed(&self) -> bool {
        self.has_new_models.swap(false, Ordering::Relaxed)
    }

    /// Starts from the models that Pi saved in its `store` file.
    pub fn restore_models(&self, store: &Path) {
        *self.catalog.lock() = Catalog::read(store);
    }

    /// Asks every agent for its models at once. One that fails keeps its old list.
    pub async fn discover(&self, cwd: &Path) {
        // A Pi that pi-acp started would start pi-acp, and so on.
        if process::nesting_depth() > 0 {
            return;
        }
        let discover = async |conversation: &Arc<Conversation>| {
            // A conversation that is in use reports its models by itself.
            if let Ok(_in_use) = conversation.in_use.try_lock()
                && let Ok(link) = conversation.any_session(cwd, SignIn::Never).await
            {
                self.learn(&conversation.agent, &link);
            }
        };
        join_all(self.main.iter().map(discover)).await;
    }

    /// Starts agent `key` if needed, so that its commands and modes are known.
    pub async fn inspect(&self, key: &str, cwd: &Path) -> Result<AgentStatus> {
        let conversation = self.main_conversation(key)?;
        if conversation.live_link().is_none() {
            let link = self.start(conversation, cwd).await?;
            let listed = async {
                while link.session.with_state(|state| state.commands.is_none()) {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            };
            tokio::time::timeout(COMMANDS_WAIT, listed).await.ok();
        }
        Ok(AgentStatus::of(conversation))
    }

    /// Switches agent `key` to a mode, even during a turn, and returns what to save of that.
    pub async fn select_mode(&self, key: &str, cwd: &Path, mode: &str) -> Result<Preferences> {
        let conversation = self.main_conversation(key)?;
        if self.guard.assignment().is_planning {
            return Err(ErrorKind::Busy.because(
                "An agent's mode cannot be switched until the plan is approved or stopped.",
            ));
        }
        let link = match conversation.live_link() {
            Some(link) => link,
            None => self.start(conversation, cwd).await?,
        };
        conversation.follow_assignment(&link).await?;
        link.session.select(Setting::Mode, mode).await?;
        let preferences = &mut conversation.memory.lock().preferences;
        preferences.mode = link.session.with_state(Preferences::of).mode;
        Ok(preferences.clone())
    }

    /// Sets what agent `key` starts in, as it was saved earlier in this Pi session.
    pub fn restore_preferences(&self, key: &str, mut saved: Preferences) {
        if let Ok(conversation) = self.main_conversation(key) {
            saved.mode = saved.mode.or(conversation.agent.mode.clone());
            conversation.memory.lock().preferences = saved;
        }
    }

    /// Takes what agent `key` has sent between turns.
    pub fn take_aside(&self, key: &str) -> Option<Aside> {
        Aside::take(self.main_conversation(key).ok()?)
    }

    /// Ends every agent's process tree, and waits until all are gone.
    pub async fn close(&self) {
        self.supervisor.close().await;
    }

    async fn start(&self, conversation: &Conversation, cwd: &Path) -> Result<Link> {
        let _in_use = conversation.in_use.lock().await;
        // Nothing could cancel a sign-in here, as Esc can in a prompt.
        let link = conversation
            .any_session(cwd, SignIn::Never)
            .await
            .map_err(|mut error| {
                if error.kind == ErrorKind::AuthRequired {
                    error.message.push_str("\nSend it a prompt to sign in.");
                }
                error
            })?;
        self.learn(&conversation.agent, &link);
        Ok(link)
    }

    /// Only a running agent tells its modes. One that is busy or cannot start is left to its prompt.
    async fn warn_if_unrestrained(&self, key: &str) {
        let cwd = &self.guard.assignment().cwd;
        if let Ok(conversation) = self.main_conversation(key)
            && let Ok(_in_use) = conversation.in_use.try_lock()
            && let Ok(link) = conversation.any_session(cwd, SignIn::Never).await
        {
            conversation.warn_if_unrestrained(&link);
        }
    }

    fn learn(&self, agent: &Agent, link: &Link) {
        let state = link.session.with_state(Clone::clone);
        if self
            .catalog
            .lock()
            .learn(agent, &state, link.default_model.as_deref())
        {
            self.has_new_models.store(true, Ordering::Relaxed);
        }
    }

    fn conversation_for(&self, request: &Request) -> Result<Arc<Conversation>> {
        let main = self.main_conversation(catalog::split_model_id(&request.model).0)?;
        Ok(match request.audience() {
            Audience::Main => main.clone(),
            Audience::Guest => {
                self.guest(&main.agent, request.session_id.clone().unwrap_or_default())
            }
            Audience::Side => self.new_conversation(&main.agent, Audience::Side),
        })
    }

    fn main_conversation(&self, key: &str) -> Result<&Arc<Conversation>> {
        let found = self
            .main
            .iter()
            .find(|conversation| conversation.agent.key == key);
        found.ok_or_else(|| {
            let keys: Vec<&str> = self
                .settings
                .agents
                .iter()
                .map(|agent| agent.key.as_str())
                .collect();
            ErrorKind::InvalidInput.because(format!(
                "acp.agents has no `{key}`. It has: {}.",
                keys.join(", ")
            ))
        })
    }

    fn guest(&self, agent: &Agent, session_id: String) -> Arc<Conversation> {
        let mut guests = self.guests.lock();
        let id = (session_id, agent.key.clone());
        let known = guests.shift_remove(&id);
        let guest = known.unwrap_or_else(|| self.new_conversation(agent, Audience::Guest));
        let is_idle = |guest: &&Arc<Conversation>| guest.in_use.try_lock().is_ok();
        if guests.values().filter(is_idle).count() >= MAX_IDLE_GUESTS
            && let Some(oldest) = guests.values().position(|guest| is_idle(&guest))
        {
            guests.shift_remove_index(oldest);
        }
        guests.insert(id, guest.clone());
        guest
    }

    fn new_conversation(&self, agent: &Agent, audience: Audience) -> Arc<Conversation> {
        let mut agent = agent.clone();
        let approval = match (audience, self.settings.auto_approve) {
            (Audience::Side, _) => {
                // The user's mode may be one that never asks.
                agent.mode = None;
                Approval::Never
            }
            (_, true) => Approval::Automatic,
            (_, false) => Approval::Ask,
        };
        let user = User {
            host: self.host.clone(),
            agent_name: agent.launch.name.clone(),
            approval,
            guard: self.guard.clone(),
            objection: Mutex::default(),
            attention: self.attention.clone(),
        };
        Arc::new(Conversation::new(
            agent,
            user,
            audience,
            self.supervisor.clone(),
        ))
    }
}
