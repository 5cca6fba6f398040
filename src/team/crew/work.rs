//! Where tasks meet members: storing changes, telling those whom they concern, and the task guard.

use serde_json::json;

use super::Crew;
use super::chat::TEAM;
use super::inbox::Kind;
use super::member::State;
use super::protocol::ToolCall;
use crate::error::Result;
use crate::pi::tool::Outcome;
use crate::sys::store::Fields;
use crate::sys::{files, text};
use crate::team::tasks::{Board, Graph, Status, Task, may_claim, tool};

/// What a teammate with no task may still call.
const HARMLESS_TOOLS: [&str; 7] = ["task", "teammates", "todo", "read", "grep", "find", "ls"];
const HARMLESS_ACTIONS: [&str; 4] = ["list", "select", "get", "ready"];
const MAX_QUOTED_REPORT_BYTES: usize = 12 << 10;

impl Crew {
    pub(super) fn call_task(&mut self, id: &str, arguments: Fields) -> Result<Outcome> {
        let given = tool::arguments(arguments)?;
        if tool::only_reads(&given) {
            self.tasks = self.task_file.read()?;
            let mut tasks = self.tasks.clone();
            return self.with_board(id, &mut tasks, |board| tool::call(board, given));
        }
        self.change_tasks(id, |board| tool::call(board, given))
    }

    /// Why a teammate may not make this call, if so.
    pub(super) fn judge_call(&mut self, id: &str, call: &ToolCall) -> Option<String> {
        self.roster[id].active_at = self.now;
        self.roster[id].tool = Some(call.tool.clone());
        if let Some(refusal) = self.keep_in_worktree(id, call) {
            return Some(refusal);
        }
        let reads_project = matches!(call.tool.as_str(), "docs" | "backlog")
            && call
                .action
                .as_deref()
                .is_some_and(|action| HARMLESS_ACTIONS.contains(&action));
        let is_harmless =
            call.is_read_only || reads_project || HARMLESS_TOOLS.contains(&call.tool.as_str());
        (!is_harmless && self.active_tasks(id).next().is_none()).then(|| {
            "You have no task in progress, so you may not change anything. Use `task` to `start`, `resume` or `reopen` one.".to_owned()
        })
    }

    pub(super) fn open_tasks<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Task> {
        self.tasks
            .iter()
            .filter(move |task| task.is_open() && task.is_owned_by(id))
    }

    pub(super) fn active_tasks<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Task> {
        self.open_tasks(id).filter(|task| task.is_active())
    }

