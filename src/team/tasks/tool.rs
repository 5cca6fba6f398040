//! The `task` tool: its definition, reading a call, and wording the answer.

use serde_json::{Value, json};

use super::report::{MIN_CHARACTERS, Report};
use super::{Board, Changes, Dependency, Graph, Status, Strength, Task, may_claim};
use crate::error::{Result, invalid};
use crate::pi::tool::{self, Arguments, Definition, Outcome};
use crate::sys::store::Fields;
use crate::sys::{codes, text};

const ACTIONS: &[&str] = &[
    "instantiate",
    "get",
    "setup",
    "update",
    "list",
    "list-by-squad",
    "squad-status",
    "start",
    "complete",
    "reopen",
    "pause",
    "resume",
    "remove",
];
const READING_ACTIONS: &[&str] = &["get", "list", "list-by-squad", "squad-status"];
const PAGE_LENGTH: usize = 100;

/// The tool.
pub fn definition() -> Definition {
    let description = "This session's team tasks. \
        instantiate{name,description,blockedBy?,parentTaskId?,squad?,backlog?,owner? or role?}. update{id,…}. \
        start{id?} claims one. complete{id,report}. pause and reopen take {id,reason}. \
        A hard dependency blocks; a soft one warns. A name works as an id.";
    let properties = json!({
        "id": tool::string(),
        "name": tool::string(),
        "description": tool::string(),
        "blockedBy": dependencies_schema(),
        "parentTaskId": tool::string(),
        "squad": tool::string(),
        "backlog": tool::string(),
        "owner": tool::string(),
        "role": tool::string(),
        "status": tool::string(),
        "report": tool::string(),
        "reason": tool::string(),
        "force": { "type": "boolean" },
    });
    Definition::new("task", description.to_owned(), ACTIONS, properties)
}

fn dependencies_schema() -> Value {
    let dependency = json!({ "id": tool::string(), "type": tool::choice(&["hard", "soft"]) });
    tool::list_of(json!({ "type": "object", "properties": dependency }))
}

/// Reads the action. Pipa's `task` and `updates` objects count as parameters of their own.
pub fn arguments(mut values: Fields) -> Result<Arguments> {
    for key in ["task", "updates"] {
        if let Some(Value::Object(nested)) = values.shift_remove(key) {
            values.extend(nested);
        }
    }
    Arguments::new(values, ACTIONS)
}

/// Whether the call leaves the tasks as they are.
pub fn only_reads(given: &Arguments) -> bool {
    READING_ACTIONS.contains(&given.action)
}

/// Runs a call. Its events follow from the change to the tasks, so the outcome has none.
pub fn call(board: &mut Board<'_>, mut given: Arguments) -> Result<Outcome> {
    match given.action {
        "list" | "list-by-squad" => return list(board, given),
        "squad-status" => return squad_status(board, given),
        _ => {}
    }
    let id = given.optional_text("id")?;
    let action = given.action;
    let index = match (&id, action) {
        (Some(id), _) => board.find(id)?,
        (None, "instantiate") => board.tasks.len(),
        (None, "start") => board.next_ready()?,
        (None, _) => return Err(invalid(format!("`{action}` needs `id`."))),
    };
    let was_ready: Vec<String> = Graph::new(board.tasks)
        .ready()
        .map(|task| task.id.clone())
        .collect();
    let (index, removed) = act(board, index, given)?;
    board.sync_parents();

    let graph = Graph::new(board.tasks);
    let task = removed.as_ref().unwrap_or_else(|| &board.tasks[index]);
    let mut lines = vec![format!(
        "{}{}",
        if removed.is_some() { "Removed " } else { "" },
        row(&graph, task)
    )];
    if matches!(action, "get" | "start" | "resume") || (action == "complete" && task.is_open()) {
        lines.push(details(&graph, task));
    }
    if action == "reopen" {
        let running = graph
            .waiting_for(&task.id)
            .filter(|other| other.is_active());
        lines.extend(running.map(|other| {
            format!(
                "Warning: {} depends on it, and is in progress.",
                other.label()
            )
        }));
    }
    let freed = graph
        .ready()
        .filter(|other| other.id != task.id && !was_ready.contains(&other.id));
    lines.extend(
        freed
            .take(10)
            .map(|other| format!("Now ready: {}", row(&graph, other))),
    );
    Ok(Outcome::new(
        lines.join("\n").trim_end().to_owned(),
        json!(task),
    ))
}

