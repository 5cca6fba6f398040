//! Answering `session/request_permission`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::dialog::{Answer, Approval, Purpose, User};
use super::tool_row::{ToolCallUpdate, ToolRow};
use super::tool_server;
use crate::acp::action::Action;
use crate::sys::{json, text};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Request {
    #[serde(deserialize_with = "json::or_default")]
    tool_call: ToolCallUpdate,
    #[serde(deserialize_with = "json::good_items")]
    options: Vec<PermissionOption>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PermissionOption {
    option_id: String,
    kind: String,
    name: Option<String>,
}

/// The result to send, or `None` for `cancelled`.
///
/// Only a person picks an option that the agent remembers: `allow_always` or `reject_always`.
pub async fn decide(user: &User, request: Value) -> Option<Value> {
    let actions = actions_of(user, &request["toolCall"]);
    let Request {
        tool_call,
        mut options,
    } = serde_json::from_value(request).ok()?;
    // The dialog starts on the first option, where a stray Enter lands.
    options.sort_by_key(|option| {
        (
            !option.kind.ends_with("_once"),
            !option.kind.starts_with("allow"),
        )
    });
    let of_kind = |kind: &str| options.iter().find(|option| option.kind == kind);
    let row = ToolRow::from(tool_call);
    let is_refused = user.approval == Approval::Never || is_objected_to(user, &row, &actions).await;
    let choice = match (user.approval, of_kind("allow_once")) {
        _ if is_refused => of_kind("reject_once")?,
        (Approval::Automatic, Some(allow_once)) => allow_once,
        _ if options.is_empty() => return None,
        _ => match ask(user, &row, &options).await {
            Ok(index) => &options[index],
            Err(Answer::Unavailable) => {
                user.warn(refusal(user, &row));
                of_kind("reject_once")?
            }
            Err(_) => return None,
        },
    };
    if choice.kind.starts_with("allow") {
        user.guard.note_permitted(actions);
    }
    Some(json!({ "outcome": { "outcome": "selected", "optionId": choice.option_id } }))
}

/// A call of one of our own tools has none, since it is judged when it arrives.
fn actions_of(user: &User, call: &Value) -> Vec<Action> {
    match tool_server::is_call_of(&user.guard.assignment().tools, call) {
        true => Vec::new(),
        false => Action::all_of(call),
    }
}

/// The answer has no place for a reason, so the user is told it.
async fn is_objected_to(user: &User, row: &ToolRow, actions: &[Action]) -> bool {
    let objection = user.guard.objection_to_any(actions).await;
    user.objection.lock().clone_from(&objection);
    let Some(objection) = objection else {
        return false;
    };
    let (name, title, objection) = (&user.agent_name, &row.title, text::printable(&objection));
    user.warn(format!(
        "Refused {name} permission for \"{title}\". {objection}"
    ));
    true
}

async fn ask(user: &User, row: &ToolRow, options: &[PermissionOption]) -> Result<usize, Answer> {
    let title = format!(
        "{} asks for permission: {}",
        user.agent_name,
        row.describe()
    );
    let label =
        |option: &PermissionOption| text::headline(option.name.as_ref().unwrap_or(&option.kind));
    let labels: Vec<String> = options.iter().map(label).collect();
    let _attention = user.attention.lock().await;
    user.select(title, &labels, Purpose::Permission).await
}

fn refusal(user: &User, row: &ToolRow) -> String {
    let reason = match user.approval {
        Approval::Automatic => "it offered no one-time approval",
        Approval::Ask | Approval::Never => "acp.autoApproveTools is off",
    };
    let (name, title) = (&user.agent_name, &row.title);
    format!("Refused {name} permission for \"{title}\": {reason}, and there is no UI to ask in.")
}
