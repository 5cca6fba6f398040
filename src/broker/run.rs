//! Running a broker process, as `pi --chappie` and `pi-bosun broker` do.

use std::fs::File;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::time::{Instant, sleep};

use super::link::{self, ClientHint, Greeting, MAX_LINE_BYTES, RETRY_PAUSE, ToRelay};
use super::mcp::identity::Identities;
use super::mcp::stream::{self, Client};
use super::mcp::{http, relay};
use super::paths::Paths;
use super::server::Server;
use super::settings::Settings;
use crate::error::{ErrorKind, IoContext, Result};
use crate::sys::files;
use crate::sys::lines::LineReader;
use crate::sys::local_socket::{self, Listener};
use crate::sys::stdio::{self, Reader, Writer};

/// How long another broker may hold the lock without listening, as it starts or ends.
const HANDOVER_WAIT: Duration = Duration::from_secs(20);
const MIN_TOKEN_LENGTH: usize = 16;

/// The one broker that owns the journal and the socket.
struct Leader {
    server: Arc<Server>,
    identities: Identities,
    // Dropped in this order, so that the socket is gone before a successor can make its own.
    listener: Listener,
    _lock: File,
}

/// Serves MCP on stdin and stdout until the client leaves. Beside another broker it relays to
/// that one, and takes over when that one ends.
pub async fn serve_stdio(paths: &Paths) -> Result<()> {
    let settings = read_settings(paths);
    let (reader, writer) =
        stdio::take_over().while_trying_to("use", "stdin and stdout".as_ref())?;
    let cwd = std::env::current_dir()
        .unwrap_or_default()
        .display()
        .to_string();
    let mut client = Client {
        lines: LineReader::new(reader, MAX_LINE_BYTES),
        writer,
        hint: ClientHint {
            name: None,
            cwd,
            chat: None,
        },
        is_relay: false,
    };
    let mut patience = Instant::now() + HANDOVER_WAIT;
    loop {
        if let Some(leader) = Leader::try_become(paths, &settings)? {
            let client = stream::serve(leader.server.clone(), leader.identities.clone(), client);
            leader.serve_while(client).await;
            return Ok(());
        }
        match local_socket::connect(&paths.socket()).await {
            Ok(connection) => {
                let Some(remaining) = relay::relay(client, connection).await else {
                    return Ok(());
                };
                client = remaining;
                patience = Instant::now() + HANDOVER_WAIT;
            }
            Err(error) if Instant::now() > patience => {
                return Err(error).while_trying_to("reach the broker at", &paths.socket());
            }
            Err(_) => sleep(RETRY_PAUSE).await,
        }
    }
}

/// Serves MCP on `http://127.0.0.1:<port>/mcp`, for ever. Without a `token`, it uses a saved one.
pub async fn serve_http(paths: &Paths, port: u16, token: Option<String>) -> Result<()> {
    let Some(leader) = Leader::try_become(paths, &read_settings(paths))? else {
        return Err(ErrorKind::Busy.because(
            "Another broker is already running. Start the HTTP broker first: those on stdio then join it.",
        ));
    };
    let (token, source) = match token {
        Some(token) => (token, "PI_BOSUN_TOKEN".to_owned()),
        None => (saved_token(paths)?, paths.token().display().to_string()),
    };
    if token.len() < MIN_TOKEN_LENGTH || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        let message = format!(
            "The token in {source} must be {MIN_TOKEN_LENGTH} or more ASCII characters, with no spaces."
        );
        return Err(ErrorKind::InvalidInput.because(message));
    }
    let bind = async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        Ok((listener.local_addr()?, listener))
    };
    let (address, listener) = bind
        .await
        .while_trying_to("listen on port", port.to_string().as_ref())?;
    stdio::report(&format!(
        "Serving http://{address}{} with the bearer token in {source}",
        http::PATH
    ));
    let serving = http::serve(leader.server.clone(), listener, token);
    leader.serve_while(serving).await;
    Ok(())
}

/// Whether a broker is listening.
pub async fn is_up(paths: &Paths) -> bool {
    local_socket::connect(&paths.socket()).await.is_ok()
}

impl Leader {
    fn try_become(paths: &Paths, settings: &Settings) -> Result<Option<Self>> {
        files::create_private_folder(&paths.journal())?;
        let Some(lock) = files::try_lock(&paths.lock())? else {
            return Ok(None);
        };
        let listener =
            Listener::bind(&paths.socket()).while_trying_to("listen at", &paths.socket())?;
        Ok(Some(Self {
            server: Server::open(paths, settings.deadline)?,
            identities: Identities::default(),
            listener,
            _lock: lock,
        }))
    }

    /// Serves sessions and relays until `front`, which faces the MCP clients, ends.
    async fn serve_while(mut self, front: impl Future<Output = ()>) {
        let mut peers = tokio::task::JoinSet::new();
        let accept = async {
            loop {
                match self.listener.accept().await {
                    Ok(connection) => drop(peers.spawn(serve_peer(
                        self.server.clone(),
                        self.identities.clone(),
                        connection,
                    ))),
                    Err(_) => sleep(RETRY_PAUSE).await,
                }
                while peers.try_join_next().is_some() {}
            }
        };
        tokio::select! {
            () = front => {}
            () = accept => {}
            () = self.server.maintain() => {}
        }
    }
}

async fn serve_peer(
    server: Arc<Server>,
    identities: Identities,
    (reader, mut writer): (Reader, Writer),
) {
    let mut lines = LineReader::new(reader, MAX_LINE_BYTES);
    match link::receive(&mut lines).await {
        Some(Greeting::Session(hello)) => server.serve_session(hello, lines, writer).await,
        Some(Greeting::Relay(hint)) => {
            link::send(&mut writer, &ToRelay::Ready).await.ok();
            let client = Client {
                lines,
                writer,
                hint,
                is_relay: true,
            };
            stream::serve(server, identities, client).await;
        }
        None => {}
    }
}

fn read_settings(paths: &Paths) -> Settings {
    let settings = Settings::read(paths);
    settings
        .problems
        .iter()
        .for_each(|problem| stdio::report(problem));
    settings
}

fn saved_token(paths: &Paths) -> Result<String> {
    if let Some(saved) = files::read_if_present(&paths.token())? {
        return Ok(saved.trim().to_owned());
    }
    let token = uuid::Uuid::new_v4().simple().to_string();
    files::replace_private(&paths.token(), format!("{token}\n").as_bytes())?;
    Ok(token)
}
