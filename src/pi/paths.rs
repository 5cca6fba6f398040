//! Reading a path as Pi's file tools do, and finding the project around one.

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

/// The nearest folder, from `cwd` up, that is a git repository's top.
pub fn git_root(cwd: &Path) -> Option<&Path> {
    // Codex's sandbox puts an empty `.git` in each folder that it may write to, such as `/tmp`.
    let is_top =
        |folder: &&Path| folder.join(".git").is_file() || folder.join(".git/HEAD").exists();
    cwd.ancestors().find(is_top)
}

/// `cwd` and the folders above it that may belong to the same project, nearest first.
pub fn project_folders<'a>(cwd: &'a Path, home: &Path) -> Vec<&'a Path> {
    let git_root = git_root(cwd);
    // `~/.pi` is Pi's own, and the temporary folder is everyone's.
    let is_in_project = |folder: &&Path| match git_root {
        Some(git_root) => folder.starts_with(git_root) && *folder != home,
        None => !home.starts_with(folder) && *folder != std::env::temp_dir(),
    };
    [cwd]
        .into_iter()
        .chain(cwd.ancestors().take_while(is_in_project).skip(1))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_git_folder_makes_no_repository() {
        let top = tempfile::tempdir().unwrap();
        let inner = top.path().join("inner");
        for folder in [top.path(), &inner] {
            std::fs::create_dir_all(folder.join(".git")).unwrap();
        }
        std::fs::write(top.path().join(".git/HEAD"), "").unwrap();
        assert_eq!(git_root(&inner), Some(top.path()));
    }
}
