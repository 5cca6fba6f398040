use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::error::Result;
use crate::testing::{seeded, typed};

/// `main` leads `ann` and `bob`, and `ann` leads `kid`. Only `bob` is a scout.
struct Family;

impl People for Family {
    fn is_main(&self, id: &str) -> bool {
        id == "main"
    }

    fn is_present(&self, _id: &str) -> bool {
        true
    }

    fn parent_of(&self, id: &str) -> Option<&str> {
        match id {
            "main" => None,
            "kid" => Some("ann"),
            _ => Some("main"),
        }
    }

    fn role_of(&self, id: &str) -> &str {
        if id == "bob" { "scout" } else { "worker" }
    }

    fn may_write(&self, id: &str) -> bool {
        id != "bob"
    }

    fn owner(&self, reference: &str) -> Result<Owner> {
        Ok(Owner {
            session_id: reference.to_owned(),
            name: reference.to_owned(),
        })
    }
}

struct Fixture {
    tasks: Vec<Task>,
    folder: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        Self {
            tasks: Vec::new(),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    fn call(&mut self, caller: &str, mut arguments: Value) -> std::result::Result<String, String> {
        if arguments["action"] == "complete" && arguments["report"].is_null() {
            arguments["report"] = json!("Done. ".repeat(20));
        }
        let mut tasks = self.tasks.clone();
        let folder: &Path = self.folder.path();
        let mut board = Board {
            tasks: &mut tasks,
            people: &Family,
            caller,
            cwd: folder,
            reports: folder,
            now: 1,
        };
        let outcome =
            tool::arguments(typed(arguments)).and_then(|given| tool::call(&mut board, given));
        let text = outcome.map_err(|error| error.message)?.text;
        self.tasks = tasks;
        Ok(text)
    }

    /// Each step is a caller, a call, and a piece of the error or `""` for success.
    fn check(&mut self, steps: &[(&str, Value, &str)]) {
        for (caller, arguments, error) in steps {
            match self.call(caller, arguments.clone()) {
                Ok(text) => assert!(error.is_empty(), "{arguments} gave: {text}"),
                Err(message) => assert!(
                    !error.is_empty() && message.contains(error),
                    "{arguments} failed: {message}"
                ),
            }
        }
    }

    fn statuses(&self) -> Vec<&str> {
        self.tasks.iter().map(|task| task.status.name()).collect()
    }
}

#[test]
fn no_action_gets_past_a_hard_dependency() {
    let mut fixture = Fixture::new();
    fixture.check(&[
        ("main", json!({ "action": "instantiate", "name": "first" }), ""),
        ("main", json!({ "action": "instantiate", "task": { "name": "second", "owner": "ann", "blockedBy": ["FIRST"], "status": "in-progress" } }), ""),
        ("ann", json!({ "action": "start", "id": "second" }), "is blocked by"),
        ("main", json!({ "action": "complete", "id": "second", "force": true }), "is blocked by"),
        ("ann", json!({ "action": "update", "id": "second", "blockedBy": [] }), "lifts a hard dependency"),
        ("ann", json!({ "action": "remove", "id": "first" }), "Only its creator"),
        ("ann", json!({ "action": "instantiate", "name": "own", "status": "in-progress" }), "is blocked by"),
        ("main", json!({ "action": "instantiate", "name": "part", "parentTaskId": "second" }), ""),
        ("ann", json!({ "action": "start", "id": "part" }), "is blocked by"),
        ("main", json!({ "action": "complete", "id": "first", "force": true }), ""),
        ("ann", json!({ "action": "start", "id": "part" }), ""),
        ("ann", json!({ "action": "pause", "id": "part", "reason": "Lunch" }), ""),
        ("main", json!({ "action": "reopen", "id": "first", "reason": "Wrong" }), ""),
        ("ann", json!({ "action": "resume", "id": "part" }), "is blocked by"),
    ]);
}

#[test]
fn a_claim_has_one_winner_and_the_loser_learns_who() {
    Fixture::new().check(&[
        (
            "main",
            json!({ "action": "instantiate", "name": "job", "role": "Worker" }),
            "",
        ),
        (
            "bob",
            json!({ "action": "start", "id": "job" }),
            "Only a worker",
        ),
        ("bob", json!({ "action": "start" }), "No task is ready"),
        ("kid", json!({ "action": "start" }), ""),
        (
            "ann",
            json!({ "action": "start", "id": "job" }),
            "Its owner is kid.",
        ),
        (
            "ann",
            json!({ "action": "complete", "id": "job" }),
            "Only its owner",
        ),
        (
            "kid",
            json!({ "action": "complete", "id": "job", "report": "Short" }),
            "at least 100",
        ),
        (
            "kid",
            json!({ "action": "complete", "id": "job", "artifactName": "../up.md" }),
            "no folder",
        ),
        (
            "bob",
            json!({ "action": "instantiate", "name": "JOB" }),
            "has that name already",
        ),
        (
            "bob",
            json!({ "action": "instantiate", "name": "leak", "outputDirectory": "src" }),
            "can write files",
        ),
    ]);
}

#[test]
fn parents_follow_their_children_and_cannot_cycle() {
    let mut fixture = Fixture::new();
    fixture.check(&[
        ("main", json!({ "action": "instantiate", "name": "top", "squad": "Red" }), ""),
        ("main", json!({ "action": "instantiate", "name": "middle", "parentTaskId": "top" }), ""),
        ("main", json!({ "action": "instantiate", "name": "leaf", "parentTaskId": "middle" }), ""),
        ("main", json!({ "action": "update", "id": "top", "parentTaskId": "leaf" }), "cycle"),
        ("main", json!({ "action": "update", "id": "leaf", "blockedBy": [{ "id": "top", "type": "soft" }] }), "cycle"),
        ("ann", json!({ "action": "start", "id": "leaf" }), ""),
        ("main", json!({ "action": "complete", "id": "middle" }), "Its part"),
    ]);
    assert_eq!(fixture.statuses(), ["in-progress"; 3]);
    for id in ["leaf", "middle", "top"] {
        fixture
            .call("main", json!({ "action": "complete", "id": id }))
            .unwrap();
    }
    fixture
        .call(
            "ann",
            json!({ "action": "reopen", "id": "leaf", "reason": "Again" }),
        )
        .unwrap();
    assert_eq!(fixture.statuses(), ["in-progress"; 3]);
    let status = fixture
        .call("bob", json!({ "action": "squad-status", "squad": "red" }))
        .unwrap();
    assert!(
        status.contains(r#""total":3,"completed":0,"inProgress":3"#),
        "{status}"
    );
}

fn any_call() -> impl Strategy<Value = (&'static str, Value)> {
    let name = || prop::sample::select(vec!["a", "b", "c", "d"]);
    let action = prop::sample::select(vec![
        "start", "complete", "pause", "resume", "reopen", "remove", "link", "move", "new", "new",
    ]);
    (
        prop::sample::select(vec!["main", "ann", "kid"]),
        action,
        name(),
        name(),
    )
        .prop_map(|(caller, action, id, other)| {
            let call = match action {
                "new" => json!({ "action": "instantiate", "name": id }),
                "link" => json!({ "action": "update", "id": id, "blockedBy": [other] }),
                "move" => json!({ "action": "update", "id": id, "parentTaskId": other }),
                "pause" | "reopen" => json!({ "action": action, "id": id, "reason": "Because" }),
                _ => json!({ "action": action, "id": id }),
            };
            (caller, call)
        })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_starts_or_completes_while_it_is_blocked(calls in prop::collection::vec(any_call(), 0..60)) {
        let mut fixture = Fixture::new();
        for (caller, call) in calls {
            let before = fixture.tasks.clone();
            fixture.call(caller, call).ok();
            let (before, after) = (Graph::new(&before), Graph::new(&fixture.tasks));
            prop_assert!(after.in_cycles().is_empty());
            for task in after.tasks.iter().filter(|task| after.is_blocked(task)) {
                let has_moved = before.get(&task.id).is_none_or(|old| old.status != task.status);
                prop_assert!(!has_moved || matches!(task.status, Status::Pending | Status::Stopped));
            }
        }
    }
}
