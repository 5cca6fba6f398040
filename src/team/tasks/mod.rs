//! Operational tasks: the work that is handed out during one session.
//!
//! The rules here know nothing of files or sessions. `crew` runs them under the store's lock.

mod actions;
mod board;
mod changes;
mod graph;
mod parents;
mod report;
#[cfg(test)]
mod tests;
pub mod tool;

pub use board::{Board, People, may_claim};
pub use changes::Changes;
pub use graph::Graph;
pub use report::Report;
use serde::{Deserialize, Serialize};

use crate::sys::store::Fields;
use crate::sys::text;

/// One piece of work.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    /// What names it for good.
    pub id: String,
    /// Unique among the tasks, in any letter case.
    pub name: String,
    /// What is to be done.
    #[serde(default)]
    pub description: String,
    /// How far it has come.
    pub status: Status,
    /// With none, whoever has its `role` may claim it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<Owner>,
    /// What it depends on.
    #[serde(default)]
    pub blocked_by: Vec<Dependency>,
    /// The task that it is a part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_task_id: Option<String>,
    /// The group that it is counted in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub squad: Option<String>,
    /// The role that it is meant for, or `*` for any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The code of the backlog item whose status follows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backlog: Option<String>,
    /// Where the work happens.
    #[serde(default)]
    pub directory: String,
    /// Where its report goes.
    #[serde(default)]
    pub output_directory: String,
    /// Its report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact_file: Option<String>,
    /// Why it was last reopened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reopen_reason: Option<String>,
    /// Why it is stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause_reason: Option<String>,
    /// Whether it is a step of a plan, which only the teammate that was started for it may touch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_step: bool,
    /// The session that made it.
    #[serde(default)]
    pub creator_id: String,
    /// Milliseconds since 1970.
    #[serde(default)]
    pub created_at: u64,
    /// Likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<u64>,
    /// Fields that we do not know.
    #[serde(flatten)]
    pub unknown: Fields,
}

/// How far a task has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// A new teammate's goal. It counts as started.
    Setup,
    /// Not started.
    #[default]
    Pending,
    /// Started.
    #[serde(alias = "in_progress")]
    InProgress,
    /// Paused.
    Stopped,
    /// Done, with a report.
    Completed,
}

/// Who has a task.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    /// Their session.
    pub session_id: String,
    /// What others call them.
    pub name: String,
}

/// A task that another depends on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    /// The task.
    pub id: String,
    /// Whether it blocks.
    #[serde(rename = "type", default)]
    pub strength: Strength,
}

/// Whether a dependency blocks.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    /// Nothing gets past it.
    #[default]
    Hard,
    /// It only warns.
    Soft,
}

impl Task {
    /// Whether it is anything but completed.
    pub fn is_open(&self) -> bool {
        self.status != Status::Completed
    }

    /// Whether its owner is at work on it.
    pub fn is_active(&self) -> bool {
        matches!(self.status, Status::Setup | Status::InProgress)
    }

    /// The session of its owner.
    pub fn owner_id(&self) -> Option<&str> {
        self.owner.as_ref().map(|owner| owner.session_id.as_str())
    }

    /// Whether it is this session's.
    pub fn is_owned_by(&self, session_id: &str) -> bool {
        self.owner_id() == Some(session_id)
    }

    /// How a sentence names it.
    pub fn label(&self) -> String {
        format!("{} \"{}\"", self.id, text::headline(&self.name))
    }
}

impl Status {
    /// Its name in files and tools.
    pub fn name(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Pending => "pending",
            Self::InProgress => "in-progress",
            Self::Stopped => "stopped",
            Self::Completed => "completed",
        }
    }
}
