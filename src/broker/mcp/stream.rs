//! MCP as JSON lines, on stdio or from a relay.
//!
//! Requests go straight to rmcp's service, and not through its connection loop. That loop drops
//! the second reply to an id that a tunnel reuses, answers junk with a line that has no id (at
//! which otunnel hangs up), and starts two tasks for each call.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, GetMeta,
    RequestId, RequestMetaObject, ServerJsonRpcMessage,
};
use rmcp::service::{Peer, RequestContext, serve_directly};
use rmcp::{ErrorData, RoleServer, Service};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::MAX_REQUEST_BYTES;
use super::envelope::Envelope;
use super::handler::Handler;
use super::identity::{Identities, Identity};
use super::tickets::{MAX_OPEN_REQUESTS, Origin, Tickets};
use crate::broker::link::{self, ClientHint, ToRelay};
use crate::broker::server::Server;
use crate::sys::json;
use crate::sys::lines::{Line, LineReader};
use crate::sys::stdio::{self, Reader, Writer};

/// How long calls may still be answered once the client has closed its end.
pub const LAST_REPLIES_WAIT: Duration = Duration::from_secs(1);

/// One client's connection.
pub struct Client {
    pub lines: LineReader<Reader>,
    pub writer: Writer,
    pub hint: ClientHint,
    pub is_relay: bool,
}

struct Reception {
    hint: ClientHint,
    identities: Identities,
    /// Settled at the first tool call, so that a repeated handshake cannot change it.
    identity: Option<Identity>,
    /// Where rmcp keeps what the last handshake agreed.
    peer: Peer<RoleServer>,
    calls: TaskTracker,
    responder: Arc<Responder>,
}

struct Responder {
    handler: Handler,
    writer: tokio::sync::Mutex<Writer>,
    tickets: Mutex<Tickets>,
    broken: CancellationToken,
    /// For a relay, the ticket numbers of the replies that it has yet to pass on, in order.
    with_relay: Option<Mutex<VecDeque<Option<i64>>>>,
}

/// Serves a client until it closes its end.
pub async fn serve(server: Arc<Server>, identities: Identities, mut client: Client) {
    // Only a running service can make a peer. This one ends at once.
    let unconnected = (tokio::io::empty(), tokio::io::sink());
    let peer = serve_directly(Handler(server.clone()), unconnected, None)
        .peer()
        .clone();
    let responder = Arc::new(Responder {
        handler: Handler(server),
        writer: client.writer.into(),
        tickets: Mutex::default(),
        broken: CancellationToken::new(),
        with_relay: client.is_relay.then(Mutex::default),
    });
    let is_known = client.hint.chat.is_some();
    let mut reception = Reception {
        identity: is_known.then(|| identities.claim(&client.hint)),
        hint: client.hint,
        identities,
        peer,
        calls: TaskTracker::new(),
        responder: responder.clone(),
    };
    let read = async {
        while let Some(line) = client.lines.next().await {
            reception.receive(line).await;
            reception.share_identity().await;
        }
        reception.calls.close();
        timeout(LAST_REPLIES_WAIT, reception.calls.wait())
            .await
            .ok();
    };
    responder.broken.run_until_cancelled(read).await;
    responder.tickets.lock().abandon_all();
}

impl Reception {
    async fn receive(&mut self, line: Line) {
        let Line::Complete(line) = line else {
            // Its id may be in the part that was not kept, so it cannot be answered.
            return stdio::report(&format!(
                "Ignored a message of over {} MiB.",
                link::MAX_LINE_BYTES >> 20
            ));
        };
        if let Some(with_relay) = self
            .responder
            .with_relay
            .as_ref()
            .filter(|_| line == link::WRITTEN)
        {
            if let Some(number) = with_relay.lock().pop_front().flatten() {
                self.responder.tickets.lock().confirm(number);
            }
            return;
        }
        let Some(envelope) = Envelope::parse(&line) else {
            if !line.trim_ascii().is_empty() {
                stdio::report("Ignored a line that is not one JSON-RPC message.");
            }
            return;
        };
        if let Some(cancel) = envelope.cancel() {
            self.responder.tickets.lock().cancel("", &cancel);
        } else if let Some(id) = envelope.id.clone()
            && let Err(cause) = self.start(id.clone(), &envelope, &line)
        {
            let refusal =
                ServerJsonRpcMessage::error(ErrorData::invalid_request(cause, None), Some(id));
            self.responder.reply(&refusal, None).await;
        }
    }

