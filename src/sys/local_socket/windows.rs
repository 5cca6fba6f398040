//! A named pipe. By default only its creator and administrators may write to one, and tokio
//! refuses clients on other machines.

use std::io;
use std::path::{Path, PathBuf};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};

use crate::sys::stdio::{Reader, Writer};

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
        self.waiting.connect().await?;
        let next = ServerOptions::new().create(&self.name)?;
        Ok(split(std::mem::replace(&mut self.waiting, next)))
    }
}

/// Connects to a [`Listener`].
pub async fn connect(name: &Path) -> io::Result<(Reader, Writer)> {
    Ok(split(ClientOptions::new().open(name)?))
}

fn split(pipe: impl AsyncRead + AsyncWrite + Send + 'static) -> (Reader, Writer) {
    let (reader, writer) = tokio::io::split(pipe);
    (Box::new(reader), Box::new(writer))
}
