//! A session's mode and options, so that they outlast it.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::acp::choices::Setting;
use crate::acp::session::Session;
use crate::acp::session_state::SessionState;
use crate::error::Result;

/// Everything that can be picked but the model and thinking level, which Pi keeps itself.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Preferences {
    pub(super) mode: Option<String>,
    /// Values by config option id. Codex keeps its plan mode in one.
    options: IndexMap<String, String>,
}

impl Preferences {
    pub(super) fn with_mode(mode: Option<String>) -> Self {
        Self {
            mode,
            ..Self::default()
        }
    }

    pub(super) fn of(state: &SessionState) -> Self {
        let options = state
            .other_options
            .iter()
            .map(|(id, choices)| (id.clone(), choices.current.clone()));
        Self {
            mode: state.modes.as_ref().map(|modes| modes.current.clone()),
            options: options.collect(),
        }
    }

    /// Takes on what differs between two snapshots, and returns whether anything did.
    pub(super) fn adopt_changes(&mut self, before: &Self, after: Self) -> bool {
        let has_changed = *before != after;
        if after.mode != before.mode {
            self.mode = after.mode;
        }
        self.options.extend(
            after
                .options
                .into_iter()
                .filter(|(id, value)| before.options.get(id) != Some(value)),
        );
        has_changed
    }

    pub(super) async fn apply(&self, session: &Arc<Session>) -> Result<()> {
        if let Some(mode) = &self.mode {
            session.select(Setting::Mode, mode).await?;
        }
        for (id, value) in &self.options {
            session.restore_option(id, value).await?;
        }
        Ok(())
    }
}
