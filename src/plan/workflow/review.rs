//! Putting a plan up for review, and what a verdict does.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::Workflow;
use super::files::Reading;
use super::planning::WRITING;
use crate::error::{Error, ErrorKind, Result, invalid};
use crate::plan::folder::{PLAN, STATUS};
use crate::plan::guidance;
use crate::plan::state::State;
use crate::plan::status::{Approval, Phase, Verdict};
use crate::plan::steps::{self, Step};
use crate::sys::text;
use crate::team::mode::ProjectFiles;
use crate::team::roles::Roles;

const UNSAVED_EDIT: &str = "plan.edited.md";

impl Workflow {
    /// `write_plan`.
    pub(super) fn submit(&mut self, content: &str, backlog: Option<String>) -> Result<String> {
        if self.state.phase == Phase::ReviewPending {
            return Err(invalid(guidance::IN_REVIEW));
        }
        self.require(&WRITING)?;
        if self.state.is_interview {
            return Err(invalid(
                "The interview is not over. Ask your next question, or tell the user that /done ends it.",
            ));
        }
        let text = with_title(&as_shown(content));
        let steps = self.steps_of(&text)?;
        let next = State {
            phase: Phase::ReviewPending,
            approval: Approval::Pending,
            reason: None,
            revision: self.state.revision + 1,
            previous_text: Some(self.state.text.clone()).filter(|text| !text.is_empty()),
            text: text.clone(),
            backlog: self.find_item(backlog)?,
            ..self.state.clone()
        };
        self.folder.write(PLAN, text)?;
        // In this order, a crash cannot leave a review open beside an older verdict.
        self.clear_verdict(&next)?;
        self.change(|state| *state = next)?;
        self.show(PLAN);
        Ok(format!(
            "Revision {} awaits review. End your turn: the verdict will come as a message.\n{}\nIt is saved as {}",
            self.state.revision,
            self.summarize(&steps),
            self.folder.file(PLAN).display()
        ))
    }

