//! Which gadgets are on: the package's file, under the user's, under the project's.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{ErrorKind, Result, invalid};
use crate::sys::settings::{Section, SettingsFile};
use crate::sys::store::{self, Change, Fields, Lock, Snapshot};
use crate::sys::{files, lenient, text};

/// The key of each gadget.
pub const GADGETS: [&str; 3] = ["pi-clear", "pi-exit", "pi-cite-wslpath"];
/// The status of a gadget that is on.
pub const ENABLED: &str = "enabled";
/// The status of a gadget that is off.
pub const DISABLED: &str = "disabled";
const FOLDER: &str = "pi-gadget";
const STATUS_KEY: &str = "status";
const MAX_BYTES: u64 = 1 << 20;

/// The three layers of one project.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    package_dir: PathBuf,
    agent_dir: PathBuf,
    cwd: PathBuf,
    is_project_trusted: bool,
}

/// The layers, merged.
#[derive(Serialize)]
pub struct Settings {
    /// One for each of [`GADGETS`].
    pub gadgets: [Setting; 3],
    /// Each file or value that was skipped, and why.
    pub problems: Vec<String>,
}

/// The state of one gadget.
#[derive(Serialize)]
pub struct Setting {
    /// One of [`GADGETS`].
    pub name: &'static str,
    /// [`ENABLED`] or [`DISABLED`].
    pub status: &'static str,
    /// The highest layer that names it.
    pub file: Option<PathBuf>,
}

/// A request to switch one gadget.
#[derive(Deserialize)]
pub struct Switch {
    /// The gadget, as it was typed.
    pub name: String,
    /// Its new status.
    pub status: String,
    /// Whether it is for every project.
    pub global: bool,
}

impl Config {
    /// Merges the files as they are now. One that cannot be read is skipped.
    pub fn read(&self) -> Settings {
        let mut settings = Settings {
            gadgets: GADGETS.map(|name| Setting {
                name,
                status: ENABLED,
                file: None,
            }),
            problems: Vec::new(),
        };
        settings.overlay(&self.package_dir.join("config.json"));
        settings.overlay(&self.user_file());
        let project_file = self.project_file();
        if self.is_project_trusted {
            settings.overlay(&project_file);
        } else if project_file.exists() {
            let file = project_file.display();
            let problem = format!("{file} was skipped, as the project is not trusted.");
            settings.problems.push(problem);
        }
        settings
    }

    /// Writes `switch`, and returns the files that now hold it.
    pub fn set(&self, switch: &Switch) -> Result<Vec<PathBuf>> {
        let name = one_of(&switch.name, "gadget", &GADGETS)?;
        let status = one_of(&switch.status, "status", &[ENABLED, DISABLED])?;
        let paths = self.files_for(switch)?;
        // A broken second file must not leave the first one changed.
        for path in &paths {
            change_for(path, name, status)?;
        }
        for path in &paths {
            if *path == self.user_file() && !path.starts_with(self.agent_dir().join(FOLDER)) {
                // The lock's own files do not belong in the folder that a link leads to.
                let _lock = Lock::acquire(&self.agent_dir())?;
                replace_linked(
                    path,
                    &change_for(path, name, status)?.text.unwrap_or_default(),
                )?;
            } else {
                let lock = Lock::acquire(path.parent().unwrap_or(path))?;
                lock.commit(&[change_for(path, name, status)?])?;
            }
        }
        Ok(paths)
    }

    fn files_for(&self, switch: &Switch) -> Result<Vec<PathBuf>> {
        let project_file = self.project_file();
        match (switch.global, self.is_project_trusted) {
            // The project's file would otherwise mask the user's.
            (true, true) if project_file.exists() => Ok(vec![self.user_file(), project_file]),
            (true, _) => Ok(vec![self.user_file()]),
            (false, true) => Ok(vec![project_file]),
            (false, false) => Err(invalid(
                "This project is not trusted, so its settings do not count. Use --global, or /trust.",
            )),
        }
    }

    /// A link here is the user's own, as from a dotfiles repository, and so is followed.
    fn user_file(&self) -> PathBuf {
        files::real_path(&self.agent_dir().join(FOLDER).join("config.json"))
    }

    fn agent_dir(&self) -> PathBuf {
        files::real_path(&self.cwd.join(files::expand_home(&self.agent_dir)))
    }

    fn project_file(&self) -> PathBuf {
        self.cwd.join(".pi").join(FOLDER).join("config.json")
    }
}

impl Settings {
    fn overlay(&mut self, path: &Path) {
        let file = match Snapshot::read(path, MAX_BYTES) {
            Ok(Some(snapshot)) => SettingsFile::parse(path, &snapshot.text),
            Ok(None) => return,
            Err(error) => return self.problems.push(error.reading(path).message),
        };
        let root = file.root();
        for gadget in &mut self.gadgets {
            if let Some(status) = root.section(gadget.name).as_ref().and_then(status_in) {
                gadget.status = status;
                gadget.file = Some(path.to_owned());
            }
        }
        report_misspelt_gadgets(&root);
        self.problems.extend(file.into_problems());
    }
}

