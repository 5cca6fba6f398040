//! Running native code for JavaScript, so that every failure is an `Error` with a `kind`.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Once};

use futures_util::FutureExt;
use napi::bindgen_prelude::{JsObjectValue, Object, ToNapiValue};
use napi::{Env, JsValue};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Handle};

use crate::error::{Error, ErrorKind, Result};
use crate::sys::json;
use crate::sys::store::{self, Queue};

/// Started on first use. The work is mostly waiting on pipes, which one thread keeps up with.
static RUNTIME: LazyLock<std::io::Result<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let thread = std::thread::Builder::new().name("pi-bosun".to_owned());
    thread.spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
});

/// The runtime that all native tasks run on.
pub fn runtime() -> Result<&'static Handle> {
    let explain = |error| ErrorKind::Internal.because(format!("Could not start a thread: {error}"));
    RUNTIME.as_ref().map_err(explain)
}

/// Runs `work` on the JavaScript thread. It must not wait.
pub fn sync<T>(env: &Env, work: impl FnOnce() -> Result<T>) -> napi::Result<T> {
    silence_panics();
    let outcome = catch_unwind(AssertUnwindSafe(work));
    outcome
        .unwrap_or_else(|panic| Err(from_panic(&*panic)))
        .map_err(|error| to_javascript(env, &error))
}

/// [`sync`] for work that only a panic can fail.
pub fn infallible<T>(env: &Env, work: impl FnOnce() -> T) -> napi::Result<T> {
    sync(env, || Ok(work()))
}

/// Runs `work` off the JavaScript thread, and returns a promise of its result.
pub fn promise<T>(
    env: &Env,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> napi::Result<Object<'_>>
where
    T: ToNapiValue + Send + 'static,
{
    let runtime = sync(env, runtime)?;
    let (deferred, promise) = env.create_deferred()?;
    runtime.spawn(async move {
        let outcome = AssertUnwindSafe(work).catch_unwind().await;
        let result = outcome.unwrap_or_else(|panic| Err(from_panic(&*panic)));
        deferred.resolve(move |env| result.map_err(|error| to_javascript(&env, &error)));
    });
    Ok(promise)
}

/// [`promise`] for work that waits on the disk.
pub fn blocking<T>(
    env: &Env,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> napi::Result<Object<'_>>
where
    T: ToNapiValue + Send + 'static,
{
    promise(env, store::off_thread(work))
}

/// Runs `work` in its turn on `queue`, and returns a promise of its result as JSON.
pub fn queued<'env, State: Send + 'static, T: Serialize>(
    env: &'env Env,
    queue: &Queue<State>,
    work: impl FnOnce(&mut State) -> Result<T> + Send + 'static,
) -> napi::Result<Object<'env>> {
    let queue = queue.clone();
    promise(env, async move {
        queue.run(|state| Ok(json::stringify(&work(state)?))).await
    })
}

/// Parses an argument that was passed as JSON. `name` says which one it is.
pub fn argument<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    json::parse(text).map_err(|error| {
        // The position is in text that the caller never saw.
        let message = error.to_string();
        let cause = message
            .rsplit_once(" at line ")
            .map_or(&*message, |(cause, _)| cause);
        ErrorKind::InvalidInput.because(format!("Invalid {name}: {cause}."))
    })
}

/// The default hook would print over Pi's screen. The hook is this library's own, not the process's.
fn silence_panics() {
    static SILENCED: Once = Once::new();
    SILENCED.call_once(|| std::panic::set_hook(Box::new(|_| ())));
}

fn from_panic(panic: &(dyn Any + Send)) -> Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let cause = formatted
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("no message");
    ErrorKind::Internal.because(format!("pi-bosun hit a fault of its own: {cause}"))
}

fn to_javascript(env: &Env, error: &Error) -> napi::Error {
    let build = || {
        let mut object = env.create_error(napi::Error::from_reason(&error.message))?;
        object.delete_named_property("code")?;
        object.set_named_property("kind", error.kind.name())?;
        Ok(napi::Error::from(object.to_unknown()))
    };
    build().unwrap_or_else(|failure| failure)
}
