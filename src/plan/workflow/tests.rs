use std::fs;

use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::plan::folder::{PLAN, STATUS};
use crate::plan::status::Approval;
use crate::testing::{seeded, typed};

const TEXT: &str = "# Plan\n\n1. Read\n2. Write\n";

struct Rig {
    project: TempDir,
    workflow: Option<Workflow>,
    /// What the model has been woken with.
    told: Vec<String>,
}

impl Rig {
    fn in_review() -> Self {
        // The rules are under test here, and not the disk.
        let project = tempfile::tempdir_in("/dev/shm")
            .or_else(|_| tempfile::tempdir())
            .unwrap();
        let mut rig = Self {
            project,
            workflow: None,
            told: Vec::new(),
        };
        rig.restart();
        rig.send(json!({ "type": "begin", "goal": "" }));
        rig.submit();
        rig
    }

    fn restart(&mut self) {
        self.workflow = None;
        // A child that another test is starting may hold a copy of the lock for a moment.
        while self.workflow.is_none() {
            let session = Some(Path::new("a b.jsonl"));
            self.workflow =
                Workflow::open(self.project.path(), session, Settings::read(&[]), false).ok();
        }
        self.send(json!({ "type": "resume" }));
    }

    fn send(&mut self, command: Value) -> Reply {
        let reply = self.workflow.as_mut().unwrap().handle(typed(command));
        for effect in &reply.effects {
            if let Effect::Tell {
                text, wake: true, ..
            } = effect
            {
                self.told.push(text.clone());
            }
        }
        reply
    }

    fn submit(&mut self) -> Reply {
        self.send(json!({ "type": "tool", "name": "write_plan", "arguments": { "content": TEXT } }))
    }

    fn refresh(&mut self) -> View {
        self.send(json!({ "type": "refresh" })).view
    }

    fn file(&self, name: &str) -> PathBuf {
        self.project
            .path()
            .join(".pi/context-optimizer/a_b")
            .join(name)
    }

    fn write(&mut self, name: &str, content: impl AsRef<[u8]>) -> View {
        fs::write(self.file(name), content).unwrap();
        self.refresh()
    }

    fn published(&self) -> Status {
        serde_json::from_slice(&fs::read(self.file(STATUS)).unwrap()).unwrap()
    }
}

#[test]
fn a_verdict_counts_however_it_is_spelled() {
    let utf16: Vec<u8> = "\u{feff}{\"approval\":\"approved\"}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let spellings: [&[u8]; 6] = [
        br#"{"approval":"approved"}"#,
        b"\xEF\xBB\xBF{\r\n  \"approval\": \"approved\"\r\n}\r\n",
        br#"{"Approval":" APPROVED "}"#,
        br#"{"phase":"REVIEW_PENDING","approval":"pending","revision":"1","Approval":"Approved"}"#,
        br#"{"phase":"EXECUTING","approval":"approved","reason":null,"done":0,"total":0}"#,
        &utf16,
    ];
    for spelling in spellings {
        let mut rig = Rig::in_review();
        assert_eq!(rig.write(STATUS, spelling).status.phase, Phase::Executing);
        assert_eq!((rig.published().total, rig.told.len()), (2, 1));
    }
}

#[test]
fn what_is_no_verdict_is_named_and_left_alone() {
    let cases = [
        ("{\"approval\":\"appr", "not valid JSON"),
        ("{\"approval\":true}", "\"true\""),
        ("[]", "object"),
    ];
    for (text, cause) in cases {
        let mut rig = Rig::in_review();
        let view = rig.write(STATUS, text);
        assert_eq!(view.status.phase, Phase::ReviewPending);
        assert!(view.problem.unwrap().contains(cause));
        rig.restart();
        assert_eq!(fs::read_to_string(rig.file(STATUS)).unwrap(), text);
    }
}

