//! Putting an agent's actions to the guards of its Pi session, as calls of Pi's own tools.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::assignment::Assignment;
use crate::acp::action::{self, Action};
use crate::acp::workspace::Keeper;
use crate::error::{ErrorKind, Result};
use crate::pi::tool::AGENT_TOOL;
use crate::sys::host::Host;

const REMEMBERED_PERMISSIONS: usize = 64;

/// One for each Pi session.
pub struct Guard {
    host: Arc<Host>,
    assignment: Mutex<Arc<Assignment>>,
    /// What agents were permitted in this turn, and may yet ask us to carry out.
    permitted: Mutex<VecDeque<Action>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[serde(rename_all_fields = "camelCase")]
enum Question<'a> {
    Check {
        tool: &'a str,
        input: Value,
        is_read_only: bool,
        /// Only the plan gate is asked again, so that a person confirms an edit once.
        was_permitted: bool,
    },
    Shell,
}

#[derive(Deserialize)]
struct Verdict {
    objection: Option<String>,
}

impl Guard {
    pub fn new(host: Arc<Host>) -> Self {
        Self {
            host,
            assignment: Mutex::default(),
            permitted: Mutex::default(),
        }
    }

    pub fn assignment(&self) -> Arc<Assignment> {
        self.assignment.lock().clone()
    }

    pub fn assign(&self, assignment: Assignment) {
        *self.assignment.lock() = Arc::new(assignment);
        self.permitted.lock().clear();
    }

    /// Why an agent may not do all of `actions`, if so.
    pub async fn objection_to_any(&self, actions: &[Action]) -> Option<String> {
        for action in actions {
            if let Some(objection) = self.judge(action, false).await {
                return Some(objection);
            }
        }
        None
    }

    pub fn note_permitted(&self, actions: Vec<Action>) {
        let mut permitted = self.permitted.lock();
        permitted.extend(actions);
        let excess = permitted.len().saturating_sub(REMEMBERED_PERMISSIONS);
        permitted.drain(..excess);
    }

    async fn judge(&self, action: &Action, was_permitted: bool) -> Option<String> {
        let assignment = self.assignment();
        if let Some(objection) = standing_objection(&assignment, action) {
            return Some(objection.to_owned());
        }
        let file =
            |path: &Option<PathBuf>| json!({ "path": path.as_deref().map(Path::to_string_lossy) });
        let (tool, input) = match action {
            Action::Read(None) | Action::SwitchMode => return None,
            Action::Read(path) => ("read", file(path)),
            Action::Write(path) => ("write", file(path)),
            Action::Run { line, folder } => {
                let command = action::line_from(&assignment.cwd, line, folder.as_deref());
                ("bash", json!({ "command": command }))
            }
            // Not under its own name, by which it could pass for one of Pi's tools.
            Action::Other { name, title } => (AGENT_TOOL, json!({ "name": name, "title": title })),
        };
        let check = Question::Check {
            tool,
            input,
            is_read_only: matches!(action, Action::Read(_)),
            was_permitted,
        };
        match self.host.ask(&check).await {
            Some(Verdict { objection }) => objection,
            None => Some("Pi could not check it.".to_owned()),
        }
    }
}

/// What the assignment itself rules out.
fn standing_objection(assignment: &Assignment, action: &Action) -> Option<&'static str> {
    Some(match action {
        Action::SwitchMode if assignment.is_planning => {
            "Only a person's approval of the plan ends planning."
        }
        Action::SwitchMode | Action::Other { .. } if assignment.only_reads() => {
            "Your role only reads."
        }
        Action::Write(_) if !assignment.may_write() => "Your role does not edit files.",
        Action::Run { .. } if !assignment.may_run() => "Your role does not run commands.",
        _ => return None,
    })
}

impl Keeper for Guard {
    fn objection(&self, action: Action) -> BoxFuture<'_, Option<String>> {
        let mut permitted = self.permitted.lock();
        let position = permitted.iter().position(|other| *other == action);
        let was_permitted = position.and_then(|index| permitted.remove(index)).is_some();
        Box::pin(async move { self.judge(&action, was_permitted).await })
    }

    fn shell(&self) -> BoxFuture<'_, Result<String>> {
        Box::pin(async {
            let shell = self.host.ask(&Question::Shell).await;
            shell.ok_or_else(|| ErrorKind::Spawn.because("Pi has found no shell to run it in."))
        })
    }
}
