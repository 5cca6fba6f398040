//! A simulated host drives a crew in any order, and nothing may be lost or left waiting.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

mod agents;
mod steps;

use super::member::State;
use super::*;
use crate::testing::{seeded, typed};

const MAIN: &str = "main-session";

struct Host {
    crew: Crew,
    now: u64,
    /// By session: the letters that it was handed since its last turn.
    handed: BTreeMap<String, Vec<String>>,
    /// Everything that any model was shown.
    shown: String,
    _home: tempfile::TempDir,
}

impl Host {
    fn new() -> Self {
        // The rules are under test here, and not the disk.
        let home = tempfile::tempdir_in("/dev/shm")
            .or_else(|_| tempfile::tempdir())
            .unwrap();
        let config = Config::read(Vec::new()).0;
        let options = json!({ "mainId": MAIN, "cwd": home.path(), "home": home.path(), "config": config, "models": [], "spent": 0 });
        let crew = Crew::open(typed(options), 0).unwrap();
        let mut host = Self {
            crew,
            now: 0,
            handed: BTreeMap::new(),
            shown: String::new(),
            _home: home,
        };
        host.send(MAIN, json!({ "type": "started" }));
        host
    }

    fn send(&mut self, id: &str, command: Value) -> Reply {
        let reply = self.crew.handle(id, typed(command), self.now);
        for effect in &reply.effects {
            if let Effect::Deliver { id, mail } | Effect::Answer { id, mail, .. } = effect {
                self.handed
                    .entry(id.clone())
                    .or_default()
                    .extend(mail.ids.clone());
                self.shown += &mail.texts.concat();
            }
        }
        reply
    }

    fn call(&mut self, id: &str, arguments: Value) -> bool {
        let surroundings = json!({ "model": "a/b" });
        self.send(
            id,
            json!({ "type": "teammates", "arguments": arguments, "surroundings": surroundings }),
        )
        .error
        .is_none()
    }

    fn end_turn(&mut self, id: &str, ending: &str) {
        let read = self.handed.remove(id).unwrap_or_default();
        self.send(
            id,
            json!({ "type": "turnEnded", "ending": ending, "text": "Reply", "read": read }),
        );
    }

    /// Those who run and are not inside a `chat`.
    fn able_to_act(&self) -> Vec<String> {
        let is_waiting = |id: &str| self.crew.waits.iter().any(|wait| wait.waiter == id);
        self.crew
            .ids_of(|member| member.state == State::Running && !is_waiting(member.id()))
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn a_team_comes_to_rest_with_no_timer_and_every_message_read(
        steps in prop::collection::vec((0..10u8, any::<prop::sample::Index>(), any::<prop::sample::Index>()), 0..40)
    ) {
        let mut host = Host::new();
        let mut sent = Vec::new();
        for (number, (action, actor, target)) in steps.into_iter().enumerate() {
            let able = host.able_to_act();
            if able.is_empty() {
                prop_assert!(host.crew.waits.is_empty(), "everyone waits for someone");
                host.send(MAIN, json!({ "type": "started" }));
                continue;
            }
            let (id, target) = (actor.get(&able), target.get(&host.crew.ids_of(|_| true)).clone());
            let message = format!("<message {number}>");
            match action {
                0 | 1 => drop(host.call(id, json!({ "action": "instantiate", "name": "worker", "goal": "Work" }))),
                2..=5 => {
                    let action = if action == 5 { "send-inbox" } else { "chat" };
                    if host.call(id, json!({ "action": action, "teammateId": target, "message": message })) {
                        sent.push(message);
                    }
                }
                6 => drop(host.call(id, json!({ "action": "dismiss", "teammateId": target, "force": true }))),
                7 => host.end_turn(id, "reply"),
                8 => host.end_turn(id, "tools"),
                _ => drop(host.send(MAIN, json!({ "type": "stopped", "aborted": true }))),
            }
        }

        host.send(MAIN, json!({ "type": "started" }));
        for _ in 0..500 {
            if let Some(id) = host.able_to_act().pop() {
                host.end_turn(&id, "reply");
            }
        }
        prop_assert!(host.crew.roster.all().all(|member| !member.is_busy()));
        prop_assert!(host.crew.tasks.iter().all(|task| !task.is_active()));
        if host.crew.departed.is_empty() {
            prop_assert!(sent.iter().all(|message| host.shown.matches(message).count() == 1));
        }
    }
}

#[test]
fn a_hung_teammate_is_nudged_then_given_up_and_an_idle_one_is_let_go() {
    let mut host = Host::new();
    host.call(
        MAIN,
        json!({ "action": "instantiate", "name": "scout", "goal": "Look" }),
    );
    host.end_turn(MAIN, "reply");
    let mut interrupts = 0;
    while let Some(delay) = host.send(MAIN, json!({ "type": "view" })).tick_in_ms {
        host.now += delay;
        let effects = host.send(MAIN, json!({ "type": "tick" })).effects;
        interrupts += effects
            .iter()
            .filter(|effect| matches!(effect, Effect::Interrupt { .. }))
            .count();
    }
    assert_eq!(interrupts, 4);
    assert!(
        host.shown.contains("[scout-1] Failed: it has hung"),
        "{}",
        host.shown
    );

    let task = json!({ "action": "remove", "id": host.crew.tasks[0].id, "force": true });
    host.send(MAIN, json!({ "type": "task", "arguments": task }));
    host.now += host
        .send(MAIN, json!({ "type": "view" }))
        .tick_in_ms
        .unwrap();
    assert_eq!(
        host.send(MAIN, json!({ "type": "tick" })).events[0].name,
        "teammate_removed"
    );
}
