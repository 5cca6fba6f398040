//! Desktop notifications.

use std::sync::LazyLock;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;

use super::call;
use crate::team::toast::{Desktop, Environment, Toast, Toaster};

/// Not a session's own, since all sessions share one screen.
static TOASTER: LazyLock<Toaster> = LazyLock::new(Toaster::default);

/// Resolves to the warnings to show. See [`Toaster::show`].
#[napi]
pub fn show_toast(
    env: &Env,
    message: String,
    options: String,
    fields: String,
) -> napi::Result<Object<'_>> {
    call::promise(env, async move {
        let Some(desktop) = Desktop::detect(Environment::current()) else {
            return Ok(Vec::new());
        };
        let options = call::argument("options", &options)?;
        let toast = Toast::new(&message, &options, &call::argument("fields", &fields)?);
        Ok(TOASTER.show(&desktop, &toast).await)
    })
}
