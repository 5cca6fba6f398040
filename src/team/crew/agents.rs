//! What is different for a member that is an ACP agent.

use super::Crew;
use super::protocol::Turn;
use crate::team::tasks::{Changes, Report};

/// MCP's SDK gives up on a call after a minute, and an answer that came later would be lost.
const MAX_AGENT_WAIT_MS: u64 = 50_000;

impl Crew {
    /// How long a member on `model` waits in a `chat`.
    pub(super) fn patience_of(&self, model: Option<&str>) -> u64 {
        let configured = self.config.teammate.chat_timeout_ms.get();
        match model.is_some_and(is_agent) {
            true => configured.min(MAX_AGENT_WAIT_MS),
            false => configured,
        }
    }

    /// What a teammate that has stopped short is told to do.
    pub(super) fn how_to_finish(&self, id: &str) -> &'static str {
        match self.roster[id].progress.lacks_tools {
            true => "Finish it and end with your report, or reply `FAILED:` and the reason.",
            false => "Finish it and call `task` with `complete`, or `pause` it with the reason.",
        }
    }

    /// Takes the last words of a teammate that cannot call `task` for the report on its tasks.
    pub(super) fn finish_without_tools(&mut self, id: &str, turn: &Turn) {
        // What it said before a tool call only announced work. pi-acp ends such a turn as usual
        // when its model fails.
        let last_words = turn.report_start.and_then(|start| turn.text.get(start..));
        let reply = last_words.unwrap_or_default().trim_start().to_owned();
        self.roster[id].progress.lacks_tools = true;
        let task_ids: Vec<String> = self.active_tasks(id).map(|task| task.id.clone()).collect();
        // First, since completing a task keeps the parent from being told the same twice.
        self.finish(id, reply.clone());
        let failure = failure_in(&reply);
        let report = Report {
            text: reply,
            min_characters: 1,
            artifact_name: None,
            overwrite: false,
        };
        for task_id in task_ids {
            // One that cannot be completed, as with no reply, stays open and is chased.
            self.change_tasks(id, |board| {
                let index = board.find(&task_id)?;
                match &failure {
                    Some(reason) => board.pause(index, reason.clone()),
                    None => board.complete(index, &report, false),
                }
            })
            .ok();
        }
    }

    /// Gives a task that was left for its role to a teammate that cannot claim it.
    /// Returns whether it did.
    pub(super) fn assign_if_toolless(&mut self, id: &str, task_id: &str) -> bool {
        let main = self.roster.main().id().to_owned();
        let changes = Changes {
            owner: Some(id.to_owned()),
            ..Changes::default()
        };
        self.roster[id].progress.lacks_tools
            && self
                .change_tasks(&main, |board| board.update(board.find(task_id)?, changes))
                .is_ok()
    }
}

/// Whether `model` is an ACP agent.
pub(super) fn is_agent(model: &str) -> bool {
    model.starts_with("acp/")
}

/// The reason in a reply that has a line starting with `FAILED:`. Models tend to explain first, so
/// that line need not be the first.
fn failure_in(reply: &str) -> Option<String> {
    let mut lines = reply.lines().skip_while(|line| {
        !line
            .trim_start_matches(['*', '#', ' '])
            .starts_with("FAILED:")
    });
    let first = lines.next()?;
    Some(
        [first]
            .into_iter()
            .chain(lines)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}
