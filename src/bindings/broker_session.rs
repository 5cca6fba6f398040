//! The classes behind Pi's `chappie` provider.

use std::path::Path;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use serde_json::json;

use super::{call, host};
use crate::broker::paths::Paths;
use crate::broker::run;
use crate::broker::session::Session;
use crate::broker::session::transfer::Transfer;
use crate::broker::settings::Settings;
use crate::pi::summary;
use crate::sys::host::Host;
use crate::sys::json;

/// One Pi session, as the broker reaches it. See [`Session`].
#[napi]
pub struct NativeBrokerSession {
    host: Arc<Host>,
    session: Arc<Session>,
}

/// One call of the `transfer` tool. See [`Transfer`].
#[napi]
pub struct NativeTransfer {
    transfer: Arc<Transfer>,
}

/// What Pi needs to know of the broker's settings as it loads.
#[napi]
pub fn broker_settings(env: &Env, agent_dir: String) -> napi::Result<String> {
    call::infallible(env, || {
        let settings = Settings::read(&Paths::new(Path::new(&agent_dir)));
        json!({ "nameTheModel": settings.name_the_model, "problems": settings.problems })
            .to_string()
    })
}

/// Resolves to whether a broker is running.
#[napi]
pub fn is_broker_up(env: &Env, agent_dir: String) -> napi::Result<Object<'_>> {
    call::promise(env, async move {
        Ok(run::is_up(&Paths::new(Path::new(&agent_dir))).await)
    })
}

/// Stands in for the summary that Pi's `request` asks for.
#[napi]
pub fn summary_excerpt(env: &Env, request: String) -> napi::Result<String> {
    call::infallible(env, || summary::excerpt(&request))
}

#[napi]
impl NativeBrokerSession {
    /// Offers a session to the broker.
    #[napi(constructor)]
    pub fn new(
        env: &Env,
        agent_dir: String,
        info: String,
        callback: host::Callback<'_>,
    ) -> napi::Result<Self> {
        let host = host::connect(&callback)?;
        call::sync(env, || {
            let paths = Paths::new(Path::new(&agent_dir));
            let session = Session::open(
                call::runtime()?,
                paths,
                call::argument("session", &info)?,
                host.clone(),
            );
            Ok(Self { host, session })
        })
    }

    /// The definition of the `transfer` tool.
    #[napi]
    pub fn transfer_tool(&self, env: &Env) -> napi::Result<String> {
        call::infallible(env, || Session::transfer_tool().to_string())
    }

    /// Takes in one of Pi's events.
    #[napi]
    pub fn observe(&self, env: &Env, happening: String) -> napi::Result<()> {
        call::sync(env, || {
            call::argument("event", &happening).map(|happening| self.session.observe(happening))
        })
    }

    /// What Pi has to do now, if anything.
    #[napi]
    pub fn next_step(&self, env: &Env, is_pi_idle: bool) -> napi::Result<String> {
        call::infallible(env, || json::stringify(&self.session.next_step(is_pi_idle)))
    }

    /// The line for Pi's footer.
    #[napi]
    pub fn footer(&self, env: &Env) -> napi::Result<Option<String>> {
        call::infallible(env, || self.session.footer())
    }

    /// Prepares a call of the `transfer` tool.
    #[napi]
    pub fn transfer(
        &self,
        env: &Env,
        call_id: String,
        arguments: String,
    ) -> napi::Result<NativeTransfer> {
        call::sync(env, || {
            let transfer = Transfer::new(
                self.session.clone(),
                &call_id,
                &call::argument("arguments", &arguments)?,
            )?;
            Ok(NativeTransfer {
                transfer: Arc::new(transfer),
            })
        })
    }

    /// Answers a question that the callback was asked.
    #[napi]
    pub fn answer(&self, env: &Env, id: u32, answer: String) -> napi::Result<()> {
        call::infallible(env, || self.host.answer(id, answer))
    }

    /// Reports what is left, and disconnects.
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
impl NativeTransfer {
    /// The files that will be written.
    #[napi]
    pub fn destinations(&self) -> Vec<String> {
        self.transfer
            .destinations()
            .iter()
            .map(|path| path.display().to_string())
            .collect()
    }

    /// Downloads the file for one destination.
    #[napi]
    pub fn download<'env>(&self, env: &'env Env, index: u32) -> napi::Result<Object<'env>> {
        let transfer = self.transfer.clone();
        call::promise(env, async move {
            transfer.download(index as usize).await;
            Ok(())
        })
    }

    /// Stops the downloads.
    #[napi]
    pub fn abort(&self) {
        self.transfer.abort();
    }

    /// Resolves to the tool's result.
    #[napi]
    pub fn finish<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let transfer = self.transfer.clone();
        call::promise(env, async move { Ok(transfer.finish().await?.to_string()) })
    }
}