    /// Acts on the verdict in `status.json`, and returns whether there was one to answer.
    pub(super) fn take_verdict(&mut self, reading: &Reading) -> Result<bool> {
        let Some(written) = &reading.written else {
            return Ok(false);
        };
        let is_stale = written.is_stale(&self.state.status());
        let known_reason = self.state.reason.clone().unwrap_or_default();
        match (self.state.phase, written.verdict()) {
            (Phase::ReviewPending, Ok(Some(_))) if is_stale => {
                self.keep_pending(&invalid("The last verdict was for an earlier revision."))?;
            }
            // A host that merges has kept what we said of its last verdict.
            (Phase::ReviewPending, Ok(Some(Verdict::Rejected { reason })))
                if reason == known_reason =>
            {
                self.reject("")?
            }
            (Phase::ReviewPending, Ok(Some(verdict))) => {
                let given_at = reading.stamp.map(|stamp| stamp.modified);
                if let Err(refusal) = self.judge(verdict, given_at) {
                    self.keep_pending(&refusal)?;
                }
            }
            (Phase::ReviewPending, Err(cause)) => {
                self.problem = Some(cause.reading(&self.folder.file(STATUS)).message);
                return Ok(false);
            }
            // A host may write the rejection first, and its reason next, or think of another.
            (Phase::PlanDrafting, Ok(Some(Verdict::Rejected { reason })))
                if self.state.approval == Approval::Rejected
                    && !is_stale
                    && !known_reason.contains(&reason) =>
            {
                let both = guidance::paragraphs(&[&known_reason, &reason]);
                self.change(|state| state.reason = Some(both))?;
                self.wake(&format!("Reason: {reason}"), "");
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `/approve [here] [notes]`.
    pub(super) fn approve(&mut self, words: &str) -> Result<()> {
        let (first, rest) = words.split_once([',', ':']).unwrap_or((words, ""));
        let here = first.trim().eq_ignore_ascii_case("here");
        if !here && first.starts_with("here ") {
            return Err(invalid(
                "To run it in the conversation, put a comma after `here`. To start notes with that word, write `Here`.",
            ));
        }
        let notes = if here { rest } else { words }.to_owned();
        self.judge_by_command(Verdict::Approved { notes, here })
    }

    pub(super) fn judge_by_command(&mut self, verdict: Verdict) -> Result<()> {
        self.require(&[Phase::ReviewPending])?;
        self.judge(verdict, None).map_err(|error| {
            error
                .kind
                .because(format!("The plan still awaits review. {error}"))
        })
    }

    pub(super) fn review(&self) -> Result<Value> {
        self.require(&[Phase::ReviewPending])?;
        let (text, _) = self.plan_on_disk()?;
        let last = self
            .state
            .previous_text
            .as_ref()
            .unwrap_or(&self.state.text);
        let summary = match self.steps_of(&text) {
            Ok(steps) => self.summarize(&steps),
            Err(error) => format!("It cannot be approved. {error}"),
        };
        Ok(json!({ "text": text, "diff": guidance::diff(last, &text), "summary": summary }))
    }

    /// A person's text is kept even if it cannot be run, or has come too late.
    pub(super) fn edit(&mut self, base: &str, text: String) -> Result<()> {
        let text = as_shown(&text);
        let is_current = self.state.phase == Phase::ReviewPending
            && self
                .plan_on_disk()
                .is_ok_and(|(on_disk, _)| on_disk == base);
        if is_current {
            return self.folder.write(PLAN, text);
        }
        self.folder.write(UNSAVED_EDIT, text)?;
        Err(ErrorKind::Busy.because(format!(
            "The plan was changed or judged while you edited it. Your text is in {}.",
            self.folder.file(UNSAVED_EDIT).display()
        )))
    }

    /// The steps of `text`, if they could all be run.
    pub(super) fn steps_of(&self, text: &str) -> Result<Vec<Step>> {
        let mut steps = steps::parse(text)?;
        let files = ProjectFiles::find(&self.cwd, &std::env::home_dir().unwrap_or_default());
        // Only their names are used. Whether the project is trusted counts once they are started.
        let roles = Roles::load(&files, true).all;
        for step in steps
            .iter_mut()
            .filter(|step| !roles.contains_key(&step.role))
        {
            if step.role != "oracle" {
                let names: Vec<&str> = roles.keys().map(String::as_str).collect();
                return Err(invalid(format!(
                    "Step {} names the agent `{}`. Use one of: {}.",
                    step.number,
                    step.role,
                    names.join(", ")
                )));
            }
            // pi-context-optimizer's name for an adviser that only reads.
            step.role = "planner".to_owned();
        }
        Ok(steps)
    }

    /// `given_at` is when the verdict was written, which may have been long ago.
    fn judge(&mut self, verdict: Verdict, given_at: Option<SystemTime>) -> Result<()> {
        match verdict {
            Verdict::Rejected { reason } => self.reject(reason.trim()),
            Verdict::Approved { notes, here } => {
                let (text, saved_at) = self.plan_on_disk()?;
                if text != self.state.text && given_at.is_some_and(|given_at| given_at < saved_at) {
                    return Err(invalid(
                        "plan.md was changed after it was approved. Approve it again.",
                    ));
                }
                let steps = self.steps_of(&text)?;
                self.execute(text, &steps, notes.trim(), here)
            }
        }
    }

    fn reject(&mut self, reason: &str) -> Result<()> {
        let judged = self
            .plan_on_disk()
            .map_or_else(|_| self.state.text.clone(), |(text, _)| text);
        let edits = guidance::edits(&self.state.text, &judged);
        self.change(|state| {
            state.phase = Phase::PlanDrafting;
            state.approval = Approval::Rejected;
            state.reason = Some(reason.to_owned()).filter(|reason| !reason.is_empty());
            state.text = judged;
        })?;
        self.wake(&format!("The plan was rejected. {reason}"), &edits);
        Ok(())
    }

    /// A verdict that could not be saved stays in its file, to be tried again.
    fn keep_pending(&mut self, refusal: &Error) -> Result<()> {
        if matches!(refusal.kind, ErrorKind::Io | ErrorKind::Busy) {
            return Err(refusal.clone());
        }
        self.change(|state| state.reason = Some(refusal.message.clone()))?;
        self.warn(format!("The plan still awaits review. {refusal}"));
        Ok(())
    }

    fn summarize(&self, steps: &[Step]) -> String {
        let item = self
            .state
            .backlog
            .as_ref()
            .map(|code| format!("It carries out the backlog item {code}. "));
        item.unwrap_or_default() + &steps::describe(steps)
    }

    /// The text of `plan.md`, and when it was saved.
    fn plan_on_disk(&self) -> Result<(String, SystemTime)> {
        let missing = || invalid(format!("{} is missing.", self.folder.file(PLAN).display()));
        let file = self.folder.read(PLAN)?.ok_or_else(missing)?;
        Ok((as_shown(&file.text), file.stamp.modified))
    }
}

/// Text inside an escape sequence would reach teammates, and never be seen by the reviewer.
fn as_shown(text: &str) -> String {
    text::printable(&text::with_newlines(text))
        .trim_end()
        .to_owned()
        + "\n"
}

fn with_title(text: &str) -> String {
    match text.trim().is_empty() || text.trim_start().starts_with("# ") {
        true => text.to_owned(),
        false => format!("# Implementation Plan\n\n{text}"),
    }
}
