//! After every command: who should be woken, nudged, stopped or let go.
//!
//! It looks at the state as it is, and not at what changed, so that no order of events can leave a
//! member waiting for something that has already happened.

use super::Crew;
use super::chat::TEAM;
use super::inbox::{Kind, Letter};
use super::member::{Member, State};
use super::protocol::{Effect, Launch};
use crate::team::config::NudgeMode;
use crate::team::tasks::{Graph, Status, Task};

impl Crew {
    pub(super) fn supervise(&mut self) {
        if self.is_paused {
            return;
        }
        self.stop_overruns();
        for id in
            self.ids_of(|member| !member.is_main() && !member.is_busy() && self.is_overdue(member))
        {
            self.remove_members(&[id], "It was idle.");
        }
        // One step can be the cause of another: a report wakes a parent, whose silence ends a wait.
        loop {
            self.advance_run();
            self.settle_waits();
            // Teammates before their parents, so that a parent gets their letters in one batch.
            let mut ids = self.ids_of(|member| member.state == State::Idle);
            ids.reverse();
            self.wake_for_mail(&ids);
            if !self.offer_work(&ids) && !ids.iter().any(|id| self.attend(id)) {
                return;
            }
        }
    }

    /// When something will be due without any command coming.
    pub(super) fn next_deadline(&self) -> Option<u64> {
        let members = self
            .roster
            .teammates()
            .filter_map(|member| self.deadline_of(member));
        members
            .chain(self.waits.iter().map(|wait| wait.deadline))
            .chain(self.next_step_deadline())
            .min()
            .filter(|_| !self.is_paused)
    }

    /// Between two turns of a run, only what is pressing gets through.
    pub(super) fn deliver_between_turns(&mut self, id: &str) {
        if self.roster[id].inbox.unsent().any(is_pressing) {
            self.deliver(id, |letter| letter.kind != Kind::Deferred);
        }
    }

    pub(super) fn deliver(&mut self, id: &str, is_wanted: fn(&Letter) -> bool) {
        let mail = self.take_mail(id, is_wanted);
        if !mail.ids.is_empty() {
            self.effects.push(Effect::Deliver {
                id: id.to_owned(),
                mail,
            });
        }
    }

    fn stop_overruns(&mut self) {
        for id in self.ids_of(|member| member.state == State::Compacting && self.is_overdue(member))
        {
            self.interrupt(&id);
        }
        for id in self.ids_of(|member| member.state == State::Running && !member.is_main()) {
            let member = &self.roster[id.as_str()];
            let is_waiting = self.waits.iter().any(|wait| wait.waiter == id);
            let wants_abort = self.config.teammate.nudge_mode == NudgeMode::Abort;
            if let Some(limit) = self.limit_reached(member) {
                self.interrupt(&id);
                self.fail(&id, &limit);
            } else if self.is_overdue(member) {
                self.interrupt(&id);
                if !self.nudge(
                    &id,
                    "You showed no sign of life, and were interrupted. Try another way.",
                ) {
                    self.fail(&id, "it has hung several times.");
                }
            } else if wants_abort && !is_waiting && member.inbox.unsent().any(is_pressing) {
                self.interrupt(&id);
            }
        }
    }

    fn wake_for_mail(&mut self, ids: &[String]) {
        for id in ids {
            if self.roster[id.as_str()]
                .inbox
                .unsent()
                .any(|letter| letter.kind.wakes())
            {
                self.wake(id);
            }
        }
    }

    /// Does the next thing for an idle member, and returns whether there was any.
    fn attend(&mut self, id: &str) -> bool {
        let member = &self.roster[id];
        if member.state != State::Idle || self.expects_mail(member) {
            return false;
        }
        if member
            .inbox
            .unsent()
            .any(|letter| letter.kind != Kind::Aside)
        {
            self.wake(id);
        } else if member.is_main() {
            return false;
        } else if self.active_tasks(id).next().is_some() {
            self.chase(id);
        } else if member.record.is_for_step {
            return false;
        } else if member.progress.has_news {
            self.report(id);
        } else if member.may_compact {
            self.roster[id].may_compact = false;
            self.roster[id].state = State::Compacting;
            self.effects.push(Effect::Compact { id: id.to_owned() });
        } else {
            return false;
        }
        true
    }

    /// Whether someone who is at work will have something for `member`.
    fn expects_mail(&self, member: &Member) -> bool {
        let waits_for_parts = || {
            let graph = Graph::new(&self.tasks);
            self.active_tasks(member.id())
                .any(|task| graph.has_open_children(task))
                && self.roster.teammates().any(Member::is_busy)
        };
        let has_busy_team = self.roster.under(member.id()).any(Member::is_busy);
        has_busy_team
            || (!member.is_main() && (self.awaits_answer(member.id()) || waits_for_parts()))
    }

