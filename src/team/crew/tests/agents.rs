//! Members that are ACP agents.

use serde_json::json;

use super::{Host, MAIN};
use crate::team::tasks::Status;

fn with_worker() -> (Host, String) {
    let mut host = Host::new();
    host.call(
        MAIN,
        json!({ "action": "instantiate", "name": "worker", "goal": "Work" }),
    );
    let worker = host.crew.ids_of(|member| !member.is_main()).remove(0);
    (host, worker)
}

#[test]
fn an_agent_stops_waiting_in_a_chat_before_its_call_times_out() {
    for (model, patience_ms) in [("acp/codex", 50_000), ("a/b", 120_000)] {
        let (mut host, worker) = with_worker();
        let arguments = json!({ "action": "chat", "teammateId": worker, "message": "Well?" });
        let chat = json!({ "type": "teammates", "arguments": arguments, "surroundings": { "model": model } });
        assert_eq!(host.send(MAIN, chat).tick_in_ms, Some(patience_ms));
    }
}

#[test]
fn only_a_reply_of_an_agent_without_tools_completes_its_task_and_is_told_once() {
    let (mut host, worker) = with_worker();
    host.end_turn(MAIN, "reply");
    for (text, report_start, is_completed) in [
        ("Soon.", None, false),
        (" ", Some(0), false),
        ("Let me look.", Some(12), false),
        ("FAILED: once\n\nStew.", Some(12), true),
    ] {
        let turn = json!({ "type": "turnEnded", "ending": "reply", "text": text, "reportStart": report_start });
        host.send(&worker, turn);
        assert_eq!(host.crew.tasks[0].status == Status::Completed, is_completed);
    }
    assert_eq!(host.shown.matches("Stew.").count(), 1);
}

#[test]
fn an_agent_without_tools_can_say_that_it_failed() {
    let (mut host, worker) = with_worker();
    let turn = json!({ "type": "turnEnded", "ending": "reply", "text": "I looked.\n**FAILED:** no stove", "reportStart": 0 });
    host.send(&worker, turn);
    assert_eq!(host.crew.tasks[0].status, Status::Stopped);
}
