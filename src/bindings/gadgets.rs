//! File links, the gadgets' configuration, and quitting.

use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use serde::Deserialize;

use super::call;
use crate::gadgets::config::Config;
use crate::gadgets::links::leaks::Memory;
use crate::gadgets::links::{Linker, Wsl, leaks, tool};
use crate::gadgets::{command, exit};
use crate::sys::json;

/// Links for one working directory. See [`Linker`].
#[napi]
pub struct NativeFileLinks {
    linker: Arc<Linker>,
    shown: Memory,
}

/// Which gadgets are on. See [`Config`].
#[napi]
pub struct NativeGadgetConfig {
    config: Config,
}

#[derive(Deserialize)]
struct LinkOptions {
    cwd: String,
    home: String,
    #[serde(default = "Wsl::current")]
    wsl: Option<Wsl>,
}

/// See [`exit::is_request`].
#[napi]
pub fn is_exit_request(env: &Env, prompt: String) -> napi::Result<bool> {
    call::infallible(env, || exit::is_request(&prompt))
}

/// The definition of the `pi-cite-wslpath` tool.
#[napi]
pub fn cite_tool(env: &Env) -> napi::Result<String> {
    call::infallible(env, || json::stringify(&tool::definition()))
}

#[napi]
impl NativeFileLinks {
    /// Under WSL, the first one reads `/etc/wsl.conf`.
    #[napi(constructor)]
    pub fn new(env: &Env, options: String) -> napi::Result<Self> {
        call::sync(env, || {
            let LinkOptions { cwd, home, wsl } = call::argument("options", &options)?;
            let linker = Arc::new(Linker::new(&cwd, &home, wsl));
            Ok(Self {
                linker,
                shown: Memory::default(),
            })
        })
    }

    /// See [`Linker::is_wsl`].
    #[napi]
    pub fn is_wsl(&self) -> bool {
        self.linker.is_wsl()
    }

    /// See [`Linker::to_uri`].
    #[napi]
    pub fn to_uri(&self, env: &Env, path: String) -> napi::Result<String> {
        call::sync(env, || self.linker.to_uri(&path))
    }

    /// Resolves to the citations.
    #[napi]
    pub fn cite<'env>(&self, env: &'env Env, paths: String) -> napi::Result<Object<'env>> {
        let linker = self.linker.clone();
        call::blocking(env, move || {
            let paths: Vec<String> = call::argument("paths", &paths)?;
            Ok(json::stringify(&linker.cite(&paths)?))
        })
    }

    /// Resolves to the outcome of a call of the tool.
    #[napi]
    pub fn call_tool<'env>(&self, env: &'env Env, arguments: String) -> napi::Result<Object<'env>> {
        let linker = self.linker.clone();
        call::blocking(env, move || {
            let arguments = call::argument("arguments", &arguments)?;
            Ok(json::stringify(&tool::call(&linker, &arguments)?))
        })
    }

    /// See [`leaks::find`].
    #[napi]
    pub fn find_leaks(&self, env: &Env, markdown: String) -> napi::Result<String> {
        call::infallible(env, || {
            json::stringify(&leaks::find(&self.linker, &markdown))
        })
    }

    /// Resolves to the report, or null. See [`leaks::report`].
    #[napi]
    pub fn report_leaks<'env>(
        &self,
        env: &'env Env,
        replies: String,
    ) -> napi::Result<Object<'env>> {
        let linker = self.linker.clone();
        call::blocking(env, move || {
            let replies: Vec<String> = call::argument("replies", &replies)?;
            Ok(json::stringify(&leaks::report(&linker, &replies)))
        })
    }

    /// See [`leaks::repair`].
    #[napi]
    pub fn repair(&self, env: &Env, markdown: String) -> napi::Result<String> {
        call::infallible(env, || {
            leaks::repair(&self.linker, &mut Memory::default(), &markdown)
        })
    }

    /// [`leaks::repair`], remembering what the disk said from one call to the next.
    #[napi]
    pub fn repair_shown(&mut self, env: &Env, markdown: String) -> napi::Result<String> {
        call::infallible(env, || {
            leaks::repair(&self.linker, &mut self.shown, &markdown)
        })
    }

    /// See [`Memory::forget_missing`].
    #[napi]
    pub fn forget_missing(&mut self) {
        self.shown.forget_missing();
    }

    /// See [`leaks::repair_draft`].
    #[napi]
    pub fn repair_draft(&self, env: &Env, markdown: String) -> napi::Result<String> {
        call::infallible(env, || leaks::repair_draft(&self.linker, &markdown))
    }
}

#[napi]
impl NativeGadgetConfig {
    /// Touches no file.
    #[napi(constructor)]
    pub fn new(env: &Env, options: String) -> napi::Result<Self> {
        let config = call::sync(env, || call::argument("options", &options))?;
        Ok(Self { config })
    }

    /// Not a promise, since that would start a thread with each start of Pi.
    #[napi]
    pub fn read(&self, env: &Env) -> napi::Result<String> {
        call::infallible(env, || json::stringify(&self.config.read()))
    }

    /// Resolves to the files written. See [`Config::set`].
    #[napi]
    pub fn set<'env>(&self, env: &'env Env, switch: String) -> napi::Result<Object<'env>> {
        let config = self.config.clone();
        call::blocking(env, move || {
            let paths = config.set(&call::argument("arguments", &switch)?)?;
            Ok(json::stringify(&paths))
        })
    }

    /// Resolves to the answer. See [`command::run`].
    #[napi]
    pub fn run_command<'env>(
        &self,
        env: &'env Env,
        arguments: String,
        running: Vec<String>,
    ) -> napi::Result<Object<'env>> {
        let config = self.config.clone();
        call::blocking(env, move || {
            Ok(json::stringify(&command::run(
                &config, &running, &arguments,
            )?))
        })
    }
}

/// See [`command::complete`].
#[napi]
pub fn complete_gadgets_command(env: &Env, prefix: String) -> napi::Result<Vec<String>> {
    call::infallible(env, || command::complete(&prefix))
}
