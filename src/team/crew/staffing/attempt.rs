//! One try at one step: starting its teammate, and telling when and how it is over.

use super::{Run, Stage, wording};
use crate::error::{ErrorKind, Result};
use crate::team::crew::member::{Member, State};
use crate::team::crew::{Crew, batch};
use crate::team::tasks::{Graph, Status};

const CANCELLED: &str = "It was cancelled.";

/// How an attempt ended.
pub enum Ending {
    Done,
    /// Another teammate may have better luck.
    Mishap(String),
    /// Another would come to the same end, or is not wanted.
    Final(String),
}

impl Crew {
    pub(super) fn start_attempt(&mut self, run: &mut Run, index: usize) -> Result<()> {
        if let Some(limit) = self.budget_reached() {
            return Err(ErrorKind::Limit.because(format!("It could not start: {limit}")));
        }
        let main = self.roster.main().id().to_owned();
        let (job, slot) = (&run.batch.jobs[index], &mut run.slots[index]);
        let role = self.choose_role(&main, &job.role, &run.roles)?;
        let mut record =
            self.new_record(&main, role, &run.roles, &run.around, job.title.clone())?;
        let graph = Graph::new(&self.tasks);
        record.brief.prompt += &wording::briefing(&run.batch, job, &graph, slot.failure.as_deref());
        record.goal_task_id = batch::task_id(job.number);
        record.is_for_step = true;
        if slot.is_isolated {
            self.isolate(&mut record)?;
        }

        let (id, task_id) = (record.session_id.clone(), record.goal_task_id.clone());
        self.enlist(record, |crew| {
            crew.change_tasks(&main, |board| {
                let index = board.find(&task_id)?;
                board.tasks[index].owner = Some(board.people.owner(&id)?);
                board.tasks[index].status = Status::Pending;
                board.start_for_owner(index)
            })
        })?;
        slot.attempts += 1;
        slot.workers = vec![id];
        slot.stage = Stage::Running {
            deadline: self.now.saturating_add(run.batch.limits.timeout_ms),
        };
        Ok(())
    }

    pub(super) fn ending_of(&self, run: &Run, index: usize) -> Option<Ending> {
        let slot = &run.slots[index];
        let Stage::Running { deadline } = slot.stage else {
            return None;
        };
        let task_id = batch::task_id(run.batch.jobs[index].number);
        let task = self.tasks.iter().find(|task| task.id == task_id);
        let worker = self.roster.get(&slot.workers[0]);
        // The other tools of the turn that completes a step have to finish too.
        let is_in_turn = worker.is_some_and(Member::is_busy) && self.now < deadline;
        Some(match (task, worker) {
            _ if is_in_turn => return None,
            (Some(task), _) if !task.is_open() => Ending::Done,
            (None, _) | (_, None) => Ending::Final(CANCELLED.to_owned()),
            (Some(task), _) if task.status == Status::Stopped => {
                Ending::Final(task.pause_reason.clone().unwrap_or_default())
            }
            (_, Some(worker)) if worker.state == State::Failed => {
                Ending::Mishap(worker.failure.clone())
            }
            _ if self.now >= deadline => {
                Ending::Mishap("It ran out of time (bosun.plan.stepTimeoutMs).".to_owned())
            }
            _ => return None,
        })
    }

    pub(super) fn end_attempt(&mut self, run: &mut Run, index: usize, ending: Ending) {
        let main = self.roster.main().id().to_owned();
        let (limits, slot) = (&run.batch.limits, &mut run.slots[index]);
        if let Some(worker) = slot.workers.first().cloned() {
            let helpers = self.roster.under(&worker);
            slot.workers
                .extend(helpers.map(|member| member.id().to_owned()));
            // It fails if the teammate is gone already, which is what is wanted.
            self.dismiss(&main, &worker, "Its step has ended.", true)
                .ok();
        }
        (slot.stage, slot.failure) = match ending {
            Ending::Done => (Stage::Done, None),
            Ending::Mishap(reason) if slot.attempts < limits.max_attempts.get() => {
                let delay = limits.retry_delay_ms.saturating_mul(slot.attempts as u64);
                let until = self.now.saturating_add(delay);
                (Stage::Waiting { until }, Some(reason))
            }
            Ending::Mishap(reason) | Ending::Final(reason) => (Stage::Failed, Some(reason)),
        };
    }
}
