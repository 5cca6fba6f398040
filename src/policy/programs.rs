//! The built-in rules: programs that are refused, always or with certain arguments.
//!
//! An objection completes the sentence "`command` is refused: ".

use super::git;
use super::shell::{Invocation, Options, Word, is_listed};

/// The objection to deleting files.
pub const DELETES: &str = "it deletes files for good. Use `git rm` for tracked files, move others \
    to a temporary folder, or ask the user to delete them.";
/// The objection to changing who may use a file.
pub const CHANGES_ACCESS: &str = "it changes permissions or owners. Run a script through its \
    interpreter, as in `bash script.sh`, or ask the user to make the change.";
/// The objection to formatting and partitioning.
pub const WRITES_DISKS: &str =
    "it can overwrite a disk. Use `cp` or `head -c` for files, and leave disks to the user.";
/// The objection to shutting down.
pub const STOPS_MACHINE: &str = "it stops the machine. Ask the user if a restart is needed.";
/// The objection to ending processes by name or all at once.
pub const KILLS_BROADLY: &str = "it can end processes that are not yours. \
    Find the id of the one you started, and `kill` that.";
/// The objection to following a file.
pub const FOLLOWS: &str =
    "it follows the file and never ends. Read the last lines once, as with `tail -n 100`.";
/// The objection to running code straight from the network.
pub const RUNS_DOWNLOAD: &str =
    "it runs downloaded code unseen. Save the download to a file and read it first.";
/// The objection to a fork bomb.
pub const FORKS_FOREVER: &str =
    "the function starts copies of itself without end. Use a loop with a limit.";

const EDITS: &str = "it opens an editor and waits for keys. Use the edit or write tool.";
const PAGES: &str = "it waits for keys. Use the read tool, `cat` or `head`.";
const MONITORS: &str = "it never ends. Take one reading instead, as with `ps aux`.";
const REPEATS: &str = "it prints without end and agrees to everything. \
    Use the other program's own option, such as `--yes`.";
const PINGS: &str = "it may never end. Give a count instead, as in `ping -c 3`.";
const USERS_DECISION: &str = "that cannot be undone, and is the user's decision. \
    Say that it is ready, and let them do it.";

/// Programs that are refused whatever their arguments.
#[rustfmt::skip]
const ALWAYS: &[(&str, &str)] = &[
    ("rm del erase rd rmdir unlink shred srm rimraf",            DELETES),
    ("chmod chown chgrp chattr setfacl takeown",                 CHANGES_ACCESS),
    ("dd mkfs mke2fs mkswap wipefs blkdiscard",                  WRITES_DISKS),
    ("fdisk sfdisk cfdisk gdisk sgdisk parted diskpart",         WRITES_DISKS),
    ("shutdown reboot poweroff halt",                            STOPS_MACHINE),
    ("killall killall5 pkill",                                   KILLS_BROADLY),
    ("vi vim nvim view vimdiff nano pico emacs visudo sudoedit", EDITS),
    ("less more most",                                           PAGES),
    ("top htop btop atop watch",                                 MONITORS),
    ("yes",                                                      REPEATS),
];

/// Why the built-in rules refuse `invocation`, if they do.
///
/// A program whose name is unknown passes: `$CC` and `$PYTHON` are everyday work.
pub fn objection(invocation: &Invocation) -> Option<&'static str> {
    let program = invocation.program();
    let family = if program.starts_with("mkfs.") {
        "mkfs"
    } else {
        &program
    };
    if let Some((_, objection)) = ALWAYS.iter().find(|(names, _)| is_listed(names, family)) {
        return Some(objection);
    }

    let arguments = invocation.arguments();
    let options = |valued| Options::anywhere(arguments, valued);
    let has_word = |words| arguments.iter().any(|word| is_listed(words, &word.text));
    let (is_refused, objection) = match family {
        "git" => return git::objection(arguments),
        "find" => (has_word("-delete"), DELETES),
        "rsync" => (rsync_deletes(&options("-e")), DELETES),
        "crontab" => (options("-u").has("-r"), DELETES),
        "tail" => (options("-n -c").has("-f -F --follow"), FOLLOWS),
        "journalctl" => (options("-u -n -o -p -t").has("-f --follow"), FOLLOWS),
        "ping" => (options("").has("-t") || has_word("/t"), PINGS),
        "kill" => (kills_all(arguments), KILLS_BROADLY),
        "systemctl" => (has_word("reboot poweroff halt"), STOPS_MACHINE),
        "init" | "telinit" => (has_word("0 6"), STOPS_MACHINE),
        "diskutil" => (
            has_word("eraseDisk eraseVolume zeroDisk partitionDisk"),
            WRITES_DISKS,
        ),
        "gh" => {
            let options = options("-R --repo");
            let is_final = options.starts_with("pr merge") || options.starts_with("repo delete");
            (is_final, USERS_DECISION)
        }
        _ => return None,
    };
    is_refused.then_some(objection)
}

fn rsync_deletes(options: &Options) -> bool {
    let deleting = "--delete --delete-before --delete-during --delete-delay --delete-after \
        --delete-excluded --remove-source-files";
    options.has(deleting) && !options.has("-n --dry-run")
}

/// Process -1 is every process, and 0 is the caller's whole group. `kill -1 42` only signals 42.
fn kills_all(arguments: &[Word]) -> bool {
    let processes = match arguments {
        [option, _signal, processes @ ..] if is_listed("-s -n", &option.text) => processes,
        [signal, processes @ ..] if signal.text.starts_with('-') && !processes.is_empty() => {
            processes
        }
        processes => processes,
    };
    processes.iter().any(|id| is_listed("-1 0", &id.text))
}
