//! One command that runs for an agent, and the end of its output.

use std::collections::VecDeque;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::SetOnce;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::error::{IoContext, Result};
use crate::sys::process::{Pipes, ProcessTree, Program, Supervisor};

const MAX_OUTPUT_BYTES: usize = 1 << 20;
const GRACE: Duration = Duration::from_secs(1);
/// How long output may trail the exit. A process left in the background keeps the pipes open.
const OUTPUT_LAG: Duration = Duration::from_millis(200);

pub struct Terminal {
    output: Mutex<Output>,
    /// ACP's `TerminalExitStatus`.
    exit: SetOnce<Value>,
    stop: CancellationToken,
}

/// A terminal as it stands, for a person.
pub struct Screen {
    /// The end of what it has printed.
    pub output: String,
    /// Unset while it runs, and where a signal ended it.
    pub exit_code: Option<i64>,
}

#[derive(Default)]
struct Output {
    bytes: VecDeque<u8>,
    limit: usize,
    is_cut: bool,
}

impl Terminal {
    /// Starts `program`. It and whatever it starts end when `stop` fires.
    pub fn start(
        supervisor: &Supervisor,
        stop: CancellationToken,
        program: &Program<'_>,
        output_limit: Option<usize>,
    ) -> Result<Arc<Self>> {
        let (tree, pipes) =
            ProcessTree::spawn(program).while_trying_to("start", Path::new(program.command))?;
        let output = Output {
            limit: output_limit.unwrap_or(usize::MAX).min(MAX_OUTPUT_BYTES),
            ..Output::default()
        };
        let terminal = Arc::new(Self {
            output: Mutex::new(output),
            exit: SetOnce::new(),
            stop,
        });
        supervisor.spawn(terminal.clone().run(tree, pipes));
        Ok(terminal)
    }

    /// The result of `terminal/output`.
    pub fn output(&self) -> Value {
        let mut output = self.output.lock();
        json!({ "output": output.text(), "truncated": output.is_cut, "exitStatus": self.exit.get() })
    }

    pub fn screen(&self) -> Screen {
        Screen {
            exit_code: self.exit.get().and_then(|exit| exit["exitCode"].as_i64()),
            output: self.output.lock().text(),
        }
    }

    /// Frees all but the last `bytes` of the output.
    pub fn keep_last(&self, bytes: usize) {
        let mut output = self.output.lock();
        output.limit = output.limit.min(bytes);
        output.push(&[]);
        output.bytes.shrink_to_fit();
    }

    pub async fn exit(&self) -> Value {
        self.exit.wait().await.clone()
    }

    pub async fn kill(&self) {
        self.stop.cancel();
        self.exit.wait().await;
    }

    async fn run(self: Arc<Self>, mut tree: ProcessTree, pipes: Pipes) {
        // Nobody will type, and a program that waits for input should learn so.
        drop(pipes.stdin);
        let drained = CancellationToken::new();
        let read = async {
            tokio::join!(self.gather(pipes.stdout), self.gather(pipes.stderr));
            drained.cancel();
            std::future::pending().await
        };
        let supervise = async {
            if let Some(status) = self.stop.run_until_cancelled(tree.exited()).await {
                timeout(OUTPUT_LAG, drained.cancelled()).await.ok();
                self.exit.set(describe(status)).ok();
                self.stop.cancelled().await;
            }
            let status = tree.end(GRACE).await;
            self.exit.set(describe(status)).ok();
        };
        tokio::select! {
            () = supervise => {}
            () = read => {}
        }
    }

    async fn gather(&self, mut pipe: impl AsyncRead + Unpin) {
        let mut chunk = vec![0; 16 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
            self.output.lock().push(&chunk[..length]);
        }
    }
}

impl Output {
    fn push(&mut self, more: &[u8]) {
        self.bytes.extend(more);
        let excess = self.bytes.len().saturating_sub(self.limit);
        self.bytes.drain(..excess);
        self.is_cut |= excess > 0;
        // ACP wants the cut between characters.
        let is_continuation = |byte: &u8| byte & 0b1100_0000 == 0b1000_0000;
        while self.is_cut && self.bytes.front().is_some_and(is_continuation) {
            self.bytes.pop_front();
        }
    }

    fn text(&mut self) -> String {
        String::from_utf8_lossy(self.bytes.make_contiguous()).into_owned()
    }
}

fn describe(status: Option<ExitStatus>) -> Value {
    let code = status.and_then(|status| status.code());
    // Only its text names a signal: "signal: 9 (SIGKILL)".
    let text = status.map(|status| status.to_string()).unwrap_or_default();
    let signal = text.split(['(', ')']).find(|part| part.starts_with("SIG"));
    json!({ "exitCode": code.map(i32::cast_unsigned), "signal": signal })
}
