//! The extensions that Pi is set to load. Pi cannot tell us while it is still loading them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use url::Url;

use super::paths;
use crate::sys::{files, json};

/// What `pi config` and people put before a path that is not to be loaded.
const EXCLUDING: [char; 2] = ['-', '!'];

/// A package or an extension's folder.
pub struct Extension {
    /// Whether it comes from the project, rather than from the user.
    pub is_local: bool,
    origin: Origin,
    folder: PathBuf,
    manifest: Manifest,
}

enum Origin {
    /// `pi install` was given this source.
    Installed(String),
    /// `-e` was given this source.
    Argument(String),
    Folder,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    #[serde(deserialize_with = "json::good_items")]
    packages: Vec<Package>,
    #[serde(deserialize_with = "json::good_items")]
    extensions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Package {
    Whole(String),
    Filtered {
        source: String,
        extensions: Option<Vec<String>>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    name: String,
    dependencies: BTreeMap<String, IgnoredAny>,
}

/// Those of the command line, then the user's, then the project's.
pub fn configured(agent_dir: &Path, cwd: &Path, options: &[String]) -> Vec<Extension> {
    let mut all: Vec<Extension> = options
        .windows(2)
        .filter(|pair| matches!(&*pair[0], "-e" | "--extension"))
        .map(|pair| {
            let path = folder_of(&pair[1], cwd);
            let folder = if path.is_file() {
                package_of(&path)
            } else {
                path
            };
            Extension::at(folder, Origin::Argument(pair[1].clone()))
        })
        .collect();
    let is_exclusive = |option: &String| matches!(&**option, "-ne" | "--no-extensions");
    if !options.iter().any(is_exclusive) {
        // A project's entry for a package takes the place of the user's.
        let project: Settings = read(&cwd.join(".pi/settings.json"));
        let is_switched_off = |extension: &Extension| {
            let mut unwanted = project
                .packages
                .iter()
                .filter(|package| !package.is_wanted());
            unwanted.any(|package| matches!(&extension.origin, Origin::Installed(source) if source == package.source()))
        };
        all.extend(
            under(agent_dir)
                .into_iter()
                .filter(|extension| !is_switched_off(extension)),
        );
        all.extend(
            under(&cwd.join(".pi"))
                .into_iter()
                .map(|extension| Extension {
                    is_local: true,
                    ..extension
                }),
        );
    }
    all
}

impl Package {
    fn source(&self) -> &str {
        let (Self::Whole(source) | Self::Filtered { source, .. }) = self;
        source
    }

    /// A list that only excludes counts as "off". A wrong "on" would leave the user with neither package.
    fn is_wanted(&self) -> bool {
        !matches!(self, Self::Filtered { extensions: Some(paths), .. } if paths.iter().all(|path| path.starts_with(EXCLUDING)))
    }
}

impl Extension {
    /// Whether it is the npm package `name`, or is built on it.
    pub fn brings(&self, name: &str) -> bool {
        self.manifest.name == name || self.manifest.dependencies.contains_key(name)
    }

    /// What the user does so that it no longer brings the package `name`.
    pub fn how_to_remove(&self, name: &str) -> String {
        let scope = if self.is_local { " --local" } else { "" };
        match &self.origin {
            _ if self.manifest.name != name => {
                let manifest = self.folder.join("package.json");
                format!(
                    "remove what uses it, and its line in {}",
                    manifest.display()
                )
            }
            Origin::Installed(source) if is_remote(source) => {
                format!("run `pi remove{scope} {source}`")
            }
            // Settings hold a path as seen from their own folder.
            Origin::Installed(_) => format!("run `pi remove{scope} {}`", self.folder.display()),
            Origin::Argument(source) => format!("leave out `-e {source}`"),
            Origin::Folder => format!("remove {}", self.folder.display()),
        }
    }

    fn at(folder: PathBuf, origin: Origin) -> Self {
        let mut manifest: Manifest = read(&folder.join("package.json"));
        // Pi keeps these in a cache of its own.
        if let Origin::Argument(source) = &origin
            && let Some(name) = npm_name(source)
        {
            manifest.name = name.to_owned();
        }
        Self {
            is_local: false,
            origin,
            folder,
            manifest,
        }
    }
}

/// Those of one of Pi's configuration folders. Its own manifest serves the loose files in it.
fn under(base: &Path) -> Vec<Extension> {
    let settings: Settings = read(&base.join("settings.json"));
    let wanted = settings
        .packages
        .iter()
        .filter(|package| package.is_wanted());
    let sources = wanted.map(|package| package.source().to_owned());
    let mut all: Vec<Extension> = sources
        .map(|source| Extension::at(folder_of(&source, base), Origin::Installed(source)))
        .collect();

    let (excluded, named): (Vec<&String>, Vec<_>) = settings
        .extensions
        .iter()
        .partition(|path| path.starts_with(EXCLUDING));
    let is_wanted = |folder: &PathBuf| {
        !excluded
            .iter()
            .any(|path| paths::resolve(&path[1..], base).starts_with(folder))
    };
    let named = named.into_iter().map(|path| paths::resolve(path, base));
    let found = fs::read_dir(base.join("extensions"))
        .into_iter()
        .flatten()
        .flatten();
    let folders = named
        .chain(found.map(|entry| entry.path()))
        .filter(is_wanted)
        .chain([base.to_owned()]);
    all.extend(folders.map(|folder| Extension::at(folder, Origin::Folder)));
    all
}

/// Where Pi puts a source that is listed in the folder `base`.
fn folder_of(source: &str, base: &Path) -> PathBuf {
    if let Some(name) = npm_name(source) {
        return files::normalize(&base.join("npm/node_modules").join(name));
    }
    if !is_remote(source) {
        return paths::resolve(source, base);
    }
    let address = source.strip_prefix("git:").unwrap_or(source);
    let url = match address.contains("://") {
        true => Url::parse(address),
        // Both `host/path` and `user@host:path`.
        false => Url::parse(&format!("ssh://{}", address.replacen(':', "/", 1))),
    };
    let place = url.map_or_else(
        |_| String::new(),
        |url| {
            let path = url.path().split('@').next().unwrap_or_default();
            format!(
                "{}{}",
                url.host_str().unwrap_or_default(),
                path.trim_end_matches(".git")
            )
        },
    );
    files::normalize(&base.join("git").join(place))
}

/// The folder of the package that `file` is in, or else `file`, which has no manifest.
fn package_of(file: &Path) -> PathBuf {
    let mut folders = file.ancestors();
    folders
        .find(|folder| folder.join("package.json").is_file())
        .unwrap_or(file)
        .to_owned()
}

fn is_remote(source: &str) -> bool {
    source.starts_with("npm:") || source.starts_with("git:") || source.contains("://")
}

fn npm_name(source: &str) -> Option<&str> {
    let spec = source.strip_prefix("npm:")?.trim();
    let version = spec.match_indices('@').find(|(at, _)| *at > 0);
    Some(version.map_or(spec, |(at, _)| &spec[..at]))
}

/// A file that is missing or malformed names nothing. Pi reports those that matter.
fn read<T: DeserializeOwned + Default>(path: &Path) -> T {
    // A pipe in a project that nobody has trusted must not hold up the start.
    let text = path
        .is_file()
        .then(|| files::read_if_present(path).ok().flatten());
    text.flatten()
        .and_then(|text| json::parse(&text).ok())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_leads_to_the_folder_that_pi_gives_it() {
        for (source, folder) in [
            ("npm:plain", "/pi/npm/node_modules/plain"),
            ("npm:@scope/name@^1.2", "/pi/npm/node_modules/@scope/name"),
            ("git:example.com/a/b@v1", "/pi/git/example.com/a/b"),
            ("git:git@example.com:a/b.git", "/pi/git/example.com/a/b"),
            ("https://example.com/a/b", "/pi/git/example.com/a/b"),
            (
                "ssh://git@example.com:22/a/b.git",
                "/pi/git/example.com/a/b",
            ),
            ("../elsewhere", "/elsewhere"),
        ] {
            assert_eq!(folder_of(source, Path::new("/pi")), Path::new(folder));
        }
    }
}
