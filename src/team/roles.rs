//! Teammate definitions: those that ship with the package, and a project's own.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use super::mode::ProjectFiles;
use super::worktree::Isolation;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::front_matter::Document;
use crate::sys::lenient::{among, as_list, as_text};
use crate::sys::store::Snapshot;
use crate::sys::text;

const BUNDLED: [&str; 4] = [
    include_str!("../../js/prompts/teammates/scout.md"),
    include_str!("../../js/prompts/teammates/worker.md"),
    include_str!("../../js/prompts/teammates/reviewer.md"),
    include_str!("../../js/prompts/teammates/planner.md"),
];
const RULES_FILE: &str = "SYSTEM_AGENTS.md";
const KEYS: [&str; 7] = [
    "name",
    "description",
    "model",
    "thinking",
    "tools",
    "isolation",
    "spawnableTeammates",
];
const THINKING_LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const MAX_BYTES: u64 = 1 << 20;

/// What a teammate is made from.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Role {
    /// Lower-case letters, digits, `-` and `_`.
    pub name: String,
    /// What it is good for.
    pub description: String,
    /// `provider/id`, or an id alone.
    pub model: Option<String>,
    /// One of Pi's thinking levels.
    pub thinking: Option<String>,
    /// The only tools that it gets, besides the team's.
    pub tools: Option<Vec<String>>,
    /// Where it works, unless whoever starts it says otherwise.
    pub isolation: Isolation,
    /// The other roles that it may start, or `*`, each with a reason.
    pub spawnable_teammates: IndexMap<String, String>,
    /// The body of its file.
    pub prompt: String,
}

/// Every role that can be started here.
pub struct Roles {
    /// By name.
    pub all: IndexMap<String, Role>,
    /// The project's rules for every teammate.
    pub rules: String,
    /// A sentence for each file that was passed over.
    pub problems: Vec<String>,
}

impl Roles {
    /// The bundled roles and, if the project is trusted, its own over them.
    pub fn load(files: &ProjectFiles, is_trusted: bool) -> Self {
        let bundled = BUNDLED
            .iter()
            .map(|text| Role::parse("", text).expect("the bundled roles parse"));
        let mut roles = Self {
            all: bundled.map(|role| (role.name.clone(), role)).collect(),
            rules: String::new(),
            problems: Vec::new(),
        };
        for path in files.rules.iter().chain(&files.teammates) {
            if is_trusted {
                roles.read_all_under(path);
            } else {
                let path = path.display();
                roles.problems.push(format!("{path} was skipped, as the project is not trusted. `/trust` or `--approve` trusts it."));
            }
        }
        roles
    }

    fn read_all_under(&mut self, path: &Path) {
        for entry in WalkDir::new(path).sort_by_file_name() {
            let outcome = match &entry {
                Ok(entry)
                    if entry
                        .path()
                        .extension()
                        .is_some_and(|extension| extension.eq_ignore_ascii_case("md")) =>
                {
                    self.read(entry.path())
                        .map_err(|cause| cause.reading(entry.path()).message)
                }
                Ok(_) => Ok(()),
                Err(error) => Err(error.to_string()),
            };
            self.problems.extend(outcome.err());
        }
    }

    fn read(&mut self, path: &Path) -> Result<()> {
        let text = Snapshot::read(path, MAX_BYTES)?
            .map(|file| text::with_newlines(&file.text))
            .unwrap_or_default();
        let name = path.file_name().unwrap_or_default();
        if name.eq_ignore_ascii_case(RULES_FILE) {
            self.rules += &text;
        } else if !name.eq_ignore_ascii_case("README.md") {
            let role = Role::parse(
                &path.file_stem().unwrap_or_default().to_string_lossy(),
                &text,
            )?;
            self.all.insert(role.name.clone(), role);
        }
        Ok(())
    }
}

impl Role {
    /// Whether a teammate of this role may start one of `other`.
    pub fn may_start(&self, other: &str) -> bool {
        other == self.name
            || [other, "*"]
                .iter()
                .any(|name| self.spawnable_teammates.contains_key(*name))
    }

    /// An error holds only the cause.
    fn parse(file_stem: &str, text: &str) -> Result<Self> {
        let document = Document::parse(text)?;
        let mut role = Self {
            name: normal_name(file_stem),
            prompt: document.body.trim().to_owned(),
            ..Self::default()
        };
        for (key, value) in document.fields.iter().filter(|(_, value)| !value.is_null()) {
            let text = as_text(value).trim().to_owned();
            match among(key, &KEYS) {
                Some("name") => role.name = normal_name(&text),
                Some("description") => role.description = text,
                Some("model") => role.model = Some(text),
                Some("thinking") => role.thinking = Some(thinking_level(&text)?),
                Some("tools") => role.tools = Some(as_list(value)),
                Some("isolation") => role.isolation = Isolation::parse(&text)?,
                Some(_) => role.spawnable_teammates = spawnable(value),
                // A misspelt `tools` would give the teammate every tool.
                None => return Err(bad(format!("`{key}` is not one of {}", KEYS.join(", ")))),
            }
        }
        if role.name.is_empty() || role.name.len() > 60 {
            return Err(bad("its `name` needs 1 to 60 letters or digits".to_owned()));
        }
        if role.description.is_empty() {
            return Err(bad("its front matter has no `description`".to_owned()));
        }
        Ok(role)
    }
}

/// `Tech Lead` is `tech-lead`.
pub fn normal_name(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric() && character != '_');
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
        .to_lowercase()
}

fn thinking_level(text: &str) -> Result<String> {
    let level = among(text, &THINKING_LEVELS).map(str::to_owned);
    level.ok_or_else(|| {
        bad(format!(
            "`thinking` must be one of {}",
            THINKING_LEVELS.join(", ")
        ))
    })
}

fn spawnable(value: &Value) -> IndexMap<String, String> {
    let name = |name: &str| {
        if name == "*" {
            name.to_owned()
        } else {
            normal_name(name)
        }
    };
    match value {
        Value::Object(reasons) => reasons
            .iter()
            .map(|(key, reason)| (name(key), as_text(reason).into_owned()))
            .collect(),
        names => as_list(names)
            .iter()
            .map(|key| (name(key), String::new()))
            .collect(),
    }
}

fn bad(cause: String) -> Error {
    ErrorKind::Unreadable.because(cause)
}
