//! What a heading says of the lists under it.

use crate::policy::shell::is_listed;

const STEP_WORDS: &str = "checklist do step steps task tasks to todo";
const PLAN_WORDS: &str = "action approach changes execution fix implementation plan solution work";
const FILLER_WORDS: &str = "and by detailed list of ordered planned proposed the";
const PHASE_WORDS: &str = "milestone part phase stage";
/// A heading with any of these is over something that is not to be run.
const OTHER_WORDS: &str = "acceptance alternatives assumptions background cases concerns \
    considerations constraints context criteria current decisions dependencies files findings \
    follow future goal goals next notes objective objectives open options order overview problem \
    progress questions references repro reproduce reproduction requirements research revert \
    review risk risks rollback scope summary testing validation verification";

/// Where a list is, the surest place for the steps first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Steps,
    Plan,
    Unknown,
    Other,
}

impl Place {
    /// The place under the heading `title`.
    pub fn under(title: &str) -> Self {
        let words = words_of(title);
        let has = |list| words.iter().any(|word| is_listed(list, word));
        if words
            .first()
            .is_some_and(|first| is_listed(PHASE_WORDS, first))
        {
            Self::Steps
        } else if has(OTHER_WORDS) || words == ["test", "plan"] {
            Self::Other
        } else if !has_only(&words, &[STEP_WORDS, PLAN_WORDS, FILLER_WORDS]) {
            Self::Unknown
        } else if has(STEP_WORDS) {
            Self::Steps
        } else {
            Self::Plan
        }
    }

    /// The same for a numbered heading, or `None` if that is a step itself: `## 2. Steps` is a
    /// section, and `## 2. Add the tasks table` is not.
    pub fn under_numbered(title: &str) -> Option<Self> {
        let words = words_of(title);
        let is_work = words == ["testing"] || words == ["verification"] || words == ["fix"];
        let is_section = has_only(&words, &[STEP_WORDS, PLAN_WORDS, FILLER_WORDS, OTHER_WORDS]);
        (is_section && !is_work).then(|| Self::under(title))
    }
}

/// What is in brackets is an aside, as in "Steps (in order)".
fn words_of(title: &str) -> Vec<String> {
    let title = title.split('(').next().unwrap_or_default();
    let words = title.split(|character: char| !character.is_alphabetic());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn has_only(words: &[String], lists: &[&str]) -> bool {
    let is_known = |word: &String| lists.iter().any(|list| is_listed(list, word));
    !words.is_empty() && words.iter().all(is_known)
}
