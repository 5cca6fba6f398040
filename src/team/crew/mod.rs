//! One main session's team: who is on it, their mail, and what each should do next.
//!
//! [`Crew`] is a state machine. It takes a [`Command`] and the time, and answers with the
//! [`Effect`]s that its host has to bring about. It starts no session, thread or timer itself.

mod agents;
pub mod batch;
mod chat;
mod dismiss;
mod inbox;
mod isolation;
mod member;
mod models;
mod people;
mod protocol;
mod roster;
mod spawn;
mod staffing;
mod supervise;
#[cfg(test)]
mod tests;
pub mod tool;
mod tracing;
mod turns;
mod view;
mod work;

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashSet;
use serde_json::{Value, json};

use self::chat::Wait;
use self::member::Member;
pub use self::protocol::{Command, Effect, Options, Reply};
use self::roster::Roster;
use self::staffing::Run;
use super::config::Config;
use super::identity;
use super::tasks::Task;
use crate::error::Result;
use crate::pi::tool::{Event, Outcome};
use crate::project;
use crate::sys::store::ListFile;

/// A team. Every method may wait on the disk.
pub struct Crew {
    config: Config,
    cwd: PathBuf,
    home: PathBuf,
    roster: Roster,
    task_folder: PathBuf,
    task_file: ListFile,
    /// As the file had them when it was last used.
    tasks: Vec<Task>,
    /// Each task that was offered, with the session that it was offered to.
    offers: HashSet<(String, String)>,
    /// The tasks that a teammate has unblocked.
    freed: HashSet<String>,
    /// The names of those who have left.
    departed: Vec<String>,
    /// The sessions that the host has been told to end, and has not yet ended.
    leaving: HashSet<String>,
    /// The steps of a plan that are being worked through.
    run: Option<Run>,
    /// The backlog items that have yet to be given the status that their tasks imply.
    due_items: BTreeMap<String, project::status::Status>,
    /// Whether a plan awaits approval, so that the project must stay as it is.
    is_gated: bool,
    waits: Vec<Wait>,
    /// The models that Pi has credentials for, as `provider/id`.
    models: Vec<String>,
    /// What the teammates have cost, in US dollars.
    spent: f64,
    /// Nobody is woken until the user goes on.
    is_paused: bool,
    /// The time of the command that is being handled.
    now: u64,
    effects: Vec<Effect>,
    events: Vec<Event>,
}

impl Crew {
    /// The team of a main session, with whatever it had when it last ran. That is paused.
    pub fn open(options: Options, now: u64) -> Result<Self> {
        let task_folder = identity::task_folder(&options.home, &options.main_id)?;
        let task_file = ListFile::new(task_folder.join("tasks.json"));
        let roster = Roster::open(&options.home, options.main_id, now)?;
        let mut crew = Self {
            is_paused: false,
            roster,
            tasks: task_file.read()?,
            task_folder,
            task_file,
            config: options.config,
            cwd: options.cwd,
            home: options.home,
            offers: HashSet::default(),
            freed: HashSet::default(),
            departed: Vec::new(),
            leaving: HashSet::default(),
            run: None,
            due_items: BTreeMap::new(),
            is_gated: options.is_gated,
            waits: Vec::new(),
            models: options.models,
            spent: options.spent,
            now,
            effects: Vec::new(),
            events: Vec::new(),
        };
        // Their plan hands out again what is left of them.
        crew.clear_steps()?;
        let has_work = |member: &Member| !member.is_main() || !member.inbox.letters.is_empty();
        let is_paused = crew.roster.all().any(has_work);
        Ok(Self { is_paused, ..crew })
    }

    /// Takes in what the session `id` did or asks, and works out all that follows from it.
    pub fn handle(&mut self, id: &str, command: Command, now: u64) -> Reply {
        self.now = now;
        let result = self.obey(id, command);
        self.supervise();
        self.update_items();
        self.roster.save_progress();
        Reply {
            error: result.as_ref().err().cloned(),
            result: result.unwrap_or_default(),
            effects: std::mem::take(&mut self.effects),
            events: std::mem::take(&mut self.events),
            is_busy: !self.is_paused
                && (self.run.is_some() || self.roster.teammates().any(Member::is_busy)),
            tick_in_ms: self
                .next_deadline()
                .map(|deadline| deadline.saturating_sub(now)),
        }
    }

    fn obey(&mut self, id: &str, command: Command) -> Result<Value> {
        self.roster.find(id)?;
        let told = |outcome: Outcome| json!(outcome);
        match command {
            Command::Task { arguments } => return self.call_task(id, arguments).map(told),
            Command::Teammates {
                arguments,
                surroundings,
            } => return self.call_teammates(id, arguments, surroundings).map(told),
            Command::ToolCall(call) => return Ok(json!(self.judge_call(id, &call))),
            Command::View => return Ok(self.view()),
            Command::Steer { teammate, text } => self.steer(&teammate, text)?,
            Command::Stop { teammate } => return self.stop(teammate.as_deref()).map(Value::from),
            Command::NextModel { current } => return Ok(json!(self.move_on(id, &current))),
            Command::FreeModel => return Ok(json!(self.free_model(id))),
            Command::Configure { config } => self.config = *config,
            Command::RunBatch {
                batch,
                surroundings,
            } => self.start_run(*batch, surroundings)?,
            Command::DropBatch => self.clear_steps()?,
            Command::Ended {
                teammate,
                leftovers,
            } => self.note_end(&teammate, leftovers),
            Command::Gate { is_up } => self.is_gated = is_up,
            Command::Started => self.note_start(id),
            Command::TurnEnded(turn) => self.note_turn(id, turn),
            Command::Stopped { aborted, error } => self.note_stop(id, aborted, error),
            Command::Compacted => self.note_compacted(id),
            Command::StopWaiting { ticket } => self.waits.retain(|wait| wait.ticket != ticket),
            Command::Tick => {}
        }
        Ok(Value::Null)
    }

    /// Tells the user, and lets the main agent know without waking it.
    fn tell_user(&mut self, message: &str) {
        let id = self.roster.main().id().to_owned();
        self.post(&id, chat::TEAM.to_owned(), inbox::Kind::Aside, message);
        self.effects.push(Effect::Warn {
            id,
            message: message.to_owned(),
        });
    }

    fn emit(&mut self, name: &str, payload: Value) {
        self.events.push(Event {
            name: name.to_owned(),
            payload,
        });
    }
}
