//! A worktree for as long as its teammate lasts. Setting one up can take minutes, so the crew does not wait for it.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::{START, Worktree};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::process::run::Command;
use crate::sys::store::off_thread;

const SETUP_LIMIT: Duration = Duration::from_secs(600);
/// Tells the set-up command where to copy or link ignored files from.
const ORIGIN_VARIABLE: &str = "PI_BOSUN_ORIGIN";

/// Opens and closes one worktree, one at a time.
pub struct Lease {
    worktree: Worktree,
    turn: Mutex<()>,
    stopped: CancellationToken,
}

impl Lease {
    /// Touches no file.
    pub fn new(worktree: Worktree) -> Self {
        Self {
            worktree,
            turn: Mutex::new(()),
            stopped: CancellationToken::new(),
        }
    }

    /// Makes the worktree and runs `setup` in it, unless that was done before a restart.
    pub async fn open(&self, setup: Option<&str>) -> Result<()> {
        let _turn = self.turn.lock().await;
        let stopped = || ErrorKind::Cancelled.because("Its teammate was dismissed.");
        if self.stopped.is_cancelled() {
            return Err(stopped());
        }
        if self.with(Worktree::is_ready).await? {
            return Ok(());
        }
        self.with(Worktree::create).await?;
        let Some(line) = setup else {
            return self.with(|worktree| worktree.mark_ready(START)).await;
        };
        let command = Command::shell(line)
            .with_variable(ORIGIN_VARIABLE, &self.worktree.origin.to_string_lossy());
        let running = command.run(&[], &self.worktree.cwd, SETUP_LIMIT);
        let outcome = self
            .stopped
            .run_until_cancelled(running)
            .await
            .ok_or_else(stopped)??;
        if !outcome.is_success {
            return Err(invalid(format!(
                "bosun.team.worktreeSetup failed.\n{}",
                outcome.output()
            )));
        }
        self.with(Worktree::end_set_up).await
    }

    /// Ends a set-up that is running.
    pub fn stop(&self) {
        self.stopped.cancel();
    }

    /// The teammate is gone for good. Gives a sentence if anything of its worktree is kept.
    pub async fn close(&self) -> Option<String> {
        self.end(Worktree::close).await
    }

    /// The same, where its session has ended and may be resumed.
    pub async fn park(&self) -> Option<String> {
        self.end(Worktree::park).await
    }

    async fn end(&self, how: fn(&Worktree) -> Result<Option<String>>) -> Option<String> {
        self.stop();
        let _turn = self.turn.lock().await;
        self.with(how).await.unwrap_or_else(|error| {
            Some(format!(
                "The worktree {} was left in place. {error}",
                self.worktree.path.display()
            ))
        })
    }

    async fn with<R: Send + 'static>(
        &self,
        job: impl FnOnce(&Worktree) -> R + Send + 'static,
    ) -> R {
        let worktree = self.worktree.clone();
        off_thread(move || job(&worktree)).await
    }
}
