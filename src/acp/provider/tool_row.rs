//! An agent's tool call as one row to draw. Pi never sees it as a call to run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content;
use super::diff::Diff;
use crate::sys::json;
use crate::sys::text::{self, Tail};

const MAX_OUTPUT_BYTES: usize = 16 << 10;
const MAX_INPUT_CHARACTERS: usize = 4000;
const MAX_DIFFS: usize = 50;

/// The fields of `tool_call` and `tool_call_update`. One that is missing stays as it was.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ToolCallUpdate {
    pub tool_call_id: String,
    #[serde(deserialize_with = "json::or_default")]
    title: Option<String>,
    #[serde(deserialize_with = "json::or_default")]
    status: Option<Status>,
    #[serde(deserialize_with = "json::or_default")]
    content: Option<Vec<Value>>,
    locations: Value,
    raw_input: Value,
    raw_output: Value,
    #[serde(rename = "_meta")]
    meta: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    InProgress,
    Completed,
    Failed,
    /// Ours: the turn ended, and the agent never said how the call did.
    #[serde(alias = "cancelled")]
    Unfinished,
}

#[derive(Debug, Default)]
pub struct ToolRow {
    id: String,
    pub title: String,
    pub status: Status,
    /// The command, path or other input.
    input: String,
    output: Output,
    /// Shell output, which arrives in pieces beside `content`.
    streamed_output: Output,
    raw_output: Output,
    diffs: Vec<Diff>,
    exit_code: Option<i64>,
}

#[derive(Debug, Default)]
struct Output {
    first_line: String,
    tail: Tail<MAX_OUTPUT_BYTES>,
}

/// A [`ToolRow`] as it is drawn and saved.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RowView {
    id: String,
    title: String,
    pub status: Status,
    summary: String,
    input: String,
    output: String,
    diffs: Vec<Diff>,
    exit_code: Option<i64>,
}

impl ToolRow {
    pub fn update(&mut self, update: ToolCallUpdate) {
        self.id = update.tool_call_id;
        self.status = update.status.unwrap_or(self.status);
        if let Some(title) = update.title {
            self.title = text::headline(&title);
        }
        if self.title.is_empty() {
            self.title = "Tool call".to_owned();
        }
        if let Some(input) = describe_input(&update.raw_input) {
            self.input = text::excerpt(&input, MAX_INPUT_CHARACTERS);
        } else if let (Some(path), "") = (update.locations[0]["path"].as_str(), self.input.as_str())
        {
            self.input = text::headline(path);
        }
        if let Some(content) = update.content {
            self.replace_content(content);
        }
        if let Some(output) = find_text(
            &update.raw_output,
            &["formatted_output", "output", "stdout", "error"],
        ) {
            self.raw_output = Output::default();
            self.raw_output.push(output);
        }
        // Zed's convention, which pi-acp and codex-acp follow with any client.
        for key in ["terminal_output", "terminal_output_delta"] {
            self.streamed_output
                .push(update.meta[key]["data"].as_str().unwrap_or_default());
        }
        self.exit_code = update.meta["terminal_exit"]["exit_code"]
            .as_i64()
            .or(self.exit_code);
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status, Status::Pending | Status::InProgress)
    }

    /// The title with the input and the changed files, for a person who must permit the call.
    pub fn describe(&self) -> String {
        let changes = self
            .diffs
            .iter()
            .map(|diff| format!("{} (+{} -{})", diff.path, diff.added, diff.removed));
        let input = self
            .distinct_input()
            .filter(|_| self.diffs.is_empty())
            .map(str::to_owned);
        let lines: Vec<String> = [self.title.clone()]
            .into_iter()
            .chain(input)
            .chain(changes)
            .collect();
        lines.join("\n")
    }

    /// One line about the call, for a transcript.
    pub fn action(&self) -> String {
        let outcome = match self.status {
            Status::Completed => "Ran",
            Status::Failed => "Failed",
            Status::Pending | Status::InProgress | Status::Unfinished => "Started",
        };
        text::headline(&format!(
            "{outcome}: {}",
            self.describe().replace('\n', " ")
        ))
    }

    pub fn view(&self) -> RowView {
        let outputs = [&self.streamed_output, &self.output, &self.raw_output];
        let output = outputs
            .into_iter()
            .find(|output| !output.first_line.is_empty());
        RowView {
            id: self.id.clone(),
            title: self.title.clone(),
            status: self.status,
            summary: output
                .map(|output| output.first_line.clone())
                .unwrap_or_default(),
            input: self.distinct_input().unwrap_or_default().to_owned(),
            output: output.map(|output| output.tail.show()).unwrap_or_default(),
            diffs: self.diffs.clone(),
            exit_code: self.exit_code,
        }
    }

    fn distinct_input(&self) -> Option<&str> {
        Some(self.input.as_str()).filter(|input| !self.title.contains(input))
    }

    fn replace_content(&mut self, content: Vec<Value>) {
        self.output = Output::default();
        let mut diffs = Vec::new();
        for mut item in content {
            let field = |name| item[name].as_str().unwrap_or_default();
            match field("type") {
                "diff" if diffs.len() < MAX_DIFFS => {
                    diffs.push(Diff::new(field("path"), field("oldText"), field("newText")));
                }
                "content" => self
                    .output
                    .push(&(unfenced(&content::into_text(item["content"].take())) + "\n")),
                _ => {}
            }
        }
        // Some agents show the diff when they ask, and only a line of text when they are done.
        if !diffs.is_empty() {
            self.diffs = diffs;
        }
    }
}

