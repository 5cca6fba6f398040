//! How to start one agent.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::error::{ErrorKind, Result};
use crate::sys::process::{Pipes, ProcessTree, Program};

/// How long an agent may take over a request that needs neither a model nor a person.
pub const DEFAULT_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

/// An agent's command line, and how to treat it once it runs.
#[derive(Clone)]
pub struct Launch {
    /// What messages call the agent.
    pub name: String,
    /// The program, run without a shell.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Laid over this process's environment.
    pub env: BTreeMap<String, String>,
    /// The method to pass to `authenticate` when the agent asks for a sign-in.
    pub auth_method: Option<String>,
    /// The limit on every request but a prompt and a sign-in.
    pub handshake_timeout: Duration,
    /// Whether diagnostics and the agent's stderr go to our stderr.
    pub debug: bool,
}

impl Launch {
    pub(super) fn spawn(&self, cwd: &Path) -> Result<(ProcessTree, Pipes)> {
        let program = Program {
            command: &self.command,
            args: &self.args,
            env: &self.env,
            cwd,
        };
        ProcessTree::spawn(&program).map_err(|error| {
            let cause = self.explain(&error, cwd);
            ErrorKind::Spawn.because(format!("Could not start {}: {cause}", self.name))
        })
    }

    fn explain(&self, error: &io::Error, cwd: &Path) -> String {
        let command = &self.command;
        // The system reports a missing folder just as it does a missing program.
        if !cwd.is_dir() {
            return format!("the folder {} does not exist.", cwd.display());
        }
        if error.kind() != io::ErrorKind::NotFound {
            return format!("`{command}`: {error}.");
        }
        let fix = if command.contains([' ', '~', '$']) {
            "It runs without a shell: give a plain path, and put arguments in `args`."
        } else {
            "Install it, or give its full path."
        };
        format!("the command `{command}` was not found. {fix}")
    }
}
