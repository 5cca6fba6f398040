//! `pi-bosun doctor`: checking the install, the settings and the project's data.

use std::path::Path;

use clap::Parser;
use indexmap::{IndexMap, IndexSet};

use super::{print, print_json};
use crate::error::{Error, Result};
use crate::project::health::Health;
use crate::project::{Kind, Place, Repository};
use crate::sys::settings::SettingsFile;
use crate::team::config::{Config, Layer};
use crate::team::mode::ProjectFiles;
use crate::team::roles::Roles;
use crate::{acp, broker, plan};

/// Check the install, the settings and this project's data. Exits with 1 if anything is broken
#[derive(Parser)]
#[command(name = "doctor")]
pub struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(settings_path: &Path, place: Place, options: Options) -> Result<i32> {
    let mut checks = IndexMap::from([
        ("install", check_install(settings_path, &place)),
        ("settings", check_settings(settings_path, &place)),
    ]);
    for kind in [Kind::Docs, Kind::Backlog] {
        let health = Repository::new(kind, place.clone()).check().await;
        let unreadable = |error: Error| Health {
            summary: "cannot be read".to_owned(),
            problems: vec![error.message],
            warnings: Vec::new(),
        };
        checks.insert(kind.name(), health.unwrap_or_else(unreadable));
    }

    if options.json {
        print_json(&serde_json::json!(checks))?;
    } else {
        for (name, health) in &checks {
            print(&describe(name, health))?;
        }
    }
    Ok(i32::from(
        checks.values().any(|health| !health.problems.is_empty()),
    ))
}

fn describe(name: &str, health: &Health) -> String {
    let mark = match (health.problems.is_empty(), health.warnings.is_empty()) {
        (false, _) => '✗',
        (true, false) => '!',
        (true, true) => '✓',
    };
    let problems = health
        .problems
        .iter()
        .map(|problem| format!("\n    Problem: {problem}"));
    let warnings = health
        .warnings
        .iter()
        .map(|warning| format!("\n    Warning: {warning}"));
    format!(
        "{mark} {name}: {}{}",
        health.summary,
        problems.chain(warnings).collect::<String>()
    )
}

/// That this runs at all shows that the addon loads, and matches its package.
fn check_install(settings_path: &Path, place: &Place) -> Health {
    let mut warnings = Vec::new();
    if which::which("pi").is_err() {
        warnings.push("`pi` is not on the PATH.".to_owned());
    }
    let project_settings = place.cwd.join(".pi").join("settings.json");
    if ![settings_path, &project_settings]
        .into_iter()
        .any(lists_this_package)
    {
        warnings.push(
            "Pi's settings do not list pi-bosun under `packages`. `pi install` adds it.".to_owned(),
        );
    }
    let platform = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    Health {
        summary: format!(
            "pi-bosun {}, with its addon for {platform}",
            env!("CARGO_PKG_VERSION")
        ),
        problems: Vec::new(),
        warnings,
    }
}

fn lists_this_package(settings_path: &Path) -> bool {
    let packages: Option<Vec<serde_json::Value>> =
        SettingsFile::read(settings_path).root().get("packages", "");
    let is_ours = |source: &str| {
        // A local folder can have any name, and is relative to the settings file.
        let manifest = settings_path
            .with_file_name("")
            .join(source)
            .join("package.json");
        let name: Option<String> = SettingsFile::read(&manifest).root().get("name", "");
        name.as_deref().unwrap_or(source).contains("pi-bosun")
    };
    let packages = packages.unwrap_or_default();
    packages
        .iter()
        .filter_map(|package| package.as_str().or(package["source"].as_str()))
        .any(is_ours)
}

fn check_settings(path: &Path, place: &Place) -> Health {
    use acp::provider::settings::{Overrides, Settings};

    let acp = Settings::from_file(SettingsFile::read(path), &Overrides::from_env());
    let search_path = std::env::var("PATH").ok();
    let missing_commands = acp.agents.iter().filter(|agent| {
        let search_path = agent.launch.env.get("PATH").or(search_path.as_ref());
        which::which_in(&agent.launch.command, search_path, &place.cwd).is_err()
    });
    let mut problems: IndexSet<String> = missing_commands
        .map(|agent| {
            format!(
                "acp.agents.{}: the command `{}` was not found.",
                agent.key, agent.launch.command
            )
        })
        .collect();
    problems.extend(acp.problems);
    problems.extend(broker::settings::Settings::from_file(SettingsFile::read(path)).problems);
    problems.extend(plan::settings::Settings::read(&[path.to_owned()]).problems);
    problems.extend(Config::read(vec![Layer::Settings(path.to_owned())]).1);
    problems.extend(Roles::load(&ProjectFiles::find(&place.cwd, &place.home), true).problems);
    Health {
        summary: path.display().to_string(),
        problems: problems.into_iter().collect(),
        warnings: Vec::new(),
    }
}
