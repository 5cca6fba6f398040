//! The `transfer` tool: files from a chat to Pi's machine, and links the other way.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::download::{self, Existing};
use super::{Session, fetch};
use crate::broker::block::Block;
use crate::broker::link::Call;
use crate::error::{Result, invalid};
use crate::sys::{files, text};

const MAX_PATHS: usize = 100;
const PARALLEL_DOWNLOADS: usize = 4;

/// The arguments of a `transfer` call.
#[derive(Deserialize)]
pub struct TransferArguments {
    paths: Vec<String>,
    files: Option<Vec<ChatFile>>,
    overwrite: Option<bool>,
}

#[derive(Deserialize)]
struct ChatFile {
    download_url: String,
}

/// One call. Pi runs [`Transfer::download`] for each destination under its lock on that file,
/// and then [`Transfer::finish`].
pub struct Transfer {
    session: Arc<Session>,
    arguments: TransferArguments,
    /// Each path, made absolute.
    paths: Vec<PathBuf>,
    downloaded: Mutex<Vec<Value>>,
    slots: Semaphore,
    aborted: CancellationToken,
}

impl TransferArguments {
    /// Reads the arguments, and checks that they fit together.
    pub fn parse(arguments: &Map<String, Value>) -> Result<Self> {
        let mut files = arguments
            .get("files")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        // ChatGPT's mobile apps send such text in place of a file.
        if let Some(text) = files.find_map(Value::as_str) {
            return Err(invalid(format!(
                "`files` holds the text `{}`, not a file with a `download_url`. Nothing was written. Ask the user to attach the file again, in ChatGPT on the web.",
                text::headline(text),
            )));
        }
        let parsed = Self::deserialize(arguments)
            .map_err(|error| invalid(format!("Invalid `transfer`: {error}.")))?;
        let path_count = parsed.paths.len();
        if !(1..=MAX_PATHS).contains(&path_count) || parsed.paths.iter().any(String::is_empty) {
            return Err(invalid(format!(
                "`paths` must hold 1 to {MAX_PATHS} paths."
            )));
        }
        match &parsed.files {
            Some(files) if files.len() != path_count => Err(invalid(format!(
                "There are {path_count} `paths` and {} `files`. Give one path for each file.",
                files.len()
            ))),
            _ => Ok(parsed),
        }
    }
}

/// Cuts each signed link in a `transfer` call down to its origin, since Pi saves and shows arguments.
pub fn hide_download_links(call: &mut Call) {
    if call.name == "transfer" {
        call.arguments
            .get_mut("files")
            .into_iter()
            .for_each(hide_links);
    }
}

/// A malformed call may have its link anywhere, even inside other text.
fn hide_links(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(hide_links),
        Value::Object(fields) => fields.values_mut().for_each(hide_links),
        Value::String(text) if text.contains("://") || text.contains('?') => {
            let origin = Url::parse(text).map(|url| fetch::origin_of(&url));
            *text = origin.unwrap_or_default() + "/…";
        }
        _ => {}
    }
}

impl Transfer {
    /// Prepares the call `call_id`, with the arguments that Pi's hooks let through.
    pub fn new(
        session: Arc<Session>,
        call_id: &str,
        arguments: &Map<String, Value>,
    ) -> Result<Self> {
        let mut arguments = TransferArguments::parse(arguments)?;
        let cwd = PathBuf::from(session.cwd());
        let paths: Vec<PathBuf> = arguments
            .paths
            .iter()
            .map(|path| resolve(path, &cwd))
            .collect();
        if arguments.files.is_some() {
            let sent = session
                .original_call(call_id)
                .ok_or_else(|| invalid("Only a chat can send files, through the broker."))?;
            arguments.files = TransferArguments::parse(&sent.arguments)?
                .files
                .filter(|files| files.len() == paths.len());
            if arguments.files.is_none() {
                return Err(invalid("An extension changed the number of files."));
            }
            if let Some(index) =
                (0..paths.len()).find(|index| paths[..*index].contains(&paths[*index]))
            {
                return Err(invalid(format!(
                    "`paths` names {} twice.",
                    arguments.paths[index]
                )));
            }
        }
        Ok(Self {
            session,
            arguments,
            downloaded: Mutex::new(vec![Value::Null; paths.len()]),
            paths,
            slots: Semaphore::new(PARALLEL_DOWNLOADS),
            aborted: CancellationToken::new(),
        })
    }

    /// The files that will be written. An export has none.
    pub fn destinations(&self) -> &[PathBuf] {
        if self.arguments.files.is_some() {
            &self.paths
        } else {
            &[]
        }
    }

    /// Downloads the file for destination `index`. A failure is part of the result.
    pub async fn download(&self, index: usize) {
        let link = &self.arguments.files.as_deref().unwrap_or_default()[index].download_url;
        let existing = if self.arguments.overwrite == Some(true) {
            Existing::Replace
        } else {
            Existing::Keep
        };
        let save = async {
            let _slot = self.slots.acquire().await;
            download::save(link, &self.paths[index], existing, &self.session.settings).await
        };
        let path = &self.paths[index];
        self.downloaded.lock()[index] = match self.aborted.run_until_cancelled(save).await {
            Some(Ok(bytes)) => json!({ "path": path, "bytes": bytes }),
            Some(Err(error)) => json!({ "path": path, "error": error.message }),
            None => {
                json!({ "path": path, "error": "The download was cancelled. The path is as it was." })
            }
        };
    }

    /// Stops the downloads that are under way.
    pub fn abort(&self) {
        self.aborted.cancel();
    }

    /// The result, in the form of a Pi tool's.
    pub async fn finish(&self) -> Result<Value> {
        let (details, is_error) = if self.arguments.files.is_some() {
            let files = self.downloaded.lock().clone();
            let is_error = files.iter().any(|file| file.get("bytes").is_none());
            (json!({ "files": files }), is_error)
        } else {
            let mut resources = Vec::new();
            for (given, path) in self.arguments.paths.iter().zip(&self.paths) {
                resources.push(match given.starts_with("chappie://") {
                    true => self.session.resources.link(given)?,
                    false => self.session.resources.offer_file(path).await?,
                });
            }
            (json!({ "resources": resources }), false)
        };
        Ok(json!({ "content": [Block::json(&details)], "details": details, "isError": is_error }))
    }
}

fn resolve(path: &str, cwd: &Path) -> PathBuf {
    cwd.join(files::expand_home(Path::new(path)))
        .components()
        .collect()
}