/// Gives the task's place, or the task itself if it is gone. All arguments are read before
/// anything happens, since `complete` writes a file.
fn act(board: &mut Board<'_>, index: usize, mut given: Arguments) -> Result<(usize, Option<Task>)> {
    match given.action {
        "instantiate" => {
            let wanted = status(&mut given)?.unwrap_or_default();
            if !matches!(wanted, Status::Pending | Status::InProgress) {
                return Err(invalid("A new task's `status` is pending or in-progress."));
            }
            return Ok((
                board.instantiate(codes::random(), changes(given)?, wanted)?,
                None,
            ));
        }
        "remove" => {
            let force = given.flag("force")?;
            given.finish()?;
            return Ok((index, Some(board.remove(index, force)?)));
        }
        "setup" => board.setup(index, changes(given)?)?,
        "update" => board.update(index, changes(given)?)?,
        "start" => given.finish().and_then(|()| board.start(index))?,
        "resume" => given.finish().and_then(|()| board.resume(index))?,
        "pause" => board.pause(index, reason(given)?)?,
        "reopen" => board.reopen(index, reason(given)?)?,
        "complete" => {
            let report = Report {
                min_characters: MIN_CHARACTERS,
                text: given.required("report")?,
                artifact_name: given.optional_text("artifactName")?,
                overwrite: given.flag("overwrite")?,
            };
            let force = given.flag("force")?;
            given.finish()?;
            board.complete(index, &report, force)?;
        }
        _ => given.finish()?,
    }
    Ok((index, None))
}

fn status(given: &mut Arguments) -> Result<Option<Status>> {
    let status = given
        .optional_text("status")?
        .map(|status| serde_json::from_value(status.into()));
    status.transpose().map_err(|_| {
        invalid("`status` must be one of: setup, pending, in-progress, stopped, completed.")
    })
}

/// Reads `blockedBy`, in which an id alone stands for a hard dependency.
pub fn dependencies(given: &mut Arguments) -> Result<Option<Vec<Dependency>>> {
    let read = |value: Value| match value {
        Value::String(id) => Ok(Dependency {
            id,
            strength: Strength::Hard,
        }),
        other => serde_json::from_value(other)
            .map_err(|error| invalid(format!("Invalid `blockedBy`: {error}."))),
    };
    let list: Option<Vec<Value>> = given.optional("blockedBy")?;
    list.map(|list| list.into_iter().map(read).collect())
        .transpose()
}

fn changes(mut given: Arguments) -> Result<Changes> {
    // Some models send every parameter, blank if unused. From any other, a blank clears its field.
    let sends_all = given.has("report");
    let changes = Changes {
        name: given.optional_text("name")?,
        description: given.optional_text("description")?,
        blocked_by: dependencies(&mut given)?.filter(|list| !(sends_all && list.is_empty())),
        parent_task_id: given
            .optional::<String>("parentTaskId")?
            .filter(|id| !(sends_all && id.is_empty())),
        squad: given.optional_text("squad")?,
        role: given.optional_text("role")?,
        owner: given.optional_text("owner")?,
        backlog: given.optional_text("backlog")?,
        output_directory: given.optional_text("outputDirectory")?,
    };
    given.finish()?;
    Ok(changes)
}

fn reason(mut given: Arguments) -> Result<String> {
    let reason = given
        .optional_text("reason")?
        .ok_or_else(|| invalid(format!("`{}` needs `reason`.", given.action)))?;
    given.finish()?;
    Ok(text::shorten(&reason, 4000))
}

