//! The state machine of one session's plan.
//!
//! It takes a [`Command`], brings the files up to date, and answers with the effects that its
//! embedder has to bring about. It starts no session, thread or timer itself.

mod execution;
mod files;
mod planning;
mod protocol;
mod review;
#[cfg(test)]
mod tests;
mod tracing;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub use self::protocol::{Command, Notice, Reply};
use self::protocol::{Effect, Mark, Stage, View};
use super::folder::{Claim, Folder};
use super::settings::Settings;
use super::state::State;
use super::status::{Phase, Status};
use super::tools::Call;
use super::{guidance, knowledge};
use crate::error::{Result, invalid};
use crate::pi::tool::Outcome;
use crate::sys::text;

/// One session's plan. Every method may wait on the disk.
pub struct Workflow {
    folder: Folder,
    _claim: Claim,
    cwd: PathBuf,
    settings: Settings,
    /// Whether there may be a team to hand steps to.
    has_team: bool,
    /// Inert while the plan in the folder belongs to another branch of the conversation.
    state: State,
    /// What `active.json` and `tasks.md` were last made to say.
    published: Option<(Status, String)>,
    /// What is wrong with `status.json`.
    problem: Option<String>,
    /// Whether `state.json` is behind `state`.
    is_unsaved: bool,
    /// Why the files could last not be brought up to date. The user is told once.
    failure: Option<String>,
    /// The id of the batch that the team was last given.
    batch: String,
    /// The knowledge items that the model has seen.
    shown: Vec<String>,
    effects: Vec<Effect>,
    notices: Vec<Notice>,
}

impl Workflow {
    /// Claims the session's folder. What is in it counts only after `Resume` or `Follow`.
    pub fn open(
        cwd: &Path,
        session_file: Option<&Path>,
        settings: Settings,
        has_team: bool,
    ) -> Result<Self> {
        let (folder, claim) = Folder::claim(cwd, session_file)?;
        Ok(Self {
            folder,
            _claim: claim,
            cwd: cwd.to_owned(),
            settings,
            has_team,
            state: State::default(),
            published: None,
            problem: None,
            is_unsaved: false,
            failure: None,
            batch: String::new(),
            shown: Vec::new(),
            effects: Vec::new(),
            notices: Vec::new(),
        })
    }

    /// Obeys a command. A verdict that is waiting in `status.json` comes first.
    pub fn handle(&mut self, command: Command) -> Reply {
        // Not at the watcher's word, which comes while the folder is still being deleted.
        if !matches!(command, Command::Refresh) {
            self.notice_deletion();
        }
        // A failure here will be met again, and reported, below.
        self.sync().ok();
        let result = self.obey(command);
        let failure = self.sync().err().map(|error| error.message);
        if let Some(message) = failure.clone().filter(|_| self.failure.is_none()) {
            self.warn(message);
        }
        self.failure = failure;
        self.reply(result)
    }

    /// The file to watch, while a plan is under way.
    pub fn watched_file(&self) -> Option<PathBuf> {
        (self.state.phase != Phase::Inert).then(|| self.folder.file(super::folder::STATUS))
    }

    /// Whether `command` would end the plan, so that the check has to pass first.
    pub fn would_finish(&self, command: &Command) -> bool {
        let Command::Tool { name, arguments } = command else {
            return false;
        };
        matches!(Call::parse(name, arguments), Ok(Call::WriteWalkthrough { content }) if self.check_walkthrough(&content).is_ok())
    }

    fn reply(&mut self, result: Result<Value>) -> Reply {
        Reply {
            error: result.as_ref().err().cloned(),
            result: result.unwrap_or_default(),
            effects: std::mem::take(&mut self.effects),
            is_behind: self.failure.is_some(),
            notices: std::mem::take(&mut self.notices),
            view: View {
                status: self.state.status(),
                artifact_dir: self.folder.path(),
                is_gated: self.state.phase.is_gated(),
                is_interview: self.state.is_interview,
                is_dispatched: self.state.is_dispatched,
                steps: self.state.steps.clone(),
                problem: self.problem.clone(),
            },
        }
    }

