//! One agent process, and the sessions that it opens.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio_util::sync::DropGuard;

use super::connection::Connection;
use super::feed::Delivery;
use super::handshake::{self, AgentInfo, PROTOCOL_VERSION};
use super::launch::Launch;
use super::log::MAX_FOLLOWED_LINES;
use super::router::{Listener, Router};
use super::session::Session;
use super::session_state::SessionSetup;
use super::transport::Transport;
use super::workspace::{Keeper, Terminals, Workspace};
use crate::error::{ErrorKind, Result};
use crate::sys::process::Supervisor;
use crate::sys::text;

/// Long enough for a busy machine to start an MCP server, and well within the handshake's limit.
const MCP_STARTUP_WAIT_MS: u64 = 10_000;

/// A running agent. Dropping it ends the agent's process tree.
pub struct Client {
    connection: Arc<Connection>,
    router: Arc<Router>,
    terminals: Arc<Terminals>,
    info: AgentInfo,
    auth_method: Option<String>,
    cwd: PathBuf,
    pid: u32,
    kill: Arc<AtomicBool>,
    _stop_on_drop: DropGuard,
}

/// What a [`Client`] needs from its owner.
pub struct Owner<'a> {
    /// Ends the process when it closes.
    pub supervisor: &'a Supervisor,
    /// Answers the agent's questions.
    pub listener: Arc<dyn Listener>,
    /// The form in which updates are handed on.
    pub delivery: Delivery,
    /// With one, the agent is offered `fs` and `terminal`.
    pub keeper: Option<Arc<dyn Keeper>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewSession {
    session_id: String,
    #[serde(flatten)]
    setup: SessionSetup,
}

impl Client {
    /// Starts the agent in `cwd`, which must be absolute, and shakes hands with it.
    pub async fn start(owner: Owner<'_>, launch: &Launch, cwd: &Path) -> Result<Self> {
        let stop = owner.supervisor.stop_token();
        let (connection, unsent) = Connection::new(launch, stop.clone());
        if stop.is_cancelled() {
            return Err(connection.closed());
        }
        let (tree, pipes) = launch.spawn(cwd)?;
        let pid = tree.pid();
        let connection = Arc::new(connection);
        let params = handshake::initialize_params(owner.keeper.is_some());
        let terminals = Arc::<Terminals>::default();
        let workspace = owner.keeper.map(|keeper| {
            Arc::new(Workspace {
                keeper,
                cwd: cwd.to_owned(),
                env: launch.env.clone(),
                supervisor: owner.supervisor.clone(),
                stop: stop.clone(),
                terminals: terminals.clone(),
                reads_missing_as_empty: AtomicBool::new(false),
            })
        });
        let router = Arc::new(Router::new(
            connection.clone(),
            owner.listener,
            owner.delivery,
            workspace.clone(),
        ));
        let kill = Arc::new(AtomicBool::new(false));
        let transport = Transport {
            connection: connection.clone(),
            router: router.clone(),
            tree,
            pipes,
            unsent,
            kill: kill.clone(),
        };
        owner.supervisor.spawn(transport.run());
        let stop_on_drop = stop.drop_guard();

        let info: AgentInfo = connection
            .request("initialize", params, |info| info)
            .await?;
        if info.protocol_version != PROTOCOL_VERSION {
            return Err(ErrorKind::Protocol.because(format!(
                "{} speaks ACP protocol version {}, and pi-bosun speaks version {PROTOCOL_VERSION}.",
                launch.name, info.protocol_version,
            )));
        }
        if let Some(workspace) = workspace.filter(|_| info.is_gemini()) {
            workspace
                .reads_missing_as_empty
                .store(true, Ordering::Relaxed);
        }
        Ok(Self {
            connection,
            router,
            terminals,
            info,
            auth_method: launch.auth_method.clone(),
            cwd: cwd.to_owned(),
            pid,
            kill,
            _stop_on_drop: stop_on_drop,
        })
    }

    /// What the agent said about itself.
    pub fn info(&self) -> &AgentInfo {
        &self.info
    }

    /// The commands that we run for the agent.
    pub fn terminals(&self) -> Arc<Terminals> {
        self.terminals.clone()
    }

    /// The id of the agent's process.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Where the agent runs.
    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// Whether the agent can still take requests.
    pub fn is_running(&self) -> bool {
        !self.connection.stop.is_cancelled()
    }