fn list(board: &Board<'_>, mut given: Arguments) -> Result<Outcome> {
    let squad = match given.action {
        "list" => given.optional_text("squad")?,
        _ => Some(given.required("squad")?),
    };
    let status = status(&mut given)?;
    let offset = given.optional("offset")?.unwrap_or(0);
    given.finish()?;

    let (people, caller) = (board.people, board.caller);
    let concerns_caller = |task: &Task| {
        people.is_main(caller)
            || task.creator_id == caller
            || task
                .owner_id()
                .is_some_and(|owner| owner == caller || people.parent_of(owner) == Some(caller))
            || (task.status == Status::Pending && may_claim(people, caller, task))
    };
    let is_wanted = |task: &&Task| {
        status.is_none_or(|status| task.status == status)
            && squad
                .as_ref()
                .map_or_else(|| concerns_caller(task), |squad| is_in(task, squad))
    };
    let found: Vec<&Task> = board.tasks.iter().filter(is_wanted).collect();
    let page: Vec<&Task> = found
        .iter()
        .skip(offset)
        .take(PAGE_LENGTH)
        .copied()
        .collect();
    let graph = Graph::new(board.tasks);
    let mut lines: Vec<String> = page.iter().map(|task| row(&graph, task)).collect();
    if offset + page.len() < found.len() {
        lines.push(format!(
            "There are {}. For more, use offset {}.",
            found.len(),
            offset + page.len()
        ));
    }
    let text = if lines.is_empty() {
        "No tasks found.".to_owned()
    } else {
        lines.join("\n")
    };
    Ok(Outcome::new(text, json!(page)))
}

fn squad_status(board: &Board<'_>, mut given: Arguments) -> Result<Outcome> {
    let squad: String = given.required("squad")?;
    given.finish()?;
    let tasks: Vec<&Task> = board
        .tasks
        .iter()
        .filter(|task| is_in(task, &squad))
        .collect();
    let count =
        |is_counted: fn(&Task) -> bool| tasks.iter().filter(|task| is_counted(task)).count();
    let completed = count(|task| !task.is_open());
    let data = json!({
        "squad": squad,
        "total": tasks.len(),
        "completed": completed,
        "inProgress": count(Task::is_active),
        "pending": count(|task| task.status == Status::Pending),
        "progress": format!("{}%", 100 * completed / tasks.len().max(1)),
    });
    Ok(Outcome::new(data.to_string(), data))
}

fn is_in(task: &Task, squad: &str) -> bool {
    task.squad
        .as_ref()
        .is_some_and(|own| own.to_lowercase() == squad.trim().to_lowercase())
}

/// `id [status] Name (owner …; blocked by …)`
pub fn row<'a>(graph: &Graph<'a>, task: &'a Task) -> String {
    let blockers = graph.open_dependencies(task, Strength::Hard);
    let blockers: Vec<&str> = blockers.iter().map(|task| task.id.as_str()).collect();
    let facts = [
        task.owner
            .as_ref()
            .map(|owner| format!("owner {}", owner.name))
            .or(task.role.as_ref().map(|role| format!("for {role}"))),
        task.squad.as_ref().map(|squad| format!("squad {squad}")),
        task.parent_task_id
            .as_ref()
            .map(|parent| format!("part of {parent}")),
        (task.is_open() && !blockers.is_empty())
            .then(|| format!("blocked by {}", blockers.join(", "))),
    ];
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    format!(
        "{} [{}] {} ({})",
        task.id,
        task.status.name(),
        text::headline(&task.name),
        text::headline(&facts.join("; "))
    )
}

/// What someone needs in order to work on `task`.
pub fn details<'a>(graph: &Graph<'a>, task: &'a Task) -> String {
    let mut lines = vec![task.description.clone()];
    let labelled = [
        ("Paused", &task.pause_reason),
        ("Reopened", &task.reopen_reason),
        ("Backlog item", &task.backlog),
        ("Report", &task.artifact_file),
    ];
    lines.extend(
        labelled
            .iter()
            .filter_map(|(label, value)| Some(format!("{label}: {}", value.as_ref()?))),
    );
    let dependencies = task
        .blocked_by
        .iter()
        .filter_map(|dependency| graph.get(&dependency.id));
    lines.extend(dependencies.filter_map(|other| {
        Some(format!(
            "The report of {} is in {}",
            other.label(),
            other.artifact_file.as_ref()?
        ))
    }));
    let soft = graph.open_dependencies(task, Strength::Soft);
    lines.extend(soft.iter().map(|other| {
        format!(
            "Warning: its soft dependency {} is {}.",
            other.label(),
            other.status.name()
        )
    }));
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}
