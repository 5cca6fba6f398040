use std::fs;

use tempfile::TempDir;

use super::*;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";

/// A repository in the middle of the user's work: one change staged, one not, and one file new.
struct Project {
    home: TempDir,
    top: PathBuf,
}

impl Project {
    fn new() -> Self {
        let project = Self::empty();
        for name in ["lines", "staged", "dirty", "old"] {
            write(&project.top, name, LINES);
        }
        write(&project.top, ".gitignore", ".env\n");
        project.git(&["add", "."]);
        project.git(&["commit", "--no-gpg-sign", "-m", "Start"]);
        write(&project.top, "staged", "staged\n");
        project.git(&["add", "staged"]);
        for name in ["dirty", "untracked", ".env"] {
            write(&project.top, name, name);
        }
        project
    }

    fn empty() -> Self {
        let home = TempDir::new().unwrap();
        let top = home.path().join("my project");
        fs::create_dir(&top).unwrap();
        Checkout(&top).run(&["init"]).unwrap();
        Self { home, top }
    }

    fn git(&self, args: &[&str]) -> String {
        Checkout(&self.top).run(args).unwrap()
    }

    fn worktree(&self) -> Worktree {
        let worktree = Worktree::plan(&self.top, self.home.path(), "worker-1").unwrap();
        worktree.create().unwrap();
        write(&worktree.cwd, "made-by-setup", "");
        worktree.end_set_up().unwrap();
        worktree
    }

    /// What is the user's alone.
    fn index_and_branch(&self) -> (Vec<u8>, String) {
        let head = self.git(&["log", "--format=%H", "HEAD"]) + &self.git(&["symbolic-ref", "HEAD"]);
        (fs::read(self.top.join(".git/index")).unwrap(), head)
    }

    fn branches(&self) -> String {
        self.git(&["branch", "--list", "--format=%(refname:short)", "bosun/*"])
    }
}

fn write(folder: &Path, name: &str, text: &str) {
    fs::create_dir_all(folder.join(name).with_file_name("")).unwrap();
    fs::write(folder.join(name), text).unwrap();
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap_or_else(|_| "missing".to_owned())
}

#[test]
fn work_is_merged_into_the_files_and_nothing_else_changes() {
    let project = Project::new();
    let before = project.index_and_branch();
    let (one, other) = (project.worktree(), project.worktree());
    let seen = ["staged", "dirty", "untracked", ".env"].map(|name| read(&one.cwd, name));
    assert_eq!(seen, ["staged\n", "dirty", "untracked", "missing"]);

    write(&one.cwd, "lines", &LINES.replace('1', "one"));
    write(&one.cwd, "new/ü b.bin", "\0\x01");
    fs::remove_file(one.cwd.join("old")).unwrap();
    write(&other.cwd, "lines", &LINES.replace('4', "other"));
    Checkout(&other.path)
        .run(&["checkout", "-b", "side"])
        .unwrap();
    Checkout(&other.path)
        .run(&["commit", "--no-gpg-sign", "-am", "Mine"])
        .unwrap();
    write(&project.top, "lines", &LINES.replace('7', "user"));
    for worktree in [&one, &other] {
        worktree.hand_in("Work").unwrap();
        assert_eq!(worktree.close().unwrap(), None);
        assert!(!worktree.path.exists());
    }

    let after = ["lines", "new/ü b.bin", "old", "dirty", "made-by-setup"]
        .map(|name| read(&project.top, name));
    assert_eq!(
        after,
        [
            "one\n2\n3\nother\n5\n6\nuser\n",
            "\0\x01",
            "missing",
            "dirty",
            "missing"
        ]
    );
    assert_eq!(
        (project.index_and_branch(), project.branches()),
        (before, String::new())
    );
}

