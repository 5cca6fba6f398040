//! The files of one session's plan, under `.pi/context-optimizer/`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::state::State;
use super::status::fields_of;
use crate::error::{ErrorKind, IoContext, Result};
use crate::sys::store::{self, Change, Fields, Lock, Snapshot, Stamp};
use crate::sys::{codes, files};

pub const ROOT: &str = ".pi/context-optimizer";
/// The one file that is beside the sessions' folders.
pub const ACTIVE: &str = "active.json";
pub const STATUS: &str = "status.json";
pub const PLAN: &str = "plan.md";
pub const TASKS: &str = "tasks.md";
pub const WALKTHROUGH: &str = "walkthrough.md";
pub const STEP_RESULTS: &str = "step-results";
pub const KNOWLEDGE: &str = "knowledge";
const STATE: &str = "state.json";
const ARCHIVE: &str = "archive";
const AD_HOC: &str = "ad-hoc";
const MAX_FILE_BYTES: u64 = 8 << 20;

/// A session's folder. It need not exist.
#[derive(Clone)]
pub struct Folder {
    pub root: PathBuf,
    slug: String,
}

/// Keeps other processes from running the plan in a folder, until it is dropped.
pub struct Claim {
    _lock: File,
}

impl Folder {
    pub fn new(root: PathBuf, slug: String) -> Self {
        Self { root, slug }
    }

    /// Creates and claims the folder of the session that is saved in `session_file`. Sessions with
    /// no file share a name, so each of those that run at once gets a number.
    pub fn claim(cwd: &Path, session_file: Option<&Path>) -> Result<(Self, Claim)> {
        let slugs: Vec<String> = match session_file {
            Some(file) => vec![slug_of(file)],
            None => {
                let numbered = (2..100).map(|number| format!("{AD_HOC}-{number}"));
                [AD_HOC.to_owned()].into_iter().chain(numbered).collect()
            }
        };
        for slug in slugs {
            let folder = Self::new(cwd.join(ROOT), slug);
            folder.prepare()?;
            if let Some(lock) = files::try_lock(&folder.file(".lock"))? {
                return Ok((folder, Claim { _lock: lock }));
            }
        }
        Err(ErrorKind::Busy.because(
            "This session is open in another Pi, which has its plan. Go on there, or close it and try again.",
        ))
    }

    pub fn path(&self) -> PathBuf {
        self.root.join(&self.slug)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    pub fn read(&self, name: &str) -> Result<Option<Snapshot>> {
        read(&self.file(name))
    }

    pub fn has_state(&self) -> bool {
        self.file(STATE).exists()
    }

    pub fn load_state(&self) -> Result<State> {
        let parse = |file: Snapshot| {
            let mut fields: Fields = from_json(&file.text)?;
            store::check_version(&fields)?;
            fields.shift_remove(store::VERSION_KEY);
            State::deserialize(&fields)
                .map_err(|error| ErrorKind::Unreadable.because(error.to_string()))
        };
        let state = self.read(STATE)?.map(parse).transpose();
        Ok(state
            .map_err(|error| error.reading(&self.file(STATE)))?
            .unwrap_or_default())
    }

    pub fn save_state(&self, state: &State) -> Result<()> {
        let mut fields =
            Fields::from_iter([(store::VERSION_KEY.to_owned(), store::VERSION.into())]);
        fields.extend(fields_of(state));
        self.write(STATE, store::pretty_json(&fields))
    }

    /// Replaces one file, whatever it holds now.
    pub fn write(&self, name: &str, text: String) -> Result<()> {
        self.commit(&[self.change(name, Stamp::of(&self.file(name)), text)])
    }

    /// A change that fails if the file is no longer in the state `base`.
    pub fn change(&self, name: &str, base: Option<Stamp>, text: String) -> Change {
        Change {
            name: format!("{}/{name}", self.slug),
            base,
            text: Some(text),
        }
    }

    pub fn commit(&self, changes: &[Change]) -> Result<()> {
        self.prepare()?;
        Lock::acquire(&self.root)?.commit(changes)
    }

    /// Makes `active.json` name this folder, and say `status`.
    pub fn make_active(&self, status: Fields) -> Result<()> {
        let mut fields =
            Fields::from_iter([("artifactDir".to_owned(), serde_json::json!(self.path()))]);
        fields.extend(status);
        // Every session in the project writes it, so its state is taken under the lock.
        let lock = Lock::acquire(&self.root)?;
        lock.commit(&[Change {
            name: ACTIVE.to_owned(),
            base: Stamp::of(&self.root.join(ACTIVE)),
            text: Some(store::pretty_json(&fields)),
        }])
    }

    /// Moves the files of the plan `id` out of the next one's way.
    pub fn archive(&self, id: &str) -> Result<()> {
        // A cloned repository may supply the id, and a link of that name.
        let mut archive = self.file(ARCHIVE).join(id);
        if id.is_empty() || !id.chars().all(char::is_alphanumeric) || archive.is_symlink() {
            archive = self.file(ARCHIVE).join(codes::random());
        }
        for name in [PLAN, TASKS, WALKTHROUGH, STEP_RESULTS] {
            let (from, to) = (self.file(name), archive.join(name));
            if from.symlink_metadata().is_ok() {
                fs::create_dir_all(&archive)
                    .and_then(|()| fs::rename(&from, &to))
                    .while_trying_to("move", &from)?;
            }
        }
        Ok(())
    }

    /// Keeps the result `name`, if there is one, under a name that does not mean "done".
    pub fn withdraw_result(&self, name: &str) -> Result<()> {
        let path = self.file(STEP_RESULTS).join(name);
        match path.exists() {
            true => fs::rename(&path, path.with_extension("withdrawn.md"))
                .while_trying_to("move", &path),
            false => Ok(()),
        }
    }

    /// Also mends the folder after a `git clean`.
    fn prepare(&self) -> Result<()> {
        let path = self.path();
        // A link in a cloned repository could lead to any folder of the user's.
        let inner = [ARCHIVE, KNOWLEDGE, ".lock"].map(|name| self.file(name));
        if let Some(link) = [&self.root, &path]
            .into_iter()
            .chain(&inner)
            .find(|path| path.is_symlink())
        {
            return Err(ErrorKind::Unreadable.because(format!(
                "{} is a symbolic link, and those are not followed.",
                link.display()
            )));
        }
        fs::create_dir_all(&path).while_trying_to("create", &path)?;
        let ignore_file = self.root.join(".gitignore");
        if ignore_file.symlink_metadata().is_err() {
            fs::write(&ignore_file, "*\n").while_trying_to("write", &ignore_file)?;
        }
        Ok(())
    }
}

/// Reads one of a plan's files, if it is there.
pub fn read(path: &Path) -> Result<Option<Snapshot>> {
    Snapshot::read(path, MAX_FILE_BYTES).map_err(|error| error.reading(path))
}

/// An error holds only the cause.
pub fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    T::deserialize(store::parse_json(text)?)
        .map_err(|error| ErrorKind::Unreadable.because(error.to_string()))
}

fn slug_of(session_file: &Path) -> String {
    let name = session_file
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "._-".contains(character);
    let name = name.replace(|character| !is_plain(character), "_");
    let stem = name.strip_suffix(".jsonl").or(name.strip_suffix(".json"));
    match stem.unwrap_or(&name).trim_start_matches('.') {
        "" => "session".to_owned(),
        slug => slug.to_owned(),
    }
}
