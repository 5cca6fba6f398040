//! The uses of Git that lose work.

use std::path::Path;

use super::shell::{self, GIT_VALUED_OPTIONS, Options, Word, is_listed};

const REWRITES_REMOTE: &str = "it can overwrite or delete commits on the remote. \
    Push new commits without force, or ask the user to do it.";
const DISCARDS_CHANGES: &str = "it discards uncommitted work. \
    Set the changes aside with `git stash push`, or undo them with the edit tool.";
const DELETES_UNTRACKED: &str = "it deletes untracked files for good. \
    List them with `git clean -n`, or set them aside with `git stash -u`.";
const DELETES_BRANCH: &str = "it can lose commits that are not merged. \
    Use `git branch -d` or `-m`, or ask the user.";
const DESTROYS_HISTORY: &str =
    "it destroys saved work or the means to recover it. Leave it in place, or ask the user.";
const FORCES: &str =
    "`--force` overrides Git's own checks. Run it without, and deal with what Git reports.";

/// Why the built-in rules refuse `git` with these arguments, if they do.
pub fn objection(arguments: &[Word]) -> Option<&'static str> {
    let (_, command) = Options::leading(arguments, GIT_VALUED_OPTIONS);
    let (subcommand, arguments) = command.split_first()?;
    let options = Options::anywhere(arguments, valued_options(&subcommand.text));
    let (is_refused, objection) = match subcommand.as_str() {
        "push" => (push_rewrites(&options), REWRITES_REMOTE),
        "reset" => (options.has("--hard"), DISCARDS_CHANGES),
        "checkout" => (checkout_discards(&options), DISCARDS_CHANGES),
        "switch" => (options.has("-f --discard-changes"), DISCARDS_CHANGES),
        "restore" => (restore_discards(&options), DISCARDS_CHANGES),
        "rm" => (
            options.has("-f") && !options.has("--cached"),
            DISCARDS_CHANGES,
        ),
        "worktree" => (
            options.starts_with("remove") && options.has("-f"),
            DISCARDS_CHANGES,
        ),
        "clean" => (
            options.has("-f --force") && !options.has("-n --dry-run"),
            DELETES_UNTRACKED,
        ),
        "branch" => (options.has("-D -f"), DELETES_BRANCH),
        "update-ref" => (options.has("-d"), DELETES_BRANCH),
        "stash" => (
            options.starts_with("clear") || options.starts_with("drop"),
            DESTROYS_HISTORY,
        ),
        "reflog" => (
            options.starts_with("expire") || options.starts_with("delete"),
            DESTROYS_HISTORY,
        ),
        "gc" => (
            options
                .values("--prune")
                .any(|age| is_listed("now all", &age.text)),
            DESTROYS_HISTORY,
        ),
        "filter-branch" | "filter-repo" => (true, DESTROYS_HISTORY),
        _ => (false, FORCES),
    };
    is_refused
        .then_some(objection)
        .or(options.has("--force").then_some(FORCES))
}

/// Whether a Bash line would change git's stash.
pub fn uses_stash(line: &str, cwd: &Path, home: &Path) -> bool {
    let invocations = shell::invocations(line, cwd, home).unwrap_or_default();
    invocations
        .iter()
        .filter(|invocation| invocation.program() == "git")
        .any(|invocation| {
            let (_, command) = Options::leading(invocation.arguments(), GIT_VALUED_OPTIONS);
            let options = Options::anywhere(command, "");
            options.starts_with("stash")
                && !options.starts_with("stash list")
                && !options.starts_with("stash show")
        })
}

/// The options whose value could be mistaken for an option or a path.
fn valued_options(subcommand: &str) -> &'static str {
    match subcommand {
        "checkout" => "-b -B --orphan",
        "switch" => "-c -C --create --orphan",
        "restore" => "-s --source",
        "push" => "-o --push-option",
        "branch" => "-u",
        _ => "-m -e -S -G --message --grep",
    }
}

fn push_rewrites(options: &Options) -> bool {
    let forces_or_deletes = |refspec: &&Word| refspec.text.starts_with(['+', ':']);
    options.has("-f -d --force --force-with-lease --delete --mirror --prune")
        || options.operands.iter().any(forces_or_deletes)
}

/// A single operand is taken for a branch, unless no branch could have that name.
fn checkout_discards(options: &Options) -> bool {
    let is_path = |operand: &&Word| {
        let text = operand.as_str();
        text.starts_with(['.', '/', ':']) || text.ends_with('/') || text.contains('*')
    };
    let names_paths = options.after_separator > 0
        || options.operands.len() > 1
        || options.operands.iter().any(is_path);
    let resolves_conflict = options.has("--ours --theirs");
    options.has("-f --force") || (names_paths && !resolves_conflict)
}

fn restore_discards(options: &Options) -> bool {
    options.has("-W --worktree") || !options.has("-S --staged --ours --theirs")
}
