//! Working through a [`Batch`]: each step is a task, and gets a new teammate when it is ready.

mod attempt;
mod wording;

use serde_json::json;

use self::attempt::Ending;
use super::Crew;
use super::agents::is_agent;
use super::batch::{self, Batch, Job, STANDING_EVENT, Standing, StepStanding, StepStatus};
use super::chat::TEAM;
use super::inbox::Kind;
use super::protocol::Surroundings;
use crate::error::Result;
use crate::pi::paths;
use crate::sys::text;
use crate::team::roles::Roles;
use crate::team::tasks::{Dependency, Graph, Status, Strength, Task};
use crate::team::worktree::Isolation;

/// A batch that is under way.
pub struct Run {
    batch: Batch,
    /// One for each job, in their order.
    slots: Vec<Slot>,
    roles: Roles,
    around: Surroundings,
    /// Whether the user has stopped the team.
    is_cancelled: bool,
    reported: Option<Standing>,
}

struct Slot {
    stage: Stage,
    is_isolated: bool,
    /// Whether it may change the user's files directly.
    writes_in_place: bool,
    attempts: usize,
    /// Why the last attempt failed.
    failure: Option<String>,
    /// The teammate of the last attempt and those under it, which may still be shutting down.
    workers: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Waiting { until: u64 },
    Running { deadline: u64 },
    Done,
    Failed,
}

impl Crew {
    /// Nothing is changed if any step has a role or a model that cannot be had.
    pub(super) fn start_run(&mut self, batch: Batch, mut around: Surroundings) -> Result<()> {
        let main = self.roster.main().id().to_owned();
        self.note_models(&main, &mut around);
        let roles = self.roles(&around);
        // Outside a repository, steps take turns instead.
        let isolates_writers =
            batch.limits.isolation == Isolation::Worktree && paths::git_root(&self.cwd).is_some();
        let slot_for = |job: &Job| {
            let role = self.choose_role(&main, &job.role, &roles)?;
            let record = self.new_record(&main, role, &roles, &around, String::new())?;
            // An ACP agent brings tools of its own.
            let may_write = record.brief.may_write() || is_agent(&record.model);
            let is_isolated =
                role.isolation == Isolation::Worktree || (may_write && isolates_writers);
            Ok(Slot {
                stage: match job.is_done {
                    true => Stage::Done,
                    false if job.failure.is_some() => Stage::Failed,
                    false => Stage::Waiting { until: 0 },
                },
                is_isolated,
                writes_in_place: may_write && !is_isolated,
                attempts: 0,
                failure: job.failure.clone(),
                workers: Vec::new(),
            })
        };
        let slots = batch.jobs.iter().map(slot_for).collect::<Result<_>>()?;

        self.clear_steps()?;
        let tasks = batch.jobs.iter().map(|job| self.task_for(&batch, job));
        let tasks: Vec<Task> = tasks.collect();
        self.change_tasks(&main, |board| {
            board.tasks.extend(tasks);
            Ok(())
        })?;
        self.run = Some(Run {
            batch,
            slots,
            roles,
            around,
            is_cancelled: false,
            reported: None,
        });
        self.resume();
        Ok(())
    }

    /// Takes every step off the board, and its teammate off the team.
    pub(super) fn clear_steps(&mut self) -> Result<()> {
        self.run = None;
        let main = self.roster.main().id().to_owned();
        for id in self.ids_of(|member| member.record.is_for_step) {
            self.dismiss(&main, &id, "Its plan has stopped.", true)?;
        }
        if !self.tasks.iter().any(|task| task.is_step) {
            return Ok(());
        }
        self.change_tasks(&main, |board| {
            while let Some(index) = board.tasks.iter().rposition(|task| task.is_step) {
                board.delete(index);
            }
            Ok(())
        })
    }

    /// Whether the plan that is being run decides the status of this backlog item.
    pub(super) fn is_plans_item(&self, code: &str) -> bool {
        self.run
            .as_ref()
            .is_some_and(|run| run.batch.backlog.as_deref() == Some(code))
    }

    /// Starts no more steps.
    pub(super) fn cancel_run(&mut self) {
        if let Some(run) = &mut self.run {
            run.is_cancelled = true;
        }
    }

    /// Ends the attempts that are over, starts those that can start, and reports what changed.
    pub(super) fn advance_run(&mut self) {
        let Some(mut run) = self.run.take() else {
            return;
        };
        for index in 0..run.slots.len() {
            if let Some(ending) = self.ending_of(&run, index) {
                self.end_attempt(&mut run, index, ending);
            }
        }
        while let Some(index) = self.next_to_start(&run) {
            if let Err(error) = self.start_attempt(&mut run, index) {
                self.end_attempt(&mut run, index, Ending::Final(error.message));
            }
        }

        let is_over = !run.slots.iter().any(|slot| self.is_occupied(slot))
            && self.unblocked(&run).next().is_none();
        let standing = run.standing(is_over);
        if run.reported.as_ref() != Some(&standing) {
            self.emit(STANDING_EVENT, json!(standing));
        }
        if is_over {
            self.close_run(&run, &standing);
        } else {
            run.reported = Some(standing);
            self.run = Some(run);
        }
    }