    fn wake(&mut self, id: &str) {
        if let Some(limit) = self.limit_reached(&self.roster[id]) {
            return self.fail(id, &limit);
        }
        self.cycle_if_in_use(id);
        let (cwd, worktrees) = (self.cwd_of(id).to_owned(), self.worktrees_for(id));
        let member = &mut self.roster[id];
        member.state = State::Running;
        member.active_at = self.now;
        if !std::mem::replace(&mut member.is_open, true) {
            let launch = Launch {
                name: member.record.name.clone(),
                parent_session_id: member.parent_id().unwrap_or_default().to_owned(),
                depth: member.record.depth,
                folder: member.folder.clone(),
                cwd,
                worktrees,
                setup: self.config.worktree_setup.clone(),
                model: member.record.model.clone(),
                brief: member.record.brief.clone(),
            };
            self.effects.push(Effect::Open {
                id: id.to_owned(),
                launch: Box::new(launch),
            });
        }
        self.deliver(id, |_| true);
    }

    /// A teammate has stopped with a task in progress. After the last nudge, the task is stopped too.
    fn chase(&mut self, id: &str) {
        let labels: Vec<String> = self.active_tasks(id).map(Task::label).collect();
        let text = format!(
            "{} is still in progress. {}",
            labels.join(", "),
            self.how_to_finish(id)
        );
        if self.nudge(id, &text) {
            return;
        }
        self.roster[id].progress.has_news = true;
        let outcome = self.change_tasks(id, |board| {
            for task in board
                .tasks
                .iter_mut()
                .filter(|task| task.is_active() && task.is_owned_by(id))
            {
                task.status = Status::Stopped;
                task.pause_reason = Some("Its owner stopped without completing it.".to_owned());
            }
            Ok(())
        });
        if let Err(error) = outcome {
            self.fail(id, &error.message);
        }
    }

    /// Returns false, and sends nothing, once the teammate has had its share.
    fn nudge(&mut self, id: &str, text: &str) -> bool {
        let has_some_left = self.roster[id].nudges < self.config.teammate.max_nudges;
        if has_some_left {
            self.roster[id].nudges += 1;
            self.post(id, TEAM.to_owned(), Kind::Urgent, text);
        }
        has_some_left
    }

    /// Tells a teammate's parent how it ended.
    fn report(&mut self, id: &str) {
        let is_only_waiting = self
            .open_tasks(id)
            .any(|task| task.status == Status::Pending);
        let member = &mut self.roster[id];
        member.progress.has_news = false;
        let replies = std::mem::take(&mut member.progress.replies).join("\n\n");
        let (parent, signature) = (
            member.parent_id().unwrap_or_default().to_owned(),
            member.signature(),
        );
        let has_notice = self.roster[parent.as_str()]
            .inbox
            .unsent()
            .any(|letter| letter.sender_id() == Some(id));
        if !replies.is_empty() || has_notice {
            let kind = if is_only_waiting {
                Kind::Notice
            } else {
                Kind::Urgent
            };
            self.post(
                &parent,
                signature,
                kind,
                if replies.is_empty() {
                    "Finished."
                } else {
                    &replies
                },
            );
        }
    }

    fn is_overdue(&self, member: &Member) -> bool {
        self.deadline_of(member)
            .is_some_and(|deadline| self.now >= deadline)
    }

    /// When a running teammate counts as hung, or an idle one as no longer needed.
    fn deadline_of(&self, member: &Member) -> Option<u64> {
        let id = member.id();
        let limits = &self.config.teammate;
        let has_mail = || member.state == State::Idle && member.inbox.unsent().next().is_some();
        let is_spare = || {
            !member.progress.has_news
                && !has_mail()
                && self.open_tasks(id).next().is_none()
                && self.roster.under(id).next().is_none()
                && !self.expects_mail(member)
        };
        let timeout = match member.state {
            State::Running if !self.waits.iter().any(|wait| wait.waiter == id) => {
                limits.stall_timeout_ms
            }
            State::Compacting => limits.stall_timeout_ms,
            State::Idle | State::Failed if is_spare() => limits.idle_timeout_ms,
            _ => return None,
        };
        Some(member.active_at.saturating_add(timeout.get()))
    }
}

fn is_pressing(letter: &Letter) -> bool {
    matches!(letter.kind, Kind::Question | Kind::Urgent)
}
