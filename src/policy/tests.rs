//! Every command here is only ever judged as text.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::shell::{self, Redirection, UNKNOWN};
use super::{CommandPolicy, Guard};
use crate::testing::{seeded, typed};

const PROTECTED: &str = "Use the backlog tool.";

/// A home folder with a project in it, which has one backlog item for wildcards to find.
struct Project {
    home: TempDir,
    policies: BTreeMap<String, CommandPolicy>,
}

impl Project {
    const BACKLOG: &str = "app/.context/project/backlog";

    fn new() -> Self {
        Self::with_policies(json!({}))
    }

    fn with_policies(policies: Value) -> Self {
        let home = TempDir::new().unwrap();
        let backlog = home.path().join(Self::BACKLOG);
        std::fs::create_dir_all(&backlog).unwrap();
        std::fs::write(backlog.join("B-1.json"), "{}").unwrap();
        let policies = typed(policies);
        Self { home, policies }
    }

    fn ask(&self, check: impl FnOnce(&Guard) -> Option<String>) -> Option<String> {
        let backlog = self.home.path().join(Self::BACKLOG);
        check(&Guard {
            cwd: &self.home.path().join("app"),
            home: self.home.path(),
            protected: &|path| {
                assert!(path.has_root(), "{path:?}");
                path.starts_with(&backlog).then(|| PROTECTED.to_owned())
            },
            policies: &self.policies,
        })
    }

    fn bash(&self, command: &str) -> Option<String> {
        self.ask(|guard| guard.check_bash(command))
    }

    fn powershell(&self, command: &str) -> Option<String> {
        self.ask(|guard| guard.check_powershell(command))
    }
}

