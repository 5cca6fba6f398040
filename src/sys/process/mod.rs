//! A child process together with everything that it starts.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
pub mod run;

use std::collections::BTreeMap;
use std::future::Future;
use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// Lists the trees that a process belongs to, outermost first. Children inherit it, so it finds
/// those that leave their process group.
const TREES_VARIABLE: &str = "PI_BOSUN_TREES";

/// A program to run, without a shell.
pub struct Program<'a> {
    /// A path, or a name to look up on `PATH`.
    pub command: &'a str,
    /// Its arguments.
    pub args: &'a [String],
    /// Laid over this process's environment.
    pub env: &'a BTreeMap<String, String>,
    /// Where it runs.
    pub cwd: &'a Path,
}

/// Our ends of a child's standard streams.
pub struct Pipes {
    /// What the child reads.
    pub stdin: ChildStdin,
    /// What the child writes.
    pub stdout: ChildStdout,
    /// The child's diagnostics.
    pub stderr: ChildStderr,
}

/// A running program and its descendants. They end with this process, however it ends.
pub struct ProcessTree(platform::Tree);

impl ProcessTree {
    /// Starts `program`.
    pub fn spawn(program: &Program<'_>) -> io::Result<(Self, Pipes)> {
        let id = uuid::Uuid::new_v4().simple().to_string();
        let mut trees = enclosing_trees();
        trees.push(id.clone());

        let mut command = Command::new(platform::resolve(program)?);
        command
            .args(program.args)
            .envs(program.env)
            .env(TREES_VARIABLE, trees.join(":"))
            .current_dir(program.cwd)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let (tree, pipes) = platform::Tree::spawn(command, id)?;
        Ok((Self(tree), pipes))
    }

    /// The process id of the program itself.
    pub fn pid(&self) -> u32 {
        self.0.pid()
    }

    /// Waits until the program is gone. Its descendants may still run.
    pub async fn exited(&mut self) -> Option<ExitStatus> {
        self.0.exited().await
    }

    /// Asks every process to stop, and kills what is left after `grace`.
    /// Returns how the program itself ended, if that is known.
    pub async fn end(self, grace: Duration) -> Option<ExitStatus> {
        self.0.end(grace).await
    }
}

/// Kills each process that has `mark` in its environment. Only Linux can tell which do.
pub fn kill_marked(mark: &str) {
    #[cfg(target_os = "linux")]
    platform::kill_marked(mark);
    #[cfg(not(target_os = "linux"))]
    let _ = mark;
}

/// How many of our trees this process itself runs in.
pub fn nesting_depth() -> usize {
    enclosing_trees().len()
}

/// The tasks that own process trees, so that one call can end them all and wait.
#[derive(Clone, Default)]
pub struct Supervisor {
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Supervisor {
    /// A token that fires when this supervisor closes, or earlier if its holder cancels it.
    pub fn stop_token(&self) -> CancellationToken {
        self.closing.child_token()
    }

    /// Runs a task that [`Supervisor::close`] waits for.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(task);
    }

    /// Fires every token and waits for every task.
    pub async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

fn enclosing_trees() -> Vec<String> {
    let trees = std::env::var(TREES_VARIABLE).unwrap_or_default();
    trees.split_terminator(':').map(str::to_owned).collect()
}

fn take_pipes(child: &mut dyn process_wrap::tokio::ChildWrapper) -> Pipes {
    Pipes {
        stdin: child.stdin().take().expect("stdin is piped"),
        stdout: child.stdout().take().expect("stdout is piped"),
        stderr: child.stderr().take().expect("stderr is piped"),
    }
}
