//! `PipaConfig`: `bosun.team` in Pi's settings, and a trusted project's `.pi/pipa.config.ts`.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::pi;
use crate::policy::CommandPolicy;
use crate::sys::settings::SettingsFile;
use crate::sys::{files, lenient, text};

/// How the team part behaves. js/sdk/types.ts says what each key means.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "they are documented where users read them")]
pub struct Config {
    #[serde(deserialize_with = "lenient::any_case")]
    pub locale: Locale,
    pub persist_messages: bool,
    pub toasts: bool,
    pub default_model: Option<String>,
    pub worktree_setup: Option<String>,
    pub tasks: Tasks,
    pub teammate: Teammate,
    pub permissions: Permissions,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[allow(missing_docs, reason = "see `Config`")]
pub enum Locale {
    #[serde(rename = "en")]
    English,
    #[serde(rename = "pt-BR")]
    BrazilianPortuguese,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "see `Config`")]
pub struct Tasks {
    pub max_visible: NonZeroUsize,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "see `Config`")]
pub struct Teammate {
    pub max_direct_teammates: usize,
    pub max_teammates: usize,
    pub max_depth: usize,
    pub max_turns: NonZeroUsize,
    pub max_nudges: usize,
    pub max_cost: Option<f64>,
    pub chat_timeout_ms: NonZeroU64,
    pub stall_timeout_ms: NonZeroU64,
    pub idle_timeout_ms: NonZeroU64,
    #[serde(deserialize_with = "lenient::any_case")]
    pub nudge_mode: NudgeMode,
    pub compact_after_task_action: bool,
    pub hide_tools: bool,
    pub hide_model_name: bool,
    pub concurrently_models: Vec<String>,
    pub cycling: Cycling,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "see `Config`")]
pub enum NudgeMode {
    Steer,
    Abort,
}

#[derive(Clone, Serialize, Deserialize)]
#[allow(missing_docs, reason = "see `Config`")]
pub struct Cycling {
    #[serde(deserialize_with = "lenient::any_case_list")]
    pub events: Vec<CyclingEvent>,
    pub models: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "see `Config`")]
pub enum CyclingEvent {
    Error,
    Concurrency,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "see `Config`")]
pub struct Permissions {
    pub confirm: bool,
    pub commands: BTreeMap<String, CommandPolicy>,
}

/// Values from one file, which go over those before them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Layer {
    /// One of Pi's `settings.json`.
    Settings(PathBuf),
    /// What the module at this path exports.
    Module(PathBuf, Value),
}

/// Gathers values, and keeps only those that leave a valid [`Config`].
struct Merger {
    merged: Value,
    problems: Vec<String>,
}

impl Config {
    /// The defaults with each layer over them, and a line for each bad value.
    pub fn read(layers: Vec<Layer>) -> (Self, Vec<String>) {
        let mut merger = Merger {
            merged: defaults(),
            problems: Vec::new(),
        };
        for layer in layers {
            match layer {
                Layer::Module(path, values) => {
                    merger.merge(&format!("{}: config", path.display()), "", values)
                }
                Layer::Settings(path) => {
                    let file = SettingsFile::read(&files::expand_home(&path));
                    let values =
                        pi::settings::part(&file.root(), "team").map(|team| team.to_value());
                    merger.merge(
                        &format!("{}: bosun.team", path.display()),
                        "",
                        values.unwrap_or_default(),
                    );
                    merger.problems.extend(file.into_problems());
                }
            }
        }
        let config = Self::deserialize(merger.merged).expect("each step was checked");
        (config, merger.problems)
    }
}

impl Locale {
    /// What to tell an agent, where its default will not do.
    pub fn instruction(self) -> Option<&'static str> {
        match self {
            Self::English => None,
            Self::BrazilianPortuguese => {
                Some("Write your messages and reports in Brazilian Portuguese.")
            }
        }
    }
}

