//! What an agent says outside the protocol, kept to explain a failure.

use std::cmp::Reverse;
use std::io::Write;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use url::Url;

use super::launch::Launch;
use crate::sys::text::{self, Tail};

const SECRET_NAMES: [&str; 9] = [
    "KEY",
    "TOKEN",
    "SECRET",
    "PASSW",
    "PASSPHRASE",
    "CREDENTIAL",
    "AUTHORIZATION",
    "COOKIE",
    "HEADERS",
];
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
        let mut secrets: Vec<String> = inherited
            .chain(launch.env.clone())
            .flat_map(|(name, value)| secrets_in(&name, &value))
            .filter(|secret| secret.len() >= MIN_SECRET_LENGTH)
            .collect();
        // Hiding one that is part of another first would leave the rest of that other.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Self {
            name: launch.name.clone(),
            debug: launch.debug,
            secrets,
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
        // A colour code may stand in the middle of a secret. A `\r` says what was overwritten.
        let plain: Vec<String> = text.split('\r').map(text::printable).collect();
        let text = plain.join("\r");
        let present = self.secrets.iter().filter(|secret| text.contains(*secret));
        present.fold(text.clone(), |text, secret| {
            text.replace(secret, "[redacted]")
        })
    }
}

/// Each word counts alone too: output comes line by line, and a token may lose its `Bearer`.
fn secrets_in(name: &str, value: &str) -> Vec<String> {
    let name = name.to_ascii_uppercase();
    if SECRET_NAMES.iter().any(|word| name.contains(word)) {
        let parts = value.split_whitespace().chain([value]);
        return parts.map(str::to_owned).collect();
    }
    let url = Url::parse(value).ok();
    Vec::from_iter(url.and_then(|url| url.password().map(str::to_owned)))
}
