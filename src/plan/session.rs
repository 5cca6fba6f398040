//! A running workflow: its commands in order, the watch on `status.json`, the bridge and the check.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use super::bridge::{Audience, Bridge, Environment};
use super::gate::Call;
use super::settings::Settings;
use super::workflow::{Command, Reply, Workflow};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::process::run::{self, SearchPath};
use crate::sys::store::Queue;
use crate::sys::watch;

const RETRY_DELAY: Duration = Duration::from_secs(1);

/// What a session starts from.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    cwd: PathBuf,
    /// Gives the folder its name.
    session_file: Option<PathBuf>,
    /// Pi's settings files, each over those before it.
    #[serde(default)]
    settings_files: Vec<PathBuf>,
    env: Environment,
    #[serde(default)]
    has_team: bool,
}

/// One session's plan, for asynchronous callers.
pub struct Session {
    options: Options,
    settings: Settings,
    /// Opened by the first command, so that the disk is read off the caller's thread.
    workflow: Queue<Slot>,
    /// Called when `status.json` has changed. The embedder answers with [`Command::Refresh`], so
    /// that all replies come in one order.
    on_change: Arc<dyn Fn() + Send + Sync>,
    watcher: Mutex<Option<AbortOnDropHandle<()>>>,
    /// Calls `on_change` a while after a file could not be written.
    retry: Mutex<Option<AbortOnDropHandle<()>>>,
    bridge: Mutex<Option<Bridge>>,
    stop_check: Notify,
}

enum Slot {
    Unopened,
    Open(Box<Workflow>),
    Closed,
}

impl Session {
    /// Reads the settings, and starts nothing.
    pub fn new(options: Options, on_change: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            settings: Settings::read(&options.settings_files),
            options,
            workflow: Queue::new(Slot::Unopened),
            on_change: Arc::new(on_change),
            watcher: Mutex::default(),
            retry: Mutex::default(),
            bridge: Mutex::default(),
            stop_check: Notify::new(),
        }
    }

    /// What is wrong in the settings.
    pub fn problems(&self) -> &[String] {
        &self.settings.problems
    }

    /// Why `call` has to wait for approval, if it does.
    pub fn objection(&self, call: &Call) -> Option<String> {
        call.objection(&self.settings, &std::env::home_dir().unwrap_or_default())
    }

    /// Obeys a command, after those before it.
    pub async fn handle(&self, command: Command) -> Result<Reply> {
        let handle = |workflow: &mut Workflow| (workflow.handle(command), workflow.watched_file());
        let (mut reply, watched_file) = self.with(handle).await?;
        self.watch(watched_file);
        let on_change = self.on_change.clone();
        let try_again = async move {
            tokio::time::sleep(RETRY_DELAY).await;
            on_change();
        };
        *self.retry.lock() = reply
            .is_behind
            .then(|| AbortOnDropHandle::new(tokio::spawn(try_again)));
        for notice in reply.notices.drain(..) {
            self.bridge
                .lock()
                .get_or_insert_with(|| self.start_bridge())
                .send(notice);
        }
        Ok(reply)
    }

    /// Runs the user's check, if there is one and `command` would end the plan.
    pub async fn check_before(&self, command: Command) -> Result<()> {
        let stopped = self.stop_check.notified();
        let Some(line) = self
            .settings
            .check
            .as_ref()
            .filter(|line| !line.trim().is_empty())
        else {
            return Ok(());
        };
        if !self
            .with(move |workflow| workflow.would_finish(&command))
            .await?
        {
            return Ok(());
        }
        let check = run::Command::shell(line);
        let outcome = tokio::select! {
            outcome = check.run(&[], &self.options.cwd, self.settings.check_timeout) => outcome,
            () = stopped => return Err(ErrorKind::Cancelled.because("The check was stopped.")),
        };
        let cause = match outcome {
            Ok(outcome) if outcome.is_success => return Ok(()),
            Ok(outcome) => outcome.output(),
            Err(error) => error.message,
        };
        Err(invalid(format!(
            "The check `{line}` failed, so the walkthrough was not saved. Fix the cause and try again, or tell the user.\n{cause}"
        )))
    }

    /// Ends a check that is running.
    pub fn stop_check(&self) {
        self.stop_check.notify_waiters();
    }

    /// Lets go of the folder. What is on disk stays, so that the plan can be resumed.
    pub async fn close(&self) {
        self.stop_check();
        self.workflow.run(|slot| *slot = Slot::Closed).await;
        self.watch(None);
        let bridge = self.bridge.lock().take();
        if let Some(bridge) = bridge {
            bridge.close().await;
        }
    }

    async fn with<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Workflow) -> R + Send + 'static,
    ) -> Result<R> {
        let Options {
            cwd,
            session_file,
            has_team,
            ..
        } = &self.options;
        let (cwd, session_file, has_team) = (cwd.clone(), session_file.clone(), *has_team);
        let settings = self.settings.clone();
        let work = move |slot: &mut Slot| {
            if matches!(slot, Slot::Unopened) {
                *slot = Slot::Open(Box::new(Workflow::open(
                    &cwd,
                    session_file.as_deref(),
                    settings,
                    has_team,
                )?));
            }
            match slot {
                Slot::Open(workflow) => Ok(job(workflow)),
                _ => Err(ErrorKind::Closed.because("The session has ended.")),
            }
        };
        self.workflow.run(work).await
    }

    fn watch(&self, file: Option<PathBuf>) {
        let mut watcher = self.watcher.lock();
        let on_change = self.on_change.clone();
        let start =
            |file| AbortOnDropHandle::new(tokio::spawn(watch::follow(file, move || on_change())));
        *watcher = file.map(|file| watcher.take().unwrap_or_else(|| start(file)));
    }

    fn start_bridge(&self) -> Bridge {
        let Options { env, cwd, .. } = &self.options;
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        Bridge::start(
            Audience::find(env, self.settings.editor.as_deref()),
            SearchPath::new(&search_path, cwd),
        )
    }
}