impl Merger {
    /// `name` is what a message calls the value at `pointer`.
    fn merge(&mut self, name: &str, pointer: &str, value: Value) {
        let place = self
            .merged
            .pointer_mut(pointer)
            .expect("the pointer was built from it");

        let keys: Vec<String> = place
            .as_object()
            .into_iter()
            .flat_map(|known| known.keys().cloned())
            .collect();
        match value {
            Value::Null => {}
            Value::Object(values) if pointer == "/permissions/commands" => {
                for program in values.keys().filter(|program| !keys.contains(program)) {
                    place[program] = json!(CommandPolicy::default());
                }
                for (program, policy) in values {
                    // As RFC 6901 escapes a key.
                    let step = program.replace('~', "~0").replace('/', "~1");
                    self.merge(
                        &format!("{name}.{program}"),
                        &format!("{pointer}/{step}"),
                        policy,
                    );
                }
            }
            Value::Object(values) if !keys.is_empty() => {
                for (key, value) in values {
                    match keys.iter().find(|known| known.eq_ignore_ascii_case(&key)) {
                        Some(key) => {
                            self.merge(&format!("{name}.{key}"), &format!("{pointer}/{key}"), value)
                        }
                        None => self.report(format!(
                            "{name}.{key} is not a setting; use one of {}",
                            keys.join(", ")
                        )),
                    }
                }
            }
            _ if !keys.is_empty() => self.report(format!("{name} must be an object")),
            value => self.replace(name, pointer, value),
        }
    }

    fn replace(&mut self, name: &str, pointer: &str, value: Value) {
        let mut attempt = self.merged.clone();
        *attempt.pointer_mut(pointer).expect("it is a copy") = value;
        match Config::deserialize(&attempt) {
            Ok(_) => self.merged = attempt,
            Err(error) => {
                let cause = error
                    .to_string()
                    .replace("usize", "whole number")
                    .replace("u64", "whole number")
                    .replace("f64", "number");
                self.report(format!("{name} cannot be used: {cause}"));
            }
        }
    }

    fn report(&mut self, problem: String) {
        self.problems.push(text::printable(&problem));
    }
}

fn defaults() -> Value {
    json!({
        "locale": "en",
        "persistMessages": false,
        "toasts": true,
        "defaultModel": null,
        "worktreeSetup": null,
        "tasks": { "maxVisible": 5 },
        "teammate": {
            "maxDirectTeammates": 5,
            "maxTeammates": 20,
            "maxDepth": 2,
            "maxTurns": 300,
            "maxNudges": 3,
            "maxCost": null,
            "chatTimeoutMs": 120_000,
            "stallTimeoutMs": 900_000,
            "idleTimeoutMs": 300_000,
            "nudgeMode": "steer",
            "compactAfterTaskAction": false,
            "hideTools": false,
            "hideModelName": false,
            "concurrentlyModels": [],
            "cycling": { "events": [], "models": [] },
        },
        "permissions": { "confirm": true, "commands": {} },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(team: &str) -> (Value, Vec<String>) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!(r#"{{"bosun": {{"team": {team}}}}}"#)).unwrap();
        let (config, problems) = Config::read(vec![Layer::Settings(file.path().to_owned())]);
        (json!(config), problems)
    }

    #[test]
    fn values_as_people_type_them_read_like_clean_ones() {
        let typed = r#"{"locale": "pt_br", "permissions": {"commands": {"a/b": {"Blocked": true}}},
            "teammate": {"nudgeMode": "Abort", "maxTurns": 1e3, "cycling": {"events": ["ERROR"]}}}"#;
        let clean = r#"{"locale": "pt-BR", "permissions": {"commands": {"a/b": {"blocked": true}}},
            "teammate": {"nudgeMode": "abort", "maxTurns": 1000, "cycling": {"events": ["error"]}}}"#;
        assert_eq!(read(typed), (read(clean).0, Vec::new()));
    }

    #[test]
    fn a_bad_command_policy_is_named_and_costs_no_other() {
        let (config, problems) = read(
            r#"{"permissions": {"commands": {"a": {"block": true}, "b": 1, "c": {"blocked": true}}}}"#,
        );
        assert_eq!(config["permissions"]["commands"]["c"]["blocked"], true);
        assert!(problems[0].contains("commands.a.block is not a setting"));
        assert!(problems[1].ends_with("commands.b must be an object"));
    }
}
