//! A history without its text, which would be too much to copy for every request.

use serde::Deserialize;

/// One message. Sizes are in characters.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Message {
    /// What the model said. Replies are the clock, since Pi counts turns anew in each run.
    Reply { size: usize },
    /// What a tool answered.
    Result(ToolResult),
    /// A hidden custom message. Those with equal type and content have the same `wording`.
    Reminder { size: usize, wording: usize },
    /// Anything else that the model is told.
    Prompt { size: usize },
    /// No part of the conversation: a system message, or one that Pi does not send.
    Aside,
}

/// What a tool answered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolResult {
    /// The size of its text and images.
    pub size: usize,
    /// The size of its text alone.
    pub text_size: usize,
    /// The provider's id for the call. It may be any text, and may repeat.
    pub call_id: String,
    /// Tells apart the results of calls with one id.
    pub timestamp: Option<u64>,
    /// The name of the tool.
    pub tool: String,
    /// The call's `path` argument.
    pub path: String,
    /// Whether the call failed.
    pub is_error: bool,
}

impl Message {
    /// What it adds to a request.
    pub fn size(&self) -> usize {
        match self {
            Self::Reply { size } | Self::Reminder { size, .. } | Self::Prompt { size } => *size,
            Self::Result(result) => result.size,
            Self::Aside => 0,
        }
    }

    /// Whether it ends a turn.
    pub fn is_reply(&self) -> bool {
        matches!(self, Self::Reply { .. })
    }
}