#[test]
fn what_would_overwrite_the_users_files_stays_on_its_branch() {
    for name in ["dirty", "both-new", ".env", ".env/inside"] {
        let project = Project::new();
        let worktree = project.worktree();
        let own_name = name.trim_end_matches("/inside");
        write(&project.top, own_name, "user");
        for name in [name, "lines", ".gitignore"] {
            write(&worktree.cwd, name, "teammate");
        }

        let refusal = worktree.hand_in("Work").unwrap_err().message;
        assert!(
            refusal.contains(&worktree.branch) && refusal.contains(name),
            "{refusal}"
        );
        assert_eq!(
            [read(&project.top, own_name), read(&project.top, "lines")],
            ["user", LINES]
        );
        assert!(
            worktree
                .close()
                .unwrap()
                .unwrap()
                .contains(&worktree.branch)
        );
        assert!(!worktree.path.exists());
        assert_eq!(
            project.git(&["show", &format!("{}:{name}", worktree.branch)]),
            "teammate"
        );
    }
}

#[test]
fn a_repository_made_inside_it_is_not_lost() {
    let project = Project::new();
    let worktree = project.worktree();
    let inner = worktree.cwd.join("inner");
    write(&inner, "file", "work");
    for args in [
        &["init"][..],
        &["add", "."],
        &["commit", "--no-gpg-sign", "-m", "Work"],
    ] {
        Checkout(&inner).run(args).unwrap();
    }
    assert!(
        worktree
            .hand_in("Work")
            .unwrap_err()
            .message
            .contains("inner")
    );
    assert!(worktree.close().unwrap().unwrap().contains("worktrees"));
    assert_eq!(read(&inner, "file"), "work");
}

#[test]
fn a_later_task_starts_from_the_files_as_they_are_by_then() {
    let project = Project::new();
    let worktree = project.worktree();
    for round in ["first", "second"] {
        write(&worktree.cwd, "lines", round);
        worktree.hand_in("Work").unwrap();
        write(&project.top, "dirty", round);
        worktree.catch_up().unwrap();
        let seen = ["lines", "dirty", "made-by-setup"].map(|name| read(&worktree.cwd, name));
        assert_eq!(seen, [round, round, ""]);
        assert!(!worktree.has_work().unwrap());
    }
    project.git(&["checkout", "lines"]);
    worktree.catch_up().unwrap();
    assert_eq!(read(&worktree.cwd, "lines"), LINES);
}

#[test]
fn a_subfolder_of_a_repository_with_no_commit_will_do() {
    let project = Project::empty();
    let subfolder = project.top.join("app");
    fs::create_dir(&subfolder).unwrap();
    let worktree = Worktree::plan(&subfolder, project.home.path(), "worker-1").unwrap();
    worktree.create().unwrap();
    worktree.end_set_up().unwrap();
    write(&worktree.cwd, "file", "work");
    worktree.hand_in("Work").unwrap();
    assert_eq!(read(&subfolder, "file"), "work");

    let outside = Worktree::plan(project.home.path(), project.home.path(), "worker-1");
    assert!(
        outside
            .err()
            .unwrap()
            .message
            .contains("not a git repository")
    );
}

#[test]
fn a_folder_may_become_a_file_and_a_file_a_folder() {
    let project = Project::new();
    write(&project.top, "folder/deep/file", "");
    let worktree = project.worktree();
    fs::remove_dir_all(worktree.cwd.join("folder")).unwrap();
    fs::remove_file(worktree.cwd.join("old")).unwrap();
    for name in ["folder", "old/file"] {
        write(&worktree.cwd, name, name);
    }
    worktree.hand_in("Work").unwrap();
    assert_eq!(
        ["folder", "old/file"].map(|name| read(&project.top, name)),
        ["folder", "old/file"]
    );
}

