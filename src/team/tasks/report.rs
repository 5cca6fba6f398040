//! The report that completing a task leaves behind.

use std::path::{Path, PathBuf};

use super::Task;
use crate::error::{IoContext, Result, invalid};
use crate::sys::{files, text};

/// What a model that writes a report on purpose is held to.
pub const MIN_CHARACTERS: usize = 100;
const EXTENSIONS: [&str; 3] = ["md", "markdown", "txt"];

/// A report that is yet to be written.
pub struct Report {
    /// What was done.
    pub text: String,
    /// A shorter text is refused.
    pub min_characters: usize,
    /// A bare file name. Default: the task's id.
    pub artifact_name: Option<String>,
    /// Whether a file of that name may be replaced.
    pub overwrite: bool,
}

impl Report {
    /// Where it goes in the output folder of `task`, if it is acceptable.
    pub fn path(&self, task: &Task) -> Result<PathBuf> {
        let length = self.text.trim().chars().count();
        let least = self.min_characters;
        if length < least {
            return Err(invalid(format!(
                "`report` needs at least {least} characters, and has {length}. Say what you did, and how you checked it."
            )));
        }
        let default_name = format!("{}.md", task.id);
        // A plan looks for the result of a step by this name.
        let chosen_name = self.artifact_name.as_ref().filter(|_| !task.is_step);
        let name = chosen_name.unwrap_or(&default_name);
        let extension = name
            .rsplit_once('.')
            .map(|(_, extension)| extension.to_lowercase());
        if name.contains(['/', '\\', ':'])
            || !EXTENSIONS.contains(&extension.unwrap_or_default().as_str())
        {
            return Err(invalid(format!(
                "`artifactName` must be a file name with no folder, ending in .md, .markdown or .txt, not \"{}\".",
                text::headline(name)
            )));
        }

        let path = Path::new(&task.output_directory).join(name);
        if path.symlink_metadata().is_ok() && !self.overwrite && *name != default_name {
            return Err(invalid(format!(
                "{} exists. Give another `artifactName`, or set `overwrite`.",
                path.display()
            )));
        }
        Ok(path)
    }

    /// Writes it to its [`Report::path`].
    pub fn write(&self, path: &Path) -> Result<()> {
        let folder = path.with_file_name("");
        std::fs::create_dir_all(&folder).while_trying_to("create", &folder)?;
        files::replace_private(path, self.text.as_bytes())
    }
}
