//! The `bosun.plan` section of Pi's settings.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use crate::pi;
use crate::sys::lenient::AnyCase;
use crate::sys::settings::{Section, SettingsFile};
use crate::team::crew::batch::Limits;
use crate::team::worktree::Isolation;

const KEYS: [&str; 11] = [
    "maxParallel",
    "isolation",
    "shareWorkTree",
    "maxAttempts",
    "retryDelayMs",
    "stepTimeoutMs",
    "check",
    "checkTimeoutMs",
    "allowTools",
    "allowCommands",
    "editor",
];
const COUNT: &str = "a whole number above 0";

/// How plans are guarded and run, and what was wrong in the settings.
#[derive(Clone)]
pub struct Settings {
    /// How teammates run the steps.
    pub limits: Limits,
    /// A shell command that has to pass before the walkthrough.
    pub check: Option<String>,
    /// How long that may take.
    pub check_timeout: Duration,
    /// Tools that may run before approval, besides those known to only read.
    pub allow_tools: Vec<String>,
    /// The same, for the starts of shell commands.
    pub allow_commands: Vec<String>,
    /// The program that opens a plan's files. Empty for none, even inside VS Code.
    pub editor: Option<String>,
    /// One line for each bad value.
    pub problems: Vec<String>,
}

impl Settings {
    /// Reads each file over those before it.
    pub fn read(paths: &[PathBuf]) -> Self {
        let mut settings = Self {
            limits: Limits {
                max_parallel: NonZeroUsize::new(4).expect("it is above 0"),
                share_work_tree: false,
                isolation: Isolation::None,
                max_attempts: NonZeroUsize::new(3).expect("it is above 0"),
                timeout_ms: 30 * 60_000,
                retry_delay_ms: 2000,
            },
            check: None,
            check_timeout: Duration::from_secs(600),
            allow_tools: Vec::new(),
            allow_commands: Vec::new(),
            editor: None,
            problems: Vec::new(),
        };
        for path in paths {
            let file = SettingsFile::read(path);
            if let Some(plan) = pi::settings::part(&file.root(), "plan") {
                settings.take(&plan);
            }
            settings.problems.extend(file.into_problems());
        }
        settings
    }

    fn take(&mut self, plan: &Section<'_>) {
        plan.report_unknown_keys(&KEYS);
        let milliseconds = |key| plan.duration(key).map(|time| time.as_millis() as u64);
        let list = |key| {
            plan.get::<Vec<String>>(key, "a list of strings")
                .unwrap_or_default()
        };
        let limits = &mut self.limits;
        set(&mut limits.max_parallel, plan.get("maxParallel", COUNT));
        set(
            &mut limits.share_work_tree,
            plan.get("shareWorkTree", "true or false"),
        );
        let isolation = plan.get("isolation", "\"worktree\" or \"none\"");
        set(&mut limits.isolation, isolation.map(AnyCase::into_inner));
        set(&mut limits.max_attempts, plan.get("maxAttempts", COUNT));
        set(&mut limits.retry_delay_ms, milliseconds("retryDelayMs"));
        set(&mut limits.timeout_ms, milliseconds("stepTimeoutMs"));
        set(
            &mut self.check,
            plan.get("check", "a shell command").map(Some),
        );
        set(&mut self.check_timeout, plan.duration("checkTimeoutMs"));
        set(
            &mut self.editor,
            plan.get("editor", "the name of a program").map(Some),
        );
        self.allow_tools.extend(list("allowTools"));
        self.allow_commands.extend(list("allowCommands"));
    }
}

fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *setting = given;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_as_people_type_them_read_like_clean_ones() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let content = r#"{"bosun": {"plan": {"isolation": "Worktree", "maxParallel": 2.0}}}"#;
        std::fs::write(&file, content).unwrap();
        let Settings { limits, .. } = Settings::read(&[file.path().to_owned()]);
        assert!(matches!(limits.isolation, Isolation::Worktree));
        assert_eq!(limits.max_parallel.get(), 2);
    }
}
