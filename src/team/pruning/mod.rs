//! Keeping old reminders and tool results out of model requests, without defeating the prompt cache.

mod archive;
mod outline;
mod schedule;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::archive::{Archive, Saved};
use self::outline::{Message, ToolResult};
use self::schedule::Rule;
use crate::error::Result;
use crate::sys::text;

/// These keep a context of their own, and follow Pi's history to tell what is new.
const PROVIDERS_WITH_OWN_CONTEXT: &[&str] = &["acp", "chappie"];
const REMINDER_STAND_IN: &str = "[A reminder, repeated later.]";

/// Prunes one session's model requests.
pub struct Pruner {
    archive: Archive,
    /// The file of each pruned result, by its position and outline. `None` if saving failed.
    files: HashMap<(usize, ToolResult), Option<Saved>>,
}

/// A model request that is about to be made.
#[derive(Deserialize)]
pub struct Request {
    provider: Option<String>,
    rules: Vec<Rule>,
    messages: Vec<Message>,
    /// The texts that the last answer wanted, by position.
    #[serde(default)]
    texts: HashMap<usize, String>,
}

/// What to change in it.
#[derive(Default, Serialize)]
pub struct Answer {
    /// By position, the text to send instead of a message's own. `None` leaves the message out.
    edits: BTreeMap<usize, Option<String>>,
    /// The results that have no file yet. Ask again with their texts.
    wanted: Vec<usize>,
    /// What to tell the user.
    problem: Option<String>,
}

impl Pruner {
    /// Nothing is read or created yet.
    pub fn new(home: &Path, session_id: &str) -> Result<Self> {
        Ok(Self {
            archive: Archive::new(home, session_id)?,
            files: HashMap::new(),
        })
    }

    /// Waits on the disk.
    pub fn prune(&mut self, request: &Request) -> Answer {
        let mut answer = Answer::default();
        let provider = request.provider.as_deref().unwrap_or_default();
        if PROVIDERS_WITH_OWN_CONTEXT.contains(&provider) {
            return answer;
        }
        let mut known = std::mem::take(&mut self.files);
        let mut failed = Vec::new();
        for position in schedule::pruned(&request.messages, &request.rules) {
            let Message::Result(result) = &request.messages[position] else {
                let stand_in = is_only_prompt(&request.messages, position)
                    .then(|| REMINDER_STAND_IN.to_owned());
                answer.edits.insert(position, stand_in);
                continue;
            };
            let key = (position, result.clone());
            let file = match (request.texts.get(&position), known.remove(&key)) {
                (Some(text), _) => self.save(result, text, &mut answer),
                (None, Some(file)) if file.as_ref().is_none_or(Saved::is_intact) => file,
                (None, _) => {
                    answer.wanted.push(position);
                    continue;
                }
            };
            match &file {
                Some(saved) => drop(answer.edits.insert(position, Some(stub(result, saved)))),
                None => failed.push(position),
            }
            self.files.insert(key, file);
        }
        // A late success changes the history, so a retry waits for the next batch.
        if !answer.wanted.is_empty() {
            answer.wanted.append(&mut failed);
        }
        answer
    }

    fn save(&self, result: &ToolResult, text: &str, answer: &mut Answer) -> Option<Saved> {
        let saved = self.archive.save(&result.call_id, text);
        if let Err(error) = &saved {
            answer.problem = Some(format!("Old tool results stay in the context. {error}"));
        }
        saved.ok()
    }
}

fn stub(result: &ToolResult, saved: &Saved) -> String {
    format!(
        "[Old {} result, {} bytes. Read the full text if you need it: {}]",
        text::headline(&result.tool),
        saved.length,
        saved.path.display()
    )
}

/// Whether reminders alone called for the next reply. Some providers refuse two replies in a row.
fn is_only_prompt(messages: &[Message], position: usize) -> bool {
    let in_turn = |message: &&Message| !message.is_reply();
    let before = messages[..position].iter().rev().take_while(in_turn);
    let after = messages[position..].iter().take_while(in_turn);
    before
        .chain(after)
        .all(|message| matches!(message, Message::Reminder { .. } | Message::Aside))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::typed;

    fn request(turn: &[Value], turns: usize) -> Request {
        let turn = [turn, &[json!({ "kind": "reply", "size": 10 })]].concat();
        let messages = vec![turn; turns].concat();
        typed(json!({ "rules": ["reminders", "results"], "messages": messages }))
    }

    fn bulky(turns: usize) -> Request {
        let result = json!({ "kind": "result", "callId": "same", "size": 9000, "textSize": 9000 });
        request(&[result], turns)
    }

    /// The positions whose text was wanted, and the final answer.
    fn prune(pruner: &mut Pruner, mut request: Request) -> (Vec<usize>, Answer) {
        let wanted = pruner.prune(&request).wanted;
        let with_text = |position: &usize| (*position, format!("text {position}"));
        request.texts = wanted.iter().map(with_text).collect();
        (wanted, pruner.prune(&request))
    }

    #[test]
    fn a_text_is_wanted_once_and_again_only_if_its_file_is_lost() {
        let home = tempfile::tempdir().unwrap();
        let mut pruner = Pruner::new(home.path(), "session").unwrap();
        assert!(pruner.prune(&bulky(20)).edits.is_empty());
        let (wanted, first) = prune(&mut pruner, bulky(20));
        assert_eq!((wanted.len(), first.edits.len()), (15, 15));
        assert!(pruner.prune(&bulky(21)).wanted.is_empty());

        std::fs::remove_file(home.path().join(".pi/compact/session/same.txt")).unwrap();
        let (wanted, second) = prune(&mut pruner, bulky(22));
        assert_eq!((wanted, second.edits), (vec![0], first.edits));
    }

    #[test]
    fn a_result_that_could_not_be_saved_stays_until_the_next_batch() {
        let home = tempfile::tempdir().unwrap();
        let obstacle = home.path().join(".pi");
        std::fs::write(&obstacle, "").unwrap();
        let mut pruner = Pruner::new(home.path(), "session").unwrap();
        let (_, answer) = prune(&mut pruner, bulky(20));
        assert!(answer.edits.is_empty() && answer.problem.is_some());

        std::fs::remove_file(obstacle).unwrap();
        assert!(prune(&mut pruner, bulky(21)).1.edits.is_empty());
        assert_eq!(prune(&mut pruner, bulky(35)).1.edits.len(), 30);
    }

    #[test]
    fn a_reminder_between_two_replies_leaves_a_stand_in() {
        let mut pruner = Pruner::new(Path::new("unused"), "session").unwrap();
        let reminder = json!({ "kind": "reminder", "size": 900, "wording": 0 });
        let mut edit_beside = |other: Value| {
            let answer = pruner.prune(&request(&[reminder.clone(), other], 30));
            answer.edits[&3].clone()
        };
        assert_eq!(edit_beside(json!({ "kind": "prompt", "size": 10 })), None);
        assert_eq!(
            edit_beside(json!({ "kind": "aside" })).unwrap(),
            REMINDER_STAND_IN
        );
    }
}
