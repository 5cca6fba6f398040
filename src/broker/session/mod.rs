//! One Pi session's side of the broker.

mod address;
mod desk;
mod download;
mod fetch;
mod resources;
pub mod transfer;
mod uplink;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::desk::Desk;
use self::resources::Resources;
use super::block::{Block, ResourceLink};
use super::link::{Call, SessionInfo};
use super::paths::Paths;
use super::settings::Settings;
use super::tools;
use crate::sys::host::Host;
use crate::sys::{json, text};

const MAX_SHOWN_CHAT_CHARACTERS: usize = 24;

/// A session whose user has chosen the chappie model, now or earlier.
pub struct Session {
    paths: Paths,
    settings: Settings,
    host: Arc<Host>,
    instance: String,
    desk: Mutex<Desk>,
    /// Wakes the uplink after any change to `desk`.
    changed: Notify,
    resources: Resources,
    connection: Mutex<Connection>,
    /// The entries that have been passed on. A turn that is aborted leaves its own last.
    known_inputs: Mutex<HashSet<String>>,
    closing: CancellationToken,
    tasks: TaskTracker,
}

/// What Pi tells us has happened.
#[derive(Deserialize)]
#[serde(
    tag = "type",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
#[expect(missing_docs, reason = "each variant is the Pi event of that name")]
pub enum Happening {
    /// The user messages that Pi has consumed since the last reply.
    Inputs {
        inputs: Vec<Input>,
    },
    TurnOpened,
    TurnAborted,
    MessageEnd {
        message: Value,
    },
    Settled {
        aborted: bool,
    },
    ModelSelect {
        is_ours: bool,
    },
    Dialog {
        title: Option<String>,
    },
    Renamed {
        name: Option<String>,
    },
}

/// A user message, with the id of its entry in Pi's session.
#[derive(Deserialize)]
pub struct Input {
    id: String,
    #[serde(deserialize_with = "json::good_items")]
    content: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult {
    tool_call_id: String,
    tool_name: String,
    #[serde(default)]
    is_error: bool,
    #[serde(default, deserialize_with = "json::good_items")]
    content: Vec<Block>,
    #[serde(default, deserialize_with = "json::or_default")]
    details: Details,
}

#[derive(Default, Deserialize)]
struct Details {
    #[serde(deserialize_with = "json::good_items")]
    resources: Vec<ResourceLink>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Signal {
    /// [`Session::next_step`] may have something.
    Step,
    Footer,
    Warning {
        message: String,
    },
}

#[derive(PartialEq)]
enum Connection {
    Down,
    Refused(String),
    /// With the chats that have this session as their default.
    Up(Vec<String>),
}

impl Session {
    /// Offers the session that `info` describes to the broker, whenever one runs.
    pub fn open(runtime: &Handle, paths: Paths, info: SessionInfo, host: Arc<Host>) -> Arc<Self> {
        let settings = Settings::read(&paths);
        let session = Arc::new(Self {
            resources: Resources::new(&info.id, settings.max_export_bytes),
            settings,
            paths,
            host,
            instance: uuid::Uuid::new_v4().to_string(),

            desk: Mutex::new(Desk::new(info)),
            changed: Notify::new(),
            connection: Mutex::new(Connection::Down),
            known_inputs: Mutex::default(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });
        session
            .tasks
            .spawn_on(uplink::run(session.clone()), runtime);
        session
    }

    /// The definition of the `transfer` tool, for Pi to register.
    pub fn transfer_tool() -> Value {
        tools::pi_transfer_tool()
    }

    /// Takes in one of Pi's events.
    pub fn observe(&self, happening: Happening) {
        self.change(|desk| match happening {
            Happening::Inputs { inputs } => {
                for input in inputs
                    .into_iter()
                    .filter(|input| self.known_inputs.lock().insert(input.id.clone()))
                {
                    desk.add_input(
                        &input.id,
                        self.resources.with_image_references(input.content),
                    );
                }
            }
            Happening::TurnOpened => desk.open_turn(),
            Happening::TurnAborted => desk.close_turn(),
            Happening::MessageEnd { message } => self.add_output(desk, message),
            Happening::Settled { aborted } => desk.settle(aborted),
            Happening::ModelSelect { is_ours } => desk.select(is_ours),
            Happening::Dialog { title } => {
                desk.info.dialog = title.map(|title| text::excerpt(&title, 500))
            }
            Happening::Renamed { name } => desk.info.name = name,
        });
    }

    /// What Pi has to do now, if anything.
    pub fn next_step(&self, is_pi_idle: bool) -> impl Serialize + use<> {
        self.change(|desk| desk.next_step(is_pi_idle))
    }

    /// The line for Pi's footer, while our model is selected.
    pub fn footer(&self) -> Option<String> {
        let status = match &*self.connection.lock() {
            Connection::Down => "broker down".to_owned(),
            Connection::Refused(reason) => format!("not connected, since {reason}"),
            Connection::Up(chats) => match chats.split_last() {
                None => "broker up, no chat paired".to_owned(),
                Some((newest, others)) => {
                    let newest = text::excerpt(&text::headline(newest), MAX_SHOWN_CHAT_CHARACTERS);
                    let others = if others.is_empty() {
                        String::new()
                    } else {
                        format!(" and {} more", others.len())
                    };
                    format!("broker up, paired with {newest}{others}")
                }
            },
        };
        self.desk
            .lock()
            .state()
            .is_reachable
            .then(|| format!("chappie: {status}"))
    }

    /// Reports what is left, and disconnects.
    pub async fn close(&self) {
        self.change(Desk::close);
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    fn add_output(&self, desk: &mut Desk, message: Value) {
        if message["role"] == "assistant" {
            return desk.add_output(
                None,
                vec![Block::json(&json!({ "message": message }))],
                false,
            );
        }
        if let Ok(result) = serde_json::from_value::<ToolResult>(message) {
            let header = json!({ "toolCallId": result.tool_call_id, "toolName": result.tool_name, "isError": result.is_error });
            let mut blocks = vec![Block::json(&header)];
            blocks.extend(self.resources.with_image_references(result.content));
            blocks.extend(
                result
                    .details
                    .resources
                    .into_iter()
                    .map(Block::ResourceLink),
            );
            desk.add_output(Some(&result.tool_call_id), blocks, result.is_error);
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Desk) -> T) -> T {
        let result = change(&mut self.desk.lock());
        self.changed.notify_waiters();
        result
    }

    async fn wait_until(&self, is_done: impl Fn(&Desk) -> bool) {
        loop {
            let changed = self.changed.notified();
            if is_done(&self.desk.lock()) {
                return;
            }
            changed.await;
        }
    }

    fn set_connection(&self, connection: Connection) {
        let mut current = self.connection.lock();
        if *current != connection {
            *current = connection;
            self.host.tell(&Signal::Footer);
        }
    }

    fn cwd(&self) -> String {
        self.desk.lock().info.cwd.clone()
    }

    fn original_call(&self, call_id: &str) -> Option<Call> {
        self.desk.lock().original_call(call_id)
    }
}
