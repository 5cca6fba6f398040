//! The classes behind Pi's `acp` provider.

use std::path::Path;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use serde_json::json;

use super::{call, host};
use crate::acp::provider::Provider;
use crate::acp::provider::exchange::Exchange;
use crate::acp::provider::settings::{self, Overrides, Settings};
use crate::sys::host::Host;
use crate::sys::json;
use crate::sys::settings::SettingsFile;

/// The agents of one Pi session. See [`Provider`].
#[napi]
pub struct NativeAcpProvider {
    host: Arc<Host>,
    provider: Arc<Provider>,
}

/// One model request. See [`Exchange`].
#[napi]
pub struct NativeAcpExchange {
    exchange: Arc<Exchange>,
}

#[napi]
impl NativeAcpProvider {
    /// Reads the user's settings. It starts no thread and no process.
    #[napi(constructor)]
    pub fn new(
        env: &Env,
        settings_path: String,
        callback: host::Callback<'_>,
    ) -> napi::Result<Self> {
        let host = host::connect(&callback)?;
        call::sync(env, || {
            let settings = Settings::from_file(
                SettingsFile::read(Path::new(&settings_path)),
                &Overrides::from_env(),
            );
            let provider = Arc::new(Provider::new(settings, host.clone()));
            Ok(Self { host, provider })
        })
    }

    /// The same agents, for a teammate's session.
    #[napi]
    pub fn for_teammate(&self, env: &Env, callback: host::Callback<'_>) -> napi::Result<Self> {
        let host = host::connect(&callback)?;
        call::infallible(env, || Self {
            provider: Arc::new(self.provider.for_teammate(host.clone())),
            host,
        })
    }

    /// Says what agents are given and held to.
    #[napi]
    pub fn assign(&self, env: &Env, assignment: String) -> napi::Result<()> {
        call::sync(env, || {
            call::argument("assignment", &assignment).map(|given| self.provider.assign(given))
        })
    }

    /// Brings the agents that run into line with the assignment.
    #[napi]
    pub fn follow_assignment<'env>(
        &self,
        env: &'env Env,
        current: Option<String>,
    ) -> napi::Result<Object<'env>> {
        let provider = self.provider.clone();
        call::promise(env, async move {
            provider.follow_assignment(current.as_deref()).await;
            Ok(())
        })
    }

    /// The agents, and what is wrong with the settings.
    #[napi]
    pub fn status(&self, env: &Env) -> napi::Result<String> {
        call::sync(env, || {
            let settings = self.provider.settings();
            let status = json!({
                "agents": self.provider.agents(),
                "autoApprove": settings.auto_approve,
                "problems": settings.problems,
            });
            Ok(status.to_string())
        })
    }

    /// Resolves to what is wrong with a project's settings, if anything is.
    #[napi]
    pub fn project_problem<'env>(
        &self,
        env: &'env Env,
        path: String,
    ) -> napi::Result<Object<'env>> {
        call::promise(env, async move {
            Ok(settings::project_problem(Path::new(&path)))
        })
    }

    /// An agent's line in Pi's footer.
    #[napi]
    pub fn footer(&self, env: &Env, key: String) -> napi::Result<Option<String>> {
        call::infallible(env, || self.provider.footer(&key))
    }

    /// The models for Pi to list.
    #[napi]
    pub fn models(&self, env: &Env) -> napi::Result<String> {
        call::infallible(env, || json::stringify(&self.provider.models()))
    }

    /// Whether the models have changed since this was last asked.
    #[napi]
    pub fn take_models_changed(&self) -> bool {
        self.provider.take_models_changed()
    }

    /// Takes in the models that Pi saved.
    #[napi]
    pub fn restore_models(&self, env: &Env, store_path: String) -> napi::Result<()> {
        call::infallible(env, || self.provider.restore_models(Path::new(&store_path)))
    }

    /// Asks every agent for its models.
    #[napi]
    pub fn discover<'env>(&self, env: &'env Env, cwd: String) -> napi::Result<Object<'env>> {
        let provider = self.provider.clone();
        call::promise(env, async move {
            provider.discover(Path::new(&cwd)).await;
            Ok(())
        })
    }

    /// Starts an agent if needed, and resolves to its state.
    #[napi]
    pub fn inspect<'env>(
        &self,
        env: &'env Env,
        key: String,
        cwd: String,
    ) -> napi::Result<Object<'env>> {
        let provider = self.provider.clone();
        call::promise(env, async move {
            Ok(json::stringify(
                &provider.inspect(&key, Path::new(&cwd)).await?,
            ))
        })
    }

    /// Switches an agent to a mode, and resolves to the preferences to save.
    #[napi]
    pub fn select_mode<'env>(
        &self,
        env: &'env Env,
        key: String,
        cwd: String,
        mode: String,
    ) -> napi::Result<Object<'env>> {
        let provider = self.provider.clone();
        call::promise(env, async move {
            Ok(json::stringify(
                &provider.select_mode(&key, Path::new(&cwd), &mode).await?,
            ))
        })
    }

    /// Sets the mode and options that an agent starts in.
    #[napi]
    pub fn restore_preferences(&self, env: &Env, key: String, saved: String) -> napi::Result<()> {
        call::sync(env, || {
            call::argument("preferences", &saved)
                .map(|saved| self.provider.restore_preferences(&key, saved))
        })
    }

    /// Takes what an agent has sent between turns.
    #[napi]
    pub fn take_aside(&self, env: &Env, key: String) -> napi::Result<String> {
        call::infallible(env, || json::stringify(&self.provider.take_aside(&key)))
    }

    /// A handle for one model request.
    #[napi]
    pub fn exchange(&self) -> NativeAcpExchange {
        NativeAcpExchange {
            exchange: Arc::new(Exchange::new(self.provider.clone())),
        }
    }

    /// Answers a question that the callback was asked.
    #[napi]
    pub fn answer(&self, env: &Env, id: u32, answer: String) -> napi::Result<()> {
        call::infallible(env, || self.host.answer(id, answer))
    }

    /// Ends every agent's process tree.
    #[napi]
    pub fn close<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let provider = self.provider.clone();
        call::promise(env, async move {
            provider.close().await;
            Ok(())
        })
    }
}

#[napi]
impl NativeAcpExchange {
    /// Gets the agent ready, and resolves to the prompt and its checkpoint.
    #[napi]
    pub fn prepare<'env>(&self, env: &'env Env, request: String) -> napi::Result<Object<'env>> {
        let exchange = self.exchange.clone();
        call::promise(env, async move {
            let prepared = exchange
                .prepare(call::argument("request", &request)?)
                .await?;
            Ok(json::stringify(&prepared))
        })
    }

    /// Sends the prompt.
    #[napi]
    pub fn send(&self, env: &Env, payload: String) -> napi::Result<()> {
        call::sync(env, || {
            self.exchange.send(call::argument("payload", &payload)?)
        })
    }

    /// Resolves to the next part of the reply.
    #[napi]
    pub fn next<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let exchange = self.exchange.clone();
        call::promise(
            env,
            async move { Ok(json::stringify(&exchange.next().await?)) },
        )
    }

    /// Stops the agent's work.
    #[napi]
    pub fn abort(&self, env: &Env) -> napi::Result<()> {
        call::infallible(env, || self.exchange.abort())
    }

    /// Frees the agent for the next request.
    #[napi]
    pub fn close(&self, env: &Env) -> napi::Result<()> {
        call::infallible(env, || self.exchange.close())
    }
}
