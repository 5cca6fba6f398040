//! A model request from Pi, and the prompt that it becomes.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::continuity::{self, CHECKPOINT_VERSION, Checkpoint, Mark, SavedCheckpoint};
use super::conversation::Link;
use super::message::{Message, Role, text_block};
use super::transcript;
use crate::error::{ErrorKind, Result};
use crate::sys::json;

const SIDE_REQUEST_RULE: &str = include_str!("../../../js/prompts/acp-side-request.md");

/// One call of the provider's `streamSimple`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// `<key>` or `<key>/<model>`.
    pub(super) model: String,
    /// Pi's thinking level, where the model has levels.
    pub(super) thinking: Option<String>,
    pub(super) cwd: PathBuf,
    pub(super) messages: Vec<Message>,
    system_prompt: String,
    pub(super) session_id: Option<String>,
    cache_retention: Option<String>,
    declares_tools: bool,
    /// Whether the agent loop of the user's own session made the call.
    is_main_loop: bool,
    #[serde(deserialize_with = "json::good_items")]
    pub(super) checkpoints: Vec<SavedCheckpoint>,
    /// The text that `/<key>` sent, if it began this turn.
    command: Option<String>,
}

/// Who a [`Request`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Audience {
    /// The user's own session.
    Main,
    /// Another agent loop in this process, such as an extension's subagent.
    Guest,
    /// A summary, a title or another one-off question.
    Side,
}

/// The content blocks to send, and the record of sending them.
pub(super) struct Prompt {
    pub blocks: Vec<Value>,
    pub checkpoint: Checkpoint,
    pub is_command: bool,
}

impl Request {
    pub(super) fn audience(&self) -> Audience {
        match self.session_id {
            _ if self.is_summary() => Audience::Side,
            Some(_) if self.is_main_loop => Audience::Main,
            Some(_) if self.declares_tools => Audience::Guest,
            _ => Audience::Side,
        }
    }

    /// Pi turns caching off for compaction, branch summaries and bug reports, and nothing else.
    pub(super) fn is_summary(&self) -> bool {
        self.cache_retention.as_deref() == Some("none")
    }

    /// The messages that no model has been sent. With none, Pi is retrying.
    pub(super) fn unsent(&self) -> Result<&[Message]> {
        let unsent = &self.messages[continuity::first_unsent(&self.checkpoints, &self.messages)..];
        let hands_over_tool_results = self
            .messages
            .last()
            .is_some_and(|last| last.role == Role::ToolResult);
        if unsent.is_empty() && !hands_over_tool_results {
            return Err(ErrorKind::InvalidInput.because(
                "The agent has already been sent this prompt, and may have acted on it. Send a new message to go on.",
            ));
        }
        Ok(unsent)
    }

    /// What to send to `link`'s session, which ends at `head`. A new one gets `briefing` first.
    pub(super) fn prompt(
        &self,
        agent_key: &str,
        link: &Link,
        head: Option<&Checkpoint>,
        briefing: Option<String>,
    ) -> Result<Prompt> {
        let unsent = self.unsent()?;
        let history_end = self.messages.len() - unsent.len();
        let notes = head.and_then(|head| head.notes(&self.messages));
        let was_unread = notes.is_some_and(|notes| notes.unread);
        let seen = head.and_then(|head| {
            if was_unread {
                head.seen_before.clone()
            } else {
                head.seen.clone()
            }
        });
        let history_start = seen.as_ref().and_then(|seen| seen.end_in(&self.messages));
        let missed = &self.messages[history_start.unwrap_or(0).min(history_end)..history_end];

        let takes_images = link.client.info().takes_images();
        let mut blocks = Vec::new();
        let mut is_complete = true;
        let command = self.find_command(unsent, link);
        if let Some(command) = command {
            // Agents only see a command at the very start. The rest waits for the next prompt.
            blocks = command.to_blocks(takes_images);
            is_complete = missed.is_empty() && unsent.len() == 1;
        } else {
            if self.audience() == Audience::Side {
                blocks.push(text_block(&format!(
                    "{}\n\n{SIDE_REQUEST_RULE}\n",
                    self.system_prompt
                )));
            }
            blocks.extend(
                briefing
                    .filter(|_| seen.is_none())
                    .as_deref()
                    .map(text_block),
            );
            blocks.extend(transcript::render(missed).as_deref().map(text_block));
            for (index, message) in unsent.iter().enumerate() {
                let mut own = message.to_blocks(takes_images);
                // Some agents join text blocks with nothing between them.
                if let Some(Value::String(text)) =
                    own.last_mut().and_then(|last| last.get_mut("text"))
                    && index + 1 < unsent.len()
                {
                    text.push_str("\n\n");
                }
                blocks.append(&mut own);
            }
            if unsent.is_empty() {
                blocks.push(text_block("Continue."));
            }
        }

        let last_prompt = self
            .messages
            .iter()
            .rfind(|message| message.role == Role::User);
        let sent = Mark {
            turn: uuid::Uuid::new_v4().to_string(),
            timestamp: last_prompt.map_or(0.0, |message| message.timestamp),
        };
        let checkpoint = Checkpoint {
            version: CHECKPOINT_VERSION,
            agent: agent_key.to_owned(),
            pi_session: self.session_id.clone().unwrap_or_default(),
            acp_session: link.session.id().to_owned(),
            default_model: link.default_model.clone(),
            seen_before: seen.clone(),
            model: self.model.clone(),
            billed: notes
                .map(|notes| notes.session_cost)
                .or(head.map(|head| head.billed))
                .unwrap_or_default(),
            seen: if is_complete {
                Some(sent.clone())
            } else {
                seen
            },
            sent,
        };
        Ok(Prompt {
            blocks,
            checkpoint,
            is_command: command.is_some(),
        })
    }

    /// The message that `/<key>` sent, or a lone message that starts with one of the agent's commands.
    fn find_command<'a>(&self, unsent: &'a [Message], link: &Link) -> Option<&'a Message> {
        if let Some(command) = &self.command {
            return unsent.iter().find(|message| message.to_text() == *command);
        }
        let [message] = unsent else {
            return None;
        };
        let text = message.to_text();
        let name = text.strip_prefix('/')?.split_whitespace().next()?;
        let is_listed = link.session.with_state(|state| {
            state
                .commands
                .iter()
                .flatten()
                .any(|command| command.name == name)
        });
        is_listed.then_some(message)
    }
}
