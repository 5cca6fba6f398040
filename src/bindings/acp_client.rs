//! The classes behind the public `AcpClient`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{call, host};
use crate::acp::client::{Client, Owner};
use crate::acp::feed::Delivery;
use crate::acp::launch::{DEFAULT_HANDSHAKE_TIMEOUT, Launch};
use crate::acp::router::{Listener, Question};
use crate::acp::session::Session;
use crate::acp::turn::Turn;
use crate::error::{ErrorKind, Result};
use crate::sys::host::Host;
use crate::sys::json;
use crate::sys::process::Supervisor;

/// One agent process.
#[napi]
pub struct NativeAcpClient {
    host: Arc<Host>,
    supervisor: Supervisor,
    client: Arc<OnceLock<Arc<Client>>>,
}

/// One session of a [`NativeAcpClient`].
#[napi]
pub struct NativeAcpSession {
    client: Arc<Client>,
    session: Arc<Session>,
}

/// One turn of a [`NativeAcpSession`].
#[napi]
pub struct NativeAcpTurn {
    turn: Arc<Turn>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Options {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    cwd: PathBuf,
    name: Option<String>,
    auth_method: Option<String>,
    handshake_timeout_ms: Option<NonZeroU32>,
    #[serde(default)]
    debug: bool,
}

struct HostListener(Arc<Host>);

#[napi]
impl NativeAcpClient {
    /// A client that has started nothing.
    #[napi(constructor)]
    pub fn new(callback: host::Callback<'_>) -> napi::Result<Self> {
        Ok(Self {
            host: host::connect(&callback)?,
            supervisor: Supervisor::default(),
            client: Arc::default(),
        })
    }

    /// Starts the agent, and resolves to its process id and what it said about itself.
    #[napi]
    pub fn start<'env>(&self, env: &'env Env, options: String) -> napi::Result<Object<'env>> {
        let (host, supervisor, slot) = (
            self.host.clone(),
            self.supervisor.clone(),
            self.client.clone(),
        );
        call::promise(env, async move {
            let options: Options = call::argument("options", &options)?;
            let owner = Owner {
                supervisor: &supervisor,
                listener: Arc::new(HostListener(host)),
                delivery: Delivery::Exact,
                keeper: None,
            };
            let cwd = options.cwd.clone();
            let client = Client::start(owner, &options.into(), &cwd).await?;
            let started = json!({ "pid": client.pid(), "info": client.info() });
            slot.set(Arc::new(client)).ok();
            Ok(started.to_string())
        })
    }

    /// Opens a new session, or the earlier one with this id.
    #[napi]
    pub fn open_session<'env>(
        &self,
        env: &'env Env,
        id: Option<String>,
    ) -> napi::Result<Object<'env>> {
        let client = self.client.get().cloned();
        call::promise(env, async move {
            let client =
                client.ok_or_else(|| ErrorKind::Closed.because("The agent has not started."))?;
            let session = match &id {
                Some(id) => {
                    client
                        .signed_in(|| client.restore_session(id, None))
                        .await?
                }
                None => client.signed_in(|| client.new_session(None)).await?,
            };
            Ok(NativeAcpSession { client, session })
        })
    }

    /// Answers a question that the callback was asked.
    #[napi]
    pub fn answer(&self, env: &Env, id: u32, answer: String) -> napi::Result<()> {
        call::infallible(env, || self.host.answer(id, answer))
    }

    /// Ends the agent's process tree.
    #[napi]
    pub fn close<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let supervisor = self.supervisor.clone();
        call::promise(env, async move {
            supervisor.close().await;
            Ok(())
        })
    }
}

#[napi]
impl NativeAcpSession {
    /// The agent's id for the session.
    #[napi]
    pub fn id(&self) -> &str {
        self.session.id()
    }

    /// A snapshot of the session.
    #[napi]
    pub fn state(&self, env: &Env) -> napi::Result<String> {
        call::infallible(env, || self.session.with_state(json::stringify))
    }

    /// Takes the updates that arrived outside any turn.
    #[napi]
    pub fn take_idle_updates(&self, env: &Env) -> napi::Result<String> {
        call::infallible(env, || self.session.take_idle_updates())
    }

    /// Sets the model, mode or thinking level.
    #[napi]
    pub fn select<'env>(&self, env: &'env Env, choice: String) -> napi::Result<Object<'env>> {
        let session = self.session.clone();
        call::promise(env, async move {
            let (setting, value): (_, String) = call::argument("choice", &choice)?;
            session.select(setting, &value).await
        })
    }

    /// Sends a prompt once the last turn is over, and resolves to its turn.
    #[napi]
    pub fn prompt<'env>(&self, env: &'env Env, blocks: String) -> napi::Result<Object<'env>> {
        let session = self.session.clone();
        call::promise(env, async move {
            let blocks: Vec<serde_json::Map<String, Value>> = call::argument("prompt", &blocks)?;
            session.ready().await?;
            let turn =
                session.prompt([("prompt".to_owned(), json!(blocks))].into_iter().collect())?;
            Ok(NativeAcpTurn {
                turn: Arc::new(turn),
            })
        })
    }

    /// Stops listening to the session.
    #[napi]
    pub fn close(&self, env: &Env) -> napi::Result<()> {
        call::infallible(env, || self.client.close_session(&self.session))
    }
}

#[napi]
impl NativeAcpTurn {
    /// Resolves to the updates since the last call and, at the end, the result or the error.
    #[napi]
    pub fn next<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let turn = self.turn.clone();
        call::promise(env, async move {
            let batch = turn.next().await;
            Ok(format!(
                r#"{{"updates":{},"end":{}}}"#,
                batch.updates,
                json!(batch.end.map(describe_end))
            ))
        })
    }

    /// Ends the turn as cancelled.
    #[napi]
    pub fn cancel(&self, env: &Env) -> napi::Result<()> {
        call::infallible(env, || self.turn.cancel())
    }
}

/// An error travels as data here, so that the updates before it are not lost with it.
fn describe_end(end: Result<impl serde::Serialize>) -> Value {
    match end {
        Ok(result) => json!({ "result": result }),
        Err(error) => json!({ "error": error }),
    }
}

impl From<Options> for Launch {
    fn from(options: Options) -> Self {
        let timeout = options
            .handshake_timeout_ms
            .map(|limit| Duration::from_millis(limit.get().into()));
        Self {
            name: options.name.unwrap_or_else(|| options.command.clone()),
            command: options.command,
            args: options.args,
            env: options.env,
            auth_method: options.auth_method,
            handshake_timeout: timeout.unwrap_or(DEFAULT_HANDSHAKE_TIMEOUT),
            debug: options.debug,
        }
    }
}

impl Listener for HostListener {
    fn answer(self: Arc<Self>, question: Question) -> BoxFuture<'static, Option<Value>> {
        Box::pin(async move { self.0.ask(&question).await.filter(Value::is_object) })
    }

    fn idle_updates_arrived(&self, session_id: &str) {
        self.0.tell(&session_id);
    }
}
