//! Our side of the JSON-RPC conversation: what we send, and who waits for an answer.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::launch::Launch;
use super::log::AgentLog;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::json;

const MAX_UNSENT_FRAMES: usize = 4096;
const REMEMBERED_FRAMES: usize = 16;
const AUTH_REQUIRED: i64 = -32000;

/// Stderr is a pipe of its own, so what an agent wrote before an error may arrive just after it.
const STDERR_LAG: Duration = Duration::from_millis(25);

type ReplyHandler = Box<dyn FnOnce(Result<&str>) + Send>;

pub struct Connection {
    pub name: String,
    pub log: AgentLog,
    /// Cancelled to end the agent's process.
    pub stop: CancellationToken,
    handshake_timeout: Duration,
    outbox: mpsc::Sender<String>,
    calls: Mutex<Calls>,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    waiting: HashMap<u64, ReplyHandler>,
    failure: Option<Error>,
    /// The request that the last frame we sent was, if it was one.
    last_sent_request: Option<u64>,
    /// Hashes of the last frames that we sent, the newest first.
    recently_sent: VecDeque<u64>,
}

impl Connection {
    /// A connection, and the lines to write to the agent.
    pub fn new(launch: &Launch, stop: CancellationToken) -> (Self, mpsc::Receiver<String>) {
        let (outbox, unsent) = mpsc::channel(MAX_UNSENT_FRAMES);
        let connection = Self {
            name: launch.name.clone(),
            log: AgentLog::new(launch),
            stop,
            handshake_timeout: launch.handshake_timeout,
            outbox,
            calls: Mutex::default(),
        };
        (connection, unsent)
    }

    /// Sends a request. `on_reply` runs before the next frame is read, so whatever it changes
    /// is in order with the updates around the reply.
    pub fn send_request(
        &self,
        method: &str,
        params: Value,
        on_reply: impl FnOnce(Result<&str>) + Send + 'static,
    ) {
        let mut calls = self.calls.lock();
        if let Some(failure) = calls.failure.clone() {
            drop(calls);
            return on_reply(Err(failure));
        }
        calls.last_id += 1;
        let id = calls.last_id;
        calls.waiting.insert(id, Box::new(on_reply));
        drop(calls);
        self.log.debug(|| format!("→ {method} #{id}"));
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        self.send_line(request.to_string(), Some(id));
    }

