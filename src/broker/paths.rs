//! Where the broker's files are, in Pi's agent directory.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// Pi's agent directory, as an absolute path.
#[derive(Clone)]
pub struct Paths(PathBuf);

impl Paths {
    /// The paths under `agent_dir`.
    pub fn new(agent_dir: &Path) -> Self {
        Self(std::path::absolute(agent_dir).unwrap_or_else(|_| agent_dir.to_owned()))
    }

    /// The user's settings.
    pub fn settings(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    pub(super) fn global_agents(&self) -> PathBuf {
        self.0.join("AGENTS.md")
    }

    pub(super) fn bindings(&self) -> PathBuf {
        self.0.join("chappie.state.json")
    }

    pub(super) fn token(&self) -> PathBuf {
        self.0.join("chappie.token")
    }

    pub(super) fn journal(&self) -> PathBuf {
        self.0.join("chappie.journal")
    }

    pub(super) fn lock(&self) -> PathBuf {
        self.journal().join("lock")
    }

    pub(super) fn socket(&self) -> PathBuf {
        if cfg!(windows) {
            pipe_name(&self.0.to_string_lossy()).into()
        } else {
            self.0.join("chappie.sock")
        }
    }
}

/// Named pipes share one namespace, so the name stands for the folder however it is spelled.
fn pipe_name(agent_dir: &str) -> String {
    let digest = Sha256::digest(agent_dir.to_lowercase().replace('\\', "/"));
    format!(r"\\.\pipe\chappie-{}", hex::encode(&digest[..8]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_name_ignores_case_and_slashes() {
        assert_eq!(pipe_name(r"C:\Users\A"), pipe_name("c:/users/a"));
        assert_eq!(pipe_name("abc"), r"\\.\pipe\chappie-ba7816bf8f01cfea");
    }
}
