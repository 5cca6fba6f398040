//! The tools that a chat can call: their definitions, and reading their arguments.

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::link::{Call, Work};
use super::session::transfer::TransferArguments;
use crate::error::{Result, invalid};

const MAX_BATCH_CALLS: usize = 64;

/// MCP tool descriptors.
pub static DEFINITIONS: LazyLock<Vec<Value>> = LazyLock::new(definitions);
static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    DEFINITIONS
        .iter()
        .map(|definition| Signature::deserialize(definition).expect("it is ours"))
        .collect()
});

/// The part of a definition that each call is checked against.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Signature {
    name: String,
    input_schema: Parameters,
}

#[derive(Deserialize)]
struct Parameters {
    properties: Map<String, Value>,
    required: Vec<String>,
}

/// A call that has been read.
pub struct Request {
    pub session: Option<String>,
    pub action: Action,
}

pub enum Action {
    Init,
    Sessions,
    Tools,
    Wait,
    Work(Work),
    Operation(OperationArguments),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OperationArguments {
    pub operation_id: Option<String>,
    pub action: Option<OperationAction>,
    pub offset: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OperationAction {
    Wait,
    Cancel,
}

/// What a tool may do. ChatGPT asks the user before a tool that is not read-only.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Reads,
    Adds,
    Destroys,
    /// Destroys, and reaches beyond this machine.
    Anything,
}

impl Request {
    /// Reads a call of the tool `name`. Pi checks the arguments of its own tools.
    pub fn parse(name: &str, mut arguments: Map<String, Value>) -> Result<Self> {
        let Some(signature) = SIGNATURES.iter().find(|signature| signature.name == name) else {
            return Err(invalid(format!(
                "There is no tool `{name}`. To run one of Pi's tools, use `call`."
            )));
        };
        arguments.retain(|_, value| !value.is_null());
        check_keys(name, &signature.input_schema, &arguments)?;
        let session: Option<String> = field(&mut arguments, "sessionId")?;
        let action = match name {
            "init" => Action::Init,
            "sessions" => Action::Sessions,
            "tools" => Action::Tools,
            "wait" => Action::Wait,
            "operation" => Action::Operation(read(name, arguments.into())?),
            "chat" => match field::<String>(&mut arguments, "text")? {
                text if text.trim().is_empty() => return Err(invalid("`text` must not be empty.")),
                text => Action::Work(Work::Say(text)),
            },
            "call" => match field::<Vec<Call>>(&mut arguments, "calls")? {
                calls if (1..=MAX_BATCH_CALLS).contains(&calls.len()) => {
                    Action::Work(Work::Calls(calls))
                }
                _ => {
                    return Err(invalid(format!(
                        "`calls` must hold 1 to {MAX_BATCH_CALLS} calls."
                    )));
                }
            },
            _ => {
                if name == "transfer" {
                    TransferArguments::parse(&arguments)?;
                }
                let name = name.to_owned();
                Action::Work(Work::Calls(vec![Call { name, arguments }]))
            }
        };
        Ok(Self {
            session: session.filter(|session| !session.is_empty()),
            action,
        })
    }
}

/// The definition of `transfer` as a Pi tool.
pub fn pi_transfer_tool() -> Value {
    json!({ "name": "transfer", "description": TRANSFER, "parameters": transfer_schema() })
}

const TRANSFER: &str = "Copy files between the chat and Pi's machine. With `files`, saves each one to the \
    path at the same index. Without, exports `paths` as resource links; a `chappie://` image \
    reference works as a path. To export a folder, archive it first.";

fn definitions() -> Vec<Value> {
    let path = string("A file, absolute or relative to the session's folder.");
    let call = object(
        json!({ "name": { "type": "string" }, "arguments": { "type": "object" } }),
        &["name", "arguments"],
    );
    let replacement = object(
        json!({ "oldText": string("Text that occurs exactly once in the file."), "newText": string("What takes its place.") }),
        &["oldText", "newText"],
    );
    let nothing = || object(json!({}), &[]);
    let mut transfer = define("transfer", Effect::Anything, TRANSFER, transfer_schema());
    transfer["_meta"] = json!({ "openai/fileParams": ["files"] });
    vec![
        define(
            "init",
            Effect::Adds,
            "Call this first. Pairs this chat with a Pi session, and returns its folder, tools, skills, the user's \
             global instructions and any waiting messages. With `sessionId`, makes that session the default.",
            nothing(),
        ),
        define(
            "sessions",
            Effect::Reads,
            "List the connected Pi sessions and this chat's default, and collect waiting messages and results. It never waits for running work.",
            nothing(),
        ),
        define(
            "tools",
            Effect::Reads,
            "Get the definitions of the session's active Pi tools, for use with `call`.",
            nothing(),
        ),
        define(
            "chat",
            Effect::Adds,
            "Show a message to the user in Pi, which ends Pi's turn. Use it for answers and questions.",
            object(
                json!({ "text": { "type": "string", "minLength": 1, "description": "Markdown." } }),
                &["text"],
            ),
        ),
        define(
            "wait",
            Effect::Adds,
            "End Pi's turn, and wait for the next message: from the user, from a teammate, or the verdict on a plan. \
             If none has come by the deadline, call it again.",
            nothing(),
        ),
        define(
            "call",
            Effect::Anything,
            "Run one or more of Pi's tools as a batch, including those of its extensions. `tools` lists them.",
            object(
                json!({ "calls": { "type": "array", "minItems": 1, "maxItems": MAX_BATCH_CALLS, "items": call } }),
                &["calls"],
            ),
        ),
        define(
            "read",
            Effect::Reads,
            "Read a text file or view an image. Pi returns at most 2000 lines or 50 KB; go on with `offset`.",
            object(
                json!({ "path": path, "offset": number("The first line, from 1."), "limit": number("The most lines to return.") }),
                &["path"],
            ),
        ),
        define(
            "bash",
            Effect::Anything,
            "Run a shell command in the session's folder, and get the end of its output. A long command keeps running: see `operation`.",
            object(
                json!({ "command": { "type": "string" }, "timeout": number("Seconds after which it is killed. Default: never.") }),
                &["command"],
            ),
        ),
        define(
            "edit",
            Effect::Destroys,
            "Replace pieces of text in one file. Each is matched against the file as it was, and none may overlap another.",
            object(
                json!({ "path": path, "edits": { "type": "array", "items": replacement } }),
                &["path", "edits"],
            ),
        ),
        define(
            "write",
            Effect::Destroys,
            "Create or replace a text file, with any missing folders.",
            object(
                json!({ "path": path, "content": { "type": "string" } }),
                &["path", "content"],
            ),
        ),
        transfer,
        define(
            "operation",
            Effect::Destroys,
            "Wait for a call that is still running, read a result again or from `offset` on, or cancel a call. \
             With no `operationId`, lists this chat's recent calls and messages: use that when a reply never came.",
            object(
                json!({
                    "operationId": { "type": "string" },
                    "action": { "type": "string", "enum": ["wait", "cancel"], "description": "Default: wait." },
                    "offset": { "type": "integer", "minimum": 0, "description": "The `nextOffset` of the last page." },
                }),
                &[],
            ),
        ),
    ]
}

fn transfer_schema() -> Value {
    // OpenAI requires all four fields, of which exactly these two are required.
    let text = json!({ "type": "string" });
    let file = json!({
        "type": "object",
        "properties": { "file_id": text, "download_url": text, "file_name": text, "mime_type": text },
        "required": ["download_url", "file_id"],
    });
    let properties = json!({
        "paths": { "type": "array", "minItems": 1, "items": string("Absolute, relative to the session's folder, or under `~/`.") },
        "files": { "type": "array", "minItems": 1, "items": file },
        "overwrite": { "type": "boolean", "description": "Replace files that exist. Default: false." },
    });
    object(properties, &["paths"])
}

fn define(name: &str, effect: Effect, description: &str, mut schema: Value) -> Value {
    schema["properties"]["sessionId"] =
        string("A session from `sessions`. Default: this chat's own.");
    json!({
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {
            "readOnlyHint": effect == Effect::Reads,
            "idempotentHint": effect == Effect::Reads,
            "destructiveHint": matches!(effect, Effect::Destroys | Effect::Anything),
            "openWorldHint": effect == Effect::Anything,
        },
    })
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn string(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

fn number(description: &str) -> Value {
    json!({ "type": "number", "description": description })
}

fn check_keys(tool: &str, parameters: &Parameters, arguments: &Map<String, Value>) -> Result<()> {
    let Parameters {
        properties,
        required,
    } = parameters;
    if let Some(unknown) = arguments.keys().find(|key| !properties.contains_key(*key)) {
        let known: Vec<&str> = properties.keys().map(String::as_str).collect();
        return Err(invalid(format!(
            "`{tool}` has no parameter `{unknown}`. It takes: {}.",
            known.join(", ")
        )));
    }
    match required.iter().find(|key| !arguments.contains_key(*key)) {
        Some(missing) => Err(invalid(format!(
            "`{tool}` needs the parameter `{missing}`."
        ))),
        None => Ok(()),
    }
}

fn field<T: DeserializeOwned>(arguments: &mut Map<String, Value>, key: &str) -> Result<T> {
    read(key, arguments.shift_remove(key).unwrap_or_default())
}

fn read<T: DeserializeOwned>(name: &str, value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| invalid(format!("Invalid `{name}`: {error}.")))
}
