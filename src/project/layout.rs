//! Where a project keeps its docs and its backlog.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::import;
use super::kind::{Kind, PIPA_BACKLOG};
use crate::pi::paths;
use crate::sys::files;

const DOCS: &str = ".pi/docs";
const BACKLOG: &str = ".context/project/backlog";
const PIPA_DOCS: &str = "docs/entries.json";

/// What the search for a project starts from.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    /// The working directory, absolute.
    pub cwd: PathBuf,
    /// The user's home folder.
    pub home: PathBuf,
    /// `BACKLOG_BASE_DIR`: absolute, or relative to the project's root.
    pub backlog_dir: Option<PathBuf>,
}

/// The folders of one project.
#[derive(Clone, PartialEq)]
pub struct Layout {
    /// The folder that holds the others.
    pub root: PathBuf,
    backlog_dir: PathBuf,
}

impl Place {
    /// The place of `cwd`, by this process's environment.
    pub fn of(cwd: PathBuf) -> Self {
        Self {
            cwd,
            home: std::env::home_dir().unwrap_or_default(),
            backlog_dir: std::env::var_os("BACKLOG_BASE_DIR").map(PathBuf::from),
        }
    }
}

impl Layout {
    /// The nearest folder, up to the git root, that already has docs or a backlog. Else `cwd`.
    pub fn find(place: &Place) -> Self {
        let given = place
            .backlog_dir
            .as_deref()
            .filter(|path| !path.as_os_str().is_empty());
        let backlog_dir = given.map_or_else(|| BACKLOG.into(), files::expand_home);
        let at = |root: &Path| Self {
            root: root.to_owned(),
            backlog_dir: backlog_dir.clone(),
        };
        let mut candidates = paths::project_folders(&place.cwd, &place.home)
            .into_iter()
            .map(at);
        candidates
            .find(Self::has_data)
            .unwrap_or_else(|| at(&place.cwd))
    }

    /// The folder of a collection.
    pub fn folder(&self, kind: Kind) -> PathBuf {
        let folder = match kind {
            Kind::Docs => self.root.join(DOCS),
            Kind::Backlog => self.root.join(&self.backlog_dir),
        };
        files::normalize(&folder)
    }

    /// The one file in which Pipa kept a collection.
    pub fn pipa_file(&self, kind: Kind) -> PathBuf {
        match kind {
            Kind::Docs => self.root.join(PIPA_DOCS),
            Kind::Backlog => self.folder(kind).join(PIPA_BACKLOG),
        }
    }

    fn has_data(&self) -> bool {
        self.folder(Kind::Docs).is_dir()
            || (self.backlog_dir.is_relative() && self.folder(Kind::Backlog).is_dir())
            || import::holds_pipa_docs(&self.pipa_file(Kind::Docs))
    }
}
