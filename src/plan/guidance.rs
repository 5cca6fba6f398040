//! What the model is told in each phase.

use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use super::state::State;
use super::status::{Approval, Phase};

const RESEARCH: &str = include_str!("../../js/prompts/plan/research.md");
const INTERVIEW: &str = include_str!("../../js/prompts/plan/interview.md");
const EXECUTE: &str = include_str!("../../js/prompts/plan/execute.md");
const STEP: &str = include_str!("../../js/prompts/plan/step.md");

pub const IN_REVIEW: &str = "The plan awaits the user's verdict, which only they can give: /approve or /reject. \
    Until then nothing may change, and the plan cannot be rewritten.";
pub const DISPATCHED: &str = "Teammates are running the approved plan, so leave its work to them. \
    You will be told when they are done: do not poll.";
pub const AFTER_SUCCESS: &str = "Read their reports, keep any lasting lesson with `write_knowledge_item`, \
    and end with `write_walkthrough`.";
pub const AFTER_FAILURE: &str = "Do the others yourself if you can, and record each with `update_tasks`. \
    If not, tell the user what is in the way: /plan retry hands them to teammates again. \
    `write_walkthrough` ends the plan, and must say what is left undone.";
pub const STOPPED: &str =
    "The user has ended plan mode. Do not go on with that plan unless they ask.";

/// What holds in this state, or nothing if no plan is under way.
pub fn for_phase(state: &State, plan_file: &Path) -> Option<String> {
    // A compacted conversation no longer has its text.
    let place = (state.revision > 0).then(|| format!("The plan is in {}", plan_file.display()));
    Some(paragraphs(&[&rules(state)?, &place.unwrap_or_default()]))
}

fn rules(state: &State) -> Option<String> {
    let rejection = match (state.approval, &state.reason) {
        (Approval::Rejected, Some(reason)) => {
            format!("The user rejected the last plan. Revise it. Their reason:\n{reason}")
        }
        (Approval::Rejected, None) => {
            "The user rejected the last plan, and gave no reason. Ask what should change."
                .to_owned()
        }
        _ => String::new(),
    };
    Some(match state.phase {
        Phase::Inert => return None,
        Phase::ReviewPending => IN_REVIEW.to_owned(),
        Phase::Executing if state.is_dispatched => DISPATCHED.to_owned(),
        Phase::Executing => paragraphs(&[EXECUTE, &notes(state), &state.checklist()]),
        _ if state.is_interview => paragraphs(&[&rejection, RESEARCH, INTERVIEW]),
        _ => paragraphs(&[&rejection, RESEARCH]),
    })
}

/// What each step's teammate is told.
pub fn briefing(state: &State) -> String {
    paragraphs(&[STEP, &quoted_plan(state), &notes(state)])
}

/// The text that was approved.
pub fn quoted_plan(state: &State) -> String {
    format!("<plan>\n{}\n</plan>", state.text.trim())
}

/// What a person has changed in the text that the model wrote, or nothing.
pub fn edits(written: &str, judged: &str) -> String {
    match diff(written, judged).as_str() {
        "" => String::new(),
        diff => format!("The user edited the plan:\n```diff\n{diff}```"),
    }
}

/// A unified diff, which is empty if the texts are the same.
pub fn diff(old: &str, new: &str) -> String {
    let mut config = TextDiff::configure();
    let diff = config
        .timeout(Duration::from_millis(200))
        .diff_lines(old, new);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

/// Those of `parts` that say something, with blank lines between them.
pub fn paragraphs(parts: &[&str]) -> String {
    let parts = parts.iter().map(|part| part.trim());
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// What came with the approval, or nothing.
pub fn notes(state: &State) -> String {
    match state.notes.as_str() {
        "" => String::new(),
        notes => {
            format!("The user approved it with these notes, which go before the plan:\n{notes}")
        }
    }
}
