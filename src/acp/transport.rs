//! Moving bytes between an agent's process and its connection, until either one ends.

use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::router::Router;
use crate::error::{Error, ErrorKind};
use crate::sys::lines::{Line, LineReader};
use crate::sys::process::{Pipes, ProcessTree};

/// Twice the default of the official SDK, so any frame that it can read, we can.
pub const MAX_FRAME_BYTES: usize = 64 << 20;
const MAX_STDERR_LINE_BYTES: usize = 1 << 20;

/// The time between SIGTERM and SIGKILL.
const STOP_GRACE: Duration = Duration::from_secs(3);
/// How long an agent that closed its stdout gets to show its exit status.
const EXIT_STATUS_WAIT: Duration = Duration::from_millis(500);
/// An orphan may keep a pipe open, and even write to it, after the agent is gone. These bound
/// the reading from then on, and still empty the largest pipe.
const LAST_READ_WAIT: Duration = Duration::from_millis(100);
const MAX_LAST_READS: usize = 16;

/// Everything that one agent's I/O task owns.
pub struct Transport {
    pub connection: Arc<Connection>,
    pub router: Arc<Router>,
    pub tree: ProcessTree,
    pub pipes: Pipes,
    pub unsent: mpsc::Receiver<String>,
    /// Set to skip the grace period when the process is stopped.
    pub kill: Arc<AtomicBool>,
}

impl Transport {
    /// Runs until the agent exits or is stopped, and then ends its whole process tree.
    pub async fn run(mut self) {
        let (connection, router) = (&self.connection, &self.router);
        let gone = CancellationToken::new();
        let stdout_closed = CancellationToken::new();

        // These outlive the tree, so that an agent that is shutting down meets no broken pipe.
        let mut stdout = Output::new(self.pipes.stdout, MAX_FRAME_BYTES);
        let mut stderr = Output::new(self.pipes.stderr, MAX_STDERR_LINE_BYTES);

        let read_frames = async {
            while stdout.read(&gone, |line| router.receive(line)).await {
                router.wait_for_room().await;
            }
            stdout_closed.cancel();
        };
        let read_stderr = async {
            let record = |line| match line {
                Line::Complete(bytes) => connection.log.record(&String::from_utf8_lossy(&bytes)),
                Line::TooLong => connection.log.record("[a line of over 1 MiB]"),
            };
            while stderr.read(&gone, record).await {}
        };
        let watch_process = async {
            let hung_up = async {
                stdout_closed.cancelled().await;
                sleep(EXIT_STATUS_WAIT).await;
            };
            let status = tokio::select! {
                status = self.tree.exited() => status,
                () = hung_up => None,
                () = write_frames(self.pipes.stdin, &mut self.unsent) => None,
            };
            gone.cancel();
            status
        };

        // Both pipes are read to their end first: an agent's last words are often the answer.
        let session = async { tokio::join!(watch_process, read_frames, read_stderr).0 };
        let cause = match connection.stop.run_until_cancelled(session).await {
            Some(status) => exit_error(&connection.name, status),
            None => connection.closed(),
        };
        connection.log.debug(|| cause.message.clone());
        connection.fail(cause);

        let kill = self.kill.load(Ordering::Relaxed);
        self.tree
            .end(if kill { Duration::ZERO } else { STOP_GRACE })
            .await;
    }
}

/// One of the agent's output pipes.
struct Output<Pipe> {
    lines: LineReader<Pipe>,
    last_reads: usize,
}

impl<Pipe: AsyncRead + Unpin> Output<Pipe> {
    fn new(pipe: Pipe, max_length: usize) -> Self {
        Self {
            lines: LineReader::new(pipe, max_length),
            last_reads: 0,
        }
    }

    /// Reads once and hands over the lines that this completes. Returns whether there may be more.
    async fn read(&mut self, gone: &CancellationToken, on_line: impl FnMut(Line)) -> bool {
        // Lets the reader of the last lines run, even while the pipe never runs dry.
        tokio::task::yield_now().await;
        let is_open = match gone.run_until_cancelled(self.lines.fill()).await {
            Some(is_open) => is_open,
            None if self.last_reads == MAX_LAST_READS => false,
            None => {
                self.last_reads += 1;
                timeout(LAST_READ_WAIT, self.lines.fill())
                    .await
                    .unwrap_or(false)
            }
        };
        if !is_open {
            self.lines.end_line();
        }
        std::iter::from_fn(|| self.lines.take_buffered()).for_each(on_line);
        is_open
    }
}

/// Returns only when the agent has closed its stdin and yet keeps running.
async fn write_frames(mut stdin: ChildStdin, unsent: &mut mpsc::Receiver<String>) {
    while let Some(line) = unsent.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() {
            break;
        }
    }
    sleep(EXIT_STATUS_WAIT).await;
}

fn exit_error(name: &str, status: Option<ExitStatus>) -> Error {
    ErrorKind::Exited.because(match status {
        Some(status) => format!("{name} exited ({status})."),
        None => format!("{name} closed its standard input or output."),
    })
}
