//! One agent's side of one Pi session: keeping a process and a session ready for the next prompt.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::assignment::Assignment;
use super::continuity::Checkpoint;
use super::dialog::User;
use super::preferences::Preferences;
use super::reply::Reply;
use super::request::Audience;
use super::restraint::Restraint;
use super::settings::Agent;
use super::tool_server::ToolServer;
use super::watch::Watch;
use crate::acp::client::{Client, Owner};
use crate::acp::feed::Delivery;
use crate::acp::session::Session;
use crate::acp::workspace::Keeper;
use crate::error::{ErrorKind, Result};
use crate::pi::mcp::Listing;
use crate::sys::process::{self, Supervisor};

/// An agent such as pi-acp runs Pi, which may load this package and start the agent again.
const MAX_NESTING: usize = 3;

pub struct Conversation {
    pub agent: Agent,
    pub user: Arc<User>,
    audience: Audience,
    supervisor: Supervisor,
    /// Held by whoever is starting, configuring or prompting the agent.
    pub in_use: Arc<tokio::sync::Mutex<()>>,
    /// Held by whoever is putting the agent under restraint or lifting it, even during a turn.
    pub switching: tokio::sync::Mutex<()>,
    /// Held while the project is surveyed, so that no change is reported twice.
    pub watch: tokio::sync::Mutex<Option<Watch>>,
    pub memory: Mutex<Memory>,
}

/// What outlasts a turn.
#[derive(Default)]
pub struct Memory {
    pub link: Option<Link>,
    /// The last prompt that `link`'s session was sent, or `None` while the session is unused.
    pub head: Option<Checkpoint>,
    /// What to put each new or restored session in.
    pub preferences: Preferences,
    pub has_unsaved_preferences: bool,
    pub restraint: Restraint,
    /// Whether we have set a model in `link`'s session that `acp/<key>` must undo.
    pub has_named_model: bool,
    /// The last turn's reply, which late updates still change.
    pub reply: Reply,
    /// Why the agent last failed to start.
    pub failure: Option<String>,
    /// Set when a prompt was refused for want of a sign-in.
    pub needs_sign_in: bool,
}

/// A running agent with an open session.
#[derive(Clone)]
pub struct Link {
    pub client: Arc<Client>,
    pub session: Arc<Session>,
    /// What `acp/<key>` stands for.
    pub default_model: Option<String>,
    /// Unset where the session was handed no tools.
    pub tools: Option<Arc<ToolServer>>,
}

impl Link {
    /// Whether the agent has taken our tools.
    pub fn has_tools(&self) -> bool {
        self.tools.as_ref().is_some_and(|tools| tools.is_used())
    }
}

/// Whether opening a session may start the agent's sign-in, which can open a browser.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SignIn {
    Allowed,
    Never,
}

impl Conversation {
    pub fn new(agent: Agent, user: User, audience: Audience, supervisor: Supervisor) -> Self {
        let memory = Memory {
            preferences: Preferences::with_mode(agent.mode.clone()),
            ..Memory::default()
        };
        Self {
            agent,
            user: Arc::new(user),
            audience,
            supervisor,
            in_use: Arc::default(),
            switching: Default::default(),
            watch: Default::default(),
            memory: Mutex::new(memory),
        }
    }

    /// A side request has none, since it is kept from the project in any case.
    pub fn assignment(&self) -> Arc<Assignment> {
        match self.audience {
            Audience::Main | Audience::Guest => self.user.guard.assignment(),
            Audience::Side => Arc::default(),
        }
    }

    pub fn link(&self) -> Option<Link> {
        self.memory.lock().link.clone()
    }

    pub fn live_link(&self) -> Option<Link> {
        self.link().filter(|link| link.client.is_running())
    }

    /// The running session, whatever it holds, or else a new one.
    pub async fn any_session(&self, cwd: &Path, sign_in: SignIn) -> Result<Link> {
        match self.live_link() {
            Some(link) => Ok(link),
            None => self.session_for(cwd, None, sign_in).await,
        }
    }

    /// The session that ends at `checkpoint` if it can be had, or else an unused one.
    /// [`Memory::head`] then says which.
    pub async fn session_for(
        &self,
        cwd: &Path,
        checkpoint: Option<&Checkpoint>,
        sign_in: SignIn,
    ) -> Result<Link> {
        let reusable = self.reusable_link(cwd).await;
        let head_turn = self
            .memory
            .lock()
            .head
            .as_ref()
            .map(|head| head.sent.turn.clone());
        if let Some(link) = &reusable
            && head_turn.as_ref() == checkpoint.map(|checkpoint| &checkpoint.sent.turn)
            // One that was opened to list models may be older than the tools.
            && (head_turn.is_some() || self.has_current_tools(link))
        {
            return Ok(link.clone());
        }

        let client = self.retire_link().filter(|_| reusable.is_some());
        let opened = self.open(client, cwd, checkpoint, sign_in).await;
        let mut memory = self.memory.lock();
        memory.failure = opened.as_ref().err().map(ToString::to_string);
        let (link, head) = opened?;
        memory.link = Some(link.clone());
        memory.has_named_model = head.as_ref().is_some_and(|head| head.model.contains('/'));
        memory.head = head;
        memory.reply = Reply::default();
        Ok(link)
    }

