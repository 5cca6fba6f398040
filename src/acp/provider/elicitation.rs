//! Answering `elicitation/create` with a series of Pi's dialogs.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::dialog::{Answer, Dialog, Purpose, User, pages_of};
use super::form_field::{Field, Pick};
use crate::sys::text;

const MAX_FIELDS: usize = 64;
const MAX_MESSAGE_CHARACTERS: usize = 4000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    #[serde(default)]
    message: String,
    mode: Option<String>,
    url: Option<String>,
    #[serde(default)]
    requested_schema: Form,
}

#[derive(Default, Deserialize)]
struct Form {
    #[serde(default)]
    properties: IndexMap<String, Field>,
    required: Option<Vec<String>>,
}

/// One field while it is being asked for.
struct Prompt<'a> {
    user: &'a User,
    title: String,
    field: &'a Field,
    is_required: bool,
}

/// The user left the dialog, or there is no UI.
struct Cancelled;

impl From<Answer> for Cancelled {
    fn from(_: Answer) -> Self {
        Self
    }
}

/// The result to send, or `None` for `cancel`.
pub async fn answer(user: &User, request: Value) -> Option<Value> {
    let request: Request = serde_json::from_value(request).ok()?;
    let message = text::excerpt(&request.message, MAX_MESSAGE_CHARACTERS);
    let heading = format!("{} asks: {message}", user.agent_name);
    let form = &request.requested_schema;
    let _attention = user.attention.lock().await;
    let outcome = match (request.mode.as_deref(), request.url) {
        // The link is only shown. Opening it is the user's own act.
        (Some("url"), Some(url)) => {
            let title = format!(
                "{heading}\nOpen this link in your browser:\n{}",
                text::excerpt(&url, MAX_MESSAGE_CHARACTERS)
            );
            confirm(user, title, json!({ "action": "accept" })).await
        }
        (Some("form") | None, _) if form.properties.is_empty() => {
            confirm(user, heading, json!({ "action": "accept", "content": {} })).await
        }
        (Some("form") | None, _) if form.properties.len() <= MAX_FIELDS => {
            fill(user, &heading, form).await
        }
        _ => Ok(json!({ "action": "decline" })),
    };
    outcome.ok()
}

async fn confirm(user: &User, title: String, acceptance: Value) -> Result<Value, Cancelled> {
    Ok(if agrees(user, title).await? {
        acceptance
    } else {
        json!({ "action": "decline" })
    })
}

async fn agrees(user: &User, title: String) -> Result<bool, Cancelled> {
    let labels = ["Continue", "Decline"].map(str::to_owned);
    Ok(user.select(title, &labels, Purpose::Question).await? == 0)
}

async fn fill(user: &User, heading: &str, form: &Form) -> Result<Value, Cancelled> {
    // A long message is read once, and not above every field.
    let is_long = pages_of(heading).len() > 1;
    if is_long && !agrees(user, heading.to_owned()).await? {
        return Ok(json!({ "action": "decline" }));
    }
    let heading = if is_long {
        text::headline(heading)
    } else {
        heading.to_owned()
    };
    let mut content = Map::new();
    for (name, field) in &form.properties {
        let prompt = Prompt {
            user,
            title: format!("{heading}\n{}", field.label(name)),
            field,
            is_required: form
                .required
                .iter()
                .flatten()
                .any(|required| required == name),
        };
        let value = match field.picks() {
            Some(picks) if field.is_list() => prompt.pick_many(picks).await?,
            Some(picks) => prompt.pick_one(picks).await?,
            None => prompt.type_in().await?,
        };
        content.extend(value.map(|value| (name.clone(), value)));
    }
    Ok(json!({ "action": "accept", "content": content }))
}

impl Prompt<'_> {
    async fn pick_one(&self, mut picks: Vec<Pick>) -> Result<Option<Value>, Cancelled> {
        // Pi starts on the first option, so that is where the default goes.
        picks.sort_by_key(|pick| pick.value != self.field.default);
        let mut labels: Vec<String> = picks.iter().map(|pick| pick.label.clone()).collect();
        if !self.is_required {
            labels.push("(skip)".to_owned());
        }
        let index = self
            .user
            .select(self.title.clone(), &labels, Purpose::Question)
            .await?;
        Ok(picks.into_iter().nth(index).map(|pick| pick.value))
    }

    async fn pick_many(&self, picks: Vec<Pick>) -> Result<Option<Value>, Cancelled> {
        let defaults = self.field.default.as_array();
        let is_default = |pick: &Pick| defaults.is_some_and(|values| values.contains(&pick.value));
        let mut ticked: Vec<bool> = picks.iter().map(is_default).collect();
        let mut title = self.title.clone();
        loop {
            let label = |(pick, is_ticked): (&Pick, &bool)| {
                format!("[{}] {}", if *is_ticked { 'x' } else { ' ' }, pick.label)
            };
            let labels: Vec<String> = picks
                .iter()
                .zip(&ticked)
                .map(label)
                .chain(["Done".to_owned()])
                .collect();
            let index = self
                .user
                .select(title.clone(), &labels, Purpose::Question)
                .await?;
            if let Some(is_ticked) = ticked.get_mut(index) {
                *is_ticked = !*is_ticked;
                continue;
            }
            let chosen = picks
                .iter()
                .zip(&ticked)
                .filter(|(_, is_ticked)| **is_ticked);
            let values: Vec<Value> = chosen.map(|(pick, _)| pick.value.clone()).collect();
            match self.field.check_count(values.len()) {
                _ if values.is_empty() && !self.is_required => return Ok(None),
                Ok(()) => return Ok(Some(values.into())),
                Err(problem) => title = format!("{}\n{problem}", self.title),
            }
        }
    }

    async fn type_in(&self) -> Result<Option<Value>, Cancelled> {
        let default = Some(&self.field.default).filter(|value| !value.is_null());
        let hint = self.field.hint(self.is_required);
        let mut problem = String::new();
        loop {
            let dialog = Dialog::Input {
                title: format!("{}{hint}{problem}", self.title),
            };
            let Answer::Given(typed) = self.user.show(&dialog).await else {
                return Err(Cancelled);
            };
            if typed.is_empty() && (default.is_some() || !self.is_required) {
                return Ok(default.cloned());
            }
            match self.field.parse(&typed) {
                Ok(value) => return Ok(Some(value)),
                Err(cause) => problem = format!("\n{cause}"),
            }
        }
    }
}
