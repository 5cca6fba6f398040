//! What a step's teammate is told, and what the main agent hears at the end.

use crate::team::crew::batch::{self, Batch, Job, Standing, StepStanding, StepStatus};
use crate::team::crew::work::quote_report;
use crate::team::tasks::Graph;

/// What the quoted reports share between them. Each names the file that has all of it.
const RESULTS_BYTES: usize = 48 << 10;
const SUMMARY_BYTES: usize = 24 << 10;

/// What is added to the prompt of the teammate for `job`.
pub fn briefing(batch: &Batch, job: &Job, graph: &Graph<'_>, failure: Option<&str>) -> String {
    let mut text = format!("\n\n{}", batch.briefing);
    let prerequisites = job
        .after
        .iter()
        .filter_map(|number| graph.get(&batch::task_id(*number)));
    for task in prerequisites.filter(|task| task.artifact_file.is_some()) {
        let report = quote_report(task, RESULTS_BYTES / job.after.len());
        text += &format!("\n\n<result>\n{} is done. {report}\n</result>", task.name);
    }
    if let Some(failure) = failure {
        text += &format!(
            "\n\nAn earlier attempt at your step failed, and may have left changes behind. The cause: {failure}"
        );
    }
    text
}

/// The letter that ends a batch.
pub fn summary(batch: &Batch, standing: &Standing, graph: &Graph<'_>) -> String {
    let total = standing.steps.len();
    let is_done = |step: &&StepStanding| step.status == StepStatus::Done;
    let (done, open): (Vec<_>, Vec<_>) = standing.steps.iter().partition(is_done);
    let advice = match open.is_empty() {
        true => &batch.after_success,
        false => &batch.after_failure,
    };
    let describe = |step: &StepStanding| {
        let task = graph.get(&batch::task_id(step.number))?;
        let outcome = match (step.status, &step.reason) {
            (StepStatus::Done, _) if task.artifact_file.is_none() => "Done.".to_owned(),
            (StepStatus::Done, _) => format!("Done. {}", quote_report(task, SUMMARY_BYTES / total)),
            (_, Some(reason)) => format!("Failed: {reason}"),
            (_, None) => "Not started.".to_owned(),
        };
        Some(format!("\n\n{}\n{outcome}", task.name))
    };
    let heading = format!(
        "{} of the plan's {total} steps are done. {advice}",
        done.len()
    );
    heading
        + &open
            .into_iter()
            .chain(done)
            .filter_map(describe)
            .collect::<String>()
}
