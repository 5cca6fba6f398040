//! One agent on the team.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::inbox::Inbox;
use super::protocol::Brief;
use crate::error::Result;
use crate::sys::files;
use crate::sys::store::{Fields, ListFile};
use crate::team::identity::Identity;
use crate::team::roles::Role;
use crate::team::worktree::Worktree;

/// The main agent, or a teammate.
pub struct Member {
    pub record: Record,
    pub folder: PathBuf,
    pub inbox: Inbox,
    pub state: State,
    /// Whether the host has a session for it.
    pub is_open: bool,
    /// When it last did anything.
    pub active_at: u64,
    pub progress: Progress,
    /// As its file has it.
    saved: Progress,
    /// Whether it has finished or paused a task since its context was last compacted.
    pub may_compact: bool,
    /// Whether its run was cut short, so that it has to be told to go on.
    pub was_interrupted: bool,
    /// The task that it was last told of.
    pub offer: Option<String>,
    pub nudges: usize,
    /// Failed requests in a row.
    pub errors: usize,
    /// Why it last failed.
    pub failure: String,
    /// The tool that it last called in this run.
    pub tool: Option<String>,
}

/// What is kept of a member across a restart.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    pub session_id: String,
    /// Unique on the team: `worker-2`.
    pub name: String,
    /// The first line of its goal.
    pub goal: String,
    pub goal_task_id: String,
    pub parent_session_id: Option<String>,
    pub depth: usize,
    pub model: String,
    /// As it was defined when the member started.
    pub definition: Role,
    pub brief: Brief,
    /// Whether it was started for one step of a plan, and reports to that and not to its parent.
    pub is_for_step: bool,
    /// With none, it works where its parent does.
    pub worktree: Option<Worktree>,
    #[serde(flatten)]
    pub unknown: Fields,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    Idle,
    /// Only a letter from another member or from the user wakes it.
    Failed,
    Compacting,
}

/// What a member owes to others and has used, which a restart must not wipe out.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    /// The sessions whose questions it has seen, and not answered.
    pub askers: Vec<String>,
    /// Whether its parent has yet to hear what came of its work.
    pub has_news: bool,
    /// Its replies since its parent last heard from it.
    pub replies: Vec<String>,
    pub usage: Usage,
    /// Whether it has shown itself to be an ACP agent that cannot call `task`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_tools: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    pub turns: usize,
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub cost: f64,
}

impl Member {
    /// An idle member, with whatever letters it has on disk.
    pub fn open(home: &Path, record: Record, now: u64) -> Result<Self> {
        let identity = Identity {
            id: record.session_id.clone(),
            parent_session_id: record.parent_session_id.clone(),
        };
        let folder = identity.folder(home)?;
        let progress: Progress = progress_file(&folder).read()?.pop().unwrap_or_default();
        Ok(Self {
            inbox: Inbox::open(folder.clone())?,
            folder,
            state: State::Idle,
            is_open: record.parent_session_id.is_none(),
            active_at: now,
            saved: progress.clone(),
            progress,
            may_compact: false,
            was_interrupted: false,
            offer: None,
            nudges: 0,
            errors: 0,
            failure: String::new(),
            tool: None,
            record,
        })
    }

    /// Writes its progress, if that has changed. After a failure the next call tries again.
    pub fn save_progress(&mut self) {
        let replace = |stored: &mut Vec<Progress>| {
            *stored = vec![self.progress.clone()];
            Ok(())
        };
        if self.progress != self.saved
            && files::create_private_folder(&self.folder)
                .and_then(|()| progress_file(&self.folder).update(replace))
                .is_ok()
        {
            self.saved = self.progress.clone();
        }
    }

    pub fn id(&self) -> &str {
        &self.record.session_id
    }

    pub fn name(&self) -> &str {
        &self.record.name
    }

    pub fn parent_id(&self) -> Option<&str> {
        self.record.parent_session_id.as_deref()
    }

    pub fn is_main(&self) -> bool {
        self.parent_id().is_none()
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.state, State::Running | State::Compacting)
    }

    /// Lets a member that has failed be woken again.
    pub fn forgive_failure(&mut self) {
        if self.state == State::Failed {
            self.state = State::Idle;
            self.errors = 0;
        }
    }

    /// How a letter names its sender.
    pub fn signature(&self) -> String {
        format!("{} <{}>", self.name(), self.id())
    }
}

fn progress_file(folder: &Path) -> ListFile {
    ListFile::new(folder.join("progress.json"))
}
