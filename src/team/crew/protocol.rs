//! What a crew and its host say to each other. js/team/protocol.ts has the same for TypeScript.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::batch::Batch;
use crate::error::Error;
use crate::pi::tool::Event;
use crate::sys::store::Fields;
use crate::team::config::Config;
use crate::team::worktree::Worktree;

const WRITING_TOOLS: [&str; 4] = ["write", "edit", "bash", "powershell"];

/// What a crew starts from.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    pub(super) main_id: String,
    pub(super) cwd: PathBuf,
    pub(super) home: PathBuf,
    pub(super) config: Config,
    pub(super) models: Vec<String>,
    pub(super) spent: f64,
    #[serde(default)]
    pub(super) is_gated: bool,
}

/// Something that a session did or asks.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Command {
    /// A call of the `task` tool.
    Task { arguments: Fields },
    /// A call of the `teammates` tool.
    Teammates {
        arguments: Fields,
        surroundings: Surroundings,
    },
    /// A teammate is about to call any tool. Gives why it may not, or null.
    ToolCall(ToolCall),
    /// Has teammates work through the steps of a plan, in place of any earlier ones.
    RunBatch {
        batch: Box<Batch>,
        surroundings: Surroundings,
    },
    /// Ends that work, and tells no one.
    DropBatch,
    /// An [`Effect::End`] has been brought about. `leftovers` says what is kept of a worktree.
    Ended {
        teammate: String,
        leftovers: Option<String>,
    },
    /// A plan has begun to await approval, or has ceased to.
    Gate {
        #[serde(rename = "isUp")]
        is_up: bool,
    },
    /// Its agent has begun to run.
    Started,
    /// Its model has answered, and the tools have run.
    TurnEnded(Turn),
    /// Its run is over, and did not end with a reply. Or its session could not be opened.
    Stopped {
        aborted: bool,
        error: Option<String>,
    },
    /// Its context has been compacted, or could not be.
    Compacted,
    /// Its `chat` was aborted.
    StopWaiting { ticket: String },
    /// The user has something to say to a teammate.
    Steer { teammate: String, text: String },
    /// The user ends a teammate, or all of them. Gives a sentence.
    Stop { teammate: Option<String> },
    /// Gives the model that comes after `current` in the cycle, or null.
    NextModel { current: String },
    /// Gives a model of the cycle that is not in use, or null.
    FreeModel,
    /// The settings have changed.
    Configure { config: Box<Config> },
    /// Gives the members and the tasks.
    View,
    /// The time that was asked for has come.
    Tick,
}

/// What a new teammate would inherit, which only Pi knows.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Surroundings {
    pub(super) is_trusted: bool,
    pub(super) model: Option<String>,
    pub(super) thinking: Option<String>,
    pub(super) models: Vec<String>,
    /// The main agent's tools, and those that it could switch on.
    pub(super) active_tools: Vec<String>,
    pub(super) all_tools: Vec<String>,
}

/// A tool call that is about to run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub(super) tool: String,
    pub(super) action: Option<String>,
    pub(super) path: Option<String>,
    pub(super) command: Option<String>,
    /// What the tool says of itself.
    pub(super) is_read_only: bool,
}

/// One answer of a model.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Turn {
    pub(super) text: String,
    pub(super) ending: Ending,
    /// Set for an ACP agent that has not taken our tools: the byte of `text` at which its last
    /// tool call came.
    pub(super) report_start: Option<usize>,
    /// The letters that are in the session's history by now.
    pub(super) read: Vec<String>,
    pub(super) tokens_in: u64,
    pub(super) tokens_out: u64,
    pub(super) cost: f64,
}

/// How a turn ended.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    /// It called tools, so another follows.
    #[default]
    Tools,
    /// It has said its piece.
    Reply,
    /// The request failed. Pi may yet try again.
    Error,
    /// It was cut short.
    Aborted,
}

/// The answer to a command.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub(super) result: Value,
    /// Not an `Err`, since a command that fails may have effects all the same.
    pub(super) error: Option<Error>,
    pub(super) effects: Vec<Effect>,
    pub(super) events: Vec<Event>,
    /// Whether any teammate is at work, so that more may come.
    pub(super) is_busy: bool,
    /// When to send [`Command::Tick`].
    pub(super) tick_in_ms: Option<u64>,
}

/// Something for the host to do to the session `id`, in the order given.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Effect {
    /// Start a teammate's session, or load it from its folder.
    Open { id: String, launch: Box<Launch> },
    /// Put these letters before its model: at once if it is idle, or else after this turn.
    Deliver { id: String, mail: Mail },
    /// End a `chat` that is waiting, with this text.
    Answer {
        id: String,
        ticket: String,
        mail: Mail,
    },
    /// Abort its run, and keep the session.
    Interrupt { id: String },
    /// Switch its model.
    SetModel { id: String, model: String },
    /// Compact its context.
    Compact { id: String },
    /// Close its session, end its processes, and then close its worktree.
    End {
        id: String,
        worktree: Option<Worktree>,
    },
    /// Tell the user.
    Warn { id: String, message: String },
}

/// Some letters: the text of each, and its id. A note of our own has none.
#[derive(Default, Serialize)]
pub struct Mail {
    pub(super) texts: Vec<String>,
    pub(super) ids: Vec<String>,
}

/// How to start a teammate's session.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub(super) name: String,
    pub(super) parent_session_id: String,
    pub(super) depth: usize,
    pub(super) folder: PathBuf,
    pub(super) cwd: PathBuf,
    /// To be opened in this order before its session, each with the command `setup`.
    pub(super) worktrees: Vec<Worktree>,
    pub(super) setup: Option<String>,
    pub(super) model: String,
    #[serde(flatten)]
    pub(super) brief: Brief,
}

/// What a teammate is given once, and keeps for life.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    pub(super) prompt: String,
    pub(super) thinking: Option<String>,
    pub(super) tools: Vec<String>,
}

impl Brief {
    /// Whether its tools can change files.
    pub(super) fn may_write(&self) -> bool {
        self.tools
            .iter()
            .any(|tool| WRITING_TOOLS.contains(&tool.as_str()))
    }
}
