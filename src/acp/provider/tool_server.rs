//! The MCP server through which one agent session calls the tools of its Pi session.
//!
//! The agent starts `pi-bosun mcp --session <socket>`, which only passes bytes on. So the calls
//! run in Pi's process, where the guards and the team are.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio_util::sync::DropGuard;

use super::assignment::{Assignment, Launcher};
use crate::acp::{action, mcp_call};
use crate::error::{ErrorKind, IoContext, Result, invalid};
use crate::pi::mcp::{self, Listing, SERVER_NAME, Tools};
use crate::sys::host::Host;
use crate::sys::local_socket::{self, Listener};
use crate::sys::process::Supervisor;
use crate::sys::store::Fields;

/// An agent may connect once for each subagent of its own.
const MAX_CONNECTIONS: usize = 64;
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// Listens until it is dropped.
pub struct ToolServer {
    address: PathBuf,
    tools: Arc<SessionTools>,
    _stop_on_drop: DropGuard,
}

struct SessionTools {
    host: Arc<Host>,
    /// As it was when the agent's session opened, since agents ask for the list only once.
    assignment: Arc<Assignment>,
    was_listed: AtomicBool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "call")]
struct Call<'a> {
    tool: &'a str,
    input: Fields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallResult {
    text: String,
    is_error: bool,
}

impl ToolServer {
    pub fn start(
        supervisor: &Supervisor,
        host: Arc<Host>,
        assignment: Arc<Assignment>,
    ) -> Result<Self> {
        let address = local_socket::unused_address();
        let listener = Listener::bind(&address).while_trying_to("listen at", &address)?;
        let tools = Arc::new(SessionTools {
            host,
            assignment,
            was_listed: AtomicBool::new(false),
        });
        let stop = supervisor.stop_token();
        let serving = stop
            .clone()
            .run_until_cancelled_owned(accept(listener, tools.clone()));
        supervisor.spawn(async move { serving.await.unwrap_or_default() });
        Ok(Self {
            address,
            tools,
            _stop_on_drop: stop.drop_guard(),
        })
    }

    /// Its entry in `mcpServers`.
    pub fn describe(&self) -> Value {
        let Launcher { command, args, env } = &self.tools.assignment.launcher;
        let own = ["mcp", "--session", &self.address.to_string_lossy()].map(str::to_owned);
        let args = [&args[..], &own].concat();
        json!({ "name": SERVER_NAME, "command": command, "args": args, "env": env })
    }

    pub fn listings(&self) -> &[Listing] {
        &self.tools.assignment.tools
    }

    /// Whether the agent has asked for the tools. One that ignores `mcpServers` never does.
    pub fn is_used(&self) -> bool {
        self.tools.was_listed.load(Ordering::Relaxed)
    }
}

/// Whether the `toolCall` of a request for permission is a call of one of `tools`.
pub fn is_call_of(tools: &[Listing], call: &Value) -> bool {
    let names = tools.iter().map(|tool| tool.name.as_str());
    !action::is_agents_own(call) && mcp_call::is_of(call, SERVER_NAME, names)
}

async fn accept(mut listener: Listener, tools: Arc<SessionTools>) {
    let mut connections = JoinSet::new();
    loop {
        let connection = listener.accept().await;
        while connections.try_join_next().is_some() {}
        match connection {
            Ok(connection) if connections.len() < MAX_CONNECTIONS => {
                connections.spawn(mcp::serve(tools.clone(), connection));
            }
            _ => tokio::time::sleep(RETRY_PAUSE).await,
        }
    }
}

impl Tools for SessionTools {
    fn list(&self) -> Vec<Listing> {
        self.was_listed.store(true, Ordering::Relaxed);
        self.assignment.tools.clone()
    }

    fn has(&self, name: &str) -> bool {
        self.assignment.tools.iter().any(|tool| tool.name == name)
    }

    async fn call(&self, tool: &str, input: Fields) -> Result<String> {
        match self.host.ask(&Call { tool, input }).await {
            Some(CallResult { text, is_error }) if is_error => Err(invalid(text)),
            Some(CallResult { text, .. }) => Ok(text),
            None => Err(ErrorKind::Closed.because("Pi's session has ended.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::typed;

    #[test]
    fn a_call_of_ours_is_known_as_each_agent_words_it_and_no_other_is() {
        let tools: Vec<Listing> =
            typed(json!([{ "name": "docs", "description": "", "parameters": {} }]));
        let codex = |server| json!({ "kind": "execute", "title": "MCP tool call approval", "rawInput": { "serverName": server } });
        for call in [
            json!({ "name": "mcp__bosun__docs", "title": "Search" }),
            json!({ "name": "docs", "title": "docs (bosun MCP Server)" }),
            json!({ "title": "bosun_docs" }),
            json!({ "kind": "execute", "title": "bosun: docs" }),
            json!({ "_meta": { "gemini-cli": { "mcp": { "server_name": "bosun" } } } }),
            codex("bosun"),
        ] {
            assert!(is_call_of(&tools, &call), "{call}");
        }
        for call in [
            json!({ "kind": "other", "title": "Deploy", "rawInput": { "serverName": "bosun" } }),
            json!({ "name": "deploy", "title": "bosun: docs" }),
            json!({ "title": "bosun: docs", "rawInput": { "command": "rm a" } }),
            json!({ "title": "bosun.docs", "kind": "edit" }),
            json!({ "name": "mcp__not_bosun__docs" }),
            json!({ "name": "docs" }),
            codex("other"),
        ] {
            assert!(!is_call_of(&tools, &call), "{call}");
        }
    }
}
