//! The `bosun.broker` section of the user's settings.

use std::num::NonZeroU64;
use std::time::Duration;

use reqwest::Url;

use super::paths::Paths;
use crate::pi;
use crate::sys::settings::{Section, SettingsFile};

const KEYS: [&str; 4] = [
    "deadlineMs",
    "allowedDownloadOrigins",
    "maxDownloadBytes",
    "maxExportBytes",
];
/// MCP sends a resource whole, as base64, and the SDK's stdio client hangs up at a message of 10 MiB.
const DEFAULT_EXPORT_BYTES: u64 = 7 << 20;
/// Leaves room in a line of the link.
const MAX_EXPORT_BYTES: u64 = 32 << 20;

/// What the broker was told, and what was wrong with it.
pub struct Settings {
    /// The longest that any call waits. ChatGPT's own limit is reported to be 60 s or more.
    pub deadline: Duration,
    /// Origins that downloads may come from though they are not public HTTPS.
    pub allowed_download_origins: Vec<String>,
    /// The size of the largest download.
    pub max_download_bytes: u64,
    /// The size of the largest resource.
    pub max_export_bytes: u64,
    /// Whether the user's settings name the chappie model, as a default or one to cycle through.
    pub name_the_model: bool,
    /// One line for each bad value.
    pub problems: Vec<String>,
}

impl Settings {
    /// Reads the user's settings. A project's never count, since they could widen the guard.
    pub fn read(paths: &Paths) -> Self {
        Self::from_file(SettingsFile::read(&paths.settings()))
    }

    /// The same, from a file that has been read.
    pub fn from_file(file: SettingsFile) -> Self {
        let root = file.root();
        let mentions = |key| {
            root.get::<serde_json::Value>(key, "")
                .is_some_and(|value| value.to_string().contains("chappie"))
        };
        let mut settings = Self {
            deadline: Duration::from_secs(45),
            allowed_download_origins: Vec::new(),
            max_download_bytes: 2 << 30,
            max_export_bytes: DEFAULT_EXPORT_BYTES,
            name_the_model: mentions("defaultProvider") || mentions("enabledModels"),
            problems: Vec::new(),
        };
        if let Some(broker) = pi::settings::part(&root, "broker") {
            broker.report_unknown_keys(&KEYS);
            settings.deadline = broker.duration("deadlineMs").unwrap_or(settings.deadline);
            settings.allowed_download_origins = read_origins(&broker);
            if let Some(limit) =
                broker.get::<NonZeroU64>("maxDownloadBytes", "a whole number above 0")
            {
                settings.max_download_bytes = limit.get();
            }
            match broker.get::<NonZeroU64>("maxExportBytes", "a whole number above 0") {
                Some(limit) if limit.get() <= MAX_EXPORT_BYTES => {
                    settings.max_export_bytes = limit.get()
                }
                Some(_) => broker.report(
                    "maxExportBytes",
                    &format!("must be at most {MAX_EXPORT_BYTES}"),
                ),
                None => {}
            }
        }
        settings.problems = file.into_problems();
        settings
    }
}

fn read_origins(broker: &Section<'_>) -> Vec<String> {
    let key = "allowedDownloadOrigins";
    let parse = |entry: &String| {
        // A path would look like a limit, and be none.
        let is_origin = |url: &Url| matches!(url.scheme(), "http" | "https") && url.path() == "/";
        let origin = Url::parse(entry)
            .ok()
            .filter(is_origin)
            .map(|url| url.origin().ascii_serialization());
        if origin.is_none() {
            broker.report(
                key,
                &format!("has `{entry}`, which is not an origin such as http://127.0.0.1:8080"),
            );
        }
        origin
    };
    let entries: Vec<String> = broker.get(key, "a list of strings").unwrap_or_default();
    entries.iter().filter_map(parse).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn origins_are_normalized_and_bad_ones_named() {
        let content = r#"{"bosun": {"broker": {"allowedDownloadOrigins":
            ["HTTP://Files.Test:80/", "localhost:8080", "https://a.test/only/here"]}}}"#;
        let settings = Settings::from_file(SettingsFile::parse(Path::new("s.json"), content));
        assert_eq!(settings.allowed_download_origins, ["http://files.test"]);
        assert_eq!(settings.problems.len(), 2);
        assert!(
            settings.problems[0]
                .starts_with("s.json: bosun.broker.allowedDownloadOrigins has `localhost:8080`")
        );
    }
}
