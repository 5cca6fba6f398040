//! `state.json`: all that is known of a session's plan. Hosts write `status.json`, never this.

use serde::{Deserialize, Serialize};

use super::status::{Approval, Phase, Status};
use crate::sys::store::Fields;
use crate::team::crew::batch::StepStatus;

/// One plan, from its goal to its walkthrough.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    pub id: String,
    pub phase: Phase,
    pub approval: Approval,
    /// Why it was rejected, or why an approval could not be followed.
    pub reason: Option<String>,
    pub goal: String,
    /// Whether the model is to ask questions, and not yet to write.
    pub is_interview: bool,
    pub revision: u32,
    /// The plan as the model last wrote it or, once there is a verdict, as it was judged.
    pub text: String,
    /// The revision before, as it was judged.
    pub previous_text: Option<String>,
    /// The code of the backlog item whose status follows it.
    pub backlog: Option<String>,
    /// What came with the approval.
    pub notes: String,
    /// Whether teammates are running the steps, and not the conversation.
    pub is_dispatched: bool,
    pub steps: Vec<Progress>,
    #[serde(flatten)]
    pub unknown: Fields,
}

/// One row of the checklist.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub number: u32,
    pub title: String,
    pub status: StepStatus,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl State {
    /// What hosts are told.
    pub fn status(&self) -> Status {
        Status {
            phase: self.phase,
            approval: self.approval,
            reason: self.reason.clone(),
            done: self.numbers(StepStatus::Done).len(),
            total: self.steps.len(),
            plan_id: self.id.clone(),
            revision: self.revision,
        }
    }

    /// The steps that have this status.
    pub fn numbers(&self, status: StepStatus) -> Vec<u32> {
        let steps = self.steps.iter().filter(|step| step.status == status);
        steps.map(|step| step.number).collect()
    }

    /// Why a step has failed, if it has.
    pub fn failure_of(&self, number: u32) -> Option<String> {
        let has_failed =
            |step: &&Progress| step.number == number && step.status == StepStatus::Failed;
        Some(
            self.steps
                .iter()
                .find(has_failed)?
                .reason
                .clone()
                .unwrap_or_default(),
        )
    }

    /// No teammate is at any step from now on.
    pub fn leave_team(&mut self) {
        self.is_dispatched = false;
        for step in self
            .steps
            .iter_mut()
            .filter(|step| step.status == StepStatus::InProgress)
        {
            step.status = StepStatus::Pending;
        }
    }

    /// The text of `tasks.md`.
    pub fn checklist(&self) -> String {
        let row = |step: &Progress| {
            let (mark, suffix) = match step.status {
                StepStatus::Pending => (' ', ""),
                StepStatus::InProgress => ('/', ""),
                StepStatus::Done => ('x', ""),
                StepStatus::Failed => ('-', " (FAILED)"),
            };
            format!("- [{mark}] {}. {}{suffix}\n", step.number, step.title)
        };
        format!(
            "# Tasks\n\n{}",
            self.steps.iter().map(row).collect::<String>()
        )
    }
}
