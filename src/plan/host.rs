//! The reviewer's side, which needs nothing but the files: for the command line and for hosts.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::{self, ACTIVE, Folder, PLAN, ROOT, STATUS, TASKS, WALKTHROUGH};
use super::status::{Phase, Status, Verdict, Written, fields_of};
use super::steps;
use crate::error::{ErrorKind, Result, invalid};
use crate::pi::paths;
use crate::sys::store;

/// The plans of one project.
#[derive(Clone)]
pub struct Host {
    root: PathBuf,
}

/// What `active.json` says, and the files that it leads to.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Active {
    /// The session's folder.
    pub artifact_dir: PathBuf,
    /// Where its plan is.
    #[serde(flatten)]
    pub status: Status,
    /// The text of `plan.md`.
    pub plan: Option<String>,
    /// The text of `tasks.md`.
    pub tasks: Option<String>,
    /// The text of `walkthrough.md`.
    pub walkthrough: Option<String>,
}

/// What a reviewer has read, as far as they say. A verdict is refused if another is under review.
#[derive(Deserialize, clap::Args)]
#[serde(rename_all = "camelCase")]
pub struct Seen {
    /// Only if this is the plan that awaits review
    #[arg(long = "plan", value_name = "ID")]
    plan_id: Option<String>,
    /// Only if this is its revision
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
}

impl Host {
    /// The host of the nearest folder, from `cwd` up, that has had a plan. Else that of `cwd`.
    pub fn find(cwd: &Path, home: &Path) -> Self {
        let mut roots = paths::project_folders(cwd, home)
            .into_iter()
            .map(|folder| folder.join(ROOT));
        let root = roots.find(|root| root.join(ACTIVE).exists());
        Self {
            root: root.unwrap_or_else(|| cwd.join(ROOT)),
        }
    }

    /// The one file to watch.
    pub fn active_file(&self) -> PathBuf {
        self.root.join(ACTIVE)
    }

    /// The plan that changed last, if there has been one.
    pub fn active(&self) -> Result<Option<Active>> {
        let path = self.active_file();
        let Some(file) = folder::read(&path)? else {
            return Ok(None);
        };
        let active: Active = folder::from_json(&file.text).map_err(|error| error.reading(&path))?;
        let folder = self.folder_of(&active);
        let text_of = |name| -> Result<_> { Ok(folder.read(name)?.map(|file| file.text)) };
        Ok(Some(Active {
            artifact_dir: folder.path(),
            status: active.status,
            plan: text_of(PLAN)?,
            tasks: text_of(TASKS)?,
            walkthrough: text_of(WALKTHROUGH)?,
        }))
    }

    /// Writes a verdict on the active plan, and returns the status that it was for.
    pub fn judge(&self, verdict: &Verdict, seen: &Seen) -> Result<Status> {
        let none = || ErrorKind::NotFound.because("No plan has been started in this project.");
        let active = self.active()?.ok_or_else(none)?;
        if active.status.phase != Phase::ReviewPending {
            return Err(invalid(format!(
                "No plan awaits review. {}",
                active.status.describe()
            )));
        }
        let Status {
            plan_id, revision, ..
        } = &active.status;
        if seen.plan_id.as_ref().is_some_and(|seen| seen != plan_id)
            || seen.revision.is_some_and(|seen| seen != *revision)
        {
            return Err(invalid(format!(
                "The one that awaits review is revision {revision} of the plan {plan_id}. Read that first."
            )));
        }
        if matches!(verdict, Verdict::Approved { .. }) {
            steps::parse(active.plan.as_deref().unwrap_or_default())?;
        }
        let status = Status {
            reason: None,
            ..active.status.clone()
        };
        let mut fields = status.to_fields();
        fields.extend(fields_of(verdict));
        self.folder_of(&active)
            .write(STATUS, store::pretty_json(&fields))?;
        Ok(active.status)
    }

    /// Whether the verdict in the active plan's `status.json` has yet to be answered.
    pub fn has_open_verdict(&self, active: &Active) -> Result<bool> {
        let written = self
            .folder_of(active)
            .read(STATUS)?
            .map(|file| Written::parse(&file.text));
        Ok(matches!(
            written.map(|written| written?.verdict()),
            Some(Ok(Some(_)))
        ))
    }

    /// Only the last part of the path is taken, since the project may have been moved, or be
    /// mounted elsewhere than where Pi sees it.
    fn folder_of(&self, active: &Active) -> Folder {
        let path = active.artifact_dir.to_string_lossy();
        let slug = path.rsplit(['/', '\\']).next().unwrap_or_default();
        Folder::new(self.root.clone(), slug.trim_start_matches('.').to_owned())
    }
}

impl Active {
    /// What a person wants to know: the state, and the file that matters in it.
    pub fn describe(&self) -> String {
        let shown = match self.status.phase {
            Phase::ReviewPending => &self.plan,
            Phase::Executing => &self.tasks,
            Phase::Inert => &self.walkthrough,
            Phase::Researching | Phase::PlanDrafting => &None,
        };
        let under_review = self
            .plan
            .as_ref()
            .filter(|_| self.status.phase == Phase::ReviewPending);
        let steps = under_review.map(|plan| {
            steps::parse(plan).map_or_else(|error| error.message, |steps| steps::describe(&steps))
        });
        super::guidance::paragraphs(&[
            shown.as_deref().unwrap_or_default(),
            &steps.unwrap_or_default(),
            &format!(
                "{}\nPlan: {}\nFiles: {}",
                self.status.describe(),
                self.status.plan_id,
                self.artifact_dir.display()
            ),
        ])
    }
}
