//! What a toast says, and how it asks to be shown.

use std::time::Duration;

use regex_lite::Captures;
use serde_json::Value;

use crate::sys::text::{self, excerpt, headline};

pub const TITLE: &str = "Pi";

const MAX_CHARACTERS: usize = 500;
/// The same as node-notifier's.
const DEFAULT_SECONDS: f64 = 10.0;
/// A toast holds its place this long at most, even if a person has dismissed it.
const MAX_SECONDS: f64 = 60.0;

/// One notification.
pub struct Toast {
    pub(super) message: String,
    pub(super) subtitle: Option<String>,
    pub(super) icon: Option<String>,
    pub(super) urgency: Option<String>,
    pub(super) sound: Sound,
    pub(super) duration: Duration,
}

pub enum Sound {
    Silent,
    Standard,
    Named(String),
}

impl Toast {
    /// Reads node-notifier's `options`. One that is unknown or unusable is ignored.
    pub fn new(template: &str, options: &Value, fields: &Value) -> Self {
        let text = |key: &str| {
            options[key]
                .as_str()
                .map(headline)
                .filter(|text| !text.is_empty())
        };
        let seconds = options["timeout"].as_f64().filter(|seconds| *seconds > 0.0);
        Self {
            message: excerpt(interpolate(template, fields).trim(), MAX_CHARACTERS),
            subtitle: text("subtitle"),
            icon: text("icon"),
            urgency: text("urgency")
                .filter(|level| matches!(&**level, "low" | "normal" | "critical")),
            sound: match text("sound") {
                Some(name) => Sound::Named(name),
                None if options["sound"] == true => Sound::Standard,
                None => Sound::Silent,
            },
            duration: Duration::from_secs_f64(
                seconds.unwrap_or(DEFAULT_SECONDS).clamp(1.0, MAX_SECONDS),
            ),
        }
    }

    /// The subtitle above the message, for desktops that have no place for one.
    pub(super) fn body(&self) -> String {
        match &self.subtitle {
            Some(subtitle) => format!("{subtitle}\n{}", self.message),
            None => self.message.clone(),
        }
    }
}

/// One pass, so that a value which looks like a placeholder stays as it is.
fn interpolate(template: &str, fields: &Value) -> String {
    let placeholder = text::pattern(r"\[([^\[\]]+)\]");
    let fill = |found: &Captures<'_>| match &fields[&found[1]] {
        Value::Null => found[0].to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    placeholder.replace_all(template, fill).into_owned()
}
