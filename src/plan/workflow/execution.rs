//! Running an approved plan, by teammates or in the conversation, up to its walkthrough.

use serde_json::json;

use super::Workflow;
use super::protocol::Effect;
use crate::error::{ErrorKind, Result, invalid};
use crate::pi::tool::Outcome;
use crate::plan::folder::{STEP_RESULTS, TASKS, WALKTHROUGH};
use crate::plan::guidance;
use crate::plan::state::{Progress, State};
use crate::plan::status::{Approval, Phase};
use crate::plan::steps::{self, MAX_PLAN_BYTES, MAX_STEPS, Step};
use crate::plan::tools::{Item, STATUSES};
use crate::project::status::Status as ItemStatus;
use crate::sys::{codes, lenient, text};
use crate::team::crew::batch::{self, Batch, Job, Standing, StepStatus};

impl Workflow {
    /// Starts the plan `text`, which has been approved.
    pub(super) fn execute(
        &mut self,
        text: String,
        steps: &[Step],
        notes: &str,
        here: bool,
    ) -> Result<()> {
        let edits = guidance::edits(&self.state.text, &text);
        let is_dispatched = self.has_team && !here && !steps.is_empty();
        let row = |step: &Step| Progress {
            number: step.number,
            title: step.title.clone(),
            status: if step.is_done {
                StepStatus::Done
            } else {
                StepStatus::Pending
            },
            reason: None,
        };
        self.change(|state| {
            state.phase = Phase::Executing;
            state.approval = Approval::Approved;
            state.reason = None;
            state.text = text;
            state.notes = notes.to_owned();
            state.is_dispatched = is_dispatched;
            state.steps = steps.iter().map(row).collect();
        })?;
        self.show(TASKS);
        self.set_item(ItemStatus::InProgress);
        let news = guidance::paragraphs(&["The user has approved the plan.", &edits]);
        if !is_dispatched {
            let news = guidance::paragraphs(&[&news, &guidance::quoted_plan(&self.state)]);
            self.wake(
                "The plan is approved, and runs in this conversation.",
                &news,
            );
            return Ok(());
        }
        let text =
            guidance::paragraphs(&[&news, &guidance::notes(&self.state), guidance::DISPATCHED]);
        self.inform("The plan is approved.", text);
        self.dispatch();
        Ok(())
    }

    /// Hands the team the steps that are neither done nor failed.
    pub(super) fn dispatch(&mut self) {
        let reports = self.folder.file(STEP_RESULTS);
        self.record(|state| {
            for step in state
                .steps
                .iter_mut()
                .filter(|step| step.status != StepStatus::Done)
            {
                // A result is on disk before we hear of it, and Pi may have been killed in between.
                if reports.join(batch::report_name(step.number)).exists() {
                    step.status = StepStatus::Done;
                } else if step.status == StepStatus::InProgress {
                    step.status = StepStatus::Pending;
                }
            }
        });
        let mut steps = match self.steps_of(&self.state.text) {
            Ok(steps) if self.has_team => steps,
            Ok(_) => return self.run_here("There is no team."),
            Err(error) => return self.run_here(&error.message),
        };
        steps::sort_by_urgency(&mut steps);
        let done = self.state.numbers(StepStatus::Done);
        let job = |step: Step| Job {
            is_done: done.contains(&step.number),
            failure: self.state.failure_of(step.number),
            number: step.number,
            title: step.title,
            text: step.text,
            role: step.role,
            after: step.depends_on,
        };
        self.batch = codes::random();
        let batch = Batch {
            id: self.batch.clone(),
            jobs: steps.into_iter().map(job).collect(),
            briefing: guidance::briefing(&self.state),
            reports,
            backlog: self.state.backlog.clone(),
            limits: self.settings.limits.clone(),
            after_success: guidance::AFTER_SUCCESS.to_owned(),
            after_failure: guidance::AFTER_FAILURE.to_owned(),
        };
        self.effects.push(Effect::Dispatch {
            batch: Box::new(batch),
        });
    }

    pub(super) fn retry(&mut self, notes: &str) -> Result<()> {
        self.require_conversation()?;
        let done = self.state.numbers(StepStatus::Done);
        let is_open = |step: &Step| !done.contains(&step.number);
        if !self.steps_of(&self.state.text)?.iter().any(is_open) {
            return Err(invalid("No step of the plan is left to run."));
        }
        self.change(|state| {
            state.is_dispatched = true;
            state.notes = guidance::paragraphs(&[&state.notes, notes]);
            for step in state
                .steps
                .iter_mut()
                .filter(|step| step.status == StepStatus::Failed)
            {
                (step.status, step.reason) = (StepStatus::Pending, None);
            }
        })?;
        self.inform(
            "Teammates take the steps that are left.",
            guidance::DISPATCHED.to_owned(),
        );
        self.dispatch();
        Ok(())
    }