    async fn reusable_link(&self, cwd: &Path) -> Option<Link> {
        let link = self.live_link()?;
        // An agent that will not stop, or that has not seen a new sign-in, gets a new process.
        let is_fit = link.client.cwd() == cwd
            && !self.memory.lock().needs_sign_in
            && link.session.ready().await.is_ok();
        if !is_fit {
            link.client.stop();
        }
        link.client.is_running().then_some(link)
    }

    /// Gives up the current session, and returns its process.
    fn retire_link(&self) -> Option<Arc<Client>> {
        let mut memory = self.memory.lock();
        let link = memory.link.take()?;
        memory.head = None;
        drop(memory);
        link.client.close_session(&link.session);
        Some(link.client)
    }

    async fn open(
        &self,
        running: Option<Arc<Client>>,
        cwd: &Path,
        checkpoint: Option<&Checkpoint>,
        sign_in: SignIn,
    ) -> Result<(Link, Option<Checkpoint>)> {
        let mut client = match running {
            Some(client) => client,
            None => self.start(cwd, sign_in).await?,
        };
        let tools = self.serve_tools();
        let server = tools.as_deref().map(ToolServer::describe);
        if let Some(checkpoint) = checkpoint.filter(|_| client.info().restores_sessions()) {
            match client
                .signed_in(|| client.restore_session(&checkpoint.acp_session, server.as_ref()))
                .await
            {
                Ok(session) => {
                    let link = self
                        .link_to(client, session, checkpoint.default_model.clone(), tools)
                        .await?;
                    return Ok((link, Some(checkpoint.clone())));
                }
                Err(error) if matches!(error.kind, ErrorKind::AuthRequired | ErrorKind::Closed) => {
                    return Err(error);
                }
                Err(error) => {
                    let name = &self.agent.launch.name;
                    self.user.warn(format!(
                        "{name} could not resume its session, so it gets a transcript. {error}"
                    ));
                    if error.kind != ErrorKind::Agent {
                        client = self.start(cwd, sign_in).await?;
                    }
                }
            }
        }

        let session = match sign_in {
            SignIn::Allowed => {
                client
                    .signed_in(|| client.new_session(server.as_ref()))
                    .await?
            }
            SignIn::Never => client.new_session(server.as_ref()).await?,
        };
        let default_model =
            session.with_state(|state| state.models.as_ref().map(|models| models.current.clone()));
        Ok((
            self.link_to(client, session, default_model, tools).await?,
            None,
        ))
    }

    /// The tools act as the Pi session, so no guest gets them.
    fn tools_in<'a>(&self, assignment: &'a Assignment) -> &'a [Listing] {
        match self.audience {
            Audience::Main => &assignment.tools,
            Audience::Guest | Audience::Side => &[],
        }
    }

    fn has_current_tools(&self, link: &Link) -> bool {
        let served = link.tools.as_deref().map(ToolServer::listings);
        served.unwrap_or_default() == self.tools_in(&self.assignment())
    }

    fn serve_tools(&self) -> Option<Arc<ToolServer>> {
        let assignment = self.assignment();
        if self.tools_in(&assignment).is_empty() {
            return None;
        }
        let server = ToolServer::start(&self.supervisor, self.user.host.clone(), assignment);
        let name = &self.agent.launch.name;
        let explain = |error| {
            self.user
                .warn(format!("{name} runs without pi-bosun's tools. {error}"))
        };
        server.map(Arc::new).map_err(explain).ok()
    }

    async fn start(&self, cwd: &Path, sign_in: SignIn) -> Result<Arc<Client>> {
        if process::nesting_depth() >= MAX_NESTING {
            return Err(ErrorKind::Limit.because(format!(
                "{} was not started, since this Pi already runs inside {MAX_NESTING} agents. \
                 An agent that runs Pi needs a default model that is not itself.",
                self.agent.launch.name,
            )));
        }
        let guard: Arc<dyn Keeper> = self.user.guard.clone();
        let owner = Owner {
            supervisor: &self.supervisor,
            listener: self.user.clone(),
            delivery: Delivery::Merged,
            keeper: (self.audience != Audience::Side).then_some(guard),
        };
        let client = Client::start(owner, &self.agent.launch, cwd).await?;
        if sign_in == SignIn::Allowed && std::mem::take(&mut self.memory.lock().needs_sign_in) {
            client.authenticate().await?;
        }
        Ok(Arc::new(client))
    }

    async fn link_to(
        &self,
        client: Arc<Client>,
        session: Arc<Session>,
        default_model: Option<String>,
        tools: Option<Arc<ToolServer>>,
    ) -> Result<Link> {
        let preferences = self.memory.lock().preferences.clone();
        // The agent never runs in a mode that nobody chose. A remembered mode that it no longer
        // has fails one prompt, and then the settings apply again.
        preferences.apply(&session).await.inspect_err(|error| {
            if matches!(error.kind, ErrorKind::InvalidInput | ErrorKind::Unsupported) {
                self.memory.lock().preferences = Preferences::with_mode(self.agent.mode.clone());
            }
        })?;
        Ok(Link {
            client,
            session,
            default_model,
            tools,
        })
    }
}
