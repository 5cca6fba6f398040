//! A session's checklist, and other extensions' records.

use std::path::Path;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;

use super::call;

use crate::sys::json;
use crate::sys::store::Queue;

use crate::team::records::Records;
use crate::team::todo::{self, Todos};

/// One session's checklist. See [`Todos`].
#[napi]
pub struct NativeTodos {
    todos: Queue<Todos>,
}

/// A list of objects in a file. See [`Records`].
#[napi]
pub struct NativeRecords {
    records: Queue<Records>,
}

/// The definition of the `todo` tool.
#[napi]
pub fn todo_tool(env: &Env) -> napi::Result<String> {
    call::infallible(env, || json::stringify(&todo::definition()))
}

#[napi]
impl NativeTodos {
    /// Touches no file.
    #[napi(constructor)]
    pub fn new(env: &Env, home: String, session: String) -> napi::Result<Self> {
        call::sync(env, || {
            let todos = Todos::new(Path::new(&home), call::argument("session", &session)?)?;
            Ok(Self {
                todos: Queue::new(todos),
            })
        })
    }

    /// Resolves to the outcome of a call of the tool.
    #[napi]
    pub fn call_tool<'env>(&self, env: &'env Env, arguments: String) -> napi::Result<Object<'env>> {
        call::queued(env, &self.todos, move |todos| {
            todos.call_tool(call::argument("arguments", &arguments)?)
        })
    }
}

#[napi]
impl NativeRecords {
    /// Touches no file.
    #[napi(constructor)]
    pub fn new(path: String, id_key: String) -> Self {
        Self {
            records: Queue::new(Records::new(path.into(), id_key)),
        }
    }

    /// Resolves to the answer.
    #[napi]
    pub fn ask<'env>(&self, env: &'env Env, request: String) -> napi::Result<Object<'env>> {
        call::queued(env, &self.records, move |records| {
            records.handle(call::argument("arguments", &request)?)
        })
    }
}
