//! Finding the steps in a plan, as models write them.

mod annotations;
mod outline;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;
use serde::Serialize;

use self::annotations::Annotations;
use self::outline::Passage;
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::{cycles, text};

/// Every teammate is given the whole plan.
pub const MAX_PLAN_BYTES: usize = 256 << 10;
/// The most steps in a plan.
pub const MAX_STEPS: usize = 500;
const DEFAULT_ROLE: &str = "worker";

/// One step of a plan.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// As the plan numbers it.
    pub number: u32,
    /// Its first line, without markup or annotations.
    pub title: String,
    /// All of it, with its sub-bullets and code.
    pub text: String,
    /// The steps that must be done before it.
    pub depends_on: Vec<u32>,
    /// Who is to do it.
    pub role: String,
    /// Whether its box is ticked.
    pub is_done: bool,
}

/// The steps of `plan`, by number. Fails where they could not all be run.
pub fn parse(plan: &str) -> Result<Vec<Step>> {
    if plan.trim().is_empty() {
        return Err(invalid("The plan is empty."));
    }
    if plan.len() > MAX_PLAN_BYTES {
        return Err(ErrorKind::Limit.because(format!(
            "A plan can have {} KB at most.",
            MAX_PLAN_BYTES >> 10
        )));
    }
    let plan = plan
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let passages = outline::passages(&plan);
    if passages.len() > MAX_STEPS {
        return Err(ErrorKind::Limit.because(format!(
            "A plan can have {MAX_STEPS} steps at most, and this has {}.",
            passages.len()
        )));
    }

    let annotations: Vec<_> = passages.iter().map(Annotations::of).collect();
    let has_dependencies = annotations.iter().any(|found| found.depends_on.is_some());
    let numbers = numbers_of(&passages, has_dependencies)?;
    let step = |((passage, found), number): ((&Passage, Annotations), u32)| Step {
        number,
        title: found.title,
        text: passage.text.to_owned(),
        depends_on: found.depends_on.unwrap_or_default(),
        role: found.role.unwrap_or_else(|| DEFAULT_ROLE.to_owned()),
        is_done: passage.is_ticked,
    };
    let mut steps: Vec<Step> = passages
        .iter()
        .zip(annotations)
        .zip(numbers)
        .map(step)
        .collect();
    steps.sort_by_key(|step| step.number);
    if has_dependencies {
        check_dependencies(&steps)?;
    } else {
        for index in 1..steps.len() {
            steps[index].depends_on = vec![steps[index - 1].number];
        }
    }
    Ok(steps)
}

/// Puts first the steps that have the longest chain waiting for them.
pub fn sort_by_urgency(steps: &mut [Step]) {
    let graph: DiGraphMap<u32, ()> = edges(steps).collect();
    let mut chain: HashMap<u32, usize> = HashMap::default();
    for number in toposort(&graph, None).unwrap_or_default() {
        let length = chain.get(&number).copied().unwrap_or_default() + 1;
        for prerequisite in graph.neighbors(number) {
            let longest = chain.entry(prerequisite).or_default();
            *longest = length.max(*longest);
        }
    }
    steps.sort_by_key(|step| (Reverse(chain.get(&step.number).copied()), step.number));
}

/// Steps are counted afresh where their own numbers repeat, and nothing can be meant by those.
fn numbers_of(passages: &[Passage], has_dependencies: bool) -> Result<Vec<u32>> {
    let counted = || (1..).take(passages.len()).collect();
    let Some(written) = passages
        .iter()
        .map(|passage| passage.number)
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(counted());
    };
    let mut seen = HashSet::default();
    let Some(repeat) = written.iter().position(|number| !seen.insert(*number)) else {
        return Ok(written);
    };
    // Markdown shows a list whose items all say `1.` as 1, 2, 3.
    let is_one_lazy_list = written.iter().all(|number| *number == 1)
        && passages
            .iter()
            .all(|passage| passage.section == passages[0].section);
    let are_all_steps = passages.iter().all(|passage| passage.is_surely_a_step);
    if is_one_lazy_list || (are_all_steps && !has_dependencies) {
        return Ok(counted());
    }
    Err(invalid(format!(
        "Two steps have the number {}. The second is \"{}\". Put the steps under a `## Steps` heading, and give each a number of its own.",
        written[repeat],
        text::headline(passages[repeat].first_line)
    )))
}

fn check_dependencies(steps: &[Step]) -> Result<()> {
    let numbers: HashSet<u32> = steps.iter().map(|step| step.number).collect();
    if let Some((step, unknown)) = edges(steps).find(|(_, other)| !numbers.contains(other)) {
        return Err(invalid(format!(
            "Step {step} depends on step {unknown}, which the plan does not have."
        )));
    }
    let mut cyclic = cycles::members(edges(steps));
    cyclic.sort_unstable();
    let names: Vec<String> = cyclic.iter().map(u32::to_string).collect();
    match names.as_slice() {
        [] => Ok(()),
        [only] => Err(invalid(format!("Step {only} depends on itself."))),
        _ => Err(invalid(format!(
            "Steps {} depend on each other in a cycle, so none could start.",
            names.join(", ")
        ))),
    }
}

/// From each step to each of its prerequisites.
fn edges(steps: &[Step]) -> impl Iterator<Item = (u32, u32)> {
    steps
        .iter()
        .flat_map(|step| step.depends_on.iter().map(|other| (step.number, *other)))
}

fn pattern(source: &str) -> regex_lite::Regex {
    regex_lite::Regex::new(source).expect("the pattern is valid")
}
