//! An agent's tool call as one row to draw. Pi never sees it as a call to run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content;
use super::diff::Diff;
use crate::acp::workspace::{Screen, Terminals};
use crate::sys::json;
use crate::sys::text::{self, Tail};

const MAX_OUTPUT_BYTES: usize = 16 << 10;
const MAX_INPUT_CHARACTERS: usize = 16_000;
const MAX_DIFFS: usize = 50;

/// The fields of `tool_call` and `tool_call_update`. One that is missing stays as it was.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ToolCallUpdate {
    pub tool_call_id: String,
    #[serde(deserialize_with = "json::or_default")]
    title: Option<String>,
    #[serde(deserialize_with = "json::or_default")]
    kind: Option<String>,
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
    /// The whole title, where it is more than its first line. Gemini CLI puts the command there.
    long_title: String,
    pub status: Status,
    /// Whether the call only thinks aloud.
    pub is_thought: bool,
    /// The command, path or other input.
    input: String,
    output: Output,
    /// Shell output, which arrives in pieces beside `content`.
    streamed_output: Output,
    raw_output: Output,
    /// The terminal that it embeds, which may be one of ours.
    terminal_id: Option<String>,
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
            let whole = text::excerpt(title.trim(), MAX_INPUT_CHARACTERS);
            self.title = text::headline(&title);
            if whole.contains('\n') && !self.title.ends_with('…') {
                self.title.push_str(" …");
            }
            self.long_title = if whole == self.title {
                String::new()
            } else {
                whole
            };
        }
        self.is_thought = update.kind.map_or(self.is_thought, |kind| kind == "think");
        if self.title.is_empty() {
            self.title = "Tool call".to_owned();
        }
        if let Some(input) = describe_input(update.raw_input) {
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

    /// Takes the output and exit code of its command, if we run that for the agent.
    pub fn read_terminal(&mut self, terminals: &Terminals) {
        let screen = self
            .terminal_id
            .as_ref()
            .and_then(|id| terminals.screen(id));
        if let Some(Screen { output, exit_code }) = screen {
            self.streamed_output = Output::default();
            self.streamed_output.push(&output);
            self.exit_code = exit_code;
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status, Status::Pending | Status::InProgress)
    }

    /// Everything that the agent has said about the call, for a person who must permit it.
    pub fn describe(&self) -> String {
        let title = if self.long_title.is_empty() {
            &self.title
        } else {
            &self.long_title
        };
        let mut parts = vec![title.clone()];
        if self.diffs.is_empty() && !title.contains(&self.input) {
            parts.push(self.input.clone());
        }
        parts.extend(
            self.diffs
                .iter()
                .map(|diff| format!("{} (+{} -{})", diff.path, diff.added, diff.removed)),
        );
        if self.status == Status::Pending && !self.output.first_line.is_empty() {
            parts.push(self.output.tail.show());
        }
        parts.join("\n")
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
            input: self.full_input(),
            output: output.map(|output| output.tail.show()).unwrap_or_default(),
            diffs: self.diffs.clone(),
            exit_code: self.exit_code,
        }
    }

    /// What the row's title leaves out.
    fn full_input(&self) -> String {
        let is_new = !self.title.contains(&self.input) && !self.long_title.contains(&self.input);
        let input = if is_new { self.input.as_str() } else { "" };
        format!("{}\n{input}", self.long_title).trim().to_owned()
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
                "terminal" => self.terminal_id = Some(field("terminalId").to_owned()),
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
            self.first_line = text::headline(&text::without_overwritten(
                text.trim_start().lines().next().unwrap_or_default(),
            ));
        }
        self.tail.push(text);
    }
}

/// The main field as it is, then any others as JSON.
fn describe_input(input: Value) -> Option<String> {
    let mut fields = match input {
        Value::Object(fields) => fields,
        Value::String(text) => return Some(text),
        _ => return None,
    };
    let main_name = ["command", "cmd", "path", "file_path", "url"]
        .into_iter()
        .find(|name| fields.get(*name).is_some_and(Value::is_string));
    let main = main_name.and_then(|name| fields.shift_remove(name)?.as_str().map(str::to_owned));
    let others = (!fields.is_empty()).then(|| Value::from(fields).to_string());
    main.into_iter()
        .chain(others)
        .reduce(|main, others| format!("{main}\n{others}"))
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
    fn a_person_is_shown_all_that_they_permit() {
        let reason = json!([{ "type": "content", "content": { "type": "text", "text": "Why" } }]);
        for (call, expected) in [
            (json!({ "title": "touch a\nrm b" }), "touch a\nrm b"),
            (json!({ "title": "Fetch", "content": reason }), "Fetch\nWhy"),
            (
                json!({ "title": "Fetch", "rawInput": { "url": "/users", "method": "DELETE" } }),
                "Fetch\n/users\n{\"method\":\"DELETE\"}",
            ),
        ] {
            assert_eq!(
                ToolRow::from(typed::<ToolCallUpdate>(call)).describe(),
                expected
            );
        }
        let row = fold(json!([{ "title": "touch a\nrm b" }]));
        assert_eq!(
            [&row["title"], &row["input"]],
            ["touch a …", "touch a\nrm b"]
        );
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
