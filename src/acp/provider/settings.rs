//! The `acp` section of the user's settings.

use std::path::Path;
use std::time::Duration;

use crate::acp::launch::{DEFAULT_HANDSHAKE_TIMEOUT, Launch};
use crate::sys::settings::{Section, SettingsFile};
use crate::sys::text;

const GLOBAL_KEYS: [&str; 3] = ["agents", "autoApproveTools", "handshakeTimeoutMs"];
const OUR_COMMANDS: [&str; 2] = ["bosun", "acp-mode"];
const AGENT_KEYS: [&str; 6] = ["command", "args", "name", "env", "authMethod", "mode"];

/// Everything that the provider was told, and what was wrong with it.
#[derive(Clone)]
pub struct Settings {
    /// The agents that can be used, in the file's order.
    pub agents: Vec<Agent>,
    /// Whether a permission request is granted, once, without asking.
    pub auto_approve: bool,
    /// One line for each bad value.
    pub problems: Vec<String>,
}

/// One entry of `acp.agents`.
#[derive(Clone)]
pub struct Agent {
    /// Its model id and the name of its command.
    pub key: String,
    /// How it starts.
    pub launch: Launch,
    /// The mode that its sessions start in.
    pub mode: Option<String>,
}

/// The environment variables that override settings.
#[derive(Default)]
pub struct Overrides {
    auto_approve: Option<String>,
    debug: Option<String>,
}

impl Overrides {
    /// Reads this process's environment.
    pub fn from_env() -> Self {
        let read = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Self {
            auto_approve: read("ACP_AUTO_APPROVE"),
            debug: read("ACP_DEBUG"),
        }
    }
}

impl Settings {
    /// Reads the user's settings. What is usable is kept, and the rest is reported.
    pub fn from_file(file: SettingsFile, overrides: &Overrides) -> Self {
        let mut auto_approve = true;
        let mut agents = Vec::new();
        if let Some(acp) = file.root().section("acp") {
            acp.report_unknown_keys(&GLOBAL_KEYS);
            // Whoever wrote a bad value here did not want the default, so we ask.
            auto_approve = !acp.has("autoApproveTools")
                || acp.get("autoApproveTools", "true or false") == Some(true);
            let debug = overrides.debug.as_deref().and_then(parse_switch) == Some(true);
            agents = read_agents(&acp, debug);
        }

        let mut problems = file.into_problems();
        if let Some(value) = &overrides.auto_approve {
            auto_approve = parse_switch(value).unwrap_or_else(|| {
                problems.push("ACP_AUTO_APPROVE must be 1, true, 0 or false".to_owned());
                false
            });
        }
        Self {
            agents,
            auto_approve,
            problems,
        }
    }
}

/// Says so when a project's settings have an `acp` section, which never counts.
pub fn project_problem(path: &Path) -> Option<String> {
    SettingsFile::read(path).root().has("acp").then(|| {
        let path = path.display();
        format!("{path}: acp is ignored, since only your own settings may name a program to run")
    })
}

fn read_agents(acp: &Section<'_>, debug: bool) -> Vec<Agent> {
    let timeout = acp.duration("handshakeTimeoutMs");
    let Some(entries) = acp.section("agents") else {
        return Vec::new();
    };
    let read = |(key, section): (&str, Section<'_>)| {
        let is_reserved = |character: char| character == '/' || character <= ' ';
        if key.is_empty() || key.contains(is_reserved) {
            entries.report(
                key,
                "needs a key with no slash or space, since it names a command",
            );
            return None;
        }
        if OUR_COMMANDS.contains(&key) {
            entries.report(
                key,
                "needs another key, since pi-bosun has a command of that name",
            );
            return None;
        }
        read_agent(
            key,
            &section,
            timeout.unwrap_or(DEFAULT_HANDSHAKE_TIMEOUT),
            debug,
        )
    };
    entries.sections().filter_map(read).collect()
}

