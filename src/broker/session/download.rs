//! Saving a download so that its target is either whole or untouched.

use std::fs::Metadata;
use std::io::Write;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use tempfile::NamedTempFile;
use tokio::sync::mpsc;

use super::fetch;
use crate::broker::settings::Settings;
use crate::error::{Error, ErrorKind, IoContext, Result};

/// Chunks that may wait for the disk. Each is at most a few hundred kilobytes.
const MAX_UNWRITTEN_CHUNKS: usize = 8;

/// What to do about a file that is already there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Keep,
    Replace,
}

/// A file that is being written beside its target. Dropping it removes it.
struct Staged {
    file: NamedTempFile,
    target: PathBuf,
}

/// Downloads `link` to `path`, and returns its size. Dropping the future leaves `path` as it was.
pub async fn save(link: &str, path: &Path, existing: Existing, settings: &Settings) -> Result<u64> {
    // Through a link, as any other write would go.
    let target = tokio::fs::canonicalize(path)
        .await
        .unwrap_or_else(|_| path.to_owned());
    let replaces = tokio::fs::metadata(&target).await.ok();
    match &replaces {
        Some(metadata) if !metadata.is_file() => {
            return Err(ErrorKind::InvalidInput.because("The path is not a regular file."));
        }
        Some(_) if existing == Existing::Keep => return Err(already_exists()),
        _ => {}
    }

    let limit = settings.max_download_bytes;
    let too_large = || {
        ErrorKind::Limit.because(format!(
            "The file is larger than bosun.broker.maxDownloadBytes, {limit} bytes."
        ))
    };
    let mut response = fetch::open(link, &settings.allowed_download_origins).await?;
    if response.content_length() > Some(limit) {
        return Err(too_large());
    }

    let (chunks, unwritten) = mpsc::channel(MAX_UNWRITTEN_CHUNKS);
    let writing = tokio::task::spawn_blocking(move || Staged::write(target, replaces, unwritten));
    let receive = async move {
        let mut size = 0;
        while let Some(chunk) = response.chunk().await.map_err(fetch::failure)? {
            size += chunk.len() as u64;
            if size > limit {
                return Err(too_large());
            }
            if chunks.send(chunk).await.is_err() {
                break;
            }
        }
        Ok(size)
    };
    let received = receive.await;
    let staged = writing.await.expect("writing does not panic")?;
    let size = received?;
    staged.commit(existing)?;
    Ok(size)
}

impl Staged {
    fn write(
        target: PathBuf,
        replaces: Option<Metadata>,
        mut chunks: mpsc::Receiver<Bytes>,
    ) -> Result<Self> {
        let folder = target.parent().unwrap_or(&target);
        let mut write = || {
            std::fs::create_dir_all(folder)?;
            let mut builder = tempfile::Builder::new();
            // As for any new file, the umask narrows this.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let mut file = builder
                .prefix(".pi-bosun-")
                .suffix(".part")
                .tempfile_in(folder)?;
            if let Some(original) = &replaces {
                file.as_file().set_permissions(original.permissions())?;
            }
            while let Some(chunk) = chunks.blocking_recv() {
                file.write_all(&chunk)?;
            }
            // A power loss must not leave an empty file where the original was.
            if replaces.is_some() {
                file.as_file().sync_all()?;
            }
            Ok(file)
        };
        let file = write().while_trying_to("write", &target)?;
        Ok(Self { file, target })
    }

    fn commit(self, existing: Existing) -> Result<()> {
        let renamed = match existing {
            Existing::Replace => self.file.persist(&self.target),
            Existing::Keep => self.file.persist_noclobber(&self.target),
        };
        match renamed.map(drop).map_err(|failure| failure.error) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                Err(already_exists())
            }
            renamed => renamed.while_trying_to("write", &self.target),
        }
    }
}

fn already_exists() -> Error {
    ErrorKind::InvalidInput
        .because("The file already exists. To replace it, set `overwrite` to true.")
}
