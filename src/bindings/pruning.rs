//! Context pruning.

use std::path::Path;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;

use super::call;
use crate::sys::store::Queue;
use crate::team::pruning::Pruner;

/// Prunes one session's model requests. See [`Pruner`].
#[napi]
pub struct NativePruner {
    pruner: Queue<Pruner>,
}

#[napi]
impl NativePruner {
    /// Touches no file.
    #[napi(constructor)]
    pub fn new(env: &Env, home: String, session_id: String) -> napi::Result<Self> {
        call::sync(env, || {
            let pruner = Queue::new(Pruner::new(Path::new(&home), &session_id)?);
            Ok(Self { pruner })
        })
    }

    /// Resolves to the answer.
    #[napi]
    pub fn prune<'env>(&self, env: &'env Env, request: String) -> napi::Result<Object<'env>> {
        call::queued(env, &self.pruner, move |pruner| {
            Ok(pruner.prune(&call::argument("request", &request)?))
        })
    }
}
