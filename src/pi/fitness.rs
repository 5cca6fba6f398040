//! Whether a part can run in this Pi: one that is too old, or has the extension that the part
//! replaces, stands in its way.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::packages::{self, Extension};
use crate::sys::text;

/// Each part, and the package that it replaces.
const REPLACED: [(&str, &str); 5] = [
    ("acp", "pi-acp-provider"),
    ("broker", "@zetaloop/chappie"),
    ("team", "@aelinrezende/pipa-core"),
    ("plan", "pi-context-optimizer"),
    ("gadgets", "@yceachan/pi-gadget"),
];

/// The Pi that is loading us.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Host {
    version: String,
    oldest_version: String,
    agent_dir: PathBuf,
    cwd: PathBuf,
    /// Pi's command line.
    options: Vec<String>,
    /// The page on moving over.
    guide: PathBuf,
}

/// Why a part does not start.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Obstacle {
    message: String,
    /// It is the project's, so Pi loads it only if the project is trusted.
    needs_trust: bool,
}

/// What keeps `part` from starting, if anything does.
pub fn obstacle(part: &str, host: &Host) -> Option<Obstacle> {
    if is_older(&host.version, &host.oldest_version) {
        let message = format!(
            "pi-bosun is off, as it needs Pi {} or later and this is {}. Run `pi update`.",
            host.oldest_version, host.version
        );
        return Some(Obstacle {
            message,
            needs_trust: false,
        });
    }
    let (_, package) = REPLACED.iter().find(|(name, _)| *name == part)?;
    let extensions = packages::configured(&host.agent_dir, &host.cwd, &host.options);
    let rival = extensions.iter().find(|other| other.brings(package))?;
    Some(Obstacle {
        message: text::printable(&explain(part, package, rival, &host.guide)),
        needs_trust: rival.is_local,
    })
}

fn explain(part: &str, package: &str, rival: &Extension, guide: &Path) -> String {
    format!(
        "pi-bosun: the {part} part is off, as it replaces {package}, which Pi also loads. To switch, {}. See {}.",
        rival.how_to_remove(package),
        guide.display()
    )
}

/// A version that is not numbers, as a fork's may be, gets the benefit of the doubt.
fn is_older(version: &str, other: &str) -> bool {
    let numbers = |version: &str| -> Option<Vec<u32>> {
        let release = version.split(['-', '+']).next()?;
        release.split('.').map(|part| part.parse().ok()).collect()
    };
    numbers(version).is_some_and(|own| Some(own) < numbers(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        for older in ["0.99.1", "1.9.0", "1.8.12-beta.1"] {
            assert!(is_older(older, "1.9.1"), "{older}");
        }
        for fit in ["1.9.1", "1.11.0", "2.0.0-rc.1", "nightly"] {
            assert!(!is_older(fit, "1.9.1"), "{fit}");
        }
    }
}
