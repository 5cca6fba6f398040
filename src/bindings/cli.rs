//! The `pi-bosun` command, which `pi --chappie` runs too.

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use tokio_util::sync::CancellationToken;

use super::call;

/// One run of the command.
#[napi]
#[derive(Default)]
pub struct NativeCli {
    stopped: CancellationToken,
}

#[napi]
impl NativeCli {
    /// A run that has not started.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Resolves to the exit code.
    #[napi]
    pub fn run<'env>(&self, env: &'env Env, args: Vec<String>) -> napi::Result<Object<'env>> {
        let stopped = self.stopped.clone();
        call::promise(
            env,
            async move { Ok(crate::cli::main(args, stopped).await) },
        )
    }

    /// Ends the run, as a signal should.
    #[napi]
    pub fn stop(&self) {
        self.stopped.cancel();
    }
}