    /// Changes the tasks as they are on disk, under its lock, on behalf of `caller`.
    pub(super) fn change_tasks<R>(
        &mut self,
        caller: &str,
        change: impl FnOnce(&mut Board<'_>) -> Result<R>,
    ) -> Result<R> {
        files::create_private_folder(&self.task_folder)?;
        let (outcome, before, after) = self.task_file.update(|tasks: &mut Vec<Task>| {
            let before = tasks.clone();
            let outcome = self.with_board(caller, tasks, |board| {
                change(board).inspect(|_| board.sync_parents())
            })?;
            Ok((outcome, before, tasks.clone()))
        })?;
        self.tasks.clone_from(&after);
        self.note_items(&before, &after);

        let (old, new) = (Graph::new(&before), Graph::new(&after));
        for task in before.iter().filter(|task| new.get(&task.id).is_none()) {
            self.emit("task_removed", json!(task));
        }
        for task in after.iter().filter(|task| old.get(&task.id) != Some(task)) {
            self.announce(caller, old.get(&task.id), task, &new);
        }
        // Whoever owns a task learns when its last part is done.
        for task in after
            .iter()
            .filter(|task| task.is_open() && !new.has_open_children(task))
        {
            let had_open_parts = old
                .get(&task.id)
                .is_some_and(|task| old.has_open_children(task));
            if let Some(owner) = task
                .owner_id()
                .filter(|owner| had_open_parts && *owner != caller)
            {
                self.post(
                    owner,
                    TEAM.to_owned(),
                    Kind::Notice,
                    &format!("Every part of {} is completed.", task.label()),
                );
            }
        }
        Ok(outcome)
    }

    /// Gives one idle member one ready task that is its own, or tells it of one for its role.
    /// Returns whether there was such a pair.
    pub(super) fn offer_work(&mut self, ids: &[String]) -> bool {
        let graph = Graph::new(&self.tasks);
        let is_free = |id: &&String| {
            self.roster[id.as_str()].state == State::Idle && self.active_tasks(id).next().is_none()
        };
        let free: Vec<&String> = ids.iter().filter(is_free).collect();
        let is_considered = |task: &Task| {
            self.roster
                .teammates()
                .any(|member| member.is_busy() && member.offer.as_ref() == Some(&task.id))
        };
        let suits = |task: &Task, id: &str| match task.owner {
            // The main agent hears of its own tasks only when someone else has freed them.
            Some(_) => {
                task.is_owned_by(id) && (!self.roster.is_main(id) || self.freed.contains(&task.id))
            }
            None => {
                !self.roster.is_main(id)
                    && !self.roster[id].record.is_for_step
                    && may_claim(self, id, task)
                    && !is_considered(task)
            }
        };
        let pair = graph
            .ready()
            .take_while(|_| !free.is_empty())
            .find_map(|task| {
                let is_new = |id: &str| !self.offers.contains(&(task.id.clone(), id.to_owned()));
                free.iter()
                    .find(|id| suits(task, id) && is_new(id))
                    .map(|id| (task, (*id).clone()))
            });
        let Some((task, id)) = pair else {
            return false;
        };
        let text = format!(
            "The task {} is ready. Call `task` with `start` to take it.",
            task.label()
        );
        let is_its_own = task.owner.is_some() && !self.roster.is_main(&id);
        let task_id = task.id.clone();
        self.roster[id.as_str()].offer = Some(task_id.clone());
        self.offers.insert((task_id.clone(), id.clone()));
        let is_its_own = is_its_own || self.assign_if_toolless(&id, &task_id);
        if !is_its_own || self.start_for_owner(&task_id).is_err() {
            self.post(&id, TEAM.to_owned(), Kind::Urgent, &text);
        }
        true
    }

    /// That saves the owner a turn, and has it nudged if it then does nothing.
    fn start_for_owner(&mut self, task_id: &str) -> Result<()> {
        let main = self.roster.main().id().to_owned();
        self.change_tasks(&main, |board| board.start_for_owner(board.find(task_id)?))
    }

    fn with_board<R>(
        &self,
        caller: &str,
        tasks: &mut Vec<Task>,
        work: impl FnOnce(&mut Board<'_>) -> R,
    ) -> R {
        let reports = self.task_folder.join("reports");
        work(&mut Board {
            tasks,
            people: self,
            caller,
            cwd: &self.cwd,
            reports: &reports,
            now: self.now,
        })
    }

    /// Emits the event for a task that changed, and writes to those who have to know.
    fn announce<'a>(
        &mut self,
        caller: &str,
        before: Option<&Task>,
        task: &'a Task,
        graph: &Graph<'a>,
    ) {
        let was = before.map(|task| task.status);
        let event = match (was, task.status) {
            (None, _) => "task_created",
            (Some(was), Status::Completed) if was != Status::Completed => "task_completed",
            _ => "task_updated",
        };
        self.emit(event, json!(task));
        if was == Some(task.status) && before.is_some_and(|before| before.owner == task.owner) {
            return;
        }
        self.offers.retain(|(offered, _)| *offered != task.id);
        self.refresh_worktree(task);
        if task.status == Status::Completed && !self.roster.is_main(caller) {
            self.freed
                .extend(graph.waiting_for(&task.id).map(|task| task.id.clone()));
        }
        match task.owner_id() {
            Some(owner) if owner == caller => self.tell_parent(caller, was, task),
            // A parent task that only follows its parts is no news.
            Some(owner)
                if task.is_active()
                    && (task.is_step
                        || was != Some(Status::Pending)
                        || !graph.has_open_children(task)) =>
            {
                let text = format!(
                    "Your task is {}.\n\n{}",
                    task.label(),
                    tool::details(graph, task)
                );
                self.post(owner, self.roster[caller].signature(), Kind::Urgent, &text);
                self.give_new_work(owner);
            }
            _ => {}
        }
    }

    fn tell_parent(&mut self, id: &str, was: Option<Status>, task: &Task) {
        let parent = self.roster.parent_of(id).map(str::to_owned);
        let Some(parent) = parent.filter(|_| !self.roster[id].record.is_for_step) else {
            return;
        };
        let label = task.label();
        let reason = |reason: &Option<String>| reason.clone().unwrap_or_default();
        let text = match (was, task.status) {
            (_, Status::Completed) => format!(
                "Completed {label}. {}",
                quote_report(task, MAX_QUOTED_REPORT_BYTES)
            ),
            (_, Status::Stopped) => format!("Paused {label}: {}", reason(&task.pause_reason)),
            (Some(Status::Stopped), Status::InProgress) => format!("Resumed {label}."),
            (Some(Status::Completed), _) => {
                format!("Reopened {label}: {}", reason(&task.reopen_reason))
            }
            _ => return self.give_new_work(id),
        };
        self.roster[id].progress.has_news = true;
        if !task.is_open() {
            // The report says more than what was said along the way.
            self.roster[id].progress.replies.clear();
        }
        self.roster[id].may_compact |=
            self.config.teammate.compact_after_task_action && !task.is_active();
        let creator =
            Some(&task.creator_id).filter(|creator| **creator != id && **creator != parent);
        for reader in [Some(&parent), creator].into_iter().flatten() {
            self.post(reader, self.roster[id].signature(), Kind::Notice, &text);
        }
    }
}

pub(super) fn quote_report(task: &Task, max_bytes: usize) -> String {
    let path = task.artifact_file.as_deref().unwrap_or_default();
    let report = files::read_if_present(path.as_ref())
        .ok()
        .flatten()
        .unwrap_or_default();
    format!(
        "Its report is in {path}:\n\n{}",
        text::shorten(&report, max_bytes)
    )
}