    pub(super) fn run_here(&mut self, cause: &str) {
        if self.state.is_dispatched {
            self.record(State::leave_team);
            let summary = format!("The plan runs in this conversation, without teammates. {cause}");
            self.wake(
                &summary,
                &guidance::paragraphs(&[&summary, &guidance::quoted_plan(&self.state)]),
            );
        }
    }

    pub(super) fn note_progress(&mut self, standing: Standing) {
        if standing.batch != self.batch || !self.state.is_dispatched {
            return;
        }
        self.record(|state| {
            for news in standing.steps {
                if let Some(step) = state
                    .steps
                    .iter_mut()
                    .find(|step| step.number == news.number)
                {
                    (step.status, step.reason) = (news.status, news.reason);
                }
            }
            state.is_dispatched = !standing.is_over;
        });
    }

    /// `update_tasks`. A step that is left out keeps its row, so that none can be dropped.
    pub(super) fn update_tasks(&mut self, items: Vec<Item>) -> Result<String> {
        self.require_conversation()?;
        let mut steps = self.state.steps.clone();
        for item in items {
            let status = lenient::among(&item.status, &STATUSES)
                .and_then(|name| serde_json::from_value(json!(name)).ok())
                .ok_or_else(|| {
                    invalid(format!("`status` must be one of: {}.", STATUSES.join(", ")))
                })?;
            let title = text::headline(&item.text.unwrap_or_default());
            match steps.binary_search_by_key(&item.step, |step| step.number) {
                Ok(index) => (steps[index].status, steps[index].reason) = (status, None),
                Err(_) if title.is_empty() => {
                    return Err(invalid(format!(
                        "The plan has no step {}. A new step needs `text`.",
                        item.step
                    )));
                }
                Err(_) if steps.len() >= MAX_STEPS => {
                    return Err(ErrorKind::Limit
                        .because(format!("A plan can have {MAX_STEPS} steps at most.")));
                }
                Err(index) => steps.insert(
                    index,
                    Progress {
                        number: item.step,
                        title,
                        status,
                        reason: None,
                    },
                ),
            }
        }
        for step in steps.iter().filter(|step| step.status != StepStatus::Done) {
            self.folder
                .withdraw_result(&batch::report_name(step.number))?;
        }
        self.change(|state| state.steps = steps)?;
        Ok(self.state.status().describe())
    }

    pub(super) fn dispatch_status(&self) -> Result<Outcome> {
        self.require(&[Phase::Executing])?;
        let count = |status| self.state.numbers(status).len();
        let counts = json!({
            "done": count(StepStatus::Done),
            "inFlight": count(StepStatus::InProgress),
            "queued": count(StepStatus::Pending),
            "failed": count(StepStatus::Failed),
            "total": self.state.steps.len(),
        });
        let advice = if self.state.is_dispatched {
            guidance::DISPATCHED
        } else {
            ""
        };
        Ok(Outcome::new(
            guidance::paragraphs(&[&counts.to_string(), &self.describe(), advice]),
            counts,
        ))
    }

    pub(super) fn check_walkthrough(&self, content: &str) -> Result<()> {
        self.require_conversation()?;
        if content.trim().is_empty() || content.len() > MAX_PLAN_BYTES {
            return Err(invalid(format!(
                "`content` must have some text, and {} KB at most.",
                MAX_PLAN_BYTES >> 10
            )));
        }
        Ok(())
    }

    /// `write_walkthrough`. What is not done is listed, whatever the model says of it.
    pub(super) fn finish(&mut self, content: &str) -> Result<String> {
        self.check_walkthrough(content)?;
        let open = self
            .state
            .steps
            .iter()
            .filter(|step| step.status != StepStatus::Done);
        let open: String = open
            .map(|step| format!("\n- Step {}: {}", step.number, step.title))
            .collect();
        let left = if open.is_empty() {
            open
        } else {
            format!("## Steps not done\n{open}")
        };
        let walkthrough = guidance::paragraphs(&[content, &left]) + "\n";
        self.folder.write(WALKTHROUGH, walkthrough.clone())?;
        self.link_from_item(&walkthrough);
        self.set_item(if left.is_empty() {
            ItemStatus::Done
        } else {
            ItemStatus::Blocked
        });
        self.change(|state| {
            state.phase = Phase::Inert;
            state.leave_team();
        })?;
        self.show(WALKTHROUGH);
        let path = self.folder.file(WALKTHROUGH);
        Ok(format!(
            "{} The walkthrough is in {}.",
            self.state.status().describe(),
            path.display()
        ))
    }

    fn require_conversation(&self) -> Result<()> {
        self.require(&[Phase::Executing])?;
        match self.state.is_dispatched {
            true => Err(ErrorKind::Busy.because(guidance::DISPATCHED)),
            false => Ok(()),
        }
    }
}