    /// When an attempt runs out of time, or the wait before one ends.
    pub(super) fn next_step_deadline(&self) -> Option<u64> {
        let slots = self.run.iter().flat_map(|run| &run.slots);
        let times = slots.filter_map(|slot| match slot.stage {
            Stage::Running { deadline } => Some(deadline),
            Stage::Waiting { until } if until > self.now => Some(until),
            _ => None,
        });
        times.min()
    }

    /// The time for which the team was paused does not count against a step.
    pub(super) fn restart_step_clocks(&mut self) {
        let Some(run) = &mut self.run else {
            return;
        };
        for slot in &mut run.slots {
            if let Stage::Running { deadline } = &mut slot.stage {
                *deadline = self.now.saturating_add(run.batch.limits.timeout_ms);
            }
        }
    }

    /// Whether `id` was started for a step, and has completed or paused it.
    pub(super) fn has_ended_its_step(&self, id: &str) -> bool {
        self.roster[id].record.is_for_step && !self.active_tasks(id).any(|task| task.is_step)
    }

    fn task_for(&self, batch: &Batch, job: &Job) -> Task {
        let dependency = |number: &u32| Dependency {
            id: batch::task_id(*number),
            strength: Strength::Hard,
        };
        let report = batch.reports.join(batch::report_name(job.number));
        Task {
            id: batch::task_id(job.number),
            name: format!("Step {}: {}", job.number, text::excerpt(&job.title, 80)),
            description: job.text.clone(),
            status: match job.is_done {
                true => Status::Completed,
                false => Status::Pending,
            },
            blocked_by: job.after.iter().map(dependency).collect(),
            role: Some(job.role.clone()),
            directory: self.cwd.display().to_string(),
            output_directory: batch.reports.display().to_string(),
            artifact_file: (job.is_done && report.exists()).then(|| report.display().to_string()),
            is_step: true,
            creator_id: self.roster.main().id().to_owned(),
            created_at: self.now,
            ..Task::default()
        }
    }

    /// The steps that have yet to run, and whose prerequisites are all done.
    fn unblocked<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = usize> {
        let jobs = || run.batch.jobs.iter().zip(&run.slots);
        let finished: foldhash::HashSet<u32> = jobs()
            .filter(|(_, slot)| slot.stage == Stage::Done && !self.is_occupied(slot))
            .map(|(job, _)| job.number)
            .collect();
        jobs().enumerate().filter_map(move |(index, (job, slot))| {
            let is_unblocked = matches!(slot.stage, Stage::Waiting { .. })
                && job.after.iter().all(|number| finished.contains(number));
            (is_unblocked && !run.is_cancelled).then_some(index)
        })
    }

    fn next_to_start(&self, run: &Run) -> Option<usize> {
        let limits = &run.batch.limits;
        let occupied = || run.slots.iter().filter(|slot| self.is_occupied(slot));
        // Who else is leaving is from before a restart or from another plan, and may still write.
        let is_ours = |id: &String| run.slots.iter().any(|slot| slot.workers.contains(id));
        if occupied().count() >= limits.max_parallel.get() || !self.leaving.iter().all(is_ours) {
            return None;
        }
        let is_tree_taken = !limits.share_work_tree && occupied().any(|slot| slot.writes_in_place);
        self.unblocked(run).find(|index| {
            let slot = &run.slots[*index];
            let is_due = matches!(slot.stage, Stage::Waiting { until } if until <= self.now);
            is_due && !self.is_occupied(slot) && !(slot.writes_in_place && is_tree_taken)
        })
    }

    /// An attempt holds its place until its sessions are closed and its processes gone.
    fn is_occupied(&self, slot: &Slot) -> bool {
        matches!(slot.stage, Stage::Running { .. })
            || slot.workers.iter().any(|id| self.leaving.contains(id))
    }

    fn close_run(&mut self, run: &Run, standing: &Standing) {
        let main = self.roster.main().id().to_owned();
        let text = wording::summary(&run.batch, standing, &Graph::new(&self.tasks));
        // The main agent is not to take up what the user has just stopped.
        let kind = match run.is_cancelled {
            true => self.quietly(),
            false => Kind::Urgent,
        };
        self.post(&main, TEAM.to_owned(), kind, &text);
        // At worst they stay on the board until the next plan or start.
        self.clear_steps().ok();
    }
}

impl Run {
    fn standing(&self, is_over: bool) -> Standing {
        let step = |(job, slot): (&Job, &Slot)| StepStanding {
            number: job.number,
            status: match slot.stage {
                Stage::Waiting { .. } => StepStatus::Pending,
                Stage::Running { .. } => StepStatus::InProgress,
                Stage::Done => StepStatus::Done,
                Stage::Failed => StepStatus::Failed,
            },
            reason: slot.failure.as_deref().map(text::headline),
        };
        let mut steps: Vec<_> = self.batch.jobs.iter().zip(&self.slots).map(step).collect();
        steps.sort_by_key(|step| step.number);
        Standing {
            batch: self.batch.id.clone(),
            steps,
            is_over,
        }
    }
}
