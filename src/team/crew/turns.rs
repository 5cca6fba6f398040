//! Following each member's runs: turns, errors, aborts and what they cost.

use super::Crew;
use super::chat::TEAM;
use super::inbox::Kind;
use super::member::{Member, State};
use super::protocol::{Effect, Ending, Turn};

impl Crew {
    pub(super) fn note_start(&mut self, id: &str) {
        let member = &mut self.roster[id];
        member.active_at = self.now;
        if member.is_main() {
            member.state = State::Running;
            self.resume();
            self.deliver(id, |letter| letter.kind == Kind::Aside);
        } else if member.state == State::Idle && !self.is_paused {
            // A feature of its own has started it.
            member.state = State::Running;
        }
    }

    pub(super) fn note_turn(&mut self, id: &str, turn: Turn) {
        let member = &mut self.roster[id];
        member.active_at = self.now;
        member.inbox.discard(&turn.read);
        if !member.is_main() {
            self.count(id, &turn);
        }
        // The turn may have been on its way while the member was interrupted.
        if self.roster[id].state != State::Running {
            return;
        }
        match turn.ending {
            Ending::Reply if turn.report_start.is_some() => self.finish_without_tools(id, &turn),
            Ending::Reply => self.finish(id, turn.text),
            // Its report is all that is wanted, so it is spared a last request.
            Ending::Tools if self.has_ended_its_step(id) => self.finish(id, String::new()),
            Ending::Tools => self.deliver_between_turns(id),
            Ending::Error => self.cycle_on_error(id),
            Ending::Aborted => {}
        }
    }

    pub(super) fn note_stop(&mut self, id: &str, aborted: bool, error: Option<String>) {
        let member = &mut self.roster[id];
        match error {
            _ if member.is_main() && aborted => self.pause(),
            _ if member.state != State::Running => {}
            // Only the user can tell what to do about the main agent's error.
            Some(error) if member.is_main() => {
                member.state = State::Idle;
                self.answer_askers(id, &format!("Could not answer: {error}"));
            }
            Some(_) if self.has_models_left(id) => {
                self.roster[id].state = State::Idle;
                self.post(
                    id,
                    TEAM.to_owned(),
                    Kind::Urgent,
                    "Your last request failed. Go on from where you were.",
                );
            }
            Some(error) => self.fail(id, &error),
            None => self.finish(id, String::new()),
        }
    }

    pub(super) fn note_compacted(&mut self, id: &str) {
        let member = &mut self.roster[id];
        if member.state == State::Compacting {
            member.state = State::Idle;
        }
    }

    /// Lets the team go on. Whoever was cut short with work in hand is told to.
    pub(super) fn resume(&mut self) {
        if !std::mem::take(&mut self.is_paused) {
            return;
        }
        self.restart_step_clocks();
        for id in self.ids_of(|member| member.was_interrupted) {
            let member = &mut self.roster[id.as_str()];
            member.was_interrupted = false;
            member.active_at = self.now;
            let has_unread = member.inbox.letters.iter().any(|letter| letter.is_sent);
            if member.progress.has_news
                || has_unread
                || !member.progress.askers.is_empty()
                || self.active_tasks(&id).next().is_some()
            {
                self.roster[id.as_str()].progress.has_news = true;
                self.post(
                    &id,
                    TEAM.to_owned(),
                    Kind::Urgent,
                    "You were interrupted. Check what was done, and go on.",
                );
            }
        }
    }

    /// Aborts the run of a teammate, which then counts as idle.
    pub(super) fn interrupt(&mut self, id: &str) {
        self.roster[id].state = State::Idle;
        self.roster[id].tool = None;
        self.waits.retain(|wait| wait.waiter != id);
        self.effects.push(Effect::Interrupt { id: id.to_owned() });
    }

