//! A second broker's work: passing its client's messages to the first, and the replies back.
//!
//! Each MCP client starts a server of its own, and there can be only one journal.

use std::io;

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use tokio::io::AsyncWriteExt;

use super::envelope::Envelope;
use super::stream::Client;
use crate::broker::link::{self, Greeting, MAX_LINE_BYTES};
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
        tokio::time::sleep(link::RETRY_PAUSE).await;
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

    let requests = async {
        while let Some(line) = client.lines.next().await {
            let Line::Complete(line) = line else { continue };
            if let Some(envelope) = Envelope::parse(&line) {
                client.hint.name = envelope.client_name().or(client.hint.name.take());
                envelope
                    .cancel()
                    .inspect(|cancel| settle(&cancel.request_id));
                in_flight
                    .lock()
                    .extend(envelope.id.filter(|_| envelope.method.is_some()));
            }
            write_line(&mut to_broker, &line).await.ok();
        }
        has_client_left = true;
        to_broker.shutdown().await.ok();
        // The broker answers what it still can, and then closes its end.
        std::future::pending().await
    };
    let replies = async {
        while let Some(line) = from_broker.next().await {
            // A broker that is killed may leave half a line.
            if let Line::Complete(line) = line
                && let Some(Envelope { id: Some(id), .. }) = Envelope::parse(&line)
            {
                settle(&id);
                write_line(&mut client.writer, &line).await?;
            }
        }
        Ok(())
    };
    let relayed: io::Result<()> = tokio::select! {
        result = requests => result,
        result = replies => result,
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