    /// Tells a relay its client's id once, for the broker that comes after this one.
    async fn share_identity(&mut self) {
        if let Some(Identity { chat, .. }) = &self.identity
            && self.responder.with_relay.is_some()
            && self.hint.chat.as_ref() != Some(chat)
        {
            self.hint.chat = Some(chat.clone());
            let mut writer = self.responder.writer.lock().await;
            link::send(&mut writer, &ToRelay::Identity(chat.clone()))
                .await
                .ok();
        }
    }

    /// Runs a request as far as it goes without waiting, so that calls take effect in order.
    fn start(&mut self, id: RequestId, envelope: &Envelope<'_>, line: &[u8]) -> Result<(), String> {
        if line.len() > MAX_REQUEST_BYTES {
            return Err(format!(
                "A request has at most {} MiB.",
                MAX_REQUEST_BYTES >> 20
            ));
        }
        let Some((request, meta)) =
            parse_request(envelope, line).map_err(|error| error.to_string())?
        else {
            return Ok(());
        };
        self.hint.name = envelope.client_name().or(self.hint.name.take());
        if self.identity.is_none() && envelope.is("tools/call") {
            self.hint.name = self
                .hint
                .name
                .take()
                .or(meta.client_info().map(|client| client.name));
            self.identity = Some(self.identities.claim(&self.hint));
        }

        let origin = Origin {
            client: String::new(),
            id: id.clone(),
        };
        let chat = self.identity.as_ref().map(|identity| identity.chat.clone());
        let opened = self.responder.tickets.lock().open(origin, chat);
        let (number, ticket) =
            opened.ok_or_else(|| format!("{MAX_OPEN_REQUESTS} requests are already in flight."))?;
        let mut context = RequestContext::new(id, self.peer.clone());
        context.meta = meta;
        context.extensions.insert(ticket);

        let mut answer = Box::pin(self.responder.clone().answer(number, request, context));
        if (&mut answer).now_or_never().is_none() {
            self.calls.spawn(answer);
        }
        Ok(())
    }
}

impl Responder {
    async fn answer(
        self: Arc<Self>,
        number: i64,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) {
        let id = context.id.clone();
        let reply = match AssertUnwindSafe(self.handler.handle_request(request, context))
            .catch_unwind()
            .await
        {
            Ok(Ok(result)) => ServerJsonRpcMessage::response(result, id),
            Ok(Err(error)) => ServerJsonRpcMessage::error(error, Some(id)),
            Err(_) => ServerJsonRpcMessage::error(
                ErrorData::internal_error("pi-bosun hit a fault of its own.", None),
                Some(id),
            ),
        };
        let is_wanted = self.tickets.lock().is_open(number);
        if is_wanted {
            self.reply(&reply, Some(number)).await;
        }
    }

    /// Writes a reply. The ticket `number` is confirmed once that has gone to the client itself.
    async fn reply(&self, message: &ServerJsonRpcMessage, number: Option<i64>) {
        let mut writer = self.writer.lock().await;
        if let Some(with_relay) = &self.with_relay {
            with_relay.lock().push_back(number);
        }
        if link::send(&mut writer, message).await.is_err() {
            self.broken.cancel();
        } else if let Some(number) = number.filter(|_| self.with_relay.is_none()) {
            self.tickets.lock().confirm(number);
        }
    }
}

/// The request with its `_meta`, or `None` for a response, which the broker never asks for.
fn parse_request(
    envelope: &Envelope<'_>,
    line: &[u8],
) -> serde_json::Result<Option<(ClientRequest, RequestMetaObject)>> {
    // rmcp would try each kind of request in turn, which is most of the cost of a call.
    if let Some(params) = envelope.params.filter(|_| envelope.is("tools/call")) {
        let mut params: CallToolRequestParams = json::parse(params.get())?;
        let meta = params.meta.take().unwrap_or_default();
        return Ok(Some((CallToolRequest::new(params).into(), meta)));
    }
    let ClientJsonRpcMessage::Request(mut message) = serde_json::from_slice(line)? else {
        return Ok(None);
    };
    let meta = std::mem::take(message.request.get_meta_mut());
    Ok(Some((message.request, meta)))
}