#[cfg(unix)]
#[test]
fn the_users_line_ends_and_modes_are_kept() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new();
    project.git(&["config", "core.autocrlf", "input"]);
    write(&project.top, "lines", "1\r\n2\r\n");
    let set_mode =
        |path: PathBuf, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    set_mode(project.top.join("lines"), 0o600);
    let worktree = project.worktree();
    write(&worktree.cwd, "lines", "1\ntwo\n");
    set_mode(worktree.cwd.join("old"), 0o755);
    std::os::unix::fs::symlink("lines", worktree.cwd.join("link")).unwrap();
    worktree.hand_in("Work").unwrap();

    let mode = |name| {
        project
            .top
            .join(name)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    assert_eq!(
        (
            read(&project.top, "link"),
            mode("lines"),
            mode("old") & 0o100
        ),
        ("1\r\ntwo\r\n".to_owned(), 0o600, 0o100)
    );
}

#[cfg(unix)]
#[test]
fn a_filter_that_strips_or_fails_costs_the_user_nothing() {
    for (key, command) in [("clean", "grep -v output"), ("smudge", "false")] {
        let project = Project::new();
        write(&project.top, ".gitattributes", "notebook filter=odd\n");
        write(&project.top, "notebook", "code\noutput\n");
        for (key, value) in [("clean", "cat"), ("smudge", "cat"), ("required", "true")] {
            project.git(&["config", &format!("filter.odd.{key}"), value]);
        }
        if key == "clean" {
            project.git(&["config", "filter.odd.clean", command]);
        }
        let worktree = project.worktree();
        project.git(&["config", &format!("filter.odd.{key}"), command]);
        for name in ["lines", "notebook"] {
            write(&worktree.cwd, name, "new\n");
        }
        assert!(
            worktree
                .hand_in("Work")
                .unwrap_err()
                .message
                .contains("notebook")
        );
        assert_eq!(
            ["lines", "notebook"].map(|name| read(&project.top, name)),
            [LINES, "code\noutput\n"]
        );
    }
}

#[test]
fn work_in_a_submodule_or_on_a_branch_that_was_left_is_kept() {
    let project = Project::new();
    let inner = project.top.join("lib");
    write(&inner, "file", "");
    for args in [
        &["init"][..],
        &["add", "."],
        &["commit", "--no-gpg-sign", "-m", "Lib"],
    ] {
        Checkout(&inner).run(args).unwrap();
    }
    project.git(&["init", "no-commit-yet"]);
    project.git(&["config", "submodule.recurse", "true"]);
    let (one, other) = (project.worktree(), project.worktree());
    let stranded =
        ["lib/new", ".env", "lines"].map(|name| one.would_strand(name.as_ref()).unwrap());
    assert_eq!(stranded, [true, true, false]);
    write(&one.cwd, "lib/new", "work");
    assert!(
        one.hand_in("Work")
            .unwrap_err()
            .message
            .contains("submodule lib")
    );
    assert!(one.close().unwrap().is_some() && read(&one.cwd, "lib/new") == "work");

    write(&other.cwd, "lines", "work");
    other
        .own()
        .run(&["commit", "--no-gpg-sign", "-am", "Mine"])
        .unwrap();
    other.own().run(&["switch", "--detach", "HEAD~1"]).unwrap();
    assert!(other.close().unwrap().unwrap().contains(&other.branch));
}

#[test]
fn untracking_a_file_does_not_delete_it_and_a_commit_that_was_left_is_kept() {
    let project = Project::new();
    let worktree = project.worktree();
    let git = |args: &[&str]| worktree.own().run(args).unwrap();
    write(&worktree.cwd, "lines", "left behind");
    git(&["commit", "--no-gpg-sign", "-am", "Mine"]);
    git(&["switch", "-c", "other", "HEAD~1"]);
    git(&["rm", "--cached", "dirty", "untracked"]);
    write(&worktree.cwd, ".gitignore", ".env\ndirty\nuntracked\n");
    worktree.hand_in("Work").unwrap();
    worktree.close().unwrap();

    assert_eq!(
        ["dirty", "untracked"].map(|name| read(&project.top, name)),
        ["dirty", "untracked"]
    );
    assert_eq!(
        project.git(&["show", &format!("{}:lines", project.branches())]),
        "left behind"
    );
}
