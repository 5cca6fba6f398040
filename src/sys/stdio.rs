//! Taking over this process's standard streams for a protocol.

use std::io::{self, Write};

use tokio::io::{AsyncRead, AsyncWrite};

/// The reading half of a connection.
pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
/// The writing half of a connection.
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Tells the operator something, on stderr.
pub fn report(message: &str) {
    let message = super::text::printable(message);
    // One write, so that a reader never gets half the line.
    io::stderr()
        .write_all(format!("pi-bosun: {message}\n").as_bytes())
        .ok();
}

/// Returns stdin and stdout, and sends whatever else this process prints to stderr.
#[cfg(unix)]
pub fn take_over() -> io::Result<(Reader, Writer)> {
    use std::fs::File;
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::fs::FileTypeExt;

    use tokio::net::UnixStream;
    use tokio::net::unix::pipe;

    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdout(io::stderr())?;

    // Node makes pipes non-blocking, which tokio's own stdin and stdout take for an error.
    let is_stream = |file: &File| -> io::Result<bool> {
        let kind = file.metadata()?.file_type();
        let is_stream = kind.is_fifo() || kind.is_socket();
        rustix::io::ioctl_fionbio(file, is_stream).ok();
        Ok(is_stream)
    };
    let reader: Reader = if !is_stream(&input)? {
        Box::new(tokio::fs::File::from(input))
    } else if input.metadata()?.file_type().is_socket() {
        Box::new(UnixStream::from_std(OwnedFd::from(input).into())?)
    } else {
        Box::new(pipe::Receiver::from_file_unchecked(input)?)
    };
    let writer: Writer = match is_stream(&output)? {
        true => Box::new(super::eager_writer::EagerWriter::new(output)),
        false => Box::new(tokio::fs::File::from(output)),
    };
    Ok((reader, writer))
}

/// Returns stdin and stdout.
#[cfg(windows)]
pub fn take_over() -> io::Result<(Reader, Writer)> {
    Ok((Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout())))
}
