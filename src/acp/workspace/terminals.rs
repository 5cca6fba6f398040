//! The terminals of one agent process, by id.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use super::terminal::{Screen, Terminal};
use crate::error::{ErrorKind, Result};

const MAX_TERMINALS: usize = 64;
/// As much as a row shows.
const RELEASED_OUTPUT_BYTES: usize = 16 << 10;

/// Those that are open, and the last that were released.
#[derive(Default)]
pub struct Terminals {
    open: Mutex<HashMap<String, Arc<Terminal>>>,
    /// ACP has a tool call go on showing a terminal after its release.
    released: Mutex<VecDeque<(String, Arc<Terminal>)>>,
}

impl Terminals {
    /// What a tool call that embeds the terminal `id` shows.
    pub fn screen(&self, id: &str) -> Option<Screen> {
        let terminal = self.get(id).ok().or_else(|| {
            let released = self.released.lock();
            let (_, terminal) = released.iter().find(|(other, _)| other == id)?;
            Some(terminal.clone())
        });
        Some(terminal?.screen())
    }

    /// Starts one if there is room, and returns its id.
    pub(super) fn add(&self, start: impl FnOnce() -> Result<Arc<Terminal>>) -> Result<String> {
        let mut open = self.open.lock();
        if open.len() >= MAX_TERMINALS {
            return Err(ErrorKind::Limit
                .because(format!("{MAX_TERMINALS} terminals are open. Release one.")));
        }
        let id = uuid::Uuid::new_v4().to_string();
        open.insert(id.clone(), start()?);
        Ok(id)
    }

    pub(super) fn get(&self, id: &str) -> Result<Arc<Terminal>> {
        let terminal = self.open.lock().get(id).cloned();
        terminal.ok_or_else(|| ErrorKind::NotFound.because("There is no such terminal."))
    }

    pub(super) async fn release(&self, id: &str) -> Result<()> {
        let terminal = self.get(id)?;
        terminal.keep_last(RELEASED_OUTPUT_BYTES);
        {
            let mut released = self.released.lock();
            released.truncate(MAX_TERMINALS - 1);
            released.push_front((id.to_owned(), terminal.clone()));
        }
        self.open.lock().remove(id);
        terminal.kill().await;
        Ok(())
    }
}
