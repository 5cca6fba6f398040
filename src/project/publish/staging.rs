//! Building out of sight, then replacing the output folders whole.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Renderer, write_file};
use crate::error::{Error, IoContext, Result, invalid};
use crate::sys::files::{read_if_present, try_lock};
use crate::sys::store::off_thread;

/// Lists the files of an output folder, so that they can be told from the user's.
const MANIFEST: &str = ".pi-bosun-files";

/// File managers leave these in the folders that they show.
const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

/// Holds the lock and the builds. It is beside the outputs, as a rename cannot cross disks.
const WORK_FOLDER: &str = ".pi-bosun-publish";
const BUILD_PREFIX: &str = "build-";
const LOCK_RETRY: Duration = Duration::from_millis(50);

/// The folders that the user sees.
#[derive(Clone)]
pub struct Destination {
    /// The Markdown tree.
    pub source: PathBuf,
    /// The site.
    pub site: PathBuf,
}

/// A scratch folder, and the sole right to publish a project. Dropping it gives up both.
pub struct Staging {
    scratch: TempDir,
    destination: Destination,
    _lock: File,
}

impl Staging {
    /// Waits until nobody else publishes the project at `root`.
    pub async fn wait_for_turn(root: &Path) -> Result<Self> {
        loop {
            let root = root.to_owned();
            if let Some(staging) = off_thread(move || Self::try_begin(&root)).await? {
                return Ok(staging);
            }
            tokio::time::sleep(LOCK_RETRY).await;
        }
    }

    /// Room for anything that is not published.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Where the Markdown tree is built.
    pub fn source(&self) -> PathBuf {
        self.scratch().join("source")
    }

    /// Where `renderer` builds the site. Each has its own folder, so that a fallback starts clean.
    pub fn site_by(&self, renderer: Renderer) -> PathBuf {
        self.scratch().join(match renderer {
            Renderer::Retype => "retype-site",
            Renderer::BuiltIn => "built-in-site",
        })
    }

    /// Puts the Markdown tree and `built_site` in place, or on failure neither.
    pub fn install(&self, built_site: &Path) -> Result<Destination> {
        let Destination { source, site } = &self.destination;
        let mut moves = Vec::new();
        for (built, output) in [(self.source(), source), (built_site.to_owned(), site)] {
            mark_generated(&built)?;
            if output.exists() {
                moves.push((output.clone(), built.with_extension("replaced")));
            }
            moves.push((built, output.clone()));
        }
        // Again, as a build can take minutes.
        self.destination.check_replaceable()?;
        rename_all_or_none(&moves)?;
        Ok(self.destination.clone())
    }

    fn try_begin(root: &Path) -> Result<Option<Self>> {
        let docs = root.join("docs");
        fs::create_dir_all(&docs).while_trying_to("create", &docs)?;
        let real = |path: &Path| path.canonicalize().while_trying_to("find", path);
        if !real(&docs)?.starts_with(real(root)?) {
            return Err(in_the_way(&docs, "links to a folder outside the project"));
        }

        let work = docs.join(WORK_FOLDER);
        let (lock, ignore) = (work.join("lock"), work.join(".gitignore"));
        for path in [&work, &lock, &ignore] {
            refuse_symlink(path)?;
        }
        fs::create_dir_all(&work).while_trying_to("create", &work)?;
        let Some(lock) = try_lock(&lock)? else {
            return Ok(None);
        };
        write_file(&ignore, "*\n")?;
        remove_abandoned_builds(&work);

        let destination = Destination {
            source: docs.join(".retype-src"),
            site: docs.join(".retype"),
        };
        destination.check_replaceable()?;
        let scratch = TempDir::with_prefix_in(BUILD_PREFIX, &work);
        Ok(Some(Self {
            scratch: scratch.while_trying_to("write in", &work)?,
            destination,
            _lock: lock,
        }))
    }
}

impl Destination {
    fn check_replaceable(&self) -> Result<()> {
        for folder in [&self.source, &self.site] {
            refuse_symlink(folder)?;
            if folder.exists() && !folder.is_dir() {
                return Err(in_the_way(folder, "is not a folder"));
            }
            if folder.exists() {
                refuse_foreign_files(folder)?;
            }
        }
        Ok(())
    }
}

fn refuse_symlink(path: &Path) -> Result<()> {
    if path.is_symlink() {
        return Err(in_the_way(path, "is a symbolic link"));
    }
    Ok(())
}

fn refuse_foreign_files(folder: &Path) -> Result<()> {
    let manifest = read_if_present(&folder.join(MANIFEST))?.unwrap_or_default();
    let generated: BTreeSet<_> = manifest.lines().collect();
    let files = files_in(folder)?;
    match files.iter().find(|file| !generated.contains(file.as_str())) {
        Some(file) => Err(in_the_way(
            folder,
            &format!("holds {file}, which pi-bosun did not write"),
        )),
        None => Ok(()),
    }
}

fn in_the_way(path: &Path, problem: &str) -> Error {
    invalid(format!(
        "Nothing was published: {} {problem}. Move or delete it, then publish again.",
        path.display()
    ))
}

fn mark_generated(folder: &Path) -> Result<()> {
    write_file(&folder.join(".gitignore"), "*\n")?;
    write_file(&folder.join(MANIFEST), files_in(folder)?.join("\n"))
}

/// The relative paths of all that is under `folder`, bar folders, litter and the manifest.
fn files_in(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.map_err(Into::into).while_trying_to("list", folder)?;
        let name = entry.file_name().to_string_lossy();
        if entry.file_type().is_dir() || name == MANIFEST || LITTER.contains(&&*name) {
            continue;
        }
        let relative = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        files.push(relative.to_string_lossy().replace('\\', "/"));
    }
    Ok(files)
}

fn rename_all_or_none(moves: &[(PathBuf, PathBuf)]) -> Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(error) = fs::rename(from, to) {
            for (from, to) in moves[..done].iter().rev() {
                fs::rename(to, from).ok();
            }
            return Err(error).while_trying_to("move", from);
        }
    }
    Ok(())
}

/// Clears up after publishers that were killed. The lock shows that none is running.
fn remove_abandoned_builds(work: &Path) {
    for entry in fs::read_dir(work).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(BUILD_PREFIX)
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_move_undoes_those_before_it() {
        let folder = TempDir::new().unwrap();
        let at = |name: &str| folder.path().join(name);
        write_file(&at("site/index.html"), "old").unwrap();
        let moves = [(at("site"), at("replaced")), (at("missing"), at("site"))];
        assert!(rename_all_or_none(&moves).is_err());
        assert_eq!(files_in(folder.path()).unwrap(), ["site/index.html"]);
    }
}
