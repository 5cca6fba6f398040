//! The `todo` tool: an agent's checklist for one session.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::identity::Identity;
use crate::error::{ErrorKind, Result, invalid};
use crate::pi::tool::{self, Arguments, Definition, Event, Outcome};
use crate::sys::store::{Fields, ListFile};
use crate::sys::{codes, files, text};

const ACTIONS: &[&str] = &["instantiate", "update", "remove", "list", "clear"];
const MAX_ITEMS: usize = 200;
const MAX_CHARACTERS: usize = 500;

/// One session's checklist. Every method may wait on the disk.
pub struct Todos {
    session_id: String,
    folder: PathBuf,
    file: ListFile,
}

/// One step.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Todo {
    id: String,
    #[serde(default)]
    session_id: String,
    text: String,
    #[serde(default)]
    status: Status,
    #[serde(flatten)]
    unknown: Fields,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    #[default]
    Pending,
    InProgress,
    Completed,
}

/// The tool.
pub fn definition() -> Definition {
    let description = "Your own checklist for this session. \
        instantiate{item}. update{id,status?,text?}. remove{id}. list. clear.";
    let properties = json!({
        "item": tool::string(),
        "id": tool::string(),
        "status": tool::choice(&["pending", "in_progress", "completed"]),
        "text": tool::string(),
    });
    Definition::new("todo", description.to_owned(), ACTIONS, properties)
}

impl Todos {
    /// The checklist of `session`. Nothing is read or created yet.
    pub fn new(home: &Path, session: Identity) -> Result<Self> {
        let folder = session.folder(home)?;
        Ok(Self {
            session_id: session.id,
            file: ListFile::new(folder.join("todo.json")),
            folder,
        })
    }

    /// Runs a call of the tool.
    pub fn call_tool(&self, arguments: Fields) -> Result<Outcome> {
        let mut given = Arguments::new(arguments, ACTIONS)?;
        match given.action {
            "instantiate" => {
                let text = clean(&given.required::<String>("item")?)?;
                let status = given.optional("status")?.unwrap_or_default();
                given.finish()?;
                self.change("Added", "todo_created", |todos| {
                    self.add(todos, text, status)
                })
            }
            "update" => {
                let id: String = given.required("id")?;
                let status = given.optional("status")?;
                let text = given.optional_text("text")?;
                given.finish()?;
                self.change("Updated", "todo_updated", |todos| {
                    update(todos, &id, status, text)
                })
            }
            "remove" => {
                let id: String = given.required("id")?;
                given.finish()?;
                self.change("Removed", "todo_removed", |todos| {
                    Ok(todos.remove(position(todos, &id)?))
                })
            }
            "list" => given.finish().and_then(|()| self.list()),
            _ => given.finish().and_then(|()| self.clear()),
        }
    }

    fn list(&self) -> Result<Outcome> {
        let todos: Vec<Todo> = self.file.read()?;
        let text = match todos.is_empty() {
            true => "The checklist is empty.".to_owned(),
            false => todos.iter().map(Todo::line).collect::<Vec<_>>().join("\n"),
        };
        Ok(Outcome::new(text, json!(todos)))
    }

    fn clear(&self) -> Result<Outcome> {
        files::create_private_folder(&self.folder)?;
        self.file
            .update(|todos: &mut Vec<Value>| Ok(std::mem::take(todos)))?;
        let payload = json!({ "sessionId": self.session_id });
        Ok(outcome(
            "Cleared the checklist.".to_owned(),
            "todo_cleared",
            payload,
        ))
    }

    fn change(
        &self,
        verb: &str,
        event: &str,
        edit: impl FnOnce(&mut Vec<Todo>) -> Result<Todo>,
    ) -> Result<Outcome> {
        files::create_private_folder(&self.folder)?;
        let todo = self.file.update(edit)?;
        Ok(outcome(
            format!("{verb} {}", todo.line()),
            event,
            json!(todo),
        ))
    }

    fn add(&self, todos: &mut Vec<Todo>, text: String, status: Status) -> Result<Todo> {
        if todos.len() >= MAX_ITEMS {
            return Err(ErrorKind::Limit.because(format!(
                "A checklist holds at most {MAX_ITEMS} items. Remove some, or use the backlog."
            )));
        }
        let todo = Todo {
            id: codes::random(),
            session_id: self.session_id.clone(),
            text,
            status,
            unknown: Fields::new(),
        };
        todos.push(todo.clone());
        Ok(todo)
    }
}

impl Todo {
    fn line(&self) -> String {
        let mark = match self.status {
            Status::Pending => "[ ]",
            Status::InProgress => "[>]",
            Status::Completed => "[x]",
        };
        format!("{} {mark} {}", self.id, self.text)
    }
}

fn update(
    todos: &mut [Todo],
    id: &str,
    status: Option<Status>,
    text: Option<String>,
) -> Result<Todo> {
    if status.is_none() && text.is_none() {
        return Err(invalid("`update` needs `status` or `text`."));
    }
    let todo = &mut todos[position(todos, id)?];
    todo.status = status.unwrap_or(todo.status);
    if let Some(text) = text {
        todo.text = clean(&text)?;
    }
    Ok(todo.clone())
}

fn position(todos: &[Todo], id: &str) -> Result<usize> {
    todos
        .iter()
        .position(|todo| todo.id == id.trim())
        .ok_or_else(|| {
            let id = text::headline(id);
            ErrorKind::NotFound.because(format!(
                "No item has the id \"{id}\". `list` shows the ids."
            ))
        })
}

fn clean(text: &str) -> Result<String> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.chars().count() {
        1..=MAX_CHARACTERS => Ok(line),
        length => Err(invalid(format!(
            "An item must have 1 to {MAX_CHARACTERS} characters, and has {length}."
        ))),
    }
}

fn outcome(text: String, event: &str, payload: Value) -> Outcome {
    Outcome {
        text,
        data: payload.clone(),
        events: vec![Event {
            name: event.to_owned(),
            payload,
        }],
    }
}
