//! Who a session is, and where its files are.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Result, invalid};
use crate::sys::text;

/// One Pi session.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    /// Pi's id for it.
    pub id: String,
    /// The session that started it, if it is a teammate's.
    pub parent_session_id: Option<String>,
}

impl Identity {
    /// `~/.pi/sessions/[<parent>/]<id>`
    pub fn folder(&self, home: &Path) -> Result<PathBuf> {
        let mut folder = home.join(".pi").join("sessions");
        for id in self.parent_session_id.iter().chain([&self.id]) {
            folder.push(folder_name(id)?);
        }
        Ok(folder)
    }
}

/// `~/.pi/tasks/<main session>`
pub fn task_folder(home: &Path, main_id: &str) -> Result<PathBuf> {
    Ok(home.join(".pi").join("tasks").join(folder_name(main_id)?))
}

/// A session id that can be trusted to name one folder, and no other.
pub fn folder_name(id: &str) -> Result<&str> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "._-".contains(character);
    if id.is_empty() || id.starts_with('.') || !id.chars().all(is_plain) {
        return Err(invalid(format!(
            "\"{}\" is not a session id. It may have letters, digits, dots, `_` and `-`.",
            text::headline(id)
        )));
    }
    Ok(id)
}
