//! Finding the steps in a plan, as models write them.

mod annotations;
mod headings;
mod lines;
mod outline;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;
use serde::Serialize;

use self::annotations::Annotations;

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
        .replace('\r', "\n")
        .replace('\u{a0}', " ");
    let passages = outline::passages(&plan)?;
    if passages.len() > MAX_STEPS {
        return Err(ErrorKind::Limit.because(format!(
            "A plan can have {MAX_STEPS} steps at most, and this has {}.",
            passages.len()
        )));
    }

    let written: Option<Vec<u32>> = passages.iter().map(|passage| passage.number).collect();
    let is_sound =
        |numbers: &Vec<u32>| numbers.iter().collect::<HashSet<_>>().len() == numbers.len();
    // Markdown shows a list whose items all say `1.` as 1, 2, 3.
    let is_lazy = written.iter().flatten().all(|number| *number == 1);
    let is_recounted = !is_lazy && !written.as_ref().is_some_and(is_sound);
    let numbers = written
        .filter(is_sound)
        .unwrap_or_else(|| (1..).take(passages.len()).collect());

    let read = |(index, passage)| Annotations::of(passage, &numbers[..index]);
    let annotations: Vec<_> = passages
        .iter()
        .enumerate()
        .map(read)
        .collect::<Result<_>>()?;
    let is_graph = annotations.iter().any(|found| found.declared.is_some());
    if is_graph && is_recounted {
        return Err(outline::unclear(
            "Two steps have the same number, so `depends` could mean either.",
        ));
    }
    let step = |(index, found): (usize, Annotations)| {
        let earlier = &numbers[..index];
        let mut depends_on = found.declared.unwrap_or_default();
        match is_graph {
            true => depends_on.extend(
                earlier
                    .iter()
                    .filter(|number| found.mentioned.contains(number)),
            ),
            false => depends_on.extend(earlier.last()),
        }
        Step {
            number: numbers[index],
            title: found.title,
            text: passages[index].text.to_owned(),
            depends_on: depends_on.into_iter().collect(),
            role: found.role.unwrap_or_else(|| DEFAULT_ROLE.to_owned()),
            is_done: passages[index].is_ticked,
        }
    };
    let mut steps: Vec<Step> = annotations.into_iter().enumerate().map(step).collect();
    steps.sort_by_key(|step| step.number);
    check_dependencies(&steps)?;
    Ok(steps)
}

/// What would run, as a Markdown list, so that a misreading shows before the plan is approved.
pub fn describe(steps: &[Step]) -> String {
    let line = |step: &Step| {
        let after: Vec<String> = step.depends_on.iter().map(u32::to_string).collect();
        let when = match (step.is_done, after.is_empty()) {
            (true, _) => "already done".to_owned(),
            (false, true) => "at once".to_owned(),
            (false, false) => format!("after {}", after.join(", ")),
        };
        format!(
            "\n- Step {}, {}, {when}: {}",
            step.number,
            step.role,
            text::excerpt(&step.title, 60)
        )
    };
    match steps.len() {
        0 => "It has no numbered steps, so it will run in the conversation.".to_owned(),
        1 => format!("It has 1 step.{}", line(&steps[0])),
        count => format!(
            "It has {count} steps.{}",
            steps.iter().map(line).collect::<String>()
        ),
    }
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