    fn obey(&mut self, command: Command) -> Result<Value> {
        match command {
            Command::Begin { goal } => self.begin(goal)?,
            Command::Grill { remark } => self.grill(&remark)?,
            Command::EndInterview { remark } => self.end_interview(&remark)?,
            Command::Judge { verdict } => self.judge_by_command(verdict)?,
            Command::Approve { words } => self.approve(&words)?,
            Command::Review => return self.review(),
            Command::Edit { base, text } => self.edit(&base, text)?,
            Command::Retry { notes } => self.retry(&notes)?,
            Command::Stop => self.stop()?,
            Command::Prompt { text } => return self.guide(&text).map(Value::from),
            Command::Tool { name, arguments } => {
                return Ok(json!(self.call_tool(Call::parse(&name, &arguments)?)?));
            }
            Command::Progress { standing } => self.note_progress(standing),
            Command::RunHere { cause } => self.run_here(&cause),
            Command::Resume => self.resume(self.folder.load_state()?)?,
            Command::Follow { mark } => self.follow(mark)?,
            Command::Describe => return Ok(self.describe().into()),
            Command::Refresh => {}
        }
        Ok(Value::Null)
    }

    fn call_tool(&mut self, call: Call) -> Result<Outcome> {
        let text = match call {
            _ if self.state.phase == Phase::Inert => {
                return Err(invalid(
                    "No plan is under way. The user starts one with /plan.",
                ));
            }
            Call::WritePlan { content, backlog } => self.submit(&content, backlog)?,
            Call::UpdateTasks { items } => self.update_tasks(items)?,
            Call::DispatchStatus {} => return self.dispatch_status(),
            Call::WriteWalkthrough { content } => self.finish(&content)?,
            Call::WriteKnowledgeItem { title, body, tags } => {
                let path = knowledge::save(&self.folder, &title, &body, tags.unwrap_or_default())?;
                format!("Saved as {}.", path.display())
            }
        };
        Ok(Outcome::new(text, json!({ "phase": self.state.phase })))
    }

    /// Changes the state. If that cannot be saved, it stays as it was.
    fn change(&mut self, edit: impl FnOnce(&mut State)) -> Result<()> {
        let mut next = self.state.clone();
        edit(&mut next);
        if next != self.state {
            self.folder.save_state(&next)?;
            self.adopt(next);
        }
        Ok(())
    }

    /// The same, for what has happened whether or not it can be saved now.
    fn record(&mut self, edit: impl FnOnce(&mut State)) {
        let mut next = self.state.clone();
        edit(&mut next);
        self.is_unsaved = true;
        self.adopt(next);
    }

    fn adopt(&mut self, next: State) {
        let mark = mark_of(&next);
        if mark != mark_of(&self.state) {
            self.effects.push(Effect::Mark { mark });
        }
        self.state = next;
    }

    fn guidance(&self) -> Option<String> {
        guidance::for_phase(&self.state, &self.folder.file(super::folder::PLAN))
    }

    fn require(&self, phases: &[Phase]) -> Result<()> {
        let advice = match self.state.phase {
            phase if phases.contains(&phase) => return Ok(()),
            Phase::Inert => "/plan starts one.",
            Phase::ReviewPending => "Only the user can /approve, /reject or /plan stop it.",
            _ => "/plan stop ends it.",
        };
        let status = Status {
            reason: None,
            ..self.state.status()
        };
        Err(invalid(format!("Not now. {} {advice}", status.describe())))
    }

    fn describe(&self) -> String {
        let failures =
            self.state.steps.iter().filter_map(|step| {
                Some(format!("Step {}: {}\n", step.number, step.reason.as_ref()?))
            });
        let checklist = self.state.checklist();
        let files = format!("Files: {}", self.folder.path().display());
        guidance::paragraphs(&[
            &self.state.status().describe(),
            self.problem.as_deref().unwrap_or_default(),
            checklist.trim_start_matches("# Tasks"),
            &failures.collect::<String>(),
            if self.state.id.is_empty() { "" } else { &files },
        ])
    }

    /// Starts a run of the model, with `news` and what holds now.
    fn wake(&mut self, summary: &str, news: &str) {
        let guidance = self.guidance().unwrap_or_default();
        self.effects.push(Effect::Tell {
            text: guidance::paragraphs(&[news, &guidance]),
            summary: text::headline(summary),
            wake: true,
        });
    }

    /// Leaves `text` for the model's next run.
    fn inform(&mut self, summary: &str, text: String) {
        self.effects.push(Effect::Tell {
            text,
            summary: text::headline(summary),
            wake: false,
        });
    }

    fn warn(&mut self, message: String) {
        self.effects.push(Effect::Warn { message });
    }

    fn show(&mut self, name: &str) {
        self.notices.push(Notice::Open {
            path: self.folder.file(name),
            preview: name == super::folder::PLAN,
        });
    }
}

fn mark_of(state: &State) -> Mark {
    Mark {
        id: state.id.clone(),
        goal: state.goal.clone(),
        stage: match state.phase {
            Phase::Inert => Stage::Over,
            Phase::Executing => Stage::Executing,
            _ => Stage::Planning,
        },
    }
}