#[test]
fn a_reason_may_follow_its_rejection() {
    let mut rig = Rig::in_review();
    rig.write(STATUS, r#"{"approval":"rejected"}"#);
    for _ in 0..2 {
        rig.write(
            STATUS,
            r#"{"approval":"rejected","reason":"Split it","ticket":7}"#,
        );
    }
    assert_eq!(
        rig.told
            .iter()
            .filter(|text| text.contains("Split it"))
            .count(),
        1
    );
    rig.submit();
    assert_eq!(rig.published().reason, None);
    assert!(
        fs::read_to_string(rig.file(STATUS))
            .unwrap()
            .contains("ticket")
    );
}

#[test]
fn our_own_reason_is_not_taken_for_the_hosts() {
    let mut rig = Rig::in_review();
    rig.write(PLAN, "1. Wait (depends: 1)");
    rig.write(STATUS, r#"{"approval":"approved"}"#);
    let merged = json!(Status {
        approval: Approval::Rejected,
        ..rig.published()
    });
    assert_eq!(rig.write(STATUS, merged.to_string()).status.reason, None);
}

#[test]
fn what_happens_while_nothing_can_be_written_is_saved_later() {
    let mut rig = Rig::in_review();
    let lock = rig.file("../.bosun/lock");
    fs::remove_file(&lock).unwrap();
    fs::create_dir(&lock).unwrap();
    assert!(rig.write(STATUS, r#"{"approval":"approved"}"#).is_gated);
    let reply = rig.send(json!({ "type": "stop" }));
    assert!(reply.is_behind && reply.error.is_none() && !reply.view.is_gated);

    fs::remove_dir(&lock).unwrap();
    rig.refresh();
    rig.restart();
    assert_eq!((rig.published().phase, rig.told.len()), (Phase::Inert, 0));
}

#[test]
fn a_verdict_belongs_to_one_revision() {
    let mut rig = Rig::in_review();
    let stale = json!(Status {
        approval: Approval::Approved,
        ..rig.published()
    })
    .to_string();
    rig.write(STATUS, r#"{"approval":"rejected"}"#);
    fs::write(rig.file(STATUS), r#"{"approval":"approved"}"#).unwrap();
    assert_eq!(rig.submit().view.status.phase, Phase::ReviewPending);
    assert_eq!(rig.write(STATUS, &stale).status.phase, Phase::ReviewPending);
    assert_eq!(rig.published().approval, Approval::Pending);

    rig.send(json!({ "type": "stop" }));
    rig.send(json!({ "type": "begin", "goal": "" }));
    rig.submit();
    assert_eq!(rig.write(STATUS, &stale).status.phase, Phase::ReviewPending);
}

#[test]
fn an_approval_does_not_cover_a_later_edit() {
    let mut rig = Rig::in_review();
    fs::write(rig.file(STATUS), r#"{"approval":"approved"}"#).unwrap();
    fs::write(rig.file(PLAN), "1. Delete everything").unwrap();
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
    fs::File::options()
        .write(true)
        .open(rig.file(PLAN))
        .unwrap()
        .set_modified(later)
        .unwrap();
    rig.restart();
    assert!(rig.published().reason.unwrap().contains("changed after"));
    assert_eq!(rig.published().phase, Phase::ReviewPending);
}

#[test]
fn a_newer_format_is_refused_and_kept() {
    let mut rig = Rig::in_review();
    fs::write(rig.file("state.json"), r#"{"formatVersion":2}"#).unwrap();
    rig.restart();
    let error = rig
        .send(json!({ "type": "begin", "goal": "" }))
        .error
        .unwrap();
    assert_eq!(error.kind, crate::error::ErrorKind::Unsupported);
    assert!(rig.file(PLAN).exists());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..seeded() })]

    /// Against a model of the rules, in which only an approval of a sound plan opens the gate.
    #[test]
    fn each_verdict_takes_effect_once(actions in prop::collection::vec(0..9u8, 1..25)) {
        use Phase::*;

        let mut rig = Rig::in_review();
        let (mut phase, mut is_sound, mut verdicts) = (ReviewPending, true, 0);
        for action in actions {
            let before = phase;
            match action {
                0 | 1 => {
                    fs::write(rig.file(STATUS), r#"{"approval":"approved"}"#).unwrap();
                    phase = if phase == ReviewPending && is_sound { Executing } else { phase };
                }
                2 => {
                    fs::write(rig.file(STATUS), r#"{"approval":"rejected","reason":"No"}"#).unwrap();
                    phase = if phase == ReviewPending { PlanDrafting } else { phase };
                }
                3 | 4 => {
                    let may_write = matches!(phase, Researching | PlanDrafting);
                    prop_assert_eq!(rig.submit().error.is_none(), may_write);
                    (phase, is_sound) = if may_write { (ReviewPending, true) } else { (phase, is_sound) };
                }
                5 => {
                    fs::write(rig.file(PLAN), "1. Wait (depends: 1)").unwrap();
                    is_sound = false;
                }
                6 => {
                    rig.send(json!({ "type": "stop" }));
                    phase = Inert;
                }
                _ => {
                    rig.send(json!({ "type": "begin", "goal": "" }));
                    phase = if phase == Inert { Researching } else { phase };
                }
            }
            verdicts += usize::from(action <= 2 && phase != before);
            if action % 2 == 1 {
                rig.restart();
            }
            let view = rig.refresh();
            prop_assert_eq!((view.status.phase, rig.told.len()), (phase, verdicts));
            prop_assert_eq!(view.status, rig.published());
        }
    }
}
