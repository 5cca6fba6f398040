//! MCP's Streamable HTTP, on loopback and behind a token.
//!
//! rmcp runs without sessions, so a handshake leaves nothing in memory. The session id that a
//! client is given is only its chat id, which therefore outlives this process.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, HeaderValue, WWW_AUTHENTICATE};
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use super::MAX_REQUEST_BYTES;
use super::envelope::Envelope;
use super::handler::Handler;
use super::identity;
use super::tickets::{Origin, Tickets};
use crate::broker::server::Server;

pub const PATH: &str = "/mcp";
const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
/// From this version on, hanging up is how a client cancels.
const FIRST_VERSION_WITHOUT_CANCEL: &str = "2026-07-28";

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

struct Endpoint {
    service: StreamableHttpService<Handler, NeverSessionManager>,
    token: String,
    tickets: Mutex<Tickets>,
}

/// A request in flight. If this is dropped unconfirmed, the client has hung up.
struct OpenRequest {
    endpoint: Arc<Endpoint>,
    number: i64,
    /// Fired by a hang-up, where that is a cancel.
    stop_work: Option<CancellationToken>,
}

/// Serves every connection, for as long as it is polled.
pub async fn serve(server: Arc<Server>, listener: TcpListener, token: String) {
    // The default allows only loopback names as the Host.
    let config = StreamableHttpServerConfig::default()
        .with_allowed_origins(["http://localhost:*", "http://127.0.0.1:*", "http://[::1]:*"])
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_REQUEST_BYTES);
    let endpoint = Arc::new(Endpoint {
        service: StreamableHttpService::new(
            move || Ok(Handler(server.clone())),
            Arc::default(),
            config,
        ),
        token,
        tickets: Mutex::default(),
    });
    loop {
        match listener.accept().await {
            Ok((connection, _)) => {
                drop(tokio::spawn(endpoint.clone().serve_connection(connection)))
            }
            Err(_) => tokio::time::sleep(crate::broker::link::RETRY_PAUSE).await,
        }
    }
}

impl Endpoint {
    async fn serve_connection(self: Arc<Self>, connection: TcpStream) {
        connection.set_nodelay(true).ok();
        let last_request = Mutex::new(None);
        let service = hyper::service::service_fn(|request| async {
            Ok::<_, Infallible>(self.respond(request, &last_request).await)
        });
        let mut builder = hyper::server::conn::http1::Builder::new();
        let served = builder
            .timer(TokioTimer::new())
            .serve_connection(TokioIo::new(connection), service)
            .await;
        // hyper takes a body before it writes it, so this is the only word of a failed write.
        let is_unwritten = served.is_err_and(|error| !error.is_timeout() && !error.is_parse());
        if let Some(origin) = last_request.into_inner().filter(|_| is_unwritten) {
            self.tickets.lock().take_back(&origin);
        }
    }

    async fn respond(
        self: &Arc<Self>,
        request: Request<Incoming>,
        last_request: &Mutex<Option<Origin>>,
    ) -> Response {
        *last_request.lock() = None;
        let (mut parts, body) = request.into_parts();
        if !self.is_authorized(parts.headers.get(AUTHORIZATION)) {
            let mut response = plain(
                StatusCode::UNAUTHORIZED,
                "Send the header `Authorization: Bearer <token>`.",
            );
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return response;
        }
        if parts.uri.path() != PATH {
            return plain(StatusCode::NOT_FOUND, "The MCP endpoint is /mcp.");
        }
        let Ok(body) = Limited::new(body, MAX_REQUEST_BYTES).collect().await else {
            return plain(
                StatusCode::PAYLOAD_TOO_LARGE,
                "A request has at most 16 MiB.",
            );
        };
        let body = body.to_bytes();
        let envelope = Envelope::parse(&body).filter(|_| parts.method == Method::POST);
        let session = parts
            .headers
            .get(SESSION_HEADER)
            .and_then(|id| id.to_str().ok())
            .map(str::to_owned);
        let client = session.clone().unwrap_or_default();

        let mut open = None;
        if let Some(id) = envelope.as_ref().and_then(|envelope| envelope.id.clone()) {
            let Some((number, ticket)) = self.tickets.lock().open(
                Origin {
                    client: client.clone(),
                    id,
                },
                session.clone(),
            ) else {
                return plain(
                    StatusCode::TOO_MANY_REQUESTS,
                    "Too many requests are in flight.",
                );
            };
            *last_request.lock() = Some(ticket.origin.clone());
            let version = parts.headers.get(VERSION_HEADER);
            let hangs_up_to_cancel =
                version.is_some_and(|version| version >= FIRST_VERSION_WITHOUT_CANCEL);
            open = Some(OpenRequest {
                endpoint: self.clone(),
                number,
                stop_work: hangs_up_to_cancel.then(|| ticket.cancellation.stop_work.clone()),
            });
            parts.extensions.insert(ticket);
        }
        let mut response = self
            .service
            .handle(Request::from_parts(parts, Full::new(body.clone())))
            .await;

        // rmcp has now checked the Host and Origin.
        if let Some(envelope) = envelope.filter(|_| response.status().is_success()) {
            // Without a session, two clients' request ids cannot be told apart.
            if let Some(cancel) = envelope.cancel().filter(|_| session.is_some()) {
                self.tickets.lock().cancel(&client, &cancel);
            }
            if envelope.is("initialize") {
                let unique = uuid::Uuid::new_v4().simple().to_string();
                let chat = session.unwrap_or_else(|| {
                    identity::chat_id(envelope.client_name().as_deref(), &unique)
                });
                let chat = HeaderValue::try_from(chat).expect("a chat id is printable ASCII");
                response.headers_mut().insert(SESSION_HEADER, chat);
            }
        }
        if let Some(open) = open {
            self.tickets.lock().confirm(open.number);
        }
        response
    }

    fn is_authorized(&self, header: Option<&HeaderValue>) -> bool {
        let credentials = header.and_then(|header| header.to_str().ok()?.split_once(' '));
        credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && bool::from(token.as_bytes().ct_eq(self.token.as_bytes()))
        })
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        // After a reply, neither has any effect.
        self.stop_work.iter().for_each(CancellationToken::cancel);
        self.endpoint.tickets.lock().abandon(self.number);
    }
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    let mut response = Response::new(Full::from(text).boxed());
    *response.status_mut() = status;
    response
}