    /// Ends the process tree, with a grace period.
    pub fn stop(&self) {
        self.connection.stop.cancel();
    }

    /// Ends the process tree at once.
    pub fn kill(&self) {
        self.kill.store(true, Ordering::Relaxed);
        self.stop();
    }

    /// Opens a session. It never signs in: see [`Client::signed_in`].
    pub async fn new_session(&self, mcp_server: Option<&Value>) -> Result<Arc<Session>> {
        let router = self.router.clone();
        let params = self.session_params(mcp_server);
        let claim = move |reply: NewSession| {
            let session = router.claim(&reply.session_id);
            session.set_up(reply.setup);
            session
        };
        self.connection.request("session/new", params, claim).await
    }

    /// Opens an earlier session again. What the agent replays of it is dropped.
    pub async fn restore_session(
        &self,
        id: &str,
        mcp_server: Option<&Value>,
    ) -> Result<Arc<Session>> {
        let Some(method) = self.info.restore_method() else {
            let name = &self.connection.name;
            return Err(ErrorKind::Unsupported.because(format!("{name} cannot resume sessions.")));
        };
        let session = self.router.claim(id);
        session.begin_replay();
        let mut params = self.session_params(mcp_server);
        params["sessionId"] = json!(id);
        let restored = session.clone();
        let set_up = move |setup| restored.set_up(setup);
        let reply = self.connection.request(method, params, set_up).await;
        reply.inspect_err(|_| self.router.forget(&session))?;
        Ok(session)
    }

    /// Runs `open`. If the agent wants a sign-in, uses the configured method and runs it once more.
    pub async fn signed_in<T, Attempt>(&self, open: impl Fn() -> Attempt) -> Result<T>
    where
        Attempt: Future<Output = Result<T>>,
    {
        let mut outcome = open().await;
        let is_refused = matches!(&outcome, Err(error) if error.kind == ErrorKind::AuthRequired);
        if is_refused && self.auth_method.is_some() {
            self.authenticate().await?;
            outcome = open().await;
        }
        outcome.map_err(|mut error| {
            if error.kind == ErrorKind::AuthRequired {
                error.message = format!("{}\n{}", error.message, self.info.sign_in_hint());
            }
            error
        })
    }

    /// Signs in with the configured method, if there is one. It may wait for a person.
    pub async fn authenticate(&self) -> Result<()> {
        let Some(method) = &self.auth_method else {
            return Ok(());
        };
        let params = json!({ "methodId": method });
        let reply = self
            .connection
            .request_patiently("authenticate", params, |_: IgnoredAny| ());
        let mut lines = self.connection.log.follow();
        let pass_on = async {
            for _ in 0..MAX_FOLLOWED_LINES {
                let line = text::excerpt(&lines.recv().await.unwrap_or_default(), 2000);
                if !line.trim().is_empty() {
                    self.router.listener.sign_in_said(&line);
                }
            }
            std::future::pending().await
        };
        let reply = tokio::select! {
            reply = reply => reply,
            never = pass_on => never,
        };
        reply.map_err(|error| {
            let hint = self.info.sign_in_hint();
            ErrorKind::AuthRequired
                .because(format!("Sign-in with `{method}` failed. {error}\n{hint}"))
        })
    }

    /// Stops listening to `session`, and lets the agent free it where it can.
    pub fn close_session(&self, session: &Arc<Session>) {
        session.fail_turn(ErrorKind::Closed.because("The session was closed."));
        self.router.forget(session);
        if self.info.has_session_capability("close") {
            let params: Value = json!({ "sessionId": session.id() });
            self.connection
                .send_request("session/close", params, |_| ());
        }
    }

    /// `cause`, followed by what the agent last wrote to stderr.
    pub fn with_last_output(&self, cause: &str) -> String {
        self.connection.log.explain(cause)
    }

    fn session_params(&self, mcp_server: Option<&Value>) -> Value {
        let mut params = json!({ "cwd": self.cwd, "mcpServers": mcp_server.as_slice() });
        if mcp_server.is_some() {
            // Codex would otherwise take a first prompt before it has the server's tools.
            params["_meta"] = json!({ "mcpStartupAwaitTimeoutMs": MCP_STARTUP_WAIT_MS });
        }
        params
    }
}
