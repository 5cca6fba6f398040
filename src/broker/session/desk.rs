//! A session's queue of operations, as Pi's turns work through it. It does no I/O.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::json;

use super::transfer::hide_download_links;
use crate::broker::block::Block;
use crate::broker::link::{
    Activity, Call, Ending, Event, EventKind, Operation, SessionInfo, SessionState, Work,
};
use crate::sys::{json, text};

/// Leaves room in a line of the link.
const MAX_EVENT_BYTES: usize = 48 << 20;
const STOP_MESSAGE: &str =
    "The user stopped the work in Pi. Do not go on with it until they ask you to.";

pub struct Desk {
    pub info: SessionInfo,
    is_selected: bool,
    queue: VecDeque<Operation>,
    running: Option<Running>,
    /// Whether Pi is waiting for the model's output.
    is_turn_open: bool,
    /// Whether we started a run that has yet to ask for any.
    is_waking: bool,
    /// Whether we aborted Pi's run, so that it is not taken for the user's Esc.
    has_aborted: bool,
    /// Events that the server has yet to acknowledge.
    pub outbox: Vec<Event>,
}

struct Running {
    operation: Operation,
    call_ids: Vec<String>,
    /// The blocks of each call that has ended, or of the assistant message.
    outputs: Vec<Option<Vec<Block>>>,
    has_failed: bool,
    is_cancelled: bool,
}

/// What Pi has to do now.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Step {
    /// End the open turn with this text.
    Say {
        text: String,
    },
    /// End the open turn with these tool calls.
    Call {
        calls: Vec<serde_json::Value>,
    },
    /// End the open turn with nothing, since another model has been selected.
    Yield,
    /// Start a run.
    Wake,
    /// Work is waiting, and Pi is busy with something else.
    AskAgain,
    Abort,
}

impl Desk {
    pub fn new(info: SessionInfo) -> Self {
        Self {
            info,
            is_selected: true,
            queue: VecDeque::new(),
            running: None,
            is_turn_open: false,
            is_waking: false,
            has_aborted: false,
            outbox: Vec::new(),
        }
    }

    pub fn state(&self) -> SessionState {
        let status = match (&self.running, self.is_turn_open) {
            (Some(_), _) => Activity::Executing,
            (None, true) => Activity::Ready,
            (None, false) => Activity::Idle,
        };
        SessionState {
            info: SessionInfo {
                status,
                ..self.info.clone()
            },
            is_reachable: self.is_selected,
            running: self
                .running
                .as_ref()
                .map(|running| running.operation.id.clone()),
        }
    }

    /// The ids of every operation that has reached us and is not known to be journaled.
    pub fn holding(&self) -> Vec<String> {
        let operations = self
            .queue
            .iter()
            .chain(self.running.as_ref().map(|running| &running.operation));
        let events = self.outbox.iter().map(|event| &event.id);
        operations
            .map(|operation| &operation.id)
            .chain(events)
            .cloned()
            .collect()
    }

    pub fn enqueue(&mut self, operation: Operation) {
        self.queue.push_back(operation);
        if !self.is_selected {
            self.drop_queue();
        }
    }

    pub fn cancel(&mut self, id: &str) {
        if let Some(running) = self
            .running
            .as_mut()
            .filter(|running| running.operation.id == id)
        {
            running.is_cancelled = true;
        }
        let position = self.queue.iter().position(|operation| operation.id == id);
        if let Some(operation) = position.and_then(|position| self.queue.remove(position)) {
            self.report(&operation, Ending::NotRun, Vec::new());
        }
    }

    /// The user picked our model, or another.
    pub fn select(&mut self, is_selected: bool) {
        self.is_selected = is_selected;
        if !is_selected {
            self.drop_queue();
        }
    }

    pub fn next_step(&mut self, is_pi_idle: bool) -> Option<Step> {
        if let Some(running) = &self.running {
            let must_abort = running.is_cancelled && !running.is_complete() && !self.has_aborted;
            self.has_aborted |= must_abort;
            return must_abort.then_some(Step::Abort);
        }
        if self.is_turn_open {
            let step = if self.is_selected {
                self.queue.pop_front().map(|next| self.start(next))
            } else {
                Some(Step::Yield)
            };
            self.is_turn_open = step.is_none();
            return step;
        }
        if self.queue.is_empty() {
            return None;
        }
        let wakes = is_pi_idle && !self.is_waking;
        self.is_waking |= wakes;
        Some(if wakes { Step::Wake } else { Step::AskAgain })
    }

