//! The way back from native code to whoever embeds it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::oneshot;

use super::json;

/// Sends events and questions to the embedder as JSON, and routes its answers back.
pub struct Host {
    send: Box<dyn Fn(String) + Send + Sync>,
    next_id: AtomicU32,
    waiting: Mutex<HashMap<u32, oneshot::Sender<String>>>,
}

impl Host {
    /// A host that is reached through `send`, which must not block.
    pub fn new(send: impl Fn(String) + Send + Sync + 'static) -> Self {
        Self {
            send: Box::new(send),
            next_id: AtomicU32::new(0),
            waiting: Mutex::default(),
        }
    }

    /// Reports an event that needs no answer.
    pub fn tell(&self, event: &impl Serialize) {
        (self.send)(json!({ "type": "tell", "event": event }).to_string());
    }

    /// Asks a question, and returns `None` when it is dismissed or the answer is not a `T`.
    ///
    /// Dropping the future withdraws the question, which closes its dialog.
    pub async fn ask<T: DeserializeOwned>(&self, question: &impl Serialize) -> Option<T> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, answer) = oneshot::channel();
        self.waiting.lock().insert(id, sender);
        let _open = OpenQuestion { host: self, id };
        (self.send)(json!({ "type": "ask", "id": id, "question": question }).to_string());
        json::parse(&answer.await.ok()?).ok()
    }

    /// Delivers the answer to question `id`. An answer to a withdrawn question is dropped.
    pub fn answer(&self, id: u32, answer: String) {
        if let Some(sender) = self.waiting.lock().remove(&id) {
            sender.send(answer).ok();
        }
    }
}

struct OpenQuestion<'host> {
    host: &'host Host,
    id: u32,
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        if self.host.waiting.lock().remove(&self.id).is_some() {
            (self.host.send)(json!({ "type": "withdraw", "id": self.id }).to_string());
        }
    }
}