fn read_agent(
    key: &str,
    agent: &Section<'_>,
    handshake_timeout: Duration,
    debug: bool,
) -> Option<Agent> {
    agent.report_unknown_keys(&AGENT_KEYS);
    let command = agent.get::<String>("command", "a string");
    if !agent.has("command")
        || command
            .as_ref()
            .is_some_and(|command| command.trim().is_empty())
    {
        agent.report("command", "is required");
        return None;
    }
    let name = agent
        .get::<String>("name", "a string")
        .map(|name| text::headline(&name));
    let auth_method = agent.get("authMethod", "a string");
    let args = agent.get("args", "a list of strings");
    let env = agent.get("env", "an object whose values are strings");
    let mode = agent.get("mode", "a string");

    // Any of these may be what keeps the agent in check, so it never runs without them.
    let read = [
        ("args", args.is_some()),
        ("env", env.is_some()),
        ("mode", mode.is_some()),
    ];
    if read.iter().any(|(key, is_read)| agent.has(key) && !is_read) {
        return None;
    }
    let launch = Launch {
        name: name
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| key.to_owned()),
        command: command?,
        args: args.unwrap_or_default(),
        env: env.unwrap_or_default(),
        auth_method,
        handshake_timeout,
        debug,
    };
    Some(Agent {
        key: key.to_owned(),
        launch,
        mode,
    })
}

fn parse_switch(value: &str) -> Option<bool> {
    match value.trim().to_ascii_lowercase().as_str() {
        "1" | "true" => Some(true),
        "0" | "false" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &str, auto_approve: Option<&str>) -> Settings {
        let overrides = Overrides {
            auto_approve: auto_approve.map(str::to_owned),
            debug: None,
        };
        Settings::from_file(
            SettingsFile::parse(Path::new("s.json"), content),
            &overrides,
        )
    }

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        let content = "\u{feff}{\r\n\"ACP\": {\"Agents\": {\"a\": {\"Command\": \"x\", \"args\": null}}}}\r\n";
        let settings = read(content, None);
        assert_eq!(settings.problems, [""; 0]);
        let launch = &settings.agents[0].launch;
        assert_eq!((launch.name.as_str(), launch.command.as_str()), ("a", "x"));
        assert_eq!(launch.handshake_timeout, Duration::from_secs(30));
        assert!(settings.auto_approve);
    }

    #[test]
    fn a_bad_agent_is_named_and_left_out() {
        for (agent, problem) in [
            (r#""bad": 1"#, "bad must be an object"),
            (r#""bad": {}"#, "bad.command is required"),
            (
                r#""bad": {"command": ["x"]}"#,
                "bad.command must be a string",
            ),
            (
                r#""bad": {"command": "x", "args": "-a"}"#,
                "bad.args must be a list of strings",
            ),
            (
                r#""bad": {"command": "x", "env": {"A": 1}}"#,
                "bad.env must be an object whose",
            ),
            (r#""bosun": {"command": "x"}"#, "bosun needs another key"),
            (
                r#""a/b": {"command": "x"}"#,
                "a/b needs a key with no slash",
            ),
        ] {
            let settings = read(
                &format!(r#"{{"acp": {{"agents": {{{agent}, "ok": {{"command": "x"}}}}}}}}"#),
                None,
            );
            assert_eq!(settings.agents.len(), 1, "{agent}");
            assert_eq!(settings.problems.len(), 1, "{agent}");
            assert!(
                settings.problems[0].starts_with(&format!("s.json: acp.agents.{problem}")),
                "{agent}"
            );
        }
    }

    #[test]
    fn the_environment_wins_and_a_bad_value_asks() {
        for (setting, variable, expected, problem_count) in [
            ("false", None, false, 0),
            ("false", Some("TRUE"), true, 0),
            ("true", Some("0"), false, 0),
            ("\"false\"", None, false, 1),
            ("true", Some("no"), false, 1),
        ] {
            let settings = read(
                &format!(r#"{{"acp": {{"autoApproveTools": {setting}}}}}"#),
                variable,
            );
            assert_eq!(
                (settings.auto_approve, settings.problems.len()),
                (expected, problem_count)
            );
        }
    }

    #[test]
    fn a_timeout_is_any_positive_number() {
        for (value, expected, problem_count) in
            [("500.0", 500, 0), ("0", 30_000, 1), ("\"5\"", 30_000, 1)]
        {
            let agents = r#"{"a": {"command": "x"}}"#;
            let content =
                format!(r#"{{"acp": {{"handshakeTimeoutMs": {value}, "agents": {agents}}}}}"#);
            let settings = read(&content, None);
            assert_eq!(
                settings.agents[0].launch.handshake_timeout.as_millis(),
                expected
            );
            assert_eq!(settings.problems.len(), problem_count);
        }
    }

    #[test]
    fn broken_json_is_located() {
        let problems = read("{\n\"acp\": {},\n}", None).problems;
        assert_eq!(
            problems,
            ["s.json is not valid JSON: trailing comma at line 3 column 1"]
        );
    }
}
