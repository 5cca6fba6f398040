//! The `bosun.team` section of the user's settings, which the SDK calls `PipaConfig`.

use std::num::NonZeroUsize;

use serde::Serialize;

use crate::pi;
use crate::sys::settings::SettingsFile;

/// How the team part behaves.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    tasks: TasksConfig,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TasksConfig {
    max_visible: usize,
}

impl Config {
    /// The defaults with what `file` says over them, and a line for each bad value.
    pub fn read(file: SettingsFile) -> (Self, Vec<String>) {
        let team = pi::settings::part(&file.root(), "team")
            .inspect(|team| team.report_unknown_keys(&["tasks"]));
        let tasks = team
            .and_then(|team| team.section("tasks"))
            .inspect(|tasks| tasks.report_unknown_keys(&["maxVisible"]));
        let max_visible = tasks.and_then(|tasks| tasks.get("maxVisible", "a whole number above 0"));
        let tasks = TasksConfig {
            max_visible: max_visible.map_or(5, NonZeroUsize::get),
        };
        (Self { tasks }, file.into_problems())
    }
}
