//! The tools that a model has while a plan is under way.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Result, invalid};
use crate::pi::tool::{self, Definition};
use crate::sys::text;

/// Their names.
pub const NAMES: [&str; 5] = [
    "write_plan",
    "update_tasks",
    "dispatch_status",
    "write_walkthrough",
    "write_knowledge_item",
];
pub(super) const STATUSES: [&str; 4] = ["pending", "in_progress", "done", "failed"];

/// A call of one of them.
#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub(super) enum Call {
    WritePlan {
        content: String,
        backlog: Option<String>,
    },
    UpdateTasks {
        items: Vec<Item>,
    },
    DispatchStatus {},
    WriteWalkthrough {
        content: String,
    },
    WriteKnowledgeItem {
        title: String,
        body: String,
        tags: Option<Vec<String>>,
    },
}

/// One row for `update_tasks`.
#[derive(Deserialize)]
pub(super) struct Item {
    pub step: u32,
    pub text: Option<String>,
    pub status: String,
}

impl Call {
    pub fn parse(name: &str, arguments: &Value) -> Result<Self> {
        Self::deserialize(json!({ "name": name, "arguments": arguments })).map_err(|error| {
            invalid(text::headline(&format!(
                "Invalid call of `{name}`: {error}."
            )))
        })
    }
}

/// Their definitions, in the order of [`NAMES`].
pub fn definitions() -> [Definition; 5] {
    let item = object(
        json!({ "step": tool::integer(), "text": tool::string(), "status": tool::choice(&STATUSES) }),
        &["step", "status"],
    );
    let described = [
        (
            "Submit the plan, as Markdown, for the user's review. Then end your turn. `backlog` is the code of the backlog item that it carries out, if any.",
            object(
                json!({ "content": tool::string(), "backlog": tool::string() }),
                &["content"],
            ),
        ),
        (
            "Set the status of the steps that you run yourself. A new step needs `text`.",
            object(json!({ "items": tool::list_of(item) }), &["items"]),
        ),
        (
            "How far the approved plan has come.",
            object(json!({}), &[]),
        ),
        (
            "End the plan with a Markdown summary of what changed, how it was checked, and what is left.",
            object(json!({ "content": tool::string() }), &["content"]),
        ),
        (
            "Keep a lasting fact about this project, for later plans.",
            object(
                json!({ "title": tool::string(), "body": tool::string(), "tags": tool::list_of(tool::string()) }),
                &["title", "body"],
            ),
        ),
    ];
    std::array::from_fn(|index| Definition {
        name: NAMES[index],
        description: described[index].0.to_owned(),
        parameters: described[index].1.clone(),
    })
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required })
}
