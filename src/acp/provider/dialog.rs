//! What the provider asks of a person, and tells Pi, outside the reply.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::guard::Guard;
use super::{elicitation, permission};
use crate::acp::router::{Listener, Question};
use crate::sys::host::Host;

/// With its options, a page fits a terminal of 80 by 24.
const PAGE_ROWS: usize = 9;
const ROW_CHARACTERS: usize = 76;

/// One of Pi's dialogs.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Dialog {
    Select {
        title: String,
        options: Vec<String>,
        /// What Pi tells the terminal that it waits for.
        purpose: Purpose,
    },
    Input {
        title: String,
    },
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    Permission,
    Question,
}

/// How a [`Dialog`] ended.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "camelCase")]
pub enum Answer {
    Given(String),
    Dismissed,
    /// Pi runs with no UI.
    Unavailable,
}

/// Something that Pi should act on.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Signal {
    /// `take_asides` has something new.
    Asides,
    Warning {
        message: String,
    },
}

/// Which requests for permission may be granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    Automatic,
    Ask,
    /// For side requests, which have no business with tools or with the user.
    Never,
}

/// The user, as one agent's questions reach them.
pub struct User {
    pub host: Arc<Host>,
    pub agent_name: String,
    pub approval: Approval,
    /// Has its say before the user does.
    pub guard: Arc<Guard>,
    /// Why the guard refused the agent's last request for permission, if it did.
    pub objection: Mutex<Option<String>>,
    /// Held for a whole question, so that the dialogs of two never alternate.
    pub attention: Arc<tokio::sync::Mutex<()>>,
}

impl User {
    pub async fn show(&self, dialog: &Dialog) -> Answer {
        self.host.ask(dialog).await.unwrap_or(Answer::Dismissed)
    }

    /// Shows a list, and gives the index of the pick or else how the dialog ended.
    pub async fn select(
        &self,
        title: String,
        labels: &[String],
        purpose: Purpose,
    ) -> Result<usize, Answer> {
        // Pi answers with the label, so no two may be equal.
        let mut options: Vec<String> = Vec::new();
        for (index, label) in labels.iter().enumerate() {
            let is_taken = options.contains(label);
            options.push(if is_taken {
                format!("{label} ({})", index + 1)
            } else {
                label.clone()
            });
        }
        // Pi's dialog does not scroll, and a tall one pushes its options off the screen.
        let pages = pages_of(&title);
        for (index, page) in pages.iter().enumerate().cycle() {
            let (number, count) = (index + 1, pages.len());
            let turn_page = match number {
                _ if count == 1 => None,
                _ if number < count => Some((0, format!("Read on (page {number} of {count})"))),
                _ => Some((options.len(), "Read it again".to_owned())),
            };
            let mut shown = options.clone();
            turn_page
                .into_iter()
                .for_each(|(position, label)| shown.insert(position, label));
            let dialog = Dialog::Select {
                title: page.clone(),
                options: shown.clone(),
                purpose,
            };
            match self.show(&dialog).await {
                Answer::Given(label) if shown.contains(&label) => {
                    if let Some(index) = options.iter().position(|option| *option == label) {
                        return Ok(index);
                    }
                }
                Answer::Unavailable => return Err(Answer::Unavailable),
                Answer::Given(_) | Answer::Dismissed => break,
            }
        }
        Err(Answer::Dismissed)
    }

    pub fn warn(&self, message: String) {
        self.host.tell(&Signal::Warning { message });
    }
}

impl Listener for User {
    fn answer(self: Arc<Self>, question: Question) -> BoxFuture<'static, Option<Value>> {
        Box::pin(async move {
            match question {
                Question::Permission(request) => permission::decide(&self, request).await,
                Question::Elicitation(_) if self.approval == Approval::Never => None,
                Question::Elicitation(request) => elicitation::answer(&self, request).await,
            }
        })
    }

    fn sign_in_said(&self, line: &str) {
        self.warn(format!("{}: {line}", self.agent_name));
    }

    fn idle_updates_arrived(&self, _session_id: &str) {
        self.host.tell(&Signal::Asides);
    }
}

/// Cuts a dialog's text into pages. Together they are the whole text.
pub fn pages_of(text: &str) -> Vec<String> {
    let mut pages = vec![String::new()];
    let (mut row, mut column) = (0, 0);
    for character in text.chars() {
        if row == PAGE_ROWS {
            pages.push(String::new());
            row = 0;
        }
        pages.last_mut().expect("there is a page").push(character);
        column += 1;
        if character == '\n' || column == ROW_CHARACTERS {
            (row, column) = (row + 1, 0);
        }
    }
    pages
}
