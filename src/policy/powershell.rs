//! A short deny-list for PowerShell, over a rough split of the line into commands.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::programs::{
    CHANGES_ACCESS, DELETES, FOLLOWS, KILLS_BROADLY, STOPS_MACHINE, WRITES_DISKS,
};
use super::shell::limits::{self, Budget};
use super::shell::{Invocation, Redirection, Word, is_listed};
use super::writes;
use crate::error::Result;
use crate::sys::text;

const RUNS_TEXT: &str = "it runs text as code, unseen. Run the command itself, \
    or save a download to a file and read it first.";

/// Cmdlets and aliases that are refused, besides the programs that are refused in Bash.
#[rustfmt::skip]
const DENIED: &[(&str, &str)] = &[
    ("remove-item ri clear-recyclebin",                                  DELETES),
    ("format format-volume clear-disk initialize-disk remove-partition", WRITES_DISKS),
    ("stop-computer restart-computer",                                   STOPS_MACHINE),
    ("set-acl icacls",                                                   CHANGES_ACCESS),
    ("invoke-expression iex",                                            RUNS_TEXT),
];

/// Cmdlets and aliases of which any argument may be a path that is written.
const WRITERS: &str = "set-content sc add-content ac clear-content clc out-file new-item ni \
    move-item move mi rename-item ren rni tee-object remove-item ri del";

/// How much more work it is to match a byte against [`TOKEN`] than to copy it.
const MATCHING_COST: usize = 8;

/// A comment, a here-string, a redirection, a separator, or a word with its quoted parts.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let skipped = r#"<#.*?(?:#>|$)|#[^\n]*|`\r?\n|@'.*?(?:\n'@|$)|@".*?(?:\n"@|$)"#;
    let word = r#"(?:'[^']*'?|"(?:`.|[^"`])*"?|`[^\r\n]|[^\s;|&(){}>'"`])+"#;
    let pattern = format!(r"(?s)({skipped})|[0-9*]?>>?(?:&[0-9])?|[;|&(){{}}\n]|{word}");
    text::pattern(&pattern)
});

/// The commands in `line`. Variables and the inside of strings are not followed.
pub fn invocations(
    line: &str,
    cwd: &Path,
    home: &Path,
    budget: &mut Budget,
) -> Result<Vec<Invocation>> {
    limits::check_length(line)?;
    budget.spend(line.len() * MATCHING_COST)?;
    let mut found = Vec::new();
    let mut folder = cwd.to_owned();
    let mut current = Invocation::default();
    let mut previous = "";
    let tokens = TOKEN
        .captures_iter(line)
        .filter(|token| token.get(1).is_none());
    let tokens = tokens.filter_map(|token| Some(token.get(0)?.as_str()));
    for token in tokens.chain([";"]) {
        budget.spend(token.len() + folder.as_os_str().len())?;
        match token {
            ";" | "|" | "&" | "(" | ")" | "{" | "}" | "\n" => {
                current.folder.clone_from(&folder);
                if is_listed(
                    "cd chdir set-location sl pushd push-location",
                    &current.program(),
                ) && let Some(target) = current.arguments().last()
                {
                    folder = target.path_from(&folder);
                }
                found.push(std::mem::take(&mut current));
            }
            _ if is_redirection(previous) && previous.ends_with('>') => {
                current
                    .redirections
                    .push(Redirection::Write(word(token, &folder, home)));
            }
            _ if is_redirection(token) => {}
            // What follows `$name =` is a command of its own.
            "=" if current.words.len() == 1 => current.words.clear(),
            // So is what follows `cmd /c`.
            _ if token.eq_ignore_ascii_case("/c") && previous.eq_ignore_ascii_case("cmd") => {
                current.words.clear()
            }
            // A string is a value, unless the call operator comes before it.
            _ if current.words.is_empty() && token.starts_with(['"', '\'']) && previous != "&" => {
                current.words.push(Word::unknown());
            }
            _ => current.words.push(word(token, &folder, home)),
        }
        previous = token;
    }
    Ok(found)
}

fn is_redirection(token: &str) -> bool {
    token
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == '*')
        .starts_with('>')
}

fn word(token: &str, folder: &Path, home: &Path) -> Word {
    let text = token.replace(['\'', '"', '`'], "").replace('\\', "/");
    let (start, rest) = text.split_at(text.find('/').unwrap_or(text.len()));
    let start = match start.to_ascii_lowercase().as_str() {
        "~" | "$home" | "$env:userprofile" => home.to_string_lossy(),
        "$pwd" => folder.to_string_lossy(),
        _ => start.into(),
    };
    Word {
        is_pattern: text.contains(['*', '?']),
        ..Word::new(format!("{start}{rest}"))
    }
}

/// Why the deny-list refuses `invocation`, if it does.
pub fn objection(invocation: &Invocation) -> Option<&'static str> {
    let has = |parameter: &str| {
        let mut arguments = invocation.arguments().iter();
        arguments.any(|argument| argument.text.eq_ignore_ascii_case(parameter))
    };
    match invocation.program().as_str() {
        "get-content" | "gc" | "cat" | "type" => has("-Wait").then_some(FOLLOWS),
        "stop-process" | "spps" | "kill" => has("-Name").then_some(KILLS_BROADLY),
        "taskkill" => has("/IM").then_some(KILLS_BROADLY),
        program => DENIED
            .iter()
            .find_map(|&(names, objection)| is_listed(names, program).then_some(objection)),
    }
}

/// What `invocation` would write.
pub fn targets(invocation: &Invocation) -> Vec<Word> {
    let program = invocation.program();
    let arguments = invocation.arguments().iter();
    let paths = arguments
        .filter(|argument| !argument.text.starts_with('-'))
        .cloned();
    let mut targets = writes::targets(invocation);
    if is_listed(WRITERS, &program) {
        targets.extend(paths);
    } else if is_listed("copy-item copy cpi", &program) {
        targets.extend(paths.skip(1));
    }
    targets
}

/// The code that `invocation` hands to PowerShell or to `cmd`, if it starts either.
pub fn code_given_to(invocation: &Invocation) -> Option<String> {
    if !is_listed("pwsh powershell cmd", &invocation.program()) {
        return None;
    }
    let arguments = invocation.arguments();
    let option = arguments
        .iter()
        .position(|word| is_listed("-c -command /c //c", &word.text.to_ascii_lowercase()))?;
    Some(Word::joined(&arguments[option + 1..]).text)
}
