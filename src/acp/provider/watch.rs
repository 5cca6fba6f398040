//! Telling the user of files that change while an agent should change none.

use std::path::PathBuf;
use std::time::SystemTime;

use super::conversation::{Conversation, Link};
use super::restraint::restricted_mode;
use super::survey::Survey;
use crate::sys::store::off_thread;
use crate::sys::text;

const MAX_NAMED_FILES: usize = 20;
/// A verdict on a plan changes the status of its item.
const BACKLOG_FOLDER: &str = ".context/project/backlog";

/// The project as it was when the user was last told.
pub struct Watch {
    survey: Survey,
    /// Otherwise it is for a role that only reads.
    is_for_plan: bool,
}

/// The time that a report covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Turn,
    /// Since the last turn, which may have left a process running.
    Pause,
}

impl Conversation {
    /// Notes the state of the project, if the agent should leave it as it is.
    pub async fn watch_project(&self, link: &Link) {
        let mut watch = self.watch.lock().await;
        let assignment = self.assignment();
        let is_for_plan = assignment.is_planning;
        // Outside a plan others may write, so only an agent that nothing holds is worth the doubt.
        let is_unheld = assignment.only_reads() && restricted_mode(link).is_none();
        if watch.is_none() && (is_for_plan || is_unheld) {
            let root = link.client.cwd().to_owned();
            let survey = off_thread(move || Survey::of(root)).await;
            *watch = Some(Watch {
                survey,
                is_for_plan,
            });
        }
    }

    /// Tells the user what has changed. The watch goes on only while the plan gate is up.
    pub async fn report_changes(&self, span: Span) {
        let mut watch = self.watch.lock().await;
        let Some(Watch {
            survey,
            is_for_plan,
        }) = watch.take()
        else {
            return;
        };
        let is_planning = self.assignment().is_planning;
        // An approved plan starts to run while we look.
        let until = (is_for_plan && !is_planning).then(SystemTime::now);
        let (survey, mut changed) = off_thread(move || survey.repeat(until)).await;
        *watch = is_planning.then_some(Watch {
            survey,
            is_for_plan: true,
        });
        changed.retain(|path| span == Span::Turn || !path.starts_with(BACKLOG_FOLDER));
        if changed.is_empty() {
            return;
        }
        let when = match span {
            Span::Turn => "during",
            Span::Pause => "after",
        };
        let rule = match is_for_plan {
            true => "before the plan was approved",
            false => "though its role only reads",
        };
        let (name, files) = (&self.agent.launch.name, list(&changed));
        self.user.warn(format!(
            "Files changed {when} {name}'s turn, {rule}: {files}."
        ));
    }
}

fn list(paths: &[PathBuf]) -> String {
    let named = paths.iter().take(MAX_NAMED_FILES);
    let mut names: Vec<String> = named
        .map(|path| text::headline(&path.to_string_lossy()))
        .collect();
    if paths.len() > names.len() {
        names.push(format!("and {} more", paths.len() - names.len()));
    }
    names.join(", ")
}
