//! The team: its crew, its mode and its permissions.

use std::path::Path;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use serde_json::json;

use super::call;
use crate::error::Result;
use crate::sys::store::Queue;
use crate::sys::{files, json, process};
use crate::team::config::Config;
use crate::team::crew::{self, Crew};
use crate::team::mode::{Memory, ProjectFiles};
use crate::team::permission::Call;
use crate::team::worktree::lease::Lease;
use crate::team::{identity, tasks};

/// One main session's team. See [`Crew`].
#[napi]
pub struct NativeCrew {
    options: String,
    /// Opened by the first command, so that the disk is read off the JavaScript thread.
    crew: Queue<Option<Crew>>,
}

/// One teammate's worktree. See [`Lease`].
#[napi]
pub struct NativeWorktree {
    lease: Arc<Lease>,
}

/// The `PipaConfig` that these layers give, and what is wrong with them.
#[napi]
pub fn team_config(env: &Env, layers: String) -> napi::Result<String> {
    call::sync(env, || {
        let (config, problems) = Config::read(call::argument("config", &layers)?);
        Ok(json!({ "config": config, "problems": problems }).to_string())
    })
}

/// The project's files that steer agents.
#[napi]
pub fn project_files(env: &Env, cwd: String, home: String) -> napi::Result<String> {
    call::infallible(env, || {
        json::stringify(&ProjectFiles::find(Path::new(&cwd), Path::new(&home)))
    })
}

/// What `/team on` or `/team off` last said in this project.
#[napi]
pub fn recall_team_mode(env: &Env, agent_dir: String, cwd: String) -> napi::Result<Option<bool>> {
    call::sync(env, || {
        Memory::new(Path::new(&agent_dir), Path::new(&cwd)).recall()
    })
}

/// Keeps what `/team on` or `/team off` says.
#[napi]
pub fn remember_team_mode(
    env: &Env,
    agent_dir: String,
    cwd: String,
    is_on: bool,
) -> napi::Result<Object<'_>> {
    call::blocking(env, move || {
        Memory::new(Path::new(&agent_dir), Path::new(&cwd)).remember(is_on)
    })
}

/// The definition of the `task` tool.
#[napi]
pub fn task_tool(env: &Env) -> napi::Result<String> {
    call::infallible(env, || json::stringify(&tasks::tool::definition()))
}

/// The definition of the `teammates` tool.
#[napi]
pub fn teammates_tool(env: &Env) -> napi::Result<String> {
    call::infallible(env, || json::stringify(&crew::tool::definition()))
}

/// Whether this main session has had tasks.
#[napi]
pub fn has_crew(env: &Env, home: String, session_id: String) -> napi::Result<bool> {
    call::infallible(env, || {
        identity::task_folder(Path::new(&home), &session_id).is_ok_and(|folder| folder.exists())
    })
}

/// Resolves to the verdict on a tool call.
#[napi]
pub fn judge_call(env: &Env, tool_call: String) -> napi::Result<Object<'_>> {
    call::blocking(env, move || {
        Ok(json::stringify(
            &call::argument::<Call>("call", &tool_call)?.judge(),
        ))
    })
}

/// Kills the processes that have `mark` in their environment.
#[napi]
pub fn end_marked_processes(env: &Env, mark: String) -> napi::Result<Object<'_>> {
    call::blocking(env, move || {
        process::kill_marked(&mark);
        Ok(())
    })
}

#[napi]
impl NativeCrew {
    /// Touches no file.
    #[napi(constructor)]
    pub fn new(options: String) -> Self {
        Self {
            options,
            crew: Queue::new(None),
        }
    }

    /// Resolves to the reply to a command of the session `id`.
    #[napi]
    pub fn handle<'env>(
        &self,
        env: &'env Env,
        id: String,
        command: String,
    ) -> napi::Result<Object<'env>> {
        let options = self.options.clone();
        call::queued(env, &self.crew, move |slot| -> Result<_> {
            let now = files::now_ms();
            let crew = match slot {
                Some(crew) => crew,
                None => slot.insert(Crew::open(call::argument("options", &options)?, now)?),
            };
            Ok(crew.handle(&id, call::argument("command", &command)?, now))
        })
    }
}

#[napi]
impl NativeWorktree {
    /// Touches no file.
    #[napi(constructor)]
    pub fn new(env: &Env, worktree: String) -> napi::Result<Self> {
        call::sync(env, || {
            Ok(Self {
                lease: Arc::new(Lease::new(call::argument("worktree", &worktree)?)),
            })
        })
    }

    /// Resolves once it is made and set up.
    #[napi]
    pub fn open<'env>(&self, env: &'env Env, setup: Option<String>) -> napi::Result<Object<'env>> {
        let lease = self.lease.clone();
        call::promise(env, async move { lease.open(setup.as_deref()).await })
    }

    /// Ends a set-up that is running.
    #[napi]
    pub fn stop(&self) {
        self.lease.stop();
    }

    /// Removes it unless it has work in hand, and resolves to a sentence about that, or to null.
    #[napi]
    pub fn park<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let lease = self.lease.clone();
        call::promise(env, async move { Ok(lease.park().await) })
    }

    /// Removes it, and resolves to what is kept of it, or to null.
    #[napi]
    pub fn close<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let lease = self.lease.clone();
        call::promise(env, async move { Ok(lease.close().await) })
    }
}
