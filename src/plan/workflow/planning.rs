//! Starting, resuming and stopping a plan, and the time before it is written.

use super::Workflow;
use super::protocol::{Effect, Mark, Stage};
use crate::error::Result;
use crate::plan::state::State;
use crate::plan::status::{Approval, Phase};
use crate::plan::{guidance, knowledge};
use crate::project::status::Status as ItemStatus;
use crate::sys::{codes, text};

pub const WRITING: [Phase; 2] = [Phase::Researching, Phase::PlanDrafting];
const MAX_GOAL_CHARACTERS: usize = 2000;

impl Workflow {
    /// A plan that is being written goes on as it is.
    pub(super) fn begin(&mut self, goal: String) -> Result<()> {
        if WRITING.contains(&self.state.phase) {
            return Ok(());
        }
        self.require(&[Phase::Inert])?;
        self.folder.archive(&self.folder.load_state()?.id)?;
        self.shown.clear();
        self.change(|state| {
            *state = State {
                id: codes::random(),
                phase: Phase::Researching,
                goal: text::excerpt(goal.trim(), MAX_GOAL_CHARACTERS),
                ..State::default()
            };
        })
    }

    pub(super) fn grill(&mut self, remark: &str) -> Result<()> {
        self.begin(remark.to_owned())?;
        self.change(|state| {
            state.phase = Phase::PlanDrafting;
            state.is_interview = true;
        })?;
        let notes =
            knowledge::recall(&self.folder.root, remark, &mut self.shown).unwrap_or_default();
        self.wake(
            "The interview has begun. /done ends it.",
            &guidance::paragraphs(&[remark, &notes]),
        );
        Ok(())
    }

    pub(super) fn end_interview(&mut self, remark: &str) -> Result<()> {
        self.require(&WRITING)?;
        self.change(|state| {
            state.phase = Phase::PlanDrafting;
            state.is_interview = false;
        })?;
        let order =
            "The interview is over. Write the plan now, and state in it what you had to assume.";
        self.wake("Writing the plan.", &guidance::paragraphs(&[remark, order]));
        Ok(())
    }

    pub(super) fn stop(&mut self) -> Result<()> {
        self.require(&[
            Phase::Researching,
            Phase::PlanDrafting,
            Phase::ReviewPending,
            Phase::Executing,
        ])?;
        self.recall();
        if self.state.phase == Phase::Executing {
            self.set_item(ItemStatus::Triage);
        }
        self.record(|state| {
            state.phase = Phase::Inert;
            state.approval = Approval::None;
            state.reason = None;
            state.is_interview = false;
            state.leave_team();
        });
        self.inform(
            "Plan mode is off. The plan's files are kept.",
            guidance::STOPPED.to_owned(),
        );
        Ok(())
    }

    /// What goes to the model with a prompt of the user's.
    pub(super) fn guide(&mut self, prompt: &str) -> Result<Option<String>> {
        let Some(guidance) = self.guidance() else {
            return Ok(None);
        };
        if !WRITING.contains(&self.state.phase) {
            return Ok(Some(guidance));
        }
        if self.state.goal.is_empty() {
            self.change(|state| state.goal = text::excerpt(prompt.trim(), MAX_GOAL_CHARACTERS))?;
        }
        let notes = knowledge::recall(&self.folder.root, prompt, &mut self.shown);
        Ok(Some(guidance::paragraphs(&[
            &guidance,
            &notes.unwrap_or_default(),
        ])))
    }

    pub(super) fn resume(&mut self, saved: State) -> Result<()> {
        self.recall();
        self.state = saved;
        self.is_unsaved = false;
        self.published = None;
        if self.state.is_dispatched {
            self.dispatch();
        }
        Ok(())
    }

    /// A plan belongs to the branch of the conversation on which it was started.
    pub(super) fn follow(&mut self, mark: Option<Mark>) -> Result<()> {
        let mark = mark.filter(|mark| mark.stage != Stage::Over);
        let is_meant = |state: &State| {
            state.phase != Phase::Inert && mark.as_ref().is_some_and(|mark| mark.id == state.id)
        };
        if is_meant(&self.state) {
            return Ok(());
        }
        let saved = self.folder.load_state()?;
        if is_meant(&saved) {
            return self.resume(saved);
        }
        self.recall();
        self.state = State::default();
        self.is_unsaved = false;
        match mark {
            // As in a fork. The gate must not come down just because the files are elsewhere.
            Some(mark) if mark.stage == Stage::Planning => self.begin(mark.goal)?,
            Some(mark) if mark.id != saved.id => {
                self.warn("The plan that was running is not in this session's folder, so it does not go on here.".to_owned());
                self.effects.push(Effect::Mark {
                    mark: Mark {
                        stage: Stage::Over,
                        ..mark
                    },
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn recall(&mut self) {
        if self.state.is_dispatched {
            self.batch.clear();
            self.effects.push(Effect::Recall);
        }
    }
}
