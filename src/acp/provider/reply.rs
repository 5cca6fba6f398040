//! Translating session updates into what Pi shows.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::content;
use super::tool_row::{RowView, Status, ToolCallUpdate, ToolRow};
use crate::acp::workspace::Terminals;
use crate::sys::{json, text};

const MAX_NOTED_ACTIONS: usize = 100;
const MAX_PLAN_ENTRIES: usize = 200;

/// One change to what Pi shows.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Event {
    Text {
        delta: String,
    },
    Thinking {
        delta: String,
    },
    Tool {
        row: RowView,
    },
    Plan {
        entries: Vec<PlanEntry>,
    },
    Notice {
        severity: &'static str,
        message: String,
    },
}

#[derive(Debug, Deserialize, Serialize)]
pub struct PlanEntry {
    content: String,
    #[serde(default, deserialize_with = "json::or_default")]
    status: Status,
}

/// The updates that show. The others are the session's business, or are unknown.
#[derive(Deserialize)]
#[serde(tag = "sessionUpdate", rename_all = "snake_case")]
enum Update {
    AgentMessageChunk(Chunk),
    AgentThoughtChunk(Chunk),
    #[serde(alias = "tool_call_update")]
    ToolCall(Box<ToolCallUpdate>),
    Plan {
        #[serde(deserialize_with = "json::good_items")]
        entries: Vec<PlanEntry>,
    },
    Notice {
        #[serde(default)]
        severity: String,
        title: String,
        description: Option<String>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk {
    content: Value,
    #[serde(default)]
    message_id: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Voice {
    Answer,
    Thought,
}

/// The reply to one prompt, so far.
#[derive(Default)]
pub struct Reply {
    /// A greeting that is no part of the answer.
    banner: Option<String>,
    terminals: Arc<Terminals>,
    rows: IndexMap<String, ToolRow>,
    /// The voice and message id of the last text.
    speaking: Option<(Voice, Value)>,
    is_interrupted: bool,
    answer_bytes: usize,
    /// How many bytes of the answer came before the last tool call.
    pub preamble_bytes: usize,
    thought_bytes: usize,
}

impl Reply {
    pub fn new(banner: Option<String>, terminals: Arc<Terminals>) -> Self {
        Self {
            banner,
            terminals,
            ..Self::default()
        }
    }

    /// Translates a JSON array of updates. A row that changes many times is reported once.
    pub fn translate(&mut self, updates: &str) -> Vec<Event> {
        let mut events = Vec::new();
        let mut changed_rows = IndexSet::new();
        // One by one, so that an update that cannot be read takes no other with it.
        let updates: Vec<&RawValue> = serde_json::from_str(updates).unwrap_or_default();
        for update in updates
            .iter()
            .filter_map(|update| json::parse(update.get()).ok())
        {
            match update {
                Update::AgentMessageChunk(chunk) => {
                    events.extend(
                        self.speak(Voice::Answer, chunk)
                            .map(|delta| Event::Text { delta }),
                    );
                }
                Update::AgentThoughtChunk(chunk) => {
                    events.extend(
                        self.speak(Voice::Thought, chunk)
                            .map(|delta| Event::Thinking { delta }),
                    );
                }
                Update::ToolCall(call) => {
                    let entry = self.rows.entry(call.tool_call_id.clone());
                    let is_new = matches!(entry, indexmap::map::Entry::Vacant(_));
                    self.is_interrupted |= is_new;
                    changed_rows.insert(entry.index());
                    let row = entry.or_default();
                    row.update(*call);
                    if is_new && !row.is_thought {
                        self.preamble_bytes = self.answer_bytes;
                    }
                }
                Update::Plan { mut entries } => {
                    entries.truncate(MAX_PLAN_ENTRIES);
                    entries
                        .iter_mut()
                        .for_each(|entry| entry.content = text::headline(&entry.content));
                    events.push(Event::Plan { entries });
                }
                Update::Notice {
                    severity,
                    title,
                    description,
                } => {
                    events.push(notice(&severity, &title, description.as_deref()));
                }
            }
        }
        for index in changed_rows {
            let row = &mut self.rows[index];
            row.read_terminal(&self.terminals);
            events.push(Event::Tool { row: row.view() });
        }
        events
    }

    /// Marks the calls that the agent left open, so that none looks busy for ever.
    pub fn finish(&mut self) -> Vec<Event> {
        self.speaking = None;
        let close = |row: &mut ToolRow| {
            row.status = Status::Unfinished;
            row.read_terminal(&self.terminals);
            Event::Tool { row: row.view() }
        };
        self.rows
            .values_mut()
            .filter(|row| row.is_open())
            .map(close)
            .collect()
    }

    pub fn byte_count(&self) -> usize {
        self.answer_bytes + self.thought_bytes
    }

    pub fn is_empty(&self) -> bool {
        self.answer_bytes == 0 && self.rows.is_empty()
    }

    /// Whether a call got past asking for permission.
    pub fn has_run_a_tool(&self) -> bool {
        self.rows.values().any(|row| {
            !row.is_thought && matches!(row.status, Status::InProgress | Status::Completed)
        })
    }

    /// The last tool calls, a line each.
    pub fn actions(&self) -> Vec<String> {
        let skipped = self.rows.len().saturating_sub(MAX_NOTED_ACTIONS);
        self.rows
            .values()
            .skip(skipped)
            .map(ToolRow::action)
            .collect()
    }

    fn speak(&mut self, voice: Voice, chunk: Chunk) -> Option<String> {
        let raw = content::into_text(chunk.content);
        let banner = self.banner.as_deref().filter(|_| self.answer_bytes == 0);
        let mut delta =
            text::printable(raw.strip_prefix(banner.unwrap_or_default()).unwrap_or(&raw));
        if delta.is_empty() {
            return None;
        }

        // Rows are drawn elsewhere, so the text on both sides of one would run together.
        let is_interrupted = std::mem::take(&mut self.is_interrupted);
        let previous = self.speaking.replace((voice, chunk.message_id.clone()));
        if let Some((last_voice, last_id)) = previous {
            let is_new_message =
                !last_id.is_null() && !chunk.message_id.is_null() && last_id != chunk.message_id;
            if last_voice == voice && (is_interrupted || is_new_message) {
                delta.insert_str(0, "\n\n");
            }
        }
        match voice {
            Voice::Answer => self.answer_bytes += delta.len(),
            Voice::Thought => self.thought_bytes += delta.len(),
        }
        Some(delta)
    }
}

fn notice(severity: &str, title: &str, description: Option<&str>) -> Event {
    let message = [title]
        .into_iter()
        .chain(description)
        .collect::<Vec<_>>()
        .join("\n");
    Event::Notice {
        severity: ["warning", "error"]
            .into_iter()
            .find(|known| *known == severity)
            .unwrap_or("info"),
        message: text::excerpt(&message, 2000),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn say(text: &str, message_id: Option<&str>) -> Value {
        json!({ "sessionUpdate": "agent_message_chunk", "messageId": message_id, "content": { "type": "text", "text": text } })
    }

    fn call(kind: &str, status: &str) -> Value {
        json!({ "sessionUpdate": kind, "toolCallId": "1", "status": status })
    }

    fn answer(mut reply: Reply, updates: &Value) -> String {
        let deltas = reply
            .translate(&updates.to_string())
            .into_iter()
            .filter_map(|event| match event {
                Event::Text { delta } => Some(delta),
                _ => None,
            });
        deltas.collect()
    }

    #[test]
    fn a_new_call_or_message_starts_a_paragraph() {
        let (start, progress) = (
            call("tool_call", "pending"),
            call("tool_call_update", "completed"),
        );
        for (updates, expected) in [
            (json!([say("a", None), say("b", None)]), "ab"),
            (
                json!([start, say("a", None), progress, say("b", None)]),
                "ab",
            ),
            (json!([say("a", None), start, say("b", None)]), "a\n\nb"),
            (
                json!([
                    say("a", Some("1")),
                    say("b", Some("1")),
                    say("c", Some("2"))
                ]),
                "ab\n\nc",
            ),
            (
                json!([say("a", None), { "sessionUpdate": "novel" }, { "sessionUpdate": "plan" }, say("b", None)]),
                "ab",
            ),
        ] {
            assert_eq!(answer(Reply::default(), &updates), expected);
        }
    }

    #[test]
    fn an_announced_banner_stays_out_of_the_answer() {
        let reply = Reply::new(Some("v1\n".to_owned()), Arc::default());
        assert_eq!(
            answer(reply, &json!([say("v1\nHi ", None), say("v1\n", None)])),
            "Hi v1\n"
        );
    }

    #[test]
    fn a_row_is_reported_once_a_batch_and_closed_at_the_end() {
        let mut reply = Reply::default();
        let updates = json!([
            call("tool_call", "pending"),
            call("tool_call_update", "in_progress")
        ]);
        let statuses = |events: Vec<Event>| {
            json!(events)
                .as_array()
                .unwrap()
                .iter()
                .map(|event| event["row"]["status"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            statuses(reply.translate(&updates.to_string())),
            ["in_progress"]
        );
        assert_eq!(statuses(reply.finish()), ["unfinished"]);
    }
}
