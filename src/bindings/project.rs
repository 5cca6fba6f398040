//! The docs, the backlog and their guard.

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;
use serde_json::json;

use super::call;
use crate::pi::tool::Outcome;
use crate::project::answer::Detail;
use crate::project::guard::Guard;
use crate::project::{self, Place, Repository};
use crate::sys::json;

/// One collection of one project. See [`Repository`].
#[napi]
pub struct NativeCollection {
    repository: Repository,
}

/// The definition of the `docs` or the `backlog` tool.
#[napi]
pub fn collection_tool(env: &Env, kind: String) -> napi::Result<String> {
    call::sync(env, || {
        Ok(json::stringify(&project::tool::definition(call::argument(
            "kind", &kind,
        )?)))
    })
}

/// Resolves to why a file tool may not use `path`, or to null.
#[napi]
pub fn guard_backlog(
    env: &Env,
    place: String,
    tool: String,
    path: String,
) -> napi::Result<Object<'_>> {
    call::blocking(env, move || {
        let place: Place = call::argument("place", &place)?;
        Ok(Guard::new(&place).check_tool(&place, &tool, &path))
    })
}

#[napi]
impl NativeCollection {
    /// Touches no file.
    #[napi(constructor)]
    pub fn new(env: &Env, kind: String, place: String) -> napi::Result<Self> {
        call::sync(env, || {
            let repository = Repository::new(
                call::argument("kind", &kind)?,
                call::argument("options", &place)?,
            );
            Ok(Self { repository })
        })
    }

    /// Resolves to the outcome of a call of its tool.
    #[napi]
    pub fn call_tool<'env>(&self, env: &'env Env, arguments: String) -> napi::Result<Object<'env>> {
        let repository = self.repository.clone();
        call::promise(env, async move {
            let outcome = repository
                .call_tool(call::argument("arguments", &arguments)?)
                .await?;
            Ok(json::stringify(&outcome))
        })
    }

    /// Resolves to the outcome of a request, which has no text and no bounds.
    #[napi]
    pub fn ask<'env>(
        &self,
        env: &'env Env,
        request: String,
        detail: String,
    ) -> napi::Result<Object<'env>> {
        let repository = self.repository.clone();
        call::promise(env, async move {
            let detail: Detail = call::argument("detail", &detail)?;
            let answer = repository
                .ask(call::argument("arguments", &request)?)
                .await?;
            Ok(json::stringify(&Outcome {
                text: String::new(),
                data: answer.to_json(detail),
                events: answer.events(repository.kind()),
            }))
        })
    }

    /// Resolves to a summary, the problems and the warnings.
    #[napi]
    pub fn check<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let repository = self.repository.clone();
        call::promise(env, async move {
            Ok(json!(repository.check().await?).to_string())
        })
    }

    /// Ends a `publish`, and frees what is cached.
    #[napi]
    pub fn close<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let repository = self.repository.clone();
        call::promise(env, async move {
            repository.close().await;
            Ok(())
        })
    }

    /// Ends any `publish` that is running.
    #[napi]
    pub fn stop_publishing(&self) {
        self.repository.stop_publishing();
    }
}
