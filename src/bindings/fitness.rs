//! Whether a part can run in this Pi.

use napi::Env;
use napi_derive::napi;

use super::call;
use crate::pi::fitness;
use crate::sys::json;

/// See [`fitness::obstacle`].
#[napi]
pub fn part_obstacle(env: &Env, part: String, host: String) -> napi::Result<Option<String>> {
    call::sync(env, || {
        let obstacle = fitness::obstacle(&part, &call::argument("host", &host)?);
        Ok(obstacle.as_ref().map(json::stringify))
    })
}
