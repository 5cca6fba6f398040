//! What a session and the server say to each other, as JSON lines on the local socket.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::io::AsyncWriteExt;

use super::block::Block;
use crate::sys::json;
use crate::sys::lines::{Line, LineReader};
use crate::sys::stdio::{Reader, Writer};

/// Goes up with any change to these messages. The two ends may be different installs.
pub const LINK_VERSION: u32 = 1;
/// A session keeps each result and resource well under this.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// The line by which a relay says that the next reply has been written to its client.
pub const WRITTEN: &[u8] = b"written";

/// The wait before another try at connecting or accepting.
pub const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// The first line of a connection.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Greeting {
    Session(Hello),
    /// A second broker. After [`ToRelay::Ready`], the lines that follow are its client's MCP messages.
    Relay(ClientHint),
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Hello {
    pub version: u32,
    /// New each time a Pi opens the session, so that a restart is told from a reconnect.
    pub instance: String,
    pub state: SessionState,
    /// Every operation that is queued, running, or finished but not yet acknowledged.
    pub holding: Vec<String>,
}

/// What sets a stdio client apart from others, across restarts.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ClientHint {
    pub name: Option<String>,
    pub cwd: String,
    /// The id that an earlier broker gave this connection.
    pub chat: Option<String>,
}

/// A line from the first broker to a relay that is not meant for its client.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ToRelay {
    Ready,
    /// The chat id of its client.
    Identity(String),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct SessionState {
    pub info: SessionInfo,
    /// False while the user has another model selected.
    pub is_reachable: bool,
    pub running: Option<String>,
}

/// A session as a chat sees it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionInfo {
    pub id: String,
    pub cwd: String,
    #[serde(default)]
    pub status: Activity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_file: Option<String>,
    /// The title of a dialog that waits for the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Activity {
    #[default]
    Idle,
    Ready,
    Executing,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum FromSession {
    State(SessionState),
    Event(Event),
    Answer {
        query: u64,
        result: Result<Value, String>,
    },
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ToSession {
    Run(Operation),
    Cancel(String),
    /// The event with this id is in the journal.
    Acknowledge(String),
    Query {
        id: u64,
        query: Query,
    },
    /// The chats whose default this session is. It is also the answer to a [`Hello`].
    Paired(Vec<String>),
    Refused(String),
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Query {
    Tools,
    Resource(String),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Operation {
    pub id: String,
    pub chat: String,
    pub work: Work,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    /// An assistant message.
    Say(String),
    Calls(Vec<Call>),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub name: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

/// Something that chats must get to know. Receiving one twice does no harm.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Event {
    pub id: String,
    pub session: String,
    pub kind: EventKind,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum EventKind {
    /// The operation with the event's id has ended.
    Result { chat: String, ending: Ending },
    /// The user wrote something.
    Input,
    /// The user pressed Esc.
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    /// It ran, and a tool reported an error.
    Failed,
    Cancelled,
    Stopped,
    NotRun,
    Unknown,
}

impl Ending {
    /// What a chat is told beside any results.
    pub fn explanation(self) -> Option<&'static str> {
        match self {
            Self::Completed | Self::Failed => None,
            Self::Cancelled => {
                Some("The call was cancelled while it ran. Part of it may have taken effect.")
            }
            Self::Stopped => {
                Some("The user stopped this work in Pi. Part of it may have taken effect.")
            }
            Self::NotRun => Some(
                "The call did not run: it was cancelled, stopped by the user, or dropped before Pi started it.",
            ),
            Self::Unknown => Some(
                "Pi went away during this call, so its outcome is unknown. It was not run again. Check its effects before you repeat it.",
            ),
        }
    }
}

impl Event {
    /// The end of an operation that has no output.
    pub fn bare_result(id: &str, session: &str, chat: &str, ending: Ending) -> Self {
        Self {
            id: id.to_owned(),
            session: session.to_owned(),
            kind: EventKind::Result {
                chat: chat.to_owned(),
                ending,
            },
            blocks: Vec::new(),
        }
    }
}

/// Reads one message. `None` means that the connection is of no more use.
pub async fn receive<T: DeserializeOwned>(lines: &mut LineReader<Reader>) -> Option<T> {
    match lines.next().await? {
        Line::Complete(line) => serde_json::from_slice(&line).ok(),
        Line::TooLong => None,
    }
}

pub fn encode(message: &impl Serialize) -> String {
    json::stringify(message) + "\n"
}

pub async fn send(writer: &mut Writer, message: &impl Serialize) -> std::io::Result<()> {
    writer.write_all(encode(message).as_bytes()).await?;
    writer.flush().await
}
