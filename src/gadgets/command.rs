//! `/gadgets`.

use serde::Serialize;

use super::config::{Config, DISABLED, ENABLED, GADGETS, Setting, Switch};
use crate::error::{Result, invalid};
use crate::sys::lenient;

const GLOBAL_FLAG: &str = "--global";
const USAGE: &str = "Use /gadgets list, or /gadgets enable|disable [--global] NAME.";

/// What came of the command.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    text: String,
    needs_reload: bool,
}

/// Runs the command with what was typed after its name. `running` names the gadgets that were on
/// when Pi last loaded.
pub fn run(config: &Config, running: &[String], arguments: &str) -> Result<Answer> {
    let arguments = arguments.to_ascii_lowercase();
    let (flags, words): (Vec<&str>, Vec<&str>) = arguments
        .split_whitespace()
        .partition(|word| *word == GLOBAL_FLAG);
    let global = !flags.is_empty();
    let (name, status) = match words[..] {
        [] | ["list"] if !global => return Ok(list(config, running)),
        ["enable", name] => (name, ENABLED),
        ["disable", name] => (name, DISABLED),
        _ => {
            return Err(invalid(format!(
                "{USAGE} The names are {}.",
                GADGETS.join(", ")
            )));
        }
    };
    let name = lenient::among(name, &GADGETS).unwrap_or(name);
    let paths = config.set(&Switch {
        name: name.to_owned(),
        status: status.to_owned(),
        global,
    })?;
    let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let gadgets = config.read().gadgets;
    Ok(Answer {
        text: format!("{name} is {status} in {}.", paths.join(" and ")),
        needs_reload: gadgets
            .iter()
            .any(|gadget| gadget.name == name && awaits_reload(gadget, running)),
    })
}

/// What `prefix`, all that is typed after the command's name, can become with its last word whole.
pub fn complete(prefix: &str) -> Vec<String> {
    let (typed, partial) = prefix.split_at(prefix.rfind(' ').map_or(0, |space| space + 1));
    let is_global = typed.contains(GLOBAL_FLAG);
    let words = typed.split_whitespace().filter(|word| *word != GLOBAL_FLAG);
    let flag = [GLOBAL_FLAG].into_iter().filter(|_| !is_global);
    // A final space marks a word that needs another after it.
    let choices: Vec<&str> = match words.collect::<Vec<_>>()[..] {
        [] if is_global => vec!["enable ", "disable "],
        [] => vec!["list", "enable ", "disable "],
        ["enable" | "disable"] if is_global => GADGETS.to_vec(),
        ["enable" | "disable"] => GADGETS.into_iter().chain(["--global "]).collect(),
        // Offered unasked, Enter would take the flag instead of running the command.
        ["enable" | "disable", _] if !partial.is_empty() => flag.collect(),
        _ => Vec::new(),
    };
    choices
        .into_iter()
        .filter(|choice| choice.starts_with(partial) && *choice != partial)
        .map(|choice| format!("{typed}{choice}"))
        .collect()
}

fn awaits_reload(gadget: &Setting, running: &[String]) -> bool {
    (gadget.status == ENABLED) != running.iter().any(|name| name == gadget.name)
}

fn list(config: &Config, running: &[String]) -> Answer {
    let settings = config.read();
    let row = |gadget: &Setting| {
        let Setting { name, status, file } = gadget;
        let origin = file
            .as_ref()
            .map_or("default".into(), |file| file.to_string_lossy());
        let hint = match awaits_reload(gadget, running) {
            true => " (takes effect after /reload)",
            false => "",
        };
        format!("{name:<16} {status:<9} {origin}{hint}")
    };
    let rows = settings.gadgets.iter().map(row);
    let problems = settings.problems.iter();
    let lines: Vec<String> = rows
        .chain(problems.map(|problem| format!("Problem: {problem}")))
        .chain([USAGE.to_owned()])
        .collect();
    Answer {
        text: lines.join("\n"),
        needs_reload: false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completion_offers_the_next_word() {
        assert_eq!(complete(""), ["list", "enable ", "disable "]);
        assert_eq!(complete("--global d"), ["--global disable "]);
        assert_eq!(complete("enable pi-e"), ["enable pi-exit"]);
        assert_eq!(complete("enable -"), ["enable --global "]);
        assert_eq!(complete("enable --global ").len(), GADGETS.len());
        assert_eq!(complete("enable pi-exit -"), ["enable pi-exit --global"]);
        for finished in ["list", "list ", "enable pi-exit", "enable pi-exit "] {
            assert!(complete(finished).is_empty(), "{finished}");
        }
    }
}
