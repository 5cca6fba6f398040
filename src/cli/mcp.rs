//! Running `pi-bosun mcp`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use tokio::io::{AsyncWriteExt, copy};

use crate::error::{IoContext, Result};
use crate::pi::mcp::{self, Listing, Tools};
use crate::project::{self, Kind, Place, Repository};
use crate::sys::local_socket;
use crate::sys::stdio::{self, Reader, Writer};
use crate::sys::store::Fields;

/// A little longer than the server gives its open calls. A Windows pipe cannot be half closed.
const LAST_REPLIES_WAIT: Duration = Duration::from_secs(6);

/// Serve this project's docs and backlog to an MCP client, on stdin and stdout
#[derive(Parser)]
#[command(name = "mcp")]
pub struct Options {
    /// Serve the tools of the Pi session that listens here instead. Pi gives this to ACP agents
    #[arg(long, hide = true, value_name = "SOCKET")]
    session: Option<PathBuf>,
}

struct Collections([Repository; 2]);

/// Serves until the client leaves.
pub async fn run(place: Place, options: Options) -> Result<()> {
    let client = stdio::take_over().while_trying_to("use", "stdin and stdout".as_ref())?;
    if let Some(socket) = options.session {
        return relay(client, &socket).await;
    }
    let repositories = [Kind::Docs, Kind::Backlog].map(|kind| Repository::new(kind, place.clone()));
    let collections = Arc::new(Collections(repositories));
    mcp::serve(collections.clone(), client).await;
    for repository in &collections.0 {
        repository.close().await;
    }
    Ok(())
}

/// Passes bytes both ways until the session hangs up, which it does once it has answered the last request.
async fn relay((mut requests, mut client): (Reader, Writer), socket: &Path) -> Result<()> {
    let (mut replies, mut session) = local_socket::connect(socket)
        .await
        .while_trying_to("reach Pi's session at", socket)?;
    let send = async {
        copy(&mut requests, &mut session).await.ok();
        session.shutdown().await.ok();
        tokio::time::sleep(LAST_REPLIES_WAIT).await;
    };
    tokio::select! {
        () = send => {}
        _ = copy(&mut replies, &mut client) => {}
    }
    Ok(())
}

impl Collections {
    fn named(&self, name: &str) -> Option<&Repository> {
        self.0.iter().find(|it| it.kind().name() == name)
    }
}

impl Tools for Collections {
    fn list(&self) -> Vec<Listing> {
        let kinds = self.0.iter().map(Repository::kind);
        kinds
            .map(|kind| project::tool::definition(kind).into())
            .collect()
    }

    fn has(&self, name: &str) -> bool {
        self.named(name).is_some()
    }

    async fn call(&self, name: &str, arguments: Fields) -> Result<String> {
        let repository = self.named(name).expect("the server has checked the name");
        Ok(repository.call_tool(arguments).await?.text)
    }
}
