//! What a workflow and its embedder say to each other. js/api/plan-link.ts has the same for TypeScript.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Error;
use crate::pi::tool::Event;
use crate::plan::state::Progress;
use crate::plan::status::{Status, Verdict};
use crate::team::crew::batch::{Batch, Standing};

/// Something that the user, the model or the team did.
#[derive(Clone, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Command {
    /// Starts a plan.
    Begin { goal: String },
    /// Has the model ask questions before it writes. It starts a plan if none is under way.
    Grill { remark: String },
    /// Ends those questions.
    EndInterview { remark: String },
    /// A person's verdict on the plan as it is on disk.
    Judge { verdict: Verdict },
    /// The same, as typed after `/approve`.
    Approve { words: String },
    /// Gives the plan that is under review, and how it differs from the last.
    Review,
    /// A person has changed the plan from `base` to `text`.
    Edit { base: String, text: String },
    /// Hands the steps that are not done to teammates again, with more notes.
    Retry { notes: String },
    /// Ends the plan, whatever its phase.
    Stop,
    /// The user has sent a prompt. Gives what the model should be told with it, or null.
    Prompt { text: String },
    /// A call of one of the plan's tools.
    Tool { name: String, arguments: Value },
    /// The team's news of an [`Effect::Dispatch`].
    Progress { standing: Standing },
    /// The team cannot take an [`Effect::Dispatch`].
    RunHere { cause: String },
    /// Goes on with the plan in the folder.
    Resume,
    /// The same, if that is the plan of the last [`Effect::Mark`] on the conversation's branch.
    Follow { mark: Option<Mark> },
    /// Gives a description of the plan.
    Describe,
    /// `status.json` may have changed, or a write that failed may work now.
    Refresh,
}

/// What the conversation records of its plan.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub(super) id: String,
    pub(super) goal: String,
    pub(super) stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    Planning,
    Executing,
    Over,
}

/// The answer to a command.
#[derive(Serialize)]
pub struct Reply {
    pub(super) result: Value,
    /// Not an `Err`, since a command that fails may have effects all the same.
    pub(super) error: Option<Error>,
    pub(super) effects: Vec<Effect>,
    pub(super) view: View,
    /// Whether a file could not be written.
    #[serde(skip)]
    pub(in crate::plan) is_behind: bool,
    /// For the bridge.
    #[serde(skip)]
    pub(in crate::plan) notices: Vec<Notice>,
}

/// Something for the embedder to do, in the order given.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Effect {
    /// Put `text` before the model, and show the user `summary`. With `wake`, start a run for it.
    Tell {
        text: String,
        summary: String,
        wake: bool,
    },
    /// Hand these steps to the team.
    Dispatch { batch: Box<Batch> },
    /// Take them back.
    Recall,
    /// Record this in the conversation.
    Mark { mark: Mark },
    /// Put this domain event on the session's bus.
    Emit { event: Event },
    /// Tell the user.
    Warn { message: String },
}

/// The plan as it stands.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    #[serde(flatten)]
    pub(super) status: Status,
    pub(super) artifact_dir: PathBuf,
    pub(super) is_gated: bool,
    pub(super) is_interview: bool,
    pub(super) is_dispatched: bool,
    pub(super) steps: Vec<Progress>,
    /// What is wrong with `status.json`.
    pub(super) problem: Option<String>,
}

/// Something that a host may like to hear of.
#[derive(Clone)]
pub enum Notice {
    Status(Status),
    Open { path: PathBuf, preview: bool },
}
