//! One-off requests, such as summaries, which must not touch the user's session or project.
//!
//! ACP has no way to switch an agent's tools off, and some agents never ask. So the request gets
//! a process of its own in an empty folder, every permission is refused, and the process is
//! killed when a tool starts all the same.

use tempfile::TempDir;

use super::conversation::Link;
use super::restraint::read_only_mode;
use crate::acp::choices::Setting;
use crate::error::{ErrorKind, Result};

/// The folder that the agent runs in. It is removed when dropped.
pub fn empty_folder() -> Result<TempDir> {
    TempDir::with_prefix("pi-bosun-").map_err(|error| {
        ErrorKind::Spawn.because(format!("Could not make a temporary folder: {error}"))
    })
}

/// Puts the session in a mode that changes nothing, if the agent has one.
pub async fn restrict(link: &Link) -> Result<()> {
    match read_only_mode(link) {
        Some(mode) => link.session.select(Setting::Mode, mode).await,
        None => Ok(()),
    }
}
