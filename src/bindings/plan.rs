//! Plans: the workflow, the host's side, and the parser.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use tokio_util::sync::CancellationToken;

use super::call;
use super::host::{self, Callback};
use crate::plan::host::Host;
use crate::plan::session::Session;
use crate::plan::settings::Settings;
use crate::plan::{steps, tools};
use crate::sys::{json, watch};

/// One session's plan. See [`Session`].
#[napi]
pub struct NativePlan {
    session: Arc<Session>,
}

/// The reviewer's side of one project's plans. See [`Host`].
#[napi]
pub struct NativePlanHost {
    host: Host,
    stopped: CancellationToken,
}

/// The steps of a plan.
#[napi]
pub fn parse_plan(env: &Env, text: String) -> napi::Result<String> {
    call::sync(env, || Ok(json::stringify(&steps::parse(&text)?)))
}

/// The definitions of the plan's tools.
#[napi]
pub fn plan_tools(env: &Env) -> napi::Result<String> {
    call::infallible(env, || json::stringify(&tools::definitions()))
}

/// What is wrong with `bosun.plan` in a settings file.
#[napi]
pub fn plan_problems(env: &Env, path: String) -> napi::Result<Vec<String>> {
    call::infallible(env, || Settings::read(&[PathBuf::from(path)]).problems)
}

#[napi]
impl NativePlan {
    /// `callback` is told when `status.json` has changed.
    #[napi(constructor)]
    pub fn new(env: &Env, options: String, callback: Callback<'_>) -> napi::Result<Self> {
        let host = host::connect(&callback)?;
        call::sync(env, || {
            let session =
                Session::new(call::argument("options", &options)?, move || host.tell(&()));
            Ok(Self {
                session: Arc::new(session),
            })
        })
    }

    /// What is wrong in the settings.
    #[napi]
    pub fn problems(&self) -> Vec<String> {
        self.session.problems().to_vec()
    }

    /// Resolves to the reply to a command.
    #[napi]
    pub fn handle<'env>(&self, env: &'env Env, command: String) -> napi::Result<Object<'env>> {
        let session = self.session.clone();
        call::promise(env, async move {
            Ok(json::stringify(
                &session.handle(call::argument("command", &command)?).await?,
            ))
        })
    }

    /// Rejects if the user's check stands in the way of a command.
    #[napi]
    pub fn check_before<'env>(
        &self,
        env: &'env Env,
        command: String,
    ) -> napi::Result<Object<'env>> {
        let session = self.session.clone();
        call::promise(env, async move {
            session
                .check_before(call::argument("command", &command)?)
                .await
        })
    }

    /// Ends a check that is running.
    #[napi]
    pub fn stop_check(&self) {
        self.session.stop_check();
    }

    /// Resolves to why a call has to wait for approval, or to null.
    #[napi]
    pub fn objection<'env>(&self, env: &'env Env, tool_call: String) -> napi::Result<Object<'env>> {
        let session = self.session.clone();
        call::blocking(env, move || {
            Ok(session.objection(&call::argument("call", &tool_call)?))
        })
    }

    /// Lets go of the plan's folder.
    #[napi]
    pub fn close<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let session = self.session.clone();
        call::promise(env, async move {
            session.close().await;
            Ok(())
        })
    }
}

#[napi]
impl NativePlanHost {
    /// Finds the project around `cwd`.
    #[napi(constructor)]
    pub fn new(env: &Env, cwd: String, home: String) -> napi::Result<Self> {
        call::infallible(env, || Self {
            host: Host::find(Path::new(&cwd), Path::new(&home)),
            stopped: CancellationToken::new(),
        })
    }

    /// Resolves to the active plan, or to null.
    #[napi]
    pub fn active<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let host = self.host.clone();
        call::blocking(env, move || Ok(json::stringify(&host.active()?)))
    }

    /// Writes a verdict.
    #[napi]
    pub fn judge<'env>(&self, env: &'env Env, verdict: String) -> napi::Result<Object<'env>> {
        let host = self.host.clone();
        call::blocking(env, move || {
            let seen = call::argument("options", &verdict)?;
            host.judge(&call::argument("verdict", &verdict)?, &seen)
                .map(drop)
        })
    }

    /// Tells `callback` of each change of the active plan, and resolves after `stop`.
    #[napi]
    pub fn watch<'env>(
        &self,
        env: &'env Env,
        callback: Callback<'_>,
    ) -> napi::Result<Object<'env>> {
        let listener = host::connect(&callback)?;
        let watching = watch::follow(self.host.active_file(), move || listener.tell(&()));
        let stopped = self.stopped.clone();
        call::promise(env, async move {
            stopped.run_until_cancelled(watching).await;
            Ok(())
        })
    }

    /// Ends the watch.
    #[napi]
    pub fn stop(&self) {
        self.stopped.cancel();
    }
}
