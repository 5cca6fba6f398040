//! Pi's messages, as far as we read them.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::sys::json;

/// One message of Pi's context.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub role: Role,
    #[serde(default, deserialize_with = "json::or_default")]
    content: Content,
    #[serde(default, deserialize_with = "json::or_default")]
    pub timestamp: f64,
    /// On our own replies, the id of the turn.
    pub response_id: Option<String>,
    pub stop_reason: Option<String>,
    pub tool_name: Option<String>,
    /// On our own replies, what we noted about the turn.
    #[serde(default, deserialize_with = "json::or_default")]
    pub acp: ReplyNotes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    User,
    Assistant,
    ToolResult,
    #[serde(other)]
    Other,
}

/// Saved with each reply in Pi's session file.
#[derive(Debug, Default, Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ReplyNotes {
    /// The agent's running total after this turn, from which the next turn's cost is counted.
    pub session_cost: f64,
    /// One line for each tool call, for any agent that is later given the history.
    pub actions: Vec<String>,
    /// Whether the agent turned the prompt away for want of a sign-in, and so does not know it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unread: bool,
    /// Set for a teammate that has not taken our tools, and so cannot call `task`: the byte of the
    /// reply's text at which its last tool call came.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report_start: Option<usize>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Blocks(#[serde(deserialize_with = "json::good_items")] Vec<Block>),
    #[default]
    Empty,
}

#[derive(Debug, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
enum Block {
    Text {
        text: String,
    },
    Image {
        #[serde(default)]
        data: String,
        mime_type: String,
    },
    ToolCall {
        name: String,
        arguments: Value,
    },
}

/// An ACP content block of text.
pub fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

impl Message {
    /// The message as plain text, with notes in place of images and tool calls.
    pub fn to_text(&self) -> String {
        match &self.content {
            Content::Text(text) => text.clone(),
            Content::Blocks(blocks) => blocks
                .iter()
                .map(Block::to_text)
                .collect::<Vec<_>>()
                .join("\n"),
            Content::Empty => String::new(),
        }
    }

    /// The message as ACP content blocks.
    pub fn to_blocks(&self, takes_images: bool) -> Vec<Value> {
        let Content::Blocks(blocks) = &self.content else {
            return vec![text_block(&self.to_text())];
        };
        let convert = |block: &Block| match block {
            Block::Image { data, mime_type } if takes_images && !data.is_empty() => {
                json!({ "type": "image", "data": data, "mimeType": mime_type })
            }
            other => text_block(&other.to_text()),
        };
        // Some model APIs refuse an empty text block, which Pi sends beside a lone image.
        blocks
            .iter()
            .map(convert)
            .filter(|block| block["text"] != "")
            .collect()
    }
}

impl Block {
    fn to_text(&self) -> String {
        match self {
            Self::Text { text } => text.clone(),
            Self::Image { mime_type, .. } => {
                format!("[An image ({mime_type}) was attached here but could not be forwarded.]")
            }
            Self::ToolCall { name, arguments } => {
                let arguments = crate::sys::text::excerpt(&arguments.to_string(), 500);
                format!("[Called {name} with {arguments}]")
            }
        }
    }
}
