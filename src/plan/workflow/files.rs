//! Keeping the files that hosts read current, without writing over what a host has written.
//!
//! Hosts take no lock. So while a verdict may come, `status.json` is written only in answer to one,
//! and only if it is still as it was read.

use super::Workflow;
use super::protocol::Notice;
use crate::error::{ErrorKind, Result};
use crate::plan::folder::{PLAN, STATUS, TASKS};
use crate::plan::state::State;
use crate::plan::status::{Phase, Written};
use crate::sys::store::Stamp;

/// How often a host may write between our reading and our writing, before that is reported.
const MAX_CLASHES: usize = 20;

/// `status.json` at one moment.
pub struct Reading {
    pub stamp: Option<Stamp>,
    /// `None` if it is missing, empty or cannot be parsed, as in the middle of a write.
    pub written: Option<Written>,
}

impl Workflow {
    /// Takes in what a host has written, and then publishes the state.
    pub(super) fn sync(&mut self) -> Result<()> {
        if self.state.id.is_empty() && self.published.is_none() {
            return Ok(());
        }
        if self.is_unsaved {
            self.folder.save_state(&self.state)?;
            self.is_unsaved = false;
        }
        self.until_undisturbed(|workflow, reading| {
            let is_answered = workflow.take_verdict(&reading)?;
            match workflow.needs_status(&reading, is_answered) {
                true => workflow.write_status(&workflow.state, reading),
                false => Ok(()),
            }
        })?;
        self.publish_others()
    }

    /// Has the files written again if the folder is gone, as after `git clean`.
    pub(super) fn notice_deletion(&mut self) {
        if self.state.phase == Phase::Inert || self.folder.has_state() {
            return;
        }
        self.is_unsaved = true;
        self.published = None;
        if !self.state.text.is_empty() && !self.folder.file(PLAN).exists() {
            // A missing plan is reported where it is needed.
            self.folder.write(PLAN, self.state.text.clone()).ok();
        }
    }

    /// Opens the review of `next` with a `status.json` that holds no earlier verdict.
    pub(super) fn clear_verdict(&mut self, next: &State) -> Result<()> {
        self.until_undisturbed(|workflow, reading| workflow.write_status(next, reading))
    }

    fn until_undisturbed(&mut self, work: impl Fn(&mut Self, Reading) -> Result<()>) -> Result<()> {
        let mut clashes = 0;
        loop {
            let reading = self.read_status();
            let stamp = reading.stamp;
            match work(self, reading) {
                Err(error)
                    if error.kind == ErrorKind::Busy
                        && clashes < MAX_CLASHES
                        && Stamp::of(&self.folder.file(STATUS)) != stamp =>
                {
                    clashes += 1
                }
                outcome => return outcome,
            }
        }
    }

    fn read_status(&mut self) -> Reading {
        let path = self.folder.file(STATUS);
        let stamp = Stamp::of(&path);
        let parsed = self.folder.read(STATUS).and_then(|file| {
            let file = file.filter(|file| !file.text.trim().is_empty());
            let parsed = file.map(|file| Written::parse(&file.text)).transpose();
            parsed.map_err(|error| error.reading(&path))
        });
        let is_awaited = self.state.phase == Phase::ReviewPending;
        self.problem = parsed
            .as_ref()
            .err()
            .filter(|_| is_awaited)
            .map(ToString::to_string);
        Reading {
            stamp,
            written: parsed.ok().flatten(),
        }
    }

    fn needs_status(&self, reading: &Reading, is_answered: bool) -> bool {
        let status = self.state.status();
        let is_new = self
            .published
            .as_ref()
            .is_none_or(|(published, _)| *published != status);
        match (&reading.written, self.state.phase) {
            (Some(written), _) if written.agrees_with(&status) => false,
            (Some(written), Phase::ReviewPending) => {
                is_answered || (is_new && matches!(written.verdict(), Ok(None)))
            }
            // An editor may have removed it to save it, so only a resumed session puts it back.
            (None, Phase::ReviewPending) => reading.stamp.is_none() && self.published.is_none(),
            (Some(_), _) => true,
            (None, _) => is_new,
        }
    }

    fn write_status(&self, state: &State, reading: Reading) -> Result<()> {
        let text = reading.written.unwrap_or_default().rewrite(&state.status());
        let change = self.folder.change(STATUS, reading.stamp, text);
        self.folder.commit(&[change])
    }

    /// `active.json` comes last, since hosts take it as the sign that the others are there.
    fn publish_others(&mut self) -> Result<()> {
        let (status, checklist) = (self.state.status(), self.state.checklist());
        let last = self.published.as_ref();
        if last.is_some_and(|last| (&last.0, &last.1) == (&status, &checklist)) {
            return Ok(());
        }
        if self.state.phase == Phase::Executing || !self.state.steps.is_empty() {
            self.folder.write(TASKS, checklist.clone())?;
        }
        self.folder.make_active(status.to_fields())?;
        self.notices.push(Notice::Status(status.clone()));
        self.published = Some((status, checklist));
        Ok(())
    }
}