    /// Sends a request, and waits for `apply` to take its result, up to the handshake timeout.
    pub async fn request<Reply: DeserializeOwned, Output: Send + 'static>(
        &self,
        method: &'static str,
        params: Value,
        apply: impl FnOnce(Reply) -> Output + Send + 'static,
    ) -> Result<Output> {
        let reply = self.request_patiently(method, params, apply);
        let timely = tokio::time::timeout(self.handshake_timeout, reply).await;
        timely.unwrap_or_else(|_| {
            let (name, limit) = (&self.name, self.handshake_timeout.as_millis());
            let cause = format!("{name} did not answer {method} within {limit} ms.");
            Err(ErrorKind::Timeout.because(self.log.explain(&cause)))
        })
    }

    /// [`Connection::request`] without the time limit, for requests that wait on a person.
    pub async fn request_patiently<Reply: DeserializeOwned, Output: Send + 'static>(
        &self,
        method: &'static str,
        params: Value,
        apply: impl FnOnce(Reply) -> Output + Send + 'static,
    ) -> Result<Output> {
        let (sender, receiver) = oneshot::channel();
        let name = self.name.clone();
        self.send_request(method, params, move |reply| {
            let parsed = reply.and_then(|result| parse_result(&name, method, result));
            sender.send(parsed.map(apply)).ok();
        });
        match receiver.await.unwrap_or_else(|_| Err(self.closed())) {
            Ok(output) => Ok(output),
            Err(error) => Err(self.explain(error).await),
        }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.log.debug(|| format!("→ {method}"));
        let notification = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        self.send_line(notification.to_string(), None);
    }

    pub fn respond(&self, id: &RawValue, result: &Value) {
        self.send_line(
            format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
            None,
        );
    }

    pub fn refuse(&self, id: &RawValue, code: i32, message: &str) {
        let error = json!({ "code": code, "message": message });
        self.send_line(
            format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#),
            None,
        );
    }

    /// Hands the agent's response to whoever waits for it.
    pub fn settle(&self, id: &RawValue, outcome: std::result::Result<&str, &str>) {
        self.log.debug(|| format!("← reply #{id}"));
        let id = id.get().parse().ok();
        let on_reply = id.and_then(|id| self.calls.lock().waiting.remove(&id));
        if let Some(on_reply) = on_reply {
            on_reply(outcome.map_err(|error| self.agent_error(error)));
        }
    }

    /// Takes an error with no id for the answer to our last frame, where that was a request.
    pub fn reject_last(&self, error: &str) {
        let mut calls = self.calls.lock();
        let on_reply = calls
            .last_sent_request
            .take()
            .and_then(|id| calls.waiting.remove(&id));
        drop(calls);
        match on_reply {
            Some(on_reply) => on_reply(Err(self.agent_error(error))),
            None => self.log.record(error),
        }
    }

    /// Whether `frame` is one that we have just sent.
    pub fn has_just_sent(&self, frame: &str) -> bool {
        self.calls.lock().recently_sent.contains(&hash(frame))
    }

    /// Fails every request, now and later, and ends the process. The first cause is kept.
    pub fn fail(&self, error: Error) {
        let mut calls = self.calls.lock();
        let failure = calls.failure.get_or_insert(error).clone();
        let waiting = std::mem::take(&mut calls.waiting);
        drop(calls);
        self.stop.cancel();
        for on_reply in waiting.into_values() {
            on_reply(Err(failure.clone()));
        }
    }

    pub fn closed(&self) -> Error {
        ErrorKind::Closed.because(format!("The connection to {} is closed.", self.name))
    }

    /// Adds the agent's last output to an error that the agent caused.
    pub async fn explain(&self, error: Error) -> Error {
        if error.kind == ErrorKind::Closed {
            return error;
        }
        tokio::time::sleep(STDERR_LAG).await;
        error.kind.because(self.log.explain(&error.message))
    }

    fn agent_error(&self, error: &str) -> Error {
        let error: Value = json::parse(error).unwrap_or_default();
        let kind = match error["code"].as_i64() {
            Some(AUTH_REQUIRED) => ErrorKind::AuthRequired,
            _ => ErrorKind::Agent,
        };
        kind.because(format!("{} reported: {}", self.name, describe(&error)))
    }

    /// `request` is noted first, since another thread may read the answer as soon as the line is out.
    fn send_line(&self, line: String, request: Option<u64>) {
        {
            let mut calls = self.calls.lock();
            calls.last_sent_request = request;
            calls.recently_sent.truncate(REMEMBERED_FRAMES - 1);
            calls.recently_sent.push_front(hash(&line));
        }
        if let Err(mpsc::error::TrySendError::Full(_)) = self.outbox.try_send(line + "\n") {
            self.fail(ErrorKind::Limit.because(format!("{} stopped reading.", self.name)));
        }
    }
}

fn hash(frame: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(frame)
}

/// Parses the result of `method`. Agents send `null` where the schema has an empty object.
pub fn parse_result<T: DeserializeOwned>(name: &str, method: &str, result: &str) -> Result<T> {
    json::parse(if result == "null" { "{}" } else { result }).map_err(|error| {
        ErrorKind::Protocol.because(format!("{name} sent a bad reply to {method}: {error}"))
    })
}

/// A JSON-RPC error in words. The message is often just "Internal error", with the cause in `data`.
fn describe(error: &Value) -> String {
    let Some(message) = error["message"].as_str() else {
        return error.to_string();
    };
    let data = match &error["data"] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Object(fields) => {
            let describe_field = |(name, value): (&String, &Value)| match value {
                Value::String(text) => format!("{name}: {text}"),
                other => format!("{name}: {other}"),
            };
            fields
                .iter()
                .map(describe_field)
                .collect::<Vec<_>>()
                .join("; ")
        }
        other => other.to_string(),
    };
    if message.contains(&data) {
        message.to_owned()
    } else {
        format!("{message} ({data})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_shows_its_data() {
        for (error, expected) in [
            (json!({ "message": "Failed" }), "Failed"),
            (
                json!({ "message": "Failed: disk", "data": "disk" }),
                "Failed: disk",
            ),
            (
                json!({ "message": "Failed", "data": "disk" }),
                "Failed (disk)",
            ),
            (
                json!({ "message": "Failed", "data": { "cause": "disk", "status": 507 } }),
                "Failed (cause: disk; status: 507)",
            ),
            (json!("odd"), "\"odd\""),
        ] {
            assert_eq!(describe(&error), expected);
        }
    }
}
