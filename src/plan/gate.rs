//! What may run before a plan is approved: only what is known to leave the project as it is.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::settings::Settings;
use super::tools;
use crate::pi::tool::{AGENT_TOOL, is_blank};
use crate::policy::read_only;
use crate::sys::text;

/// The calls that `codemode` makes are judged one by one.
const HARMLESS_TOOLS: [&str; 8] = [
    "read",
    "grep",
    "find",
    "ls",
    "todo",
    "codemode",
    "tool_search",
    "ask_user_question",
];
const READING_ACTIONS: [&str; 4] = ["list", "select", "get", "ready"];

/// A tool call that is about to run, by the main agent or any teammate.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    tool: String,
    #[serde(default)]
    input: Value,
    cwd: PathBuf,
    /// What the tool says of itself.
    #[serde(default)]
    is_read_only: bool,
}

impl Call {
    /// Why it has to wait for approval, if it does.
    pub fn objection(&self, settings: &Settings, home: &Path) -> Option<String> {
        let tool = self.tool.as_str();
        let argument = |key: &str| self.input[key].as_str().unwrap_or_default();
        let cause = match tool {
            "bash" => read_only::objection(
                argument("command"),
                &self.cwd,
                home,
                &settings.allow_commands,
            )?,
            "powershell" => "PowerShell cannot be checked, so it is refused outright.".to_owned(),
            "edit" | "write" => format!("`{tool}` changes files."),
            "docs" | "backlog" if READING_ACTIONS.contains(&argument("action")) => return None,
            "docs" | "backlog" => {
                format!("Only {} of `{tool}` just read.", READING_ACTIONS.join(", "))
            }
            "task" | "teammates" if !self.names_output_folder() => return None,
            "task" | "teammates" => "`outputDirectory` puts reports in the project.".to_owned(),
            _ if HARMLESS_TOOLS.contains(&tool) || tools::NAMES.contains(&tool) => return None,
            _ if self.is_read_only => return None,
            AGENT_TOOL => unless_allowed(argument("name"), settings)?,
            _ => unless_allowed(tool, settings)?,
        };
        Some(format!(
            "Nothing may change until the user has approved the plan. {cause} Make it a step of the plan, or find out another way."
        ))
    }

    fn names_output_folder(&self) -> bool {
        let places = [&self.input, &self.input["task"], &self.input["updates"]];
        places
            .iter()
            .any(|place| !is_blank(&place["outputDirectory"]))
    }
}

fn unless_allowed(tool: &str, settings: &Settings) -> Option<String> {
    if tool.is_empty() {
        return Some("A tool with no name is not known to only read.".to_owned());
    }
    let is_allowed = settings.allow_tools.iter().any(|allowed| allowed == tool);
    (!is_allowed).then(|| {
        format!(
            "`{}` is not known to only read. The user can list it in bosun.plan.allowTools.",
            text::headline(tool)
        )
    })
}