impl From<ToolCallUpdate> for ToolRow {
    fn from(update: ToolCallUpdate) -> Self {
        let mut row = Self::default();
        row.update(update);
        row
    }
}

impl Output {
    fn push(&mut self, text: &str) {
        if self.first_line.is_empty() {
            self.first_line = text::headline(text);
        }
        self.tail.push(text);
    }
}

fn describe_input(input: &Value) -> Option<String> {
    if let Some(words) = input["command"].as_array() {
        return Some(
            words
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(" "),
        );
    }
    let known = find_text(input, &["command", "cmd", "path", "file_path", "url"]);
    let has_fields = input.as_object().is_some_and(|fields| !fields.is_empty());
    known
        .map(str::to_owned)
        .or_else(|| has_fields.then(|| input.to_string()))
}

/// `value` if it is a string, or else the first of its `fields` that is one.
fn find_text<'a>(value: &'a Value, fields: &[&str]) -> Option<&'a str> {
    value
        .as_str()
        .or_else(|| fields.iter().find_map(|field| value[field].as_str()))
}

/// Agents fence output for clients that draw it as Markdown. We draw it as it is.
fn unfenced(text: &str) -> String {
    let inside = || {
        let (opening, rest) = text.trim().split_once('\n')?;
        let (inside, closing) = rest.rsplit_once('\n')?;
        (opening.starts_with("```") && closing.starts_with("```")).then_some(inside)
    };
    inside().unwrap_or(text).to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::typed;

    fn fold(updates: Value) -> Value {
        let mut row = ToolRow::default();
        typed::<Vec<ToolCallUpdate>>(updates)
            .into_iter()
            .for_each(|update| row.update(update));
        json!(row.view())
    }

    #[test]
    fn shell_output_is_gathered_from_meta() {
        let row = fold(json!([
            { "title": "bash", "content": [{ "type": "terminal", "terminalId": "t" }] },
            { "title": "make", "rawInput": { "command": "make" }, "status": "in_progress" },
            { "_meta": { "terminal_output": { "data": "\u{1b}[1mone\u{1b}[0m\n" } } },
            { "_meta": { "terminal_output_delta": { "data": "two\n" } } },
            { "status": "failed", "_meta": { "terminal_exit": { "exit_code": 2 } } },
        ]));
        let expected = json!({
            "id": "", "title": "make", "status": "failed", "summary": "one", "input": "",
            "output": "one\ntwo", "diffs": [], "exitCode": 2,
        });
        assert_eq!(row, expected);
    }

    #[test]
    fn content_replaces_content_and_bad_fields_are_passed_over() {
        let text = |text: &str| json!([{ "type": "content", "content": { "type": "text", "text": text } }, 7]);
        let row = fold(json!([
            { "title": "Read", "content": text("old"), "locations": [{ "path": "a.rs" }] },
            { "title": 5, "status": "paused", "content": text("```rust\nnew\n```") },
        ]));
        let shown =
            ["title", "status", "input", "output"].map(|field| row[field].as_str().unwrap());
        assert_eq!(shown, ["Read", "pending", "a.rs", "new"]);
    }
}
