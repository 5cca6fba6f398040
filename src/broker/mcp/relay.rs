//! A second broker's work: passing its client's messages to the first, and the replies back.
//!
//! Each MCP client starts a server of its own, and there can be only one journal.

use std::io;

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::envelope::Envelope;
use super::stream::{Client, LAST_REPLIES_WAIT};
use crate::broker::link::{self, Greeting, MAX_LINE_BYTES, ToRelay};
use crate::sys::lines::{Line, LineReader};
use crate::sys::stdio::{Reader, Writer};

const INTERRUPTED: &str = "The broker restarted during this call, which may still be running. \
    Do not send it again: call `operation` with no arguments to find it.";

/// Relays until one end closes. Returns the client if it is still there.
pub async fn relay(
    mut client: Client,
    (reader, mut to_broker): (Reader, Writer),
) -> Option<Client> {
    let mut from_broker = LineReader::new(reader, MAX_LINE_BYTES);
    // A broker that is dying still takes connections, so nothing is passed on until it speaks.
    link::send(&mut to_broker, &Greeting::Relay(client.hint.clone()))
        .await
        .ok();
    if from_broker.next().await.is_none() {
        sleep(link::RETRY_PAUSE).await;
        return Some(client);
    }

    let in_flight: Mutex<Vec<RequestId>> = Mutex::default();
    let settle = |id: &RequestId| {
        let in_flight = &mut in_flight.lock();
        in_flight
            .iter()
            .position(|open| open == id)
            .map(|position| in_flight.remove(position));
    };
    let mut has_client_left = false;

    let (outgoing, mut unsent) = mpsc::unbounded_channel();

    let requests = async {
        while let Some(line) = client.lines.next().await {
            let Line::Complete(line) = line else { continue };
            let Some(envelope) = Envelope::parse(&line) else {
                continue;
            };
            client.hint.name = envelope.client_name().or(client.hint.name.take());
            envelope
                .cancel()
                .inspect(|cancel| settle(&cancel.request_id));
            in_flight
                .lock()
                .extend(envelope.id.filter(|_| envelope.method.is_some()));
            outgoing.send(line).ok();
        }
        has_client_left = true;
        let last_replies = async {
            while !in_flight.lock().is_empty() {
                sleep(link::RETRY_PAUSE).await;
            }
            // The last confirmation has yet to be forwarded.
            tokio::task::yield_now().await;
        };
        timeout(LAST_REPLIES_WAIT, last_replies).await.ok();
    };
    let replies = async {
        // A broker that is killed may leave half a line, which is neither of these.
        while let Some(Line::Complete(line)) = from_broker.next().await {
            if let Some(Envelope { id: Some(id), .. }) = Envelope::parse(&line) {
                write_line(&mut client.writer, &line).await?;
                outgoing.send(link::WRITTEN.into()).ok();
                settle(&id);
            } else if let Ok(ToRelay::Identity(chat)) = serde_json::from_slice(&line) {
                client.hint.chat = Some(chat);
            }
        }
        Ok(())
    };
    let forward = async {
        while let Some(line) = unsent.recv().await {
            write_line(&mut to_broker, &line).await.ok();
        }
    };
    let relayed: io::Result<()> = tokio::select! {
        // In this order, what is queued is forwarded before the relay ends.
        biased;
        () = forward => Ok(()),
        result = replies => result,
        () = requests => Ok(()),
    };
    if relayed.is_err() || has_client_left {
        return None;
    }

    for id in in_flight.into_inner() {
        let error =
            ServerJsonRpcMessage::error(ErrorData::internal_error(INTERRUPTED, None), Some(id));
        link::send(&mut client.writer, &error).await.ok()?;
    }
    Some(client)
}

async fn write_line(writer: &mut Writer, line: &[u8]) -> io::Result<()> {
    writer.write_all(&[line, b"\n"].concat()).await?;
    writer.flush().await
}
