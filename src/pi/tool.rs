//! What every tool of ours is made of. Pi, MCP and the command line serve the same definition.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Error, Result, invalid};
use crate::sys::store::Fields;
use crate::sys::text;

/// What guards know a tool of an ACP agent's own as. Its input holds the real `name`.
pub const AGENT_TOOL: &str = "acp_tool";

/// What a model is told about a tool. Each request pays for every byte of it.
#[derive(Serialize)]
pub struct Definition {
    /// What the model calls it by.
    pub name: &'static str,
    /// What it is for, and what each action takes.
    pub description: String,
    /// A flat JSON Schema, since several providers refuse a `oneOf` at the top.
    pub parameters: Value,
}

/// What came of a call.
#[derive(Serialize)]
pub struct Outcome {
    /// For a model or a person.
    pub text: String,
    /// For a program.
    pub data: Value,
    /// What happened, for other features to hear of.
    pub events: Vec<Event>,
}

/// A domain event, such as `doc_created`.
#[derive(Serialize)]
pub struct Event {
    /// Its key in the SDK's `DomainEventMap`.
    pub name: String,
    /// What it is about.
    pub payload: Value,
}

/// The arguments of one call, which are taken out one by one so that none goes unnoticed.
pub struct Arguments {
    /// One of the tool's actions.
    pub action: &'static str,
    values: Fields,
    asked_for: Vec<&'static str>,
}

impl Outcome {
    /// An outcome with no events.
    pub fn new(text: String, data: Value) -> Self {
        Self {
            text,
            data,
            events: Vec::new(),
        }
    }
}

impl Definition {
    /// A tool that takes one of `actions`, and any of `properties`.
    pub fn new(
        name: &'static str,
        description: String,
        actions: &[&str],
        properties: Value,
    ) -> Self {
        let mut all = Fields::from_iter([("action".to_owned(), choice(actions))]);
        all.extend(properties.as_object().cloned().unwrap_or_default());
        Self {
            name,
            description,
            parameters: json!({ "type": "object", "properties": all, "required": ["action"] }),
        }
    }
}

/// The schema of a string.
pub fn string() -> Value {
    json!({ "type": "string" })
}

/// The schema of a whole number.
pub fn integer() -> Value {
    json!({ "type": "integer" })
}

/// The schema of one of `options`.
pub fn choice(options: &[&str]) -> Value {
    json!({ "type": "string", "enum": options })
}

/// The schema of a list.
pub fn list_of(items: Value) -> Value {
    json!({ "type": "array", "items": items })
}

impl Arguments {
    /// Reads the action, which must be one of `actions`.
    pub fn new(mut values: Fields, actions: &[&'static str]) -> Result<Self> {
        let given = values.shift_remove("action").unwrap_or_default();
        let action = actions.iter().find(|action| given == **action);
        let action = action
            .ok_or_else(|| invalid(format!("`action` must be one of: {}.", actions.join(", "))))?;
        Ok(Self {
            action,
            values,
            asked_for: Vec::new(),
        })
    }

    /// Whether an argument was sent, blank or not.
    pub fn has(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    /// An argument that may be left out. Null counts as left out.
    pub fn optional<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.asked_for.push(key);
        let value = self.values.shift_remove(key).unwrap_or_default();
        serde_json::from_value(value).map_err(|error| invalid_argument(key, &error))
    }

    /// Text that may be left out. Blank text counts as left out.
    pub fn optional_text(&mut self, key: &'static str) -> Result<Option<String>> {
        Ok(self
            .optional::<String>(key)?
            .filter(|text| !text.trim().is_empty()))
    }

    /// Whether a boolean is set.
    pub fn flag(&mut self, key: &'static str) -> Result<bool> {
        Ok(self.optional(key)?.unwrap_or(false))
    }

    /// An argument that this action needs.
    pub fn required<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<T> {
        let value = self.optional(key)?;
        value.ok_or_else(|| invalid(format!("`{}` needs `{key}`.", self.action)))
    }

    /// Refuses what is left over, which the caller would otherwise believe had taken effect.
    pub fn finish(self) -> Result<()> {
        let Some((key, _)) = self
            .values
            .iter()
            .find(|(_, value)| !is_blank(value) && **value != false && **value != 0)
        else {
            return Ok(());
        };
        let takes = match self.asked_for.is_empty() {
            true => "nothing".to_owned(),
            false => self.asked_for.join(", "),
        };
        Err(invalid(format!(
            "`{}` does not take `{}`. It takes: {takes}.",
            self.action,
            text::headline(key)
        )))
    }
}

/// The error for an argument that has the wrong shape.
pub fn invalid_argument(key: &str, error: &serde_json::Error) -> Error {
    let cause = text::headline(&error.to_string());
    invalid(format!("Invalid `{key}`: {cause}."))
}

/// Whether a value says nothing. Some models send every parameter, with these for the unused ones.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
