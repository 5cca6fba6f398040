//! Reading a path as Pi's file tools do.

use std::path::{Path, PathBuf};

use url::Url;

use crate::sys::files;

/// The file that a tool's `path` names: absolute, relative, under `~` or a `file://` URL.
pub fn resolve(path: &str, cwd: &Path) -> PathBuf {
    let url = Url::parse(path)
        .ok()
        .filter(|_| path.starts_with("file://"));
    let path = url
        .and_then(|url| url.to_file_path().ok())
        .unwrap_or_else(|| path.into());
    files::normalize(&cwd.join(files::expand_home(&path)))
}
