//! What each side says about itself in `initialize`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::sys::{json, text};

/// The one version of ACP that we speak. Version 2 is still a preview.
pub const PROTOCOL_VERSION: u64 = 1;

/// The agent's reply to `initialize`.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AgentInfo {
    pub(super) protocol_version: Value,
    agent_capabilities: Value,
    agent_info: Value,
    #[serde(deserialize_with = "json::good_items")]
    auth_methods: Vec<AuthMethod>,
}

#[derive(Debug, Deserialize, Serialize)]
struct AuthMethod {
    id: String,
    #[serde(default, deserialize_with = "json::or_default")]
    name: String,
}

impl AgentInfo {
    /// Whether the agent is Gemini CLI, which needs some things done its own way.
    pub fn is_gemini(&self) -> bool {
        self.agent_info["name"] == "gemini-cli"
    }

    /// Whether a prompt may hold images.
    pub fn takes_images(&self) -> bool {
        self.agent_capabilities["promptCapabilities"]["image"] == true
    }

    /// Whether the agent can open one of its earlier sessions again.
    pub fn restores_sessions(&self) -> bool {
        self.restore_method().is_some()
    }

    /// `session/resume` is preferred, since `session/load` replays the whole history first.
    pub(super) fn restore_method(&self) -> Option<&'static str> {
        if self.has_session_capability("resume") {
            Some("session/resume")
        } else {
            (self.agent_capabilities["loadSession"] == true).then_some("session/load")
        }
    }

    pub(super) fn has_session_capability(&self, name: &str) -> bool {
        self.agent_capabilities["sessionCapabilities"][name].is_object()
    }

    /// Tells a user how to sign in to this agent.
    pub fn sign_in_hint(&self) -> String {
        let describe =
            |method: &AuthMethod| text::headline(&format!("{} ({})", method.id, method.name));
        let methods: Vec<String> = self.auth_methods.iter().map(describe).collect();
        if methods.is_empty() {
            return "Sign in with the agent's own command.".to_owned();
        }
        let methods = methods.join(", ");
        format!("Sign in with the agent's own command, or set `authMethod` to one of: {methods}.")
    }
}

pub(super) fn initialize_params(has_workspace: bool) -> Value {
    json!({
        "protocolVersion": PROTOCOL_VERSION,
        "clientInfo": { "name": "pi-bosun", "version": env!("CARGO_PKG_VERSION") },
        "clientCapabilities": {
            "fs": { "readTextFile": has_workspace, "writeTextFile": has_workspace },
            "terminal": has_workspace,
            "elicitation": { "form": {}, "url": {} },
            // Without this, agents put their warnings into the answer.
            "session": { "notices": {} },
        },
    })
}