fn status_in(entry: &Section) -> Option<&'static str> {
    let given = entry.get::<Value>(STATUS_KEY, "a value");
    let status = given
        .and_then(|given| lenient::among(lenient::as_text(&given).trim(), &[ENABLED, DISABLED]));
    if status.is_none() && entry.to_value() != Value::Object(Fields::new()) {
        let problem = format!(r#"must be "{ENABLED}" or "{DISABLED}""#);
        entry.report(STATUS_KEY, &problem);
    }
    status
}

/// Other keys are the user's own business, but one with a status was meant to switch something.
fn report_misspelt_gadgets(root: &Section) {
    for (key, value) in root.to_value().as_object().into_iter().flatten() {
        let is_gadget = GADGETS.iter().any(|name| name.eq_ignore_ascii_case(key));
        if !is_gadget && value.get(STATUS_KEY).is_some() {
            let choices = GADGETS.join(", ");
            root.report(key, &format!("is not a gadget; use one of {choices}"));
        }
    }
}

fn one_of(given: &str, noun: &str, options: &[&'static str]) -> Result<&'static str> {
    lenient::among(given, options).ok_or_else(|| {
        invalid(format!(
            "There is no {noun} `{}`. Use one of: {}.",
            text::headline(given),
            options.join(", ")
        ))
    })
}

/// The file at `path` with one status changed, and all else kept.
fn change_for(path: &Path, name: &str, status: &str) -> Result<Change> {
    let change = || {
        let snapshot = Snapshot::read(path, MAX_BYTES)?;
        let mut root = match &snapshot {
            Some(Snapshot { text, .. }) if !text.trim().is_empty() => store::parse_json(text)?,
            _ => Fields::new().into(),
        };
        let fields = object_in(&mut root, "it")?;
        let entry = slot(fields, name, Fields::new().into());
        *slot(object_in(entry, name)?, STATUS_KEY, Value::Null) = status.into();
        let file_name = path.file_name().unwrap_or_default();
        Result::Ok(Change {
            name: file_name.to_string_lossy().into_owned(),
            base: snapshot.map(|snapshot| snapshot.stamp),
            text: Some(store::pretty_json(fields)),
        })
    };
    change().map_err(|error| {
        let problem = error.reading(path);
        problem
            .kind
            .because(format!("{problem} Nothing was changed."))
    })
}

/// Replaces the file in one step, with its mode kept and nothing left beside it.
fn replace_linked(path: &Path, text: &str) -> Result<()> {
    let replaced = path.metadata();
    files::create_private_folder(path.parent().unwrap_or(path))?;
    files::replace_private(path, text.as_bytes())?;
    if let Ok(replaced) = replaced {
        // The text is written by now, and a Windows drive may have no modes.
        std::fs::set_permissions(path, replaced.permissions()).ok();
    }
    Ok(())
}

fn object_in<'value>(value: &'value mut Value, subject: &str) -> Result<&'value mut Fields> {
    let explain = || ErrorKind::Unreadable.because(format!("{subject} is not a JSON object"));
    value.as_object_mut().ok_or_else(explain)
}

/// The value that a reader finds under `key`: in any letter case, and with null as missing.
fn slot<'fields>(fields: &'fields mut Fields, key: &str, default: Value) -> &'fields mut Value {
    let spelling = fields.keys().find(|name| name.eq_ignore_ascii_case(key));
    let spelling = spelling.map_or(key, String::as_str).to_owned();
    let value = fields.entry(spelling).or_insert(Value::Null);
    if value.is_null() {
        *value = default;
    }
    value
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;
    use crate::testing::typed;

    #[test]
    fn each_layer_overrides_only_the_keys_that_it_names() {
        let root = tempfile::tempdir().unwrap();
        let [package, agent, cwd] = ["package", "agent", "cwd"].map(|name| root.path().join(name));
        let write = |folder: PathBuf, names: &[&str], status: &str| {
            let entry = |name: &&str| (name.to_string(), json!({ "status": status }));
            let content = store::pretty_json(&names.iter().map(entry).collect());
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("config.json"), content).unwrap();
        };
        write(package.clone(), &GADGETS, DISABLED);
        write(agent.join("pi-gadget"), &GADGETS[1..], ENABLED);
        write(cwd.join(".pi/pi-gadget"), &GADGETS[2..], DISABLED);

        let config: Config = typed(
            json!({ "packageDir": package, "agentDir": agent, "cwd": cwd, "isProjectTrusted": true }),
        );
        let statuses = config.read().gadgets.map(|gadget| gadget.status);
        assert_eq!(statuses, [DISABLED, ENABLED, DISABLED]);
    }
}
