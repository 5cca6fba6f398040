//! A named pipe. By default only its creator and administrators may write to one, and tokio
//! refuses clients on other machines.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};

use crate::sys::stdio::{Reader, Writer};

/// A pipe has no backlog. This is its answer from one client's arrival until the listener's next.
const ERROR_PIPE_BUSY: i32 = 231;
const BUSY_PAUSE: Duration = Duration::from_millis(10);
const BUSY_LIMIT: Duration = Duration::from_secs(5);

/// Accepts connections.
pub struct Listener {
    waiting: NamedPipeServer,
    name: PathBuf,
}

impl Listener {
    /// Listens at `name`, unless something else already does.
    pub fn bind(name: &Path) -> io::Result<Self> {
        Ok(Self {
            waiting: ServerOptions::new()
                .first_pipe_instance(true)
                .create(name)?,
            name: name.to_owned(),
        })
    }

    /// Waits for a connection.
    pub async fn accept(&mut self) -> io::Result<(Reader, Writer)> {
        let connected = self.waiting.connect().await;
        // An instance serves one attempt, even one that failed.
        let next = ServerOptions::new().create(&self.name)?;
        let pipe = std::mem::replace(&mut self.waiting, next);
        connected.map(|()| split(pipe))
    }
}

/// Connects to a [`Listener`].
pub async fn connect(name: &Path) -> io::Result<(Reader, Writer)> {
    let deadline = Instant::now() + BUSY_LIMIT;
    loop {
        match ClientOptions::new().open(name) {
            Err(error)
                if error.raw_os_error() == Some(ERROR_PIPE_BUSY) && Instant::now() < deadline =>
            {
                tokio::time::sleep(BUSY_PAUSE).await;
            }
            opened => return opened.map(split),
        }
    }
}

fn split(pipe: impl AsyncRead + AsyncWrite + Send + 'static) -> (Reader, Writer) {
    let (reader, writer) = tokio::io::split(pipe);
    (Box::new(reader), Box::new(writer))
}
