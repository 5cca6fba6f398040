//! A writer that asks the reactor for help only while its pipe or socket is full.
//!
//! A socket that stays registered wakes its writer for nothing each time the other end reads.

use std::fs::File;
use std::io::{self, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;
use tokio::net::unix::pipe;

pub struct EagerWriter {
    file: File,
    /// Registered only while a write waits.
    waiting: Option<pipe::Sender>,
}

impl EagerWriter {
    /// `file` must be non-blocking.
    pub fn new(file: File) -> Self {
        Self {
            file,
            waiting: None,
        }
    }
}

impl AsyncWrite for EagerWriter {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            if let Some(waiting) = &self.waiting {
                ready!(waiting.poll_write_ready(context))?;
                self.waiting = None;
            }
            match self.file.write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.waiting = Some(pipe::Sender::from_file_unchecked(self.file.try_clone()?)?);
                }
                written => return Poll::Ready(written),
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
