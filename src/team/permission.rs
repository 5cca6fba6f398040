//! What the main agent and teammates may do, and what the user has to be asked first.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::config::Permissions;
use crate::policy;
use crate::project::Place;
use crate::project::guard::Guard;
use crate::sys::text;

/// A tool call that is about to run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    tool: String,
    /// Those of its arguments that matter here.
    input: Value,
    place: Place,
    permissions: Permissions,
    caller: Caller,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Caller {
    is_main: bool,
    is_stopping: bool,
    is_onboarding: bool,
    can_ask: bool,
    /// The topics that the user has allowed for this session.
    allowed: Vec<String>,
}

/// What becomes of a call.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Verdict {
    /// It runs.
    Allow,
    /// It does not.
    Refuse {
        /// For the model.
        reason: String,
        /// Whether the agent's run should end with it.
        terminate: bool,
    },
    /// It runs if the user agrees.
    Confirm {
        /// For the user.
        question: String,
        /// What "for this session" would allow.
        topic: &'static str,
    },
}

impl Call {
    /// Decides. It may wait on the disk.
    pub fn judge(&self) -> Verdict {
        if self.caller.is_stopping {
            return Verdict::Refuse {
                reason: "You have been dismissed.".to_owned(),
                terminate: true,
            };
        }
        let argument = |key: &str| self.input[key].as_str().unwrap_or_default();
        match (self.tool.as_str(), argument("action"), self.caller.is_main) {
            ("bash" | "powershell", _, _) => self
                .check_command(argument("command"))
                .map_or(Verdict::Allow, refuse),
            ("todo", _, true) | ("task", "instantiate", true) => refuse(
                "In team mode you hand work out. Use `teammates` with `instantiate`, which makes the task.",
            ),
            ("edit" | "write", _, true) if !self.caller.is_onboarding => self.confirm(
                "edits",
                format!(
                    "Let the agent {} {}?",
                    self.tool,
                    text::headline(argument("path"))
                ),
            ),
            ("backlog", "remove", true) => self.confirm(
                "removals",
                format!(
                    "Let the agent remove the backlog item {}?",
                    text::headline(argument("code"))
                ),
            ),
            ("backlog", "remove", false) => refuse(
                "Only the main agent removes backlog items. Set its status to `cancelled` instead.",
            ),
            ("ask_user_question", _, false) => refuse(
                "A teammate cannot ask the user. Use `teammates` with `chat` to ask your parent.",
            ),
            _ => Verdict::Allow,
        }
    }

    fn check_command(&self, command: &str) -> Option<String> {
        let backlog = Guard::new(&self.place);
        let guard = policy::Guard {
            cwd: &self.place.cwd,
            home: &self.place.home,
            protected: &|path| backlog.check_shell_write(&self.place, path),
            policies: &self.permissions.commands,
        };
        match self.tool.as_str() {
            "bash" => guard.check_bash(command),
            _ => guard.check_powershell(command),
        }
    }

    fn confirm(&self, topic: &'static str, question: String) -> Verdict {
        if !self.permissions.confirm || self.caller.allowed.iter().any(|allowed| allowed == topic) {
            Verdict::Allow
        } else if self.caller.can_ask {
            Verdict::Confirm { question, topic }
        } else {
            refuse(format!(
                "In team mode your {topic} need the user's confirmation, and there is no one to ask. \
                 Setting bosun.team.permissions.confirm to false allows them."
            ))
        }
    }
}

fn refuse(reason: impl Into<String>) -> Verdict {
    Verdict::Refuse {
        reason: reason.into(),
        terminate: false,
    }
}
