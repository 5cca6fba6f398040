//! Following a request from its arrival until its reply is written.
//!
//! rmcp tells a handler neither why it was cancelled nor whether its reply went out, so the
//! transports keep track of both.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rmcp::model::RequestId;

use super::envelope::Cancel;
use crate::broker::server::calls::Cancellation;
use crate::broker::server::reply::{Delivery, Receipt};

pub const MAX_OPEN_REQUESTS: usize = 1024;
const REMEMBERED_DELIVERIES: usize = 256;

/// A request as its client knows it. On stdio there is one client, and `client` is empty.
#[derive(Clone, PartialEq)]
pub struct Origin {
    pub client: String,
    pub id: RequestId,
}

/// Travels with a request to its handler.
pub struct Ticket {
    pub origin: Origin,
    /// The chat of a request that names none, where the transport knows its client.
    pub fallback_chat: Option<String>,
    pub cancellation: Cancellation,
    pub receipt: Mutex<Option<Receipt>>,
}

#[derive(Default)]
pub struct Tickets {
    last_number: i64,
    open: IndexMap<i64, Arc<Ticket>>,
    written: VecDeque<(Origin, Delivery)>,
}

impl Tickets {
    /// Numbers a request, since a tunnel may reuse an id that is still in flight.
    /// Returns `None` when too many are.
    pub fn open(
        &mut self,
        origin: Origin,
        fallback_chat: Option<String>,
    ) -> Option<(i64, Arc<Ticket>)> {
        if self.open.len() >= MAX_OPEN_REQUESTS {
            return None;
        }
        self.written.retain(|(earlier, _)| *earlier != origin);
        let ticket = Arc::new(Ticket {
            origin,
            fallback_chat,
            cancellation: Cancellation::default(),
            receipt: Mutex::default(),
        });
        self.last_number += 1;
        self.open.insert(self.last_number, ticket.clone());
        Some((self.last_number, ticket))
    }

    /// Whether the request's reply is still wanted.
    pub fn is_open(&self, number: i64) -> bool {
        self.open.contains_key(&number)
    }

    /// The reply has been written. If a cancel came meanwhile, that counts for nothing.
    pub fn confirm(&mut self, number: i64) {
        let Some(ticket) = self.open.shift_remove(&number) else {
            return;
        };
        if let Some(delivery) = ticket.receipt.lock().take().and_then(Receipt::confirm) {
            self.written.truncate(REMEMBERED_DELIVERIES - 1);
            self.written.push_front((ticket.origin.clone(), delivery));
        }
    }

    /// The reply cannot be written.
    pub fn abandon(&mut self, number: i64) {
        if let Some(ticket) = self.open.shift_remove(&number) {
            ticket.cancellation.abandoned.cancel();
        }
    }

    pub fn abandon_all(&mut self) {
        self.open
            .drain(..)
            .for_each(|(_, ticket)| ticket.cancellation.abandoned.cancel());
    }

    pub fn cancel(&mut self, client: &str, cancel: &Cancel) {
        let origin = Origin {
            client: client.to_owned(),
            id: cancel.request_id.clone(),
        };
        let Some((&number, ticket)) = self
            .open
            .iter()
            .rfind(|(_, ticket)| ticket.origin == origin)
        else {
            // The cancel crossed the reply, which the client will now ignore.
            return self.take_back(&origin);
        };
        if cancel.stops_work() {
            ticket.cancellation.stop_work.cancel();
        }
        self.abandon(number);
    }

    /// A reply that was written did not arrive.
    pub fn take_back(&mut self, origin: &Origin) {
        let position = self
            .written
            .iter()
            .position(|(written, _)| written == origin);
        if let Some((_, delivery)) = position.and_then(|position| self.written.remove(position)) {
            delivery.take_back();
        }
    }
}