    /// Gives up on a teammate for now, and tells everyone who waits for it.
    pub(super) fn fail(&mut self, id: &str, cause: &str) {
        let open: Vec<String> = self.open_tasks(id).map(|task| task.label()).collect();
        let advice = match (open.is_empty(), self.limit_reached(&self.roster[id])) {
            (true, _) => String::new(),
            (false, Some(_)) => format!("\nStill open: {}.", open.join(", ")),
            (false, None) => format!(
                "\nStill open: {}. Send a message to try again, or dismiss.",
                open.join(", ")
            ),
        };
        let mut text = format!("Failed: {cause}{advice}");
        for reply in std::mem::take(&mut self.roster[id].progress.replies) {
            text += &format!("\n\nEarlier it said: {reply}");
        }
        // Whoever has asked must not wait for it, whether it has seen the question or not.
        let unseen = self.roster[id]
            .inbox
            .unsent()
            .filter(|letter| letter.kind == Kind::Question);
        let unseen: Vec<String> = unseen
            .filter_map(|letter| letter.sender_id().map(str::to_owned))
            .collect();
        let member = &mut self.roster[id];
        member.progress.askers.extend(unseen);
        if !member.record.is_for_step {
            member
                .progress
                .askers
                .extend(member.record.parent_session_id.clone());
        }
        member.progress.askers.sort();
        member.progress.askers.dedup();
        member.state = State::Failed;
        cause.clone_into(&mut member.failure);
        member.active_at = self.now;
        member.progress.has_news = false;
        member.tool = None;
        self.answer_askers(id, &text);
    }

    /// Why `member` may not run any more, if so.
    pub(super) fn limit_reached(&self, member: &Member) -> Option<String> {
        let most_turns = self.config.teammate.max_turns.get();
        let out_of_turns =
            || format!("it has used its {most_turns} turns (bosun.team.teammate.maxTurns).");
        let limit = self
            .budget_reached()
            .or_else(|| (member.progress.usage.turns >= most_turns).then(out_of_turns));
        limit.filter(|_| !member.is_main())
    }

    pub(super) fn budget_reached(&self) -> Option<String> {
        let budget = self
            .config
            .teammate
            .max_cost
            .filter(|budget| self.spent >= *budget)?;
        Some(format!(
            "the team has spent ${:.2} of its ${budget:.2} (bosun.team.teammate.maxCost).",
            self.spent
        ))
    }

    pub(super) fn ids_of(&self, is_wanted: impl Fn(&Member) -> bool) -> Vec<String> {
        self.roster
            .all()
            .filter(|member| is_wanted(member))
            .map(|member| member.id().to_owned())
            .collect()
    }

    fn count(&mut self, id: &str, turn: &Turn) {
        let member = &mut self.roster[id];
        member.progress.usage.turns += 1;
        member.progress.usage.tokens_in += turn.tokens_in;
        member.progress.usage.tokens_out += turn.tokens_out;
        member.progress.usage.cost += turn.cost;
        member.errors = if turn.ending == Ending::Error {
            member.errors + 1
        } else {
            0
        };
        self.spent += turn.cost;
    }

    /// The member has said its piece. What it does next is for `supervise` to decide.
    pub(super) fn finish(&mut self, id: &str, text: String) {
        let answer = if text.trim().is_empty() {
            "(No reply.)"
        } else {
            &text
        };
        let told = self.answer_askers(id, answer);
        let member = &mut self.roster[id];
        member.state = State::Idle;
        member.tool = None;
        let parent_has_it = member
            .parent_id()
            .is_none_or(|parent| told.iter().any(|asker| asker == parent));
        if member.progress.has_news
            && !parent_has_it
            && !text.trim().is_empty()
            && !member.progress.replies.contains(&text)
        {
            member.progress.replies.push(text);
        }
    }

    fn pause(&mut self) {
        self.is_paused = true;
        self.waits.clear();
        for id in self.ids_of(|member| member.state == State::Running) {
            if self.roster[id.as_str()].is_main() {
                self.roster[id.as_str()].state = State::Idle;
            } else {
                self.interrupt(&id);
                self.roster[id.as_str()].was_interrupted = true;
            }
        }
    }
}
