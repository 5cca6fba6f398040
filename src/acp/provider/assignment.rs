//! What a Pi session gives its agents, and holds them to.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::pi::mcp::Listing;

const TEAMMATE_NOTE: &str = include_str!("../../../js/prompts/acp-teammate.md");
const WRITING_TOOLS: [&str; 2] = ["write", "edit"];
const SHELL_TOOLS: [&str; 2] = ["bash", "powershell"];

/// The host sends a new one whenever it may have changed.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    pub(super) cwd: PathBuf,
    pub(super) launcher: Launcher,
    /// Those of ours that the session has, or may yet get.
    pub(super) tools: Vec<Listing>,
    /// Whether the plan gate is up.
    pub(super) is_planning: bool,
    /// Set if the session is a teammate's.
    pub(super) role: Option<Role>,
}

/// What runs `pi-bosun`, as `mcpServers` spells it.
#[derive(Default, Deserialize)]
pub(super) struct Launcher {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<Value>,
}

#[derive(Deserialize)]
pub(super) struct Role {
    prompt: String,
    /// Pi's tools that a Pi model would have in its place.
    tools: Vec<String>,
}

impl Assignment {
    /// What a new agent session is told ahead of its first message.
    pub(super) fn briefing(&self) -> Option<String> {
        let role = self.role.as_ref()?;
        Some(format!("{}\n\n{TEAMMATE_NOTE}\n", role.prompt))
    }

    pub(super) fn may_write(&self) -> bool {
        self.has_any(&WRITING_TOOLS)
    }

    pub(super) fn may_run(&self) -> bool {
        self.has_any(&SHELL_TOOLS)
    }

    /// Whether its role can change nothing at all.
    pub(super) fn only_reads(&self) -> bool {
        !self.may_write() && !self.may_run()
    }

    /// Whether the agent belongs in its read-only mode.
    pub(super) fn is_restricted(&self) -> bool {
        self.is_planning || self.only_reads()
    }

    fn has_any(&self, wanted: &[&str]) -> bool {
        let has_one = |role: &Role| role.tools.iter().any(|tool| wanted.contains(&&**tool));
        self.role.as_ref().is_none_or(has_one)
    }
}
