//! The team as data, for the panel and the SDK.

use serde_json::{Value, json};

use super::Crew;
use super::member::{Member, State};
use crate::team::tasks::Graph;

impl Crew {
    pub(super) fn view(&self) -> Value {
        let graph = Graph::new(&self.tasks);
        let blocked = self
            .tasks
            .iter()
            .filter(|task| task.is_open() && graph.is_blocked(task));
        json!({
            "teammates": self.roster.teammates().map(|member| self.describe(member)).collect::<Vec<_>>(),
            "tasks": self.tasks,
            "blocked": blocked.map(|task| &task.id).collect::<Vec<_>>(),
            "isPaused": self.is_paused,
            "spent": self.spent,
        })
    }

    /// A `Teammate`.
    pub(super) fn describe(&self, member: &Member) -> Value {
        let task = self
            .active_tasks(member.id())
            .last()
            .or_else(|| self.open_tasks(member.id()).next());
        json!({
            "id": member.id(),
            "sessionId": member.id(),
            "name": member.name(),
            "role": member.record.definition.name,
            "goal": member.record.goal,
            "status": member.state,
            "statusEmoji": match member.state {
                State::Running => "🟢",
                State::Idle => "💤",
                State::Failed => "🔴",
                State::Compacting => "🧹",
            },
            "parentSessionId": member.parent_id(),
            "depth": member.record.depth,
            "model": member.record.model,
            "folder": member.folder,
            "taskId": task.map(|task| &task.id),
            "tool": member.tool,
            "tokens_in": member.progress.usage.tokens_in,
            "tokens_out": member.progress.usage.tokens_out,
            "cost": member.progress.usage.cost,
        })
    }
}
