//! Finding a Retype that the user installed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Retype;
use crate::error::{ErrorKind, Result};
use crate::pi::paths;
use crate::sys::process::run::SearchPath;
use crate::sys::store::off_thread;

const PROBE_LIMIT: Duration = Duration::from_secs(20);
const LAUNCHER: &str = "node_modules/retypeapp/retype.js";

impl Retype {
    /// Looks in `node_modules` from `root` upward, then on `search_path`.
    ///
    /// An error says why an installation that is there cannot be used.
    pub async fn find(search_path: &OsStr, root: &Path) -> Result<Option<Self>> {
        let search_path = SearchPath::new(search_path, root);
        let start = root.to_owned();
        let Some(package) = off_thread(move || Ok(Package::nearest(&start))).await? else {
            return on_path(&search_path, root).await;
        };
        match package.launch(&search_path).await {
            Ok(retype) => Ok(Some(retype)),
            Err(reason) => on_path(&search_path, root).await?.map(Some).ok_or(reason),
        }
    }
}

/// `retypeapp` in a `node_modules` folder.
struct Package {
    /// The folder that holds `node_modules`.
    owner: PathBuf,
    is_in_repository: bool,
}

impl Package {
    fn nearest(root: &Path) -> Option<Self> {
        let owner = root
            .ancestors()
            .find(|folder| folder.join(LAUNCHER).is_file())?;
        Some(Self {
            owner: owner.to_owned(),
            is_in_repository: paths::git_root(owner).is_some(),
        })
    }

    async fn launch(&self, search_path: &SearchPath) -> Result<Retype> {
        let launcher = self.owner.join(LAUNCHER);
        let not_run = |reason: &str| {
            ErrorKind::Spawn.because(format!("{} was not run: {reason}.", launcher.display()))
        };
        // Cloning a project is no consent to run its code, while installing its packages is.
        if self.is_in_repository {
            match self.is_tracked(search_path).await {
                Some(false) => {}
                Some(true) => return Err(not_run("its node_modules came with the repository")),
                None => return Err(not_run("git could not say if it came with the repository")),
            }
        }
        let node = search_path.find("node").await;
        let node = node.ok_or_else(|| not_run("node is not on PATH"))?;
        Ok(Retype(node.with_script(&launcher)))
    }

    async fn is_tracked(&self, search_path: &SearchPath) -> Option<bool> {
        let git = search_path.find("git").await?;
        // The settings stop git itself from running anything that the project names.
        let args = [
            "-c",
            "core.fsmonitor=false",
            "-c",
            "safe.bareRepository=explicit",
            "ls-files",
            ":(icase)node_modules",
        ];
        let outcome = git.run(&args, &self.owner, PROBE_LIMIT).await.ok()?;
        outcome.is_success.then_some(!outcome.stdout.is_empty())
    }
}

async fn on_path(search_path: &SearchPath, root: &Path) -> Result<Option<Retype>> {
    let Some(command) = search_path.find("retype").await else {
        return Ok(None);
    };
    // A Python tool that rewrites source files has the same name.
    let outcome = command.run(&["--info"], root, PROBE_LIMIT).await?;
    let is_retype = outcome.is_success && outcome.stdout.contains("Retype v");
    Ok(is_retype.then_some(Retype(command)))
}
