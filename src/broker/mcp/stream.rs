//! MCP as JSON lines, on stdio or from a relay.
//!
//! otunnel closes the connection at the first line that is not a reply to one of its requests, so
//! input with no id to answer is reported on stderr alone.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, GetExtensions,
    JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::io::AsyncWriteExt;
use tokio_util::sync::CancellationToken;

use super::MAX_REQUEST_BYTES;
use super::envelope::Envelope;
use super::handler::Handler;
use super::identity::{Identities, Identity};
use super::tickets::{MAX_OPEN_REQUESTS, Origin, Tickets};
use crate::broker::link::{self, ClientHint};
use crate::broker::server::Server;
use crate::sys::json;
use crate::sys::lines::{Line, LineReader};
use crate::sys::stdio::{self, Reader, Writer};

/// One client's connection.
pub struct Client {
    pub lines: LineReader<Reader>,
    pub writer: Writer,
    pub hint: ClientHint,
}

struct StreamTransport {
    lines: LineReader<Reader>,
    hint: ClientHint,
    identities: Identities,
    /// Settled at the first tool call, so that a repeated handshake cannot change it.
    identity: Option<Identity>,
    output: Arc<Output>,
}

struct Output {
    writer: tokio::sync::Mutex<Writer>,
    tickets: Mutex<Tickets>,
    broken: CancellationToken,
}

/// Serves a client until it closes its end.
pub async fn serve(server: Arc<Server>, identities: Identities, client: Client) {
    let output = Arc::new(Output {
        writer: client.writer.into(),
        tickets: Mutex::default(),
        broken: CancellationToken::new(),
    });
    let transport = StreamTransport {
        lines: client.lines,
        hint: client.hint,
        identities,
        identity: None,
        output: output.clone(),
    };
    // Unlike `serve`, this takes calls with no handshake, and any mix of protocol versions.
    let service = rmcp::service::serve_directly(Handler(server), transport, None);
    output.broken.run_until_cancelled(service.waiting()).await;
    output.tickets.lock().abandon_all();
}

impl Transport<RoleServer> for StreamTransport {
    type Error = io::Error;

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.lines.next().await? {
                Line::Complete(line) if line.trim_ascii().is_empty() => {}
                Line::Complete(line) => match Envelope::parse(&line) {
                    Some(envelope) => match self.admit(&envelope, &line) {
                        Ok(None) => {}
                        Ok(message) => return message,
                        Err(cause) => self.refuse(envelope.id, cause),
                    },
                    None => stdio::report("Ignored a line that is not one JSON-RPC message."),
                },
                Line::TooLong => stdio::report("Ignored a message that was too long to read."),
            }
        }
    }

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        async move {
            let id = match &mut message {
                JsonRpcMessage::Response(response) => Some(&mut response.id),
                JsonRpcMessage::Error(error) => error.id.as_mut(),
                _ => None,
            };
            let Some(id @ &mut RequestId::Number(number)) = id else {
                return Ok(());
            };
            let Some(ticket) = output.tickets.lock().get(number) else {
                return Ok(());
            };
            *id = ticket.origin.id.clone();
            output.write(&message).await?;
            output.tickets.lock().confirm(number);
            Ok(())
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl StreamTransport {
    /// The request for rmcp, under a number of ours. The broker has no use for anything else.
    fn admit(
        &mut self,
        envelope: &Envelope<'_>,
        line: &[u8],
    ) -> Result<Option<ClientJsonRpcMessage>, String> {
        let Some(id) = envelope.id.clone() else {
            envelope
                .cancel()
                .inspect(|cancel| self.output.tickets.lock().cancel("", cancel));
            return Ok(None);
        };
        if line.len() > MAX_REQUEST_BYTES {
            return Err(format!(
                "A request has at most {} MiB.",
                MAX_REQUEST_BYTES >> 20
            ));
        }
        self.hint.name = envelope.client_name().or(self.hint.name.take());

        let mut request = match envelope.params.filter(|_| envelope.is("tools/call")) {
            // rmcp would try each kind of request in turn, which is most of the cost of a call.
            Some(params) => {
                self.tool_call(json::parse(params.get()).map_err(|error| error.to_string())?)
            }
            None => match serde_json::from_slice(line).map_err(|error| error.to_string())? {
                ClientJsonRpcMessage::Request(request) => request.request,
                _ => return Ok(None),
            },
        };
        let origin = Origin {
            client: String::new(),
            id,
        };
        let chat = self.identity.as_ref().map(|identity| identity.chat.clone());
        let opened = self.output.tickets.lock().open(origin, chat);
        let (number, ticket) = opened.ok_or(format!(
            "{MAX_OPEN_REQUESTS} requests are already in flight."
        ))?;
        request.extensions_mut().insert(ticket);
        Ok(Some(JsonRpcMessage::request(
            request,
            RequestId::Number(number),
        )))
    }

    fn tool_call(&mut self, mut params: CallToolRequestParams) -> ClientRequest {
        let meta = params.meta.take().unwrap_or_default();
        if self.identity.is_none() {
            self.hint.name = self
                .hint
                .name
                .take()
                .or(meta.client_info().map(|client| client.name));
            self.identity = Some(self.identities.claim(&self.hint));
        }
        let mut request = CallToolRequest::new(params);
        request.extensions.insert(meta);
        request.into()
    }

    fn refuse(&self, id: Option<RequestId>, cause: String) {
        let output = self.output.clone();
        let message = JsonRpcMessage::error(ErrorData::invalid_request(cause, None), id);
        tokio::spawn(async move { output.write(&message).await });
    }
}

impl Output {
    async fn write(&self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let line = link::encode(message);
        let mut writer = self.writer.lock().await;
        let written = async {
            writer.write_all(line.as_bytes()).await?;
            writer.flush().await
        };
        written.await.inspect_err(|_| self.broken.cancel())
    }
}