    /// Pi asks for the model's output. The last operation is reported only now, after any
    /// message that the user typed while it ran, so that its reply carries that too.
    pub fn open_turn(&mut self) {
        self.finish();
        self.is_turn_open = true;
        self.is_waking = false;
    }

    /// Pi's run was aborted while it waited for output.
    pub fn close_turn(&mut self) {
        self.is_turn_open = false;
    }

    pub fn add_input(&mut self, entry_id: &str, content: Vec<Block>) {
        let blocks = [Block::json(&json!({ "piInput": entry_id }))]
            .into_iter()
            .chain(content)
            .collect();
        self.add_message(entry_id, EventKind::Input, blocks);
    }

    /// Takes the output of the call `call_id` or, with none, of the assistant message.
    pub fn add_output(&mut self, call_id: Option<&str>, blocks: Vec<Block>, is_error: bool) {
        let Some(running) = &mut self.running else {
            return;
        };
        let index = match call_id {
            Some(call_id) => running.call_ids.iter().position(|id| id == call_id),
            None => running.call_ids.is_empty().then_some(0),
        };
        if let Some(index) = index {
            running.outputs[index] = Some(blocks);
            running.has_failed |= is_error;
        }
        // Another model takes the next turn, so we will not be asked.
        if !self.is_selected && running.is_complete() {
            self.finish();
        }
    }

    /// Pi's run is over.
    pub fn settle(&mut self, was_aborted: bool) {
        self.is_turn_open = false;
        if was_aborted && !self.has_aborted && self.is_selected {
            let notice = Block::json(&json!({ "piStopped": true, "message": STOP_MESSAGE }));
            self.add_message(
                &uuid::Uuid::new_v4().to_string(),
                EventKind::Stop,
                vec![notice],
            );
            self.end_running(Ending::Stopped);
            self.drop_queue();
        }
        // The run that we started came to nothing, and so would the next.
        if std::mem::take(&mut self.is_waking) {
            self.drop_queue();
        }
        self.finish();
        self.has_aborted = false;
    }

    /// The session is ending.
    pub fn close(&mut self) {
        self.finish();
        self.select(false);
    }

    /// A running call as the chat sent it, before its links were hidden.
    pub fn original_call(&self, call_id: &str) -> Option<Call> {
        let running = self.running.as_ref()?;
        let Work::Calls(calls) = &running.operation.work else {
            return None;
        };
        Some(calls[running.call_ids.iter().position(|id| id == call_id)?].clone())
    }

    fn start(&mut self, operation: Operation) -> Step {
        let mut call_ids = Vec::new();
        let step = match operation.work.clone() {
            Work::Say(text) => Step::Say {
                text: text::printable(&text),
            },
            Work::Calls(calls) => {
                let to_pi = |mut call: Call| {
                    hide_download_links(&mut call);
                    let id = format!("chappie-{}", uuid::Uuid::new_v4());
                    call_ids.push(id.clone());
                    json!({ "type": "toolCall", "id": id, "name": call.name, "arguments": call.arguments })
                };
                Step::Call {
                    calls: calls.into_iter().map(to_pi).collect(),
                }
            }
        };
        self.running = Some(Running {
            operation,
            outputs: vec![None; call_ids.len().max(1)],
            call_ids,
            has_failed: false,
            is_cancelled: false,
        });
        step
    }

    /// Ends the running operation by how it went.
    fn finish(&mut self) {
        let ending = match &self.running {
            Some(running) if running.is_complete() && !running.has_failed => Ending::Completed,
            Some(_) if self.has_aborted => Ending::Cancelled,
            Some(running) if running.is_complete() => Ending::Failed,
            _ => Ending::Unknown,
        };
        self.end_running(ending);
    }

    fn end_running(&mut self, ending: Ending) {
        if let Some(running) = self.running.take() {
            self.report(
                &running.operation,
                ending,
                running.outputs.into_iter().flatten().flatten().collect(),
            );
        }
    }

    fn drop_queue(&mut self) {
        for operation in std::mem::take(&mut self.queue) {
            self.report(&operation, Ending::NotRun, Vec::new());
        }
    }

    fn report(&mut self, operation: &Operation, ending: Ending, blocks: Vec<Block>) {
        let event = Event::bare_result(&operation.id, &self.info.id, &operation.chat, ending);
        self.outbox.push(Event {
            blocks: within_limit(blocks),
            ..event
        });
    }

