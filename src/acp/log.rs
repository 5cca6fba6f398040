//! What an agent says outside the protocol, kept to explain a failure.

use std::io::Write;

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::launch::Launch;
use crate::sys::text::{self, Tail};

const SECRET_NAMES: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL"];
/// Shorter values are switches such as `1`, and hiding them would garble the text.
const MIN_SECRET_LENGTH: usize = 8;
const MAX_SHOWN_LINES: usize = 12;
pub const MAX_FOLLOWED_LINES: usize = 40;

pub struct AgentLog {
    name: String,
    debug: bool,
    secrets: Vec<String>,
    recent: Mutex<Tail<2048>>,
    follower: Mutex<Option<mpsc::Sender<String>>>,
}

impl AgentLog {
    pub fn new(launch: &Launch) -> Self {
        let inherited = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let secrets = inherited
            .chain(launch.env.clone())
            .filter(|(name, value)| is_secret(name, value))
            .map(|(_, value)| value);
        Self {
            name: launch.name.clone(),
            debug: launch.debug,
            secrets: secrets.collect(),
            recent: Mutex::default(),
            follower: Mutex::default(),
        }
    }

    /// Records a line of stderr, or a line of stdout that is not a frame.
    pub fn record(&self, line: &str) {
        let line = self.redact(line);
        self.debug(|| line.clone());
        if let Some(follower) = &*self.follower.lock() {
            follower.try_send(line.clone()).ok();
        }
        self.recent.lock().push(&(line + "\n"));
    }

    /// The lines that are recorded from now on, less any that the receiver falls behind on.
    pub fn follow(&self) -> mpsc::Receiver<String> {
        let (sender, lines) = mpsc::channel(MAX_FOLLOWED_LINES);
        *self.follower.lock() = Some(sender);
        lines
    }

    /// Forgets what was recorded, so that old noise is not blamed for a new failure.
    pub fn clear(&self) {
        *self.recent.lock() = Tail::default();
    }

    /// Prints a diagnostic under `ACP_DEBUG`.
    pub fn debug(&self, message: impl FnOnce() -> String) {
        if self.debug {
            let message = text::excerpt(&message(), 2000);
            writeln!(std::io::stderr(), "[acp {}] {message}", self.name).ok();
        }
    }

    /// `cause`, made safe to show and store, followed by the agent's last output.
    pub fn explain(&self, cause: &str) -> String {
        let mut message = text::excerpt(&self.redact(cause), 4000);
        let recent = self.recent.lock().show();
        let lines: Vec<&str> = recent
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        if !lines.is_empty() {
            message.push_str("\nIts last output:\n");
            message.push_str(&lines[lines.len().saturating_sub(MAX_SHOWN_LINES)..].join("\n"));
        }
        message
    }

    fn redact(&self, text: &str) -> String {
        let present = self.secrets.iter().filter(|secret| text.contains(*secret));
        present.fold(text.to_owned(), |text, secret| {
            text.replace(secret, "[redacted]")
        })
    }
}

fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    value.len() >= MIN_SECRET_LENGTH && SECRET_NAMES.iter().any(|word| name.contains(word))
}
