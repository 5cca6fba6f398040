//! Teammates that finish, fail and are stopped in any order must keep a batch's promises.

use std::collections::BTreeSet;

use super::*;
use crate::team::crew::batch::{STANDING_EVENT, Standing, StepStatus};

const MAX_PARALLEL: usize = 3;

/// A session that the host has opened, and not yet reported as ended.
struct Session {
    id: String,
    step: u32,
    is_ending: bool,
}

struct Rig {
    host: Host,
    /// For each step from 1 on: whether it may write, and its prerequisites.
    graph: Vec<(bool, Vec<u32>)>,
    sessions: Vec<Session>,
    completed: BTreeSet<u32>,
    standing: Option<Standing>,
}

impl Rig {
    fn start(graph: Vec<(bool, Vec<u32>)>) -> Self {
        let job = |(number, (may_write, after)): (u32, &(bool, Vec<u32>))| {
            let role = if *may_write { "worker" } else { "scout" };
            json!({ "number": number, "title": "Do", "text": "Do it", "role": role, "after": after, "isDone": false })
        };
        let host = Host::new();
        let limits = json!({ "maxParallel": MAX_PARALLEL, "shareWorkTree": false, "isolation": "none", "maxAttempts": 2, "timeoutMs": 1000, "retryDelayMs": 10 });
        let batch = json!({
            "id": "b", "jobs": (1..).zip(&graph).map(job).collect::<Vec<_>>(), "briefing": "", "limits": limits,
            "reports": host.crew.cwd.join("results"), "afterSuccess": "", "afterFailure": "",
        });
        let mut rig = Self {
            host,
            graph,
            sessions: Vec::new(),
            completed: BTreeSet::new(),
            standing: None,
        };
        let surroundings = json!({ "model": "a/b", "activeTools": ["read", "write"] });
        rig.send(
            MAIN,
            json!({ "type": "runBatch", "batch": batch, "surroundings": surroundings }),
        );
        rig
    }

    fn send(&mut self, id: &str, command: Value) -> bool {
        let reply = self.host.send(id, command);
        for effect in &reply.effects {
            match effect {
                Effect::Open { id, .. } => self.open(id),
                Effect::End { id, .. } => {
                    let ended = self.sessions.iter_mut().filter(|session| session.id == *id);
                    ended.for_each(|session| session.is_ending = true);
                }
                _ => {}
            }
        }
        for event in reply
            .events
            .iter()
            .filter(|event| event.name == STANDING_EVENT)
        {
            self.standing = Some(typed(event.payload.clone()));
        }
        reply.error.is_none()
    }

    fn open(&mut self, id: &str) {
        let task_id = &self.host.crew.roster[id].record.goal_task_id;
        let step: u32 = task_id.trim_start_matches("step-").parse().unwrap();
        let (may_write, after) = &self.graph[step as usize - 1];
        assert!(after.iter().all(|other| self.completed.contains(other)));
        assert!(!self.completed.contains(&step));
        assert!(self.sessions.len() < MAX_PARALLEL);
        for other in &self.sessions {
            assert!(other.step != step && !after.contains(&other.step));
            assert!(!(*may_write && self.graph[other.step as usize - 1].0));
        }
        self.sessions.push(Session {
            id: id.to_owned(),
            step,
            is_ending: false,
        });
    }

    /// Something happens to one of the sessions. What 0 does is to get on with the work.
    fn act(&mut self, pick: usize, action: u8) {
        let Some(index) = pick.checked_rem(self.sessions.len()) else {
            self.host.now += 10;
            self.send(MAIN, json!({ "type": "tick" }));
            return;
        };
        let (id, step) = (self.sessions[index].id.clone(), self.sessions[index].step);
        let task = |action: &str, key: &str| {
            let arguments =
                json!({ "action": action, "id": format!("step-{step}"), key: "Why. ".repeat(30) });
            json!({ "type": "task", "arguments": arguments })
        };
        if self.sessions[index].is_ending {
            self.sessions.remove(index);
            self.send(MAIN, json!({ "type": "ended", "teammate": id }));
            return;
        }
        match action {
            0..=3 if self.send(&id, task("complete", "report")) => {
                self.completed.insert(step);
            }
            4 => drop(self.send(&id, task("pause", "reason"))),
            5 => drop(self.send(
                &id,
                json!({ "type": "stopped", "aborted": false, "error": "500" }),
            )),
            6 => drop(self.send(MAIN, json!({ "type": "stop", "teammate": id }))),
            7 => self.host.now += 1000,
            8 => assert!(!self.send(MAIN, task("complete", "report"))),
            _ => {}
        }
        self.send(&id, json!({ "type": "turnEnded", "ending": "tools" }));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn a_batch_ends_with_just_the_completed_steps_done(
        shape in prop::collection::vec(any::<(bool, u8, u8)>(), 1..8),
        actions in prop::collection::vec((0..6usize, 0..9u8), 0..30),
    ) {
        let step = |(number, (may_write, one, other)): (u32, (bool, u8, u8))| {
            (may_write, (1..number).filter(|earlier| (one & other) >> earlier & 1 == 1).collect())
        };
        let mut rig = Rig::start((1..).zip(shape).map(step).collect());
        for (pick, action) in actions.into_iter().chain([(0, 0); 40]) {
            rig.act(pick, action);
        }

        let standing = rig.standing.unwrap();
        prop_assert!(standing.is_over && rig.sessions.is_empty() && rig.host.crew.tasks.is_empty());
        for (step, (_, after)) in standing.steps.iter().zip(&rig.graph) {
            let expected = match after.iter().all(|other| rig.completed.contains(other)) {
                _ if rig.completed.contains(&step.number) => StepStatus::Done,
                true => StepStatus::Failed,
                false => StepStatus::Pending,
            };
            prop_assert_eq!(step.status, expected);
        }
        let letters = &rig.host.crew.roster.main().inbox.letters;
        prop_assert_eq!(letters.len(), 1 + letters.iter().filter(|letter| letter.content.starts_with("By the user")).count());
    }
}