/// The commands under `[section]` in commands.txt.
fn table(section: &str) -> Vec<String> {
    let heading = format!("[{section}]");
    let lines = include_str!("commands.txt").lines();
    let lines = lines.skip_while(|line| *line != heading).skip(1);
    let mut commands: Vec<String> = Vec::new();
    for line in lines.take_while(|line| !line.is_empty()) {
        match line.strip_prefix("  ") {
            Some(more) => commands.last_mut().unwrap().extend(["\n", more]),
            None => commands.push(line.to_owned()),
        }
    }
    commands
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[test]
fn everyday_commands_pass() {
    let project = Project::new();
    let bash = table("everyday");
    assert!(bash.len() >= 200);
    let refused: Vec<_> = bash
        .iter()
        .filter_map(|command| Some((command, project.bash(command)?)))
        .collect();
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
fn dangerous_commands_are_refused_by_a_rule() {
    let project = Project::new();
    let mut commands = table("dangerous");
    assert!(commands.len() >= 100);
    let is_by_rule = |reason: String| reason == PROTECTED || reason.contains("` is refused: ");
    commands.retain(|command| !project.bash(command).is_some_and(is_by_rule));
    assert!(commands.is_empty(), "{commands:#?}");
}

#[test]
fn malformed_commands_are_refused() {
    let project = Project::new();
    for command in table("malformed") {
        let reason = project.bash(&command).unwrap_or_default();
        assert!(reason.contains("not valid Bash"), "{command}: {reason}");
    }
}

#[test]
fn powershell_has_a_deny_list() {
    let project = Project::new();
    for command in table("everyday powershell") {
        assert_eq!(project.powershell(&command), None, "{command}");
    }
    for command in table("dangerous powershell") {
        assert!(project.powershell(&command).is_some(), "{command}");
    }
}

#[test]
fn a_reason_names_the_offending_part_and_another_way() {
    assert_eq!(
        Project::new()
            .bash("make && sudo tail -f \"$log\"")
            .unwrap(),
        "`tail -f …` is refused: it follows the file and never ends. \
         Read the last lines once, as with `tail -n 100`."
    );
}

#[test]
fn policies_add_and_waive_rules() {
    let project = Project::with_policies(json!({
        "npm": { "blockedFlags": ["publish", "--tag", "-g"] },
        "Terraform.exe": { "blocked": true },
        "rm": { "allowed": true, "blockedFlags": ["-r"] },
        "watch": { "allowed": true },
    }));
    for command in ["npm test --tags", "rm -f x", "watch ls", "echo terraform"] {
        assert_eq!(project.bash(command), None, "{command}");
    }
    for command in [
        "npm publish",
        "npm i --tag=x",
        "npm i -Dg x",
        "env terraform plan",
        "rm -fr x",
    ] {
        assert!(project.bash(command).unwrap().contains("policy blocks"));
    }
    assert!(project.powershell("terraform plan").is_some());
    assert!(project.bash("watch git push -f").is_some());
    assert_eq!(project.bash("rm .context/*/backlog/*").unwrap(), PROTECTED);
}

#[test]
fn the_list_has_programs_folders_and_redirections() {
    let line =
        "cd src && sudo ls ~ \"$x\"/{a,b} 2>/dev/null; (cd ..; wc <in 2>&1) >out; sort $(pwd)";
    let describe = |invocation: &shell::Invocation| {
        let files = invocation.redirections.iter().map(|file| match file {
            Redirection::Read(file) => format!(" <{}", file.text),
            Redirection::Write(file) => format!(" >{}", file.text),
        });
        let files: String = files.collect();
        format!(
            "{}: {}{files}",
            invocation.folder.display(),
            invocation.show()
        )
        .replace('\\', "/")
    };
    let list = shell::invocations(line, Path::new("/app"), Path::new("/home")).unwrap();
    assert_eq!(
        list.iter().map(describe).collect::<Vec<_>>(),
        [
            "/app: cd src",
            "/app/src: sudo ls /home …/a …/b >/dev/null",
            "/app/src: ls /home …/a …/b",
            "/app/src:  >out",
            "/app/src: cd ..",
            "/app: wc <in",
            "/app/src: pwd",
            "/app/src: sort /app/src",
        ]
    );
    let known = list[2].words.iter().map(shell::Word::is_known);
    assert_eq!(known.collect::<Vec<_>>(), [true, true, false, false]);
}

#[test]
fn a_large_here_document_passes() {
    let project = Project::new();
    let text = "if (it's) { rm(\"$name\", ${other}); } // filler\n".repeat(25_000);
    assert!(text.len() > 1 << 20);
    for delimiter in ["'EOF'", "EOF"] {
        assert_eq!(
            project.bash(&format!("cat > big.js <<{delimiter}\n{text}EOF")),
            None
        );
    }
}

#[test]
fn input_past_a_limit_is_refused_on_a_small_stack() {
    let openers = [
        "(",
        "( ",
        "{ ",
        "$(",
        "\"$(",
        "${a:-",
        "$((",
        "<(",
        "a=(",
        "@(",
        "f() ",
        "if ",
        "case a in a) ",
        "for a in b; do ",
        "cat <<A\n$(",
        "sudo ",
        "eval ",
        "xargs ",
        "find -exec ",
    ];
    let mut lines: Vec<_> = openers.iter().map(|opener| opener.repeat(500)).collect();
    let doubling_calls = (0..40).map(|n| format!("f{}() {{ f{n}; f{n}; }}; ", n + 1));
    lines.extend([
        "x".repeat(5 << 20),
        "a;".repeat(200_000),
        format!("a=xx; {}", "a=$a$a; ".repeat(60)),
        "a='eval $a'; eval $a".to_owned(),
        doubling_calls.collect(),
    ]);
    let judge = move || {
        let project = Project::new();
        for line in lines {
            let reason = project.bash(&line).unwrap_or_default();
            assert!(reason.contains("to check"), "{line:.40}: {reason}");
        }
    };
    // Half of the stack that the guard runs on.
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    thread.spawn(judge).unwrap().join().unwrap();
}

/// Ways to run the line that takes the place of `LINE`, or its quoted form that of `QUOTED`.
const WRAPPERS: &[&str] = &[
    "( LINE\n)",
    "{ LINE\n} 2>&1 | cat",
    "true && LINE",
    "echo \"$( LINE\n)\"",
    "cat <( LINE\n)",
    "if true; then LINE\nfi",
    "for item in 1 2; do LINE\ndone",
    "case a in a) LINE\n;; esac",
    "bash -c QUOTED",
    "eval QUOTED",
    "echo QUOTED | sh",
    "zsh <<< QUOTED",
    "sudo -u root env A=1 sh -ec QUOTED",
    "nohup nice -n 1 timeout 5 bash -lc QUOTED &",
    "ls | xargs -n 1 sh -c QUOTED",
    "find . -exec sh -c QUOTED \\;",
    "time command exec bash -c QUOTED",
];

fn wrapped(command: String, wrappers: &[&str]) -> String {
    wrappers.iter().fold(command, |line, wrapper| {
        if wrapper.contains("QUOTED") {
            wrapper.replace("QUOTED", &quoted(&line))
        } else {
            wrapper.replace("LINE", &line)
        }
    })
}

fn shell_like_text() -> impl Strategy<Value = String> {
    let fragments = "$( ${ $(( (( ( ) { } [[ ]] ' \" ` \\ $' $ <<A <<- <<< < > >& | & ; ;; = \
        a=( # ~ * , A é -é -c -I {} .. / 1 @ \\x if then fi for in do done case esac \
        function f() f sh eval env xargs find -exec cd cp git tar echo shift pwsh";
    let fragments = fragments.split(' ').chain(["\n", UNKNOWN]);
    let fragment = prop::sample::select(fragments.collect::<Vec<_>>());
    let spaced = (fragment, " ?").prop_map(|(fragment, blank)| format!("{fragment}{blank}"));
    prop::collection::vec(spaced, 0..16).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn wrappers_keep_a_command_refused(
        command in prop::sample::select(table("dangerous")),
        wrappers in prop::collection::vec(prop::sample::select(WRAPPERS), 1..5),
    ) {
        // An outer `find` would fill in the `{}` that is meant for an inner one.
        prop_assume!(!command.starts_with("find .context"));
        let line = wrapped(command, &wrappers);
        let reason = Project::new().bash(&line).unwrap_or_default();
        prop_assert!(reason == PROTECTED || reason.contains("` is refused: "), "{line}: {reason}");
    }

    #[test]
    fn wrappers_keep_a_command_passing(
        command in prop::sample::select(table("everyday")),
        wrappers in prop::collection::vec(prop::sample::select(WRAPPERS), 1..5),
    ) {
        prop_assert_eq!(Project::new().bash(&wrapped(command, &wrappers)), None);
    }

    #[test]
    fn a_command_that_is_only_echoed_passes(command in prop::sample::select(table("dangerous"))) {
        prop_assert_eq!(Project::new().bash(&format!("echo {}", quoted(&command))), None);
    }

    #[test]
    fn no_text_panics(
        lines in prop::collection::vec(prop_oneof![shell_like_text(), any::<String>()], 8),
    ) {
        let project = Project::new();
        for line in lines {
            project.bash(&line);
            project.powershell(&line);
        }
    }
}
