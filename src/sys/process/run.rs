//! Running an installed program to its end.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};

use super::{ProcessTree, Program, platform};
use crate::error::{ErrorKind, IoContext, Result};
use crate::sys::store::off_thread;
use crate::sys::text::{Tail, headline};

const GRACE: Duration = Duration::from_secs(1);

/// A value of `PATH`, less the folders that a project could have filled itself.
#[derive(Clone)]
pub struct SearchPath(String);

/// A program that was found, with its first arguments.
pub struct Command {
    program: String,
    args: Vec<String>,
    /// Laid over this process's environment.
    env: BTreeMap<String, String>,
}

/// How a program ended.
pub struct Outcome {
    /// Whether its status was zero.
    pub is_success: bool,
    /// The end of what it printed.
    pub stdout: String,
    stderr: String,
}

impl SearchPath {
    /// Drops relative folders, and those that `npm run` adds for the project at `root`.
    pub fn new(search_path: &OsStr, root: &Path) -> Self {
        let folders = std::env::split_paths(search_path).filter(|folder| {
            let holds = |owner: &Path| folder.starts_with(owner.join("node_modules"));
            folder.is_absolute() && !root.ancestors().any(holds)
        });
        let joined = std::env::join_paths(folders).unwrap_or_default();
        Self(joined.to_string_lossy().into_owned())
    }

    /// The first program called `name`.
    pub async fn find(&self, name: &str) -> Option<Command> {
        let (search_path, name) = (self.clone(), name.to_owned());
        off_thread(move || {
            let found = which::which_in_global(name, Some(&search_path.0));
            // An empty search path would mean the current folder.
            let program = found.into_iter().flatten().find(|path| path.is_absolute());
            program.map(|program| Command {
                program: program.to_string_lossy().into_owned(),
                args: Vec::new(),
                env: BTreeMap::from([("PATH".to_owned(), search_path.0)]),
            })
        })
        .await
    }
}

impl Command {
    /// A command line of the user's own, for the system's shell and with their whole `PATH`.
    pub fn shell(line: &str) -> Self {
        let (shell, flags) = platform::SHELL;
        let args = flags.iter().chain([&line]).map(ToString::to_string);
        Self {
            program: shell.to_owned(),
            args: args.collect(),
            env: BTreeMap::new(),
        }
    }

    /// This command, with one more variable in its environment.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    /// The program's path.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// This interpreter, running `script`.
    pub fn with_script(mut self, script: &Path) -> Self {
        self.args.push(script.to_string_lossy().into_owned());
        self
    }

    /// Runs it for `limit` at most, and leaves none of its processes behind.
    pub async fn run(&self, args: &[&str], cwd: &Path, limit: Duration) -> Result<Outcome> {
        let mut all_args = self.args.clone();
        all_args.extend(args.iter().map(ToString::to_string));
        let (mut tree, pipes) = ProcessTree::spawn(&Program {
            command: &self.program,
            args: &all_args,
            env: &self.env,
            cwd,
        })
        .while_trying_to("start", Path::new(&self.program))?;

        // A program that asks for input gets none, and does not wait for it.
        drop(pipes.stdin);
        let finish = async {
            let status = tokio::time::timeout(limit, tree.exited()).await;
            tree.end(GRACE).await;
            status
        };
        let patience = limit + 3 * GRACE;
        let (status, stdout, stderr) = tokio::join!(
            finish,
            read_tail(pipes.stdout, patience),
            read_tail(pipes.stderr, patience)
        );
        let status = status.map_err(|_| {
            let name = self.args.last().unwrap_or(&self.program);
            ErrorKind::Timeout.because(format!("{name} did not finish within {limit:?}."))
        })?;
        Ok(Outcome {
            is_success: status.is_some_and(|status| status.success()),
            stdout,
            stderr,
        })
    }
}

impl Outcome {
    /// The end of all that it printed.
    pub fn output(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
            .trim()
            .to_owned()
    }

    /// The line that best explains a failure.
    pub fn complaint(&self) -> String {
        let mut lines = self.stdout.lines().chain(self.stderr.lines());
        let error = lines.find(|line| line.trim_start().starts_with("ERROR"));
        [error.unwrap_or_default(), &self.stderr, &self.stdout]
            .into_iter()
            .map(headline)
            .find(|line| !line.is_empty())
            .unwrap_or_else(|| "it gave no reason.".to_owned())
    }
}

/// Gives up after `patience`, as a process that got away could hold the pipe open for good.
async fn read_tail(mut pipe: impl AsyncRead + Unpin, patience: Duration) -> String {
    let mut tail = Tail::<8192>::default();
    let mut chunk = vec![0; 8192];
    let read_all = async {
        while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
            tail.push(&String::from_utf8_lossy(&chunk[..length]));
        }
    };
    tokio::time::timeout(patience, read_all).await.ok();
    tail.show()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_program_that_hangs_is_ended() {
        let search_path = SearchPath("/bin:/usr/bin".to_owned());
        let sleep = search_path.find("sleep").await.unwrap();
        let outcome = sleep
            .run(&["60"], Path::new("/"), Duration::from_millis(20))
            .await;
        assert_eq!(outcome.err().unwrap().kind, ErrorKind::Timeout);
    }

    #[test]
    fn a_project_has_no_say_in_the_search_path() {
        let given = OsStr::new(".:/home/a/node_modules/.bin::/usr/bin:bin");
        assert_eq!(SearchPath::new(given, Path::new("/home/a/b")).0, "/usr/bin");
    }
}
