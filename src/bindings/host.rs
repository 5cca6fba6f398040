//! Connecting a [`Host`] to a JavaScript callback.

use std::sync::Arc;

use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;

use crate::sys::host::Host;

/// A JavaScript function that takes one message as JSON.
pub type Callback<'env> = Function<'env, String, ()>;

pub fn connect(callback: &Callback<'_>) -> napi::Result<Arc<Host>> {
    // Weak, so that an idle handle never keeps Node from exiting.
    let callback = callback
        .build_threadsafe_function()
        .weak::<true>()
        .build()?;
    Ok(Arc::new(Host::new(move |message| {
        callback.call(message, ThreadsafeFunctionCallMode::NonBlocking);
    })))
}
