//! ACP's `fs` and `terminal` methods, by which an agent has us touch files and run commands.

mod files;
mod terminal;
mod terminals;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub use self::terminal::Screen;
use self::terminal::Terminal;
pub use self::terminals::Terminals;
use super::action::{self, Action};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::json;
use crate::sys::process::{Program, Supervisor};
use crate::sys::store::off_thread;

/// Whoever decides what an agent may do in a [`Workspace`].
pub trait Keeper: Send + Sync {
    /// Why the agent may not do this, if so.
    fn objection(&self, action: Action) -> BoxFuture<'_, Option<String>>;

    /// The path of the Bash that runs a command line.
    fn shell(&self) -> BoxFuture<'_, Result<String>>;
}

/// What one agent process works in.
pub(super) struct Workspace {
    pub keeper: Arc<dyn Keeper>,
    pub cwd: PathBuf,
    /// The agent's own, which its commands would have had if it ran them itself.
    pub env: BTreeMap<String, String>,
    pub supervisor: Supervisor,
    /// Fires as the agent ends, and its commands with it.
    pub stop: CancellationToken,
    pub terminals: Arc<Terminals>,
    /// Gemini CLI reads a file before it creates it, and gives up at any error.
    pub reads_missing_as_empty: AtomicBool,
}

/// A method that a [`Workspace`] serves.
#[derive(Clone, Copy)]
pub(super) enum Method {
    Read,
    Write,
    Create,
    Output,
    WaitForExit,
    Kill,
    Release,
}

#[derive(Deserialize)]
struct Read {
    path: PathBuf,
    line: Option<usize>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct Write {
    path: PathBuf,
    content: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Create {
    command: String,
    #[serde(default)]
    args: Option<Vec<String>>,
    #[serde(default, deserialize_with = "json::good_items")]
    env: Vec<Variable>,
    cwd: Option<PathBuf>,
    output_byte_limit: Option<usize>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    value: String,
}

impl Method {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "fs/read_text_file" => Self::Read,
            "fs/write_text_file" => Self::Write,
            "terminal/create" => Self::Create,
            "terminal/output" => Self::Output,
            "terminal/wait_for_exit" => Self::WaitForExit,
            "terminal/kill" => Self::Kill,
            "terminal/release" => Self::Release,
            _ => return None,
        })
    }

    /// Whether a cancelled turn may no longer do it. It must still be able to clean up.
    pub fn ends_with_turn(self) -> bool {
        matches!(self, Self::Write | Self::Create)
    }
}

impl Workspace {
    pub async fn serve(self: Arc<Self>, method: Method, params: Value) -> Result<Value> {
        let id = params["terminalId"].as_str().unwrap_or_default().to_owned();
        match method {
            Method::Read => return self.read(parse(params)?).await,
            Method::Write => self.write(parse(params)?).await?,
            Method::Create => return self.create(parse(params)?).await,
            Method::Output => return Ok(self.terminals.get(&id)?.output()),
            Method::WaitForExit => return Ok(self.terminals.get(&id)?.exit().await),
            Method::Kill => self.terminals.get(&id)?.kill().await,
            Method::Release => self.terminals.release(&id).await?,
        }
        Ok(json!({}))
    }

    async fn read(&self, Read { path, line, limit }: Read) -> Result<Value> {
        let path = self.cwd.join(path);
        self.permit(Action::Read(Some(path.clone()))).await?;
        let missing = format!("Resource not found: {}", path.display());
        let content = off_thread(move || files::read(&path, line, limit)).await?;
        let stand_in = self
            .reads_missing_as_empty
            .load(Ordering::Relaxed)
            .then(String::new);
        let content = content
            .or(stand_in)
            .ok_or_else(|| ErrorKind::NotFound.because(missing))?;
        Ok(json!({ "content": content }))
    }

    async fn write(&self, Write { path, content }: Write) -> Result<()> {
        let path = self.cwd.join(path);
        self.permit(Action::Write(Some(path.clone()))).await?;
        off_thread(move || files::write(&path, &content)).await
    }

    async fn create(&self, request: Create) -> Result<Value> {
        let cwd = request.cwd.map(|cwd| self.cwd.join(cwd));
        let (mut command, mut args) = (request.command, request.args.unwrap_or_default());
        // ACP does not say whether a shell is involved, and agents send whole lines as `command`.
        let is_line = args.is_empty() && !Path::new(&command).is_file();
        let line = match is_line {
            true => command.clone(),
            false => action::command_line([&command].into_iter().chain(&args)),
        };
        // Some agents send their whole environment, of which only the changes are their doing.
        let changes = request
            .env
            .iter()
            .filter(|variable| !self.inherits(variable));
        let line = action::line_with(changes.map(|it| (&*it.name, &*it.value)), line);
        let folder = cwd.clone();
        self.permit(Action::Run { line, folder }).await?;
        if is_line {
            args = vec!["-c".to_owned(), command];
            command = self.keeper.shell().await?;
        }

        let mut env = self.env.clone();
        let variables = request.env.into_iter();
        env.extend(variables.map(|Variable { name, value }| (name, value)));
        let program = Program {
            command: &command,
            args: &args,
            env: &env,
            cwd: cwd.as_ref().unwrap_or(&self.cwd),
        };
        let stop = self.stop.child_token();
        let start = || Terminal::start(&self.supervisor, stop, &program, request.output_byte_limit);
        let id = self.terminals.add(start)?;
        Ok(json!({ "terminalId": id }))
    }

    async fn permit(&self, action: Action) -> Result<()> {
        let objection = self.keeper.objection(action).await;
        objection.map_or(Ok(()), |reason| Err(invalid(reason)))
    }

    /// Whether a command would have this variable anyway.
    fn inherits(&self, Variable { name, value }: &Variable) -> bool {
        match self.env.get(name) {
            Some(own) => own == value,
            None => std::env::var_os(name).is_some_and(|ours| ours == **value),
        }
    }
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_json::from_value(params).map_err(|error| invalid(format!("Invalid params: {error}.")))
}
