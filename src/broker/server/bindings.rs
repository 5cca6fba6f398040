//! Each chat's default session, saved in `chappie.state.json`.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::journal::newer_format;
use crate::error::Result;
use crate::sys::{files, json};

const VERSION: u64 = 1;
const MAX_BINDINGS: usize = 1000;

pub struct Bindings {
    path: PathBuf,
    state: StateFile,
}

#[derive(Clone, Default, Deserialize, Serialize)]
struct StateFile {
    /// Chappie's own file has none.
    #[serde(default)]
    version: u64,
    /// Session ids by chat id, the newest last.
    #[serde(default)]
    bindings: IndexMap<String, String>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Bindings {
    /// Reads the file. One that is corrupt is set aside and added to `problems`.
    pub fn open(path: PathBuf, problems: &mut Vec<String>) -> Result<Self> {
        let content = files::read_if_present(&path)?.unwrap_or_else(|| "{}".to_owned());
        let parsed = json::parse::<Value>(&content);
        if parsed
            .as_ref()
            .is_ok_and(|state| state["version"].as_u64() > Some(VERSION))
        {
            return Err(newer_format(&path));
        }
        let state = match parsed.and_then(serde_json::from_value) {
            Ok(state) => state,
            Err(error) => {
                problems.push(files::set_aside(&path, &error)?);
                StateFile::default()
            }
        };
        Ok(Self { path, state })
    }

    pub fn session_of(&self, chat: &str) -> Option<&String> {
        self.state.bindings.get(chat)
    }

    pub fn chats_of<'a>(&'a self, session: &'a str) -> impl Iterator<Item = &'a String> {
        self.state
            .bindings
            .iter()
            .filter(move |(_, bound)| *bound == session)
            .map(|(chat, _)| chat)
    }

    /// Makes `session` the chat's default. Nothing changes unless it could be saved.
    pub fn bind(&mut self, chat: &str, session: &str) -> Result<()> {
        let mut state = self.state.clone();
        state.version = VERSION;
        state.bindings.shift_remove(chat);
        state.bindings.insert(chat.to_owned(), session.to_owned());
        state
            .bindings
            .drain(..state.bindings.len().saturating_sub(MAX_BINDINGS));
        files::replace_private(&self.path, json::stringify(&state).as_bytes())?;
        self.state = state;
        Ok(())
    }
}
