//! One prompt and the updates that answer it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::feed::{Delivery, Feed, Update};
use crate::error::Result;
use crate::sys::json;

/// With this much unread, we stop reading from the agent.
const MAX_UNREAD_BYTES: usize = 256 << 10;

/// The reading end of a turn. Dropping it cancels the turn.
pub struct Turn {
    channel: Arc<TurnChannel>,
}

/// Everything that has arrived since the last read.
pub struct Batch {
    /// A JSON array of session updates.
    pub updates: String,
    /// How the turn ended, if this is its last batch.
    pub end: Option<Result<TurnResult>>,
}

/// The agent's reply to `session/prompt`.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TurnResult {
    /// Why the agent stopped, in its own words, such as `end_turn`.
    #[serde(deserialize_with = "json::or_default")]
    pub stop_reason: String,
    /// The tokens that the turn took. ACP marks this as unstable, and some agents leave it out.
    #[serde(deserialize_with = "json::or_default")]
    pub usage: Option<TokenUsage>,
}

/// Token counts for a turn.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
#[expect(
    missing_docs,
    reason = "the fields are ACP's own, and say what they count"
)]
pub struct TokenUsage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
    pub thought_tokens: Option<u64>,
    pub cached_read_tokens: Option<u64>,
    pub cached_write_tokens: Option<u64>,
}

/// What the reader of a turn shares with the task that reads from the agent.
pub(super) struct TurnChannel {
    connection: Arc<Connection>,
    session_id: String,
    inner: Mutex<Inner>,
    readable: Notify,
    writable: Notify,
    /// Fires when the agent has replied to the prompt, or died.
    pub answered: CancellationToken,
    /// Fires when the questions of this turn no longer stand.
    pub questions: CancellationToken,
}

struct Inner {
    feed: Feed,
    stage: Stage,
    end: Option<Result<TurnResult>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Running,
    /// The agent has replied. Until that is read, late updates still belong to this turn.
    Answered,
    /// We gave up on the turn. What the agent still says in it is dropped.
    Abandoned,
}

impl Turn {
    pub(super) fn new(channel: Arc<TurnChannel>) -> Self {
        Self { channel }
    }

    /// Waits for at least one update or the end. Past the end, it returns empty batches.
    pub async fn next(&self) -> Batch {
        let channel = &self.channel;
        let mut batch = loop {
            if let Some(batch) = channel.take() {
                break batch;
            }
            channel.readable.notified().await;
        };
        channel.writable.notify_one();
        if let Some(Err(error)) = batch.end {
            batch.end = Some(Err(channel.connection.explain(error).await));
        }
        batch
    }

    /// Tells the agent to stop, and ends the turn as `cancelled` without waiting for it.
    pub fn cancel(&self) {
        self.channel.abandon(Ok(TurnResult::cancelled()));
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.cancel();
        // With nobody left to read the end, later updates must go elsewhere.
        self.channel.take();
    }
}

impl TurnResult {
    /// The result of a turn that was stopped on request.
    pub fn cancelled() -> Self {
        Self {
            stop_reason: "cancelled".to_owned(),
            usage: None,
        }
    }
}

impl TurnChannel {
    pub fn new(connection: Arc<Connection>, session_id: &str, delivery: Delivery) -> Self {
        let inner = Inner {
            feed: Feed::new(delivery),
            stage: Stage::Running,
            end: None,
        };
        Self {
            session_id: session_id.to_owned(),
            inner: Mutex::new(inner),
            readable: Notify::new(),
            writable: Notify::new(),
            answered: CancellationToken::new(),
            questions: connection.stop.child_token(),
            connection,
        }
    }

    pub fn is_running(&self) -> bool {
        self.inner.lock().stage == Stage::Running
    }

    /// Takes `update` if it belongs to this turn.
    pub fn offer(&self, update: &Update<'_>) -> bool {
        let mut inner = self.inner.lock();
        match inner.stage {
            // A tool that ends after a cancel may still have changed a file.
            Stage::Abandoned => return !self.answered.is_cancelled() && !update.is_tool_call(),
            Stage::Answered if inner.end.is_none() => return false,
            Stage::Running | Stage::Answered => {}
        }
        if inner.feed.byte_count() == 0 {
            self.readable.notify_one();
        }
        inner.feed.push(update);
        true
    }

    pub fn answer(&self, result: Result<TurnResult>) {
        self.finish(Stage::Answered, result);
        self.answered.cancel();
        self.questions.cancel();
    }

    pub fn abandon(&self, result: Result<TurnResult>) {
        if self.finish(Stage::Abandoned, result) {
            self.connection
                .notify("session/cancel", json!({ "sessionId": self.session_id }));
            self.questions.cancel();
        }
    }

    pub async fn wait_for_room(&self) {
        while self.is_full() {
            self.writable.notified().await;
        }
    }

    fn is_full(&self) -> bool {
        let inner = self.inner.lock();
        inner.stage != Stage::Abandoned && inner.feed.byte_count() >= MAX_UNREAD_BYTES
    }

    /// Ends a running turn, and returns whether it was running.
    fn finish(&self, stage: Stage, result: Result<TurnResult>) -> bool {
        let mut inner = self.inner.lock();
        if inner.stage != Stage::Running {
            return false;
        }
        inner.stage = stage;
        inner.end = Some(result);
        self.readable.notify_one();
        self.writable.notify_one();
        true
    }

    fn take(&self) -> Option<Batch> {
        let mut inner = self.inner.lock();
        let has_news = inner.stage != Stage::Running || inner.feed.byte_count() > 0;
        has_news.then(|| Batch {
            updates: inner.feed.take(),
            end: inner.end.take(),
        })
    }
}
