//! The steps of a plan, as they are handed to a crew, and what it reports of them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::team::worktree::Isolation;

/// The event whose payload is a [`Standing`].
pub const STANDING_EVENT: &str = "bosun:steps";

/// Steps to run, each by a new teammate.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    /// Comes back in each [`Standing`].
    pub id: String,
    /// Of those that are ready, the first starts first.
    pub jobs: Vec<Job>,
    /// What every teammate is told, besides its own step.
    pub briefing: String,
    /// The folder that gets each step's report, under [`report_name`].
    pub reports: PathBuf,
    /// The backlog item that the plan carries out.
    pub backlog: Option<String>,
    /// How they are run.
    pub limits: Limits,
    /// What the main agent is told to do once all are done.
    pub after_success: String,
    /// The same, where some are not.
    pub after_failure: String,
}

/// One step.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// Its number in the plan.
    pub number: u32,
    /// One line.
    pub title: String,
    /// All of it.
    pub text: String,
    /// Who is to do it.
    pub role: String,
    /// The steps that must be done first.
    pub after: Vec<u32>,
    /// Whether an earlier run has done it.
    pub is_done: bool,
    /// Why an earlier run has given it up, if one has.
    pub failure: Option<String>,
}

/// How steps are run.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// The most that run at once.
    pub max_parallel: NonZeroUsize,
    /// Whether two that may write can run in the same folder.
    pub share_work_tree: bool,
    /// Where those that may write do it, unless their role has a worktree anyway.
    pub isolation: Isolation,
    /// How often one is tried.
    pub max_attempts: NonZeroUsize,
    /// How long one attempt may take.
    pub timeout_ms: u64,
    /// The wait before a second attempt. Each later one waits as much longer.
    pub retry_delay_ms: u64,
}

/// How far a batch has come.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    /// The [`Batch::id`].
    pub batch: String,
    /// Each of its steps.
    pub steps: Vec<StepStanding>,
    /// Whether nothing more will happen.
    pub is_over: bool,
}

/// How far one step has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepStanding {
    /// Its number in the plan.
    pub number: u32,
    /// One that waits for a failed step stays pending.
    pub status: StepStatus,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The states of a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    /// Not started.
    Pending,
    /// Someone is at it.
    InProgress,
    /// Finished.
    Done,
    /// Given up or cancelled.
    Failed,
}

/// The name of the file that holds the result of a step.
pub fn report_name(number: u32) -> String {
    format!("{}.md", task_id(number))
}

/// A task's report is named after its id.
pub(super) fn task_id(number: u32) -> String {
    format!("step-{number}")
}
