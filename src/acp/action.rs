//! What an agent is about to do, as far as a guard needs to know.

use std::path::{Path, PathBuf};

use serde_json::Value;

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
    /// Anything else, by its title.
    Other(String),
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
            line,
            folder: input["cwd"].as_str().map(PathBuf::from),
        };
        match (call["kind"].as_str().unwrap_or_default(), line_of(input)) {
            ("switch_mode", _) => vec![Self::SwitchMode],
            ("edit" | "delete" | "move", _) => each_path(Self::Write),
            // Codex calls a command a read or a search where it looks like one.
            (_, Some(line)) => vec![run(line)],
            // Gemini CLI gives the command only as the title.
            ("execute", None) if input.is_null() => vec![run(title.to_owned())],
            ("read", None) => each_path(Self::Read),
            ("search" | "think" | "fetch", None) => vec![Self::Read(None)],
            _ => vec![Self::Other(title.to_owned())],
        }
    }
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
                json!({ "kind": "execute", "title": "ls: all", "rawInput": { "server": "ls" } }),
                vec![Action::Other("ls: all".to_owned())],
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
            (json!(7), vec![Action::Other(String::new())]),
        ] {
            assert_eq!(Action::all_of(&call), expected, "{call}");
        }
    }
}
