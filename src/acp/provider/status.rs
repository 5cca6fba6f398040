//! What Pi's commands and footer show about an agent.

use serde::Serialize;

use super::conversation::Conversation;
use super::reply::Event;
use crate::acp::choices::Choices;
use crate::acp::session_state::Command;
use crate::sys::text;

/// One agent, as it is now in the user's session.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentStatus {
    key: String,
    name: String,
    /// Set while the agent runs.
    pid: Option<u32>,
    failure: Option<String>,
    modes: Option<Choices>,
    commands: Option<Vec<Command>>,
}

/// What an agent sent between turns.
#[derive(Serialize)]
pub struct Aside {
    agent: String,
    /// The turn that it follows, or `None` for a greeting.
    turn: Option<String>,
    events: Vec<Event>,
}

impl AgentStatus {
    pub(super) fn of(conversation: &Conversation) -> Self {
        let link = conversation.link();
        let state = link
            .map(|link| link.session.with_state(Clone::clone))
            .unwrap_or_default();
        Self {
            key: conversation.agent.key.clone(),
            name: conversation.agent.launch.name.clone(),
            pid: conversation.live_link().map(|link| link.client.pid()),
            failure: conversation.memory.lock().failure.clone(),
            modes: state.modes,
            commands: state.commands,
        }
    }
}

impl Aside {
    pub(super) fn take(conversation: &Conversation) -> Option<Self> {
        let updates = conversation.link()?.session.take_idle_updates();
        let mut memory = conversation.memory.lock();
        let turn = memory.head.as_ref().map(|head| head.sent.turn.clone());
        let events = memory.reply.translate(&updates);
        (!events.is_empty()).then(|| Self {
            agent: conversation.agent.launch.name.clone(),
            turn,
            events,
        })
    }
}

/// What Pi's own footer has no place for: the mode, and a cost that is not in dollars.
pub(super) fn footer(conversation: &Conversation) -> Option<String> {
    let facts: Vec<String> = conversation.link()?.session.with_state(|state| {
        let mode = state
            .modes
            .as_ref()
            .map(|modes| format!("{} mode", modes.current_name()));
        let cost = state.usage.as_ref().and_then(|usage| usage.cost.as_ref());
        let cost = cost.filter(|cost| !cost.is_in_dollars());
        let cost =
            cost.map(|cost| text::headline(&format!("{:.2} {}", cost.amount, cost.currency)));
        mode.into_iter().chain(cost).collect()
    });
    (!facts.is_empty()).then(|| format!("{}: {}", conversation.agent.launch.name, facts.join(", ")))
}