    fn add_message(&mut self, id: &str, kind: EventKind, blocks: Vec<Block>) {
        self.outbox.push(Event {
            // A fork has the same entry ids as the session that it came from.
            id: format!("{}/{id}", self.info.id),
            session: self.info.id.clone(),
            kind,
            blocks: within_limit(blocks),
        });
    }
}

impl Running {
    fn is_complete(&self) -> bool {
        self.outputs.iter().all(Option::is_some)
    }
}

/// Leaves out what would make an event too long to send.
fn within_limit(blocks: Vec<Block>) -> Vec<Block> {
    let mut room = MAX_EVENT_BYTES;
    let keep = |block: Block| match room.checked_sub(json::stringify(&block).len()) {
        Some(left) => {
            room = left;
            block
        }
        None => Block::text(format!(
            "[Left out: a result has at most {} MiB. It is whole in Pi's session.]",
            MAX_EVENT_BYTES >> 20
        )),
    };
    blocks.into_iter().map(keep).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{seeded, typed};

    #[derive(Clone, Debug)]
    enum Happening {
        Enqueue,
        Cancel(prop::sample::Index),
        Select(bool),
        PiAdvances,
        Escape,
    }

    /// Pi's agent loop, as far as the desk sees it.
    #[derive(Default, PartialEq)]
    enum Pi {
        #[default]
        Idle,
        Starting,
        Waiting,
        Running(String),
        Aborting,
    }

    fn happening() -> impl Strategy<Value = Happening> {
        prop_oneof![
            3 => Just(Happening::Enqueue),
            6 => Just(Happening::PiAdvances),
            1 => any::<prop::sample::Index>().prop_map(Happening::Cancel),
            1 => prop::bool::weighted(0.7).prop_map(Happening::Select),
            1 => Just(Happening::Escape),
        ]
    }

    fn advance(pi: Pi, desk: &mut Desk) -> Pi {
        match pi {
            Pi::Running(call_id) => {
                desk.add_output(Some(&call_id), Vec::new(), false);
                Pi::Starting
            }
            Pi::Starting => {
                desk.open_turn();
                Pi::Waiting
            }
            Pi::Aborting => {
                desk.settle(true);
                Pi::Idle
            }
            waiting => waiting,
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_operation_ends_once_and_starts_at_most_once_in_order(happenings in prop::collection::vec(happening(), 1..60)) {
            let mut desk = Desk::new(typed(json!({ "id": "s", "cwd": "/" })));
            let (mut pi, mut count, mut started) = (Pi::Idle, 0usize, Vec::new());
            for happening in happenings {
                match happening {
                    Happening::Enqueue => {
                        let work = json!({ "calls": [{ "name": count.to_string() }] });
                        desk.enqueue(typed(json!({ "id": count.to_string(), "chat": "c", "work": work })));
                        count += 1;
                    }
                    Happening::Cancel(index) => desk.cancel(&index.index(count + 1).to_string()),
                    Happening::Select(is_selected) => desk.select(is_selected),
                    Happening::PiAdvances => pi = advance(pi, &mut desk),
                    Happening::Escape if pi != Pi::Idle => {
                        desk.close_turn();
                        pi = Pi::Aborting;
                    }
                    Happening::Escape => {}
                }
                pi = match desk.next_step(pi == Pi::Idle) {
                    Some(Step::Wake) => Pi::Starting,
                    Some(Step::Abort) => Pi::Aborting,
                    Some(Step::Yield) => Pi::Idle,
                    Some(Step::Call { calls }) => {
                        prop_assert!(pi == Pi::Waiting);
                        started.push(calls[0]["name"].as_str().unwrap().parse::<usize>().unwrap());
                        Pi::Running(calls[0]["id"].as_str().unwrap().to_owned())
                    }
                    _ => pi,
                };
            }
            desk.close();

            prop_assert!(started.is_sorted_by(|earlier, later| earlier < later));
            let mut ended = HashSet::new();
            for event in &desk.outbox {
                if let EventKind::Result { ending, .. } = event.kind {
                    let number: usize = event.id.parse().unwrap();
                    prop_assert!(ended.insert(number));
                    prop_assert_eq!(ending == Ending::NotRun, !started.contains(&number));
                }
            }
            prop_assert_eq!(ended.len(), count);
        }
    }
}
