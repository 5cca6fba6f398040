//! Whether a project is in team mode, and which of its files would steer agents.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::pi::paths;
use crate::sys::files;
use crate::sys::store::{Fields, ListFile};

/// The project's files that count only once a person trusts it. Each is the nearest of its name.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProjectFiles {
    /// What onboarding wrote about the user and the project.
    pub profile: Option<PathBuf>,
    /// A module that exports a `PipaConfig`.
    pub config: Option<PathBuf>,
    /// A folder of roles.
    pub teammates: Option<PathBuf>,
    /// Rules for every teammate.
    pub rules: Option<PathBuf>,
}

/// What `/team on` and `/team off` have said about one project.
pub struct Memory {
    file: ListFile,
    project: PathBuf,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Choice {
    project: PathBuf,
    is_on: bool,
    #[serde(flatten)]
    unknown: Fields,
}

impl ProjectFiles {
    /// Looks from `cwd` up to the project's root.
    pub fn find(cwd: &Path, home: &Path) -> Self {
        let folders = paths::project_folders(cwd, home);
        let nearest = |name: &str| {
            folders
                .iter()
                .map(|folder| folder.join(".pi").join(name))
                .find(|path| path.exists())
        };
        Self {
            profile: nearest("PROFILE.md"),
            config: nearest("pipa.config.ts"),
            teammates: nearest("teammates"),
            rules: nearest("SYSTEM_AGENTS.md"),
        }
    }
}

impl Memory {
    /// The choice for the git repository that holds `cwd`, or else for `cwd` itself.
    pub fn new(agent_dir: &Path, cwd: &Path) -> Self {
        Self {
            file: ListFile::new(
                files::expand_home(agent_dir)
                    .join("bosun")
                    .join("team-mode.json"),
            ),
            project: files::real_path(paths::git_root(cwd).unwrap_or(cwd)),
        }
    }

    /// On, off, or never said.
    pub fn recall(&self) -> Result<Option<bool>> {
        let choices: Vec<Choice> = self.file.read()?;
        Ok(choices
            .iter()
            .find(|choice| choice.project == self.project)
            .map(|choice| choice.is_on))
    }

    /// Keeps a new choice.
    pub fn remember(&self, is_on: bool) -> Result<()> {
        self.file.update(|choices: &mut Vec<Choice>| {
            match choices
                .iter_mut()
                .find(|choice| choice.project == self.project)
            {
                Some(choice) => choice.is_on = is_on,
                None => choices.push(Choice {
                    project: self.project.clone(),
                    is_on,
                    unknown: Fields::new(),
                }),
            }
            Ok(())
        })
    }
}
