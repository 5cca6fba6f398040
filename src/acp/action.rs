//! What an agent is about to do, as far as a guard needs to know.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::mcp_call;
use crate::pi::tool::is_blank;

/// One thing that an agent asks us to do, or asks leave to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Reading a file, if it said which, or something else that changes nothing.
    Read(Option<PathBuf>),
    /// Changing, moving or deleting a file, if it said which.
    Write(Option<PathBuf>),
    /// Running a command.
    Run {
        /// The command, as Bash would be given it.
        line: String,
        /// Where it starts, if the agent said.
        folder: Option<PathBuf>,
    },
    /// Leaving the mode that it is in.
    SwitchMode,
    /// Anything else.
    Other {
        /// Its tool's, as well as that can be told.
        name: String,
        /// What the agent calls this use of it.
        title: String,
    },
}

impl Action {
    /// What the `toolCall` of a request for permission would do.
    pub fn all_of(call: &Value) -> Vec<Self> {
        let title = call["title"].as_str().unwrap_or_default();
        let input = &call["rawInput"];
        let each_path = |action: fn(Option<PathBuf>) -> Self| match &paths_of(call)[..] {
            [] => vec![action(None)],
            paths => paths.iter().cloned().map(Some).map(action).collect(),
        };
        let run = |line: String| Self::Run {
            line: line_with(variables_of(&input["env"]), line),
            folder: input["cwd"].as_str().map(PathBuf::from),
        };
        let other = || Self::Other {
            name: mcp_call::name_of(call),
            title: title.to_owned(),
        };
        match (call["kind"].as_str().unwrap_or_default(), line_of(input)) {
            ("switch_mode", _) => vec![Self::SwitchMode],
            ("edit" | "delete" | "move", _) => each_path(Self::Write),
            // Codex calls a command a read or a search where it looks like one.
            (_, Some(line)) => vec![run(line)],
            ("execute", None) if title.trim().is_empty() || mcp_call::is_any(call) => vec![other()],
            // Gemini CLI gives the command only as the title.
            ("execute", None) if is_blank(input) => vec![run(title.to_owned())],
            // The title may be the command, but the input may hold another.
            ("execute", None) => vec![run(title.to_owned()), other()],
            ("read", None) => each_path(Self::Read),
            ("search" | "think" | "fetch", None) => vec![Self::Read(None)],
            _ => vec![other()],
        }
    }
}

/// Whether a `toolCall` says that it changes a file or a mode, or gives a command to run.
pub fn is_agents_own(call: &Value) -> bool {
    let kind = call["kind"].as_str().unwrap_or_default();
    matches!(kind, "switch_mode" | "edit" | "delete" | "move")
        || line_of(&call["rawInput"]).is_some()
}

/// The Bash line that runs a program with these arguments and no expansion.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words = words.into_iter().map(|word| quoted(word.as_ref()));
    words.collect::<Vec<_>>().join(" ")
}

/// `line`, as it has to be run from `cwd` in order to start in `folder`.
pub fn line_from(cwd: &Path, line: &str, folder: Option<&Path>) -> String {
    match folder.filter(|folder| *folder != cwd) {
        Some(folder) => format!("cd {}\n{line}", quoted(&folder.to_string_lossy())),
        None => line.to_owned(),
    }
}

/// `line`, as it has to be run in order to have these variables.
pub fn line_with<'a>(
    variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    line: String,
) -> String {
    // A shell sets `PWD` itself, whereas a guard would take it for a change of folder.
    let variables = variables.into_iter().filter(|(name, _)| *name != "PWD");
    let assignments: Vec<String> = variables
        .map(|(name, value)| format!("{}={}", quoted(name), quoted(value)))
        .collect();
    match assignments.is_empty() {
        true => line,
        false => format!("export {}\n{line}", assignments.join(" ")),
    }
}

/// Takes ACP's list of names and values, or an object.
fn variables_of(env: &Value) -> impl Iterator<Item = (&str, &str)> {
    let listed = env.as_array().into_iter().flatten();
    let listed = listed.filter_map(|item| item["name"].as_str().zip(item["value"].as_str()));
    let keyed = env.as_object().into_iter().flatten();
    listed.chain(keyed.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?))))
}

fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./:".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

fn line_of(input: &Value) -> Option<String> {
    match input.get("command").or(input.get("cmd"))? {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => Some(command_line(words.iter().filter_map(Value::as_str))),
        _ => None,
    }
}

fn paths_of(call: &Value) -> Vec<PathBuf> {
    let lists = ["locations", "content"].map(|list| call[list].as_array());
    let listed = lists.into_iter().flatten().flatten();
    let given = ["path", "file_path"].map(|key| &call["rawInput"][key]);
    let names = listed.map(|item| &item["path"]).chain(given);
    let mut paths: Vec<PathBuf> = names.filter_map(Value::as_str).map(Into::into).collect();
    paths.sort();
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_request_for_permission_is_read_as_each_agent_words_it() {
        let run = |line: &str| Action::Run {
            line: line.to_owned(),
            folder: None,
        };
        let write = |path: &str| Action::Write(Some(path.into()));
        let other = |name: &str, title: &str| Action::Other {
            name: name.to_owned(),
            title: title.to_owned(),
        };
        for (call, expected) in [
            (
                json!({ "kind": "read", "rawInput": { "command": "cat a > b" } }),
                vec![run("cat a > b")],
            ),
            (
                json!({ "kind": "execute", "rawInput": { "command": ["sh", "-c", "echo 'a'"] } }),
                vec![run(r"sh -c 'echo '\''a'\'''")],
            ),
            (
                json!({ "kind": "execute", "title": "rm a" }),
                vec![run("rm a")],
            ),
            (
                json!({ "kind": "execute", "title": "rm a", "rawInput": {} }),
                vec![run("rm a")],
            ),
            (
                json!({ "kind": "execute", "title": "ls", "name": "sh", "rawInput": { "script": "rm a" } }),
                vec![run("ls"), other("sh", "ls")],
            ),
            (json!({ "kind": "execute" }), vec![other("", "")]),
            (
                json!({ "rawInput": { "command": "ls", "env": { "A": "b c", "PWD": "/" } } }),
                vec![run("export A='b c'\nls")],
            ),
            (
                json!({ "kind": "execute", "title": "ls: all", "rawInput": { "server": "ls", "tool": "all" } }),
                vec![other("ls: all", "ls: all")],
            ),
            (
                json!({
                    "kind": "move",
                    "locations": [{ "path": "/a" }, { "path": "/b" }],
                    "content": [{ "type": "diff", "path": "/a" }],
                }),
                vec![write("/a"), write("/b")],
            ),
            (json!({ "kind": "edit" }), vec![Action::Write(None)]),
            (json!(7), vec![other("", "")]),
        ] {
            assert_eq!(Action::all_of(&call), expected, "{call}");
        }
    }
}
