//! Reading sections of Pi's `settings.json` so that no mistake goes unreported.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{json, text};

/// A settings file and the problems found in it so far.
pub struct SettingsFile {
    path: PathBuf,
    root: Map<String, Value>,
    problems: RefCell<Vec<String>>,
}

/// One object in a [`SettingsFile`]. Its keys match in any letter case.
pub struct Section<'file> {
    file: &'file SettingsFile,
    /// The dotted path to this object, with a final dot unless it is the root.
    prefix: String,
    values: &'file Map<String, Value>,
}

impl SettingsFile {
    /// Reads `path`. A missing file is an empty one.
    pub fn read(path: &Path) -> Self {
        match std::fs::read_to_string(path) {
            Ok(content) => Self::parse(path, &content),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::parse(path, ""),
            Err(error) => Self::new(path, Err(format!("cannot be read: {error}"))),
        }
    }

    /// Parses `content` as Pi does: plain JSON, after an optional byte order mark.
    pub fn parse(path: &Path, content: &str) -> Self {
        let mut root = match content.trim_start_matches('\u{feff}') {
            blank if blank.trim().is_empty() => Ok(Map::new()),
            content => json::parse(content),
        };
        if let Ok(root) = &mut root {
            root.values_mut().for_each(make_whole);
        }
        Self::new(
            path,
            root.map_err(|error| format!("is not valid JSON: {error}")),
        )
    }

    /// The object at the top of the file.
    pub fn root(&self) -> Section<'_> {
        Section {
            file: self,
            prefix: String::new(),
            values: &self.root,
        }
    }

    /// Every problem met while reading, each naming the file and key.
    pub fn into_problems(self) -> Vec<String> {
        self.problems.into_inner()
    }

    fn new(path: &Path, root: Result<Map<String, Value>, String>) -> Self {
        let problem = root.as_ref().err();
        let problems = problem.map(|problem| format!("{} {problem}", path.display()));
        Self {
            path: path.to_owned(),
            problems: RefCell::new(problems.into_iter().collect()),
            root: root.unwrap_or_default(),
        }
    }
}

impl<'file> Section<'file> {
    /// All of it, for a reader with checks of its own.
    pub fn to_value(&self) -> Value {
        self.values.clone().into()
    }

    /// Whether `key` has a value, usable or not.
    pub fn has(&self, key: &str) -> bool {
        self.find(key).is_some()
    }

    /// The value of `key`. One that is not `expected` is reported and read as missing.
    pub fn get<T: DeserializeOwned>(&self, key: &str, expected: &str) -> Option<T> {
        let value = T::deserialize(self.find(key)?);
        // serde's own message would quote the value, which may be a secret.
        value
            .inspect_err(|_| self.report(key, &format!("must be {expected}")))
            .ok()
    }

    /// The value of `key`, which counts milliseconds.
    pub fn duration(&self, key: &str) -> Option<Duration> {
        let expected = "a number of milliseconds, 1 or more";
        let milliseconds: f64 = self.get(key, expected)?;
        if milliseconds < 1.0 {
            self.report(key, &format!("must be {expected}"));
            return None;
        }
        Some(Duration::from_millis(milliseconds as u64))
    }

    /// The object under `key`.
    pub fn section(&self, key: &str) -> Option<Section<'file>> {
        self.child(key, self.find(key)?)
    }

    /// Each object in this one, for sections whose keys the user chooses.
    pub fn sections(&self) -> impl Iterator<Item = (&'file str, Section<'file>)> {
        let entries = self.values.iter();
        entries.filter_map(|(key, value)| Some((key.as_str(), self.child(key, value)?)))
    }

    /// Reports each key that is not one of `known`, since it is most likely a typo.
    pub fn report_unknown_keys(&self, known: &[&str]) {
        for key in self.values.keys() {
            if !known.iter().any(|name| name.eq_ignore_ascii_case(key)) {
                let choices = known.join(", ");
                self.report(key, &format!("is not a setting; use one of {choices}"));
            }
        }
    }

    /// Records a problem with `key`.
    pub fn report(&self, key: &str, problem: &str) {
        let path = self.file.path.display();
        let message = format!("{path}: {}{key} {problem}", self.prefix);
        self.file
            .problems
            .borrow_mut()
            .push(text::printable(&message));
    }

    fn find(&self, key: &str) -> Option<&'file Value> {
        let mut entries = self.values.iter();
        let (_, value) = entries.find(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(value).filter(|value| !value.is_null())
    }

    fn child(&self, key: &str, value: &'file Value) -> Option<Section<'file>> {
        let Some(values) = value.as_object() else {
            self.report(key, "must be an object");
            return None;
        };
        Some(Section {
            file: self.file,
            prefix: format!("{}{key}.", self.prefix),
            values,
        })
    }
}

/// To Pi, as to all JavaScript, `4.0` and `1e6` are whole numbers.
fn make_whole(value: &mut Value) {
    match value {
        Value::Object(values) => values.values_mut().for_each(make_whole),
        _ => {
            let whole = value
                .as_f64()
                .filter(|number| *number == *number as u64 as f64);
            if let Some(number) = whole.filter(|_| value.is_f64()) {
                *value = (number as u64).into();
            }
        }
    }
}
