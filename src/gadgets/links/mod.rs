//! Links to files that open from a terminal. Windows Terminal refuses `file:///home/…`, so under
//! WSL each needs a drive or the `wsl.localhost` host.

mod bare;
mod citation;
mod formulas;
pub mod leaks;
mod place;
mod scan;
#[cfg(test)]
mod tests;
pub mod tool;
mod wsl;

use std::path::Path;

pub use citation::Citation;
use indexmap::IndexSet;
use place::{Place, Root};
pub use wsl::Wsl;

use crate::error::{ErrorKind, Result, invalid};
use crate::sys::text;

const MAX_PATHS: usize = 20;
/// Linux's `PATH_MAX`.
const MAX_PATH_BYTES: usize = 4096;

/// Makes links for one working directory.
pub struct Linker {
    cwd: Place,
    home: Place,
    hostname: String,
    wsl: Option<Wsl>,
}

impl Linker {
    /// Both folders are absolute.
    pub fn new(cwd: &str, home: &str, wsl: Option<Wsl>) -> Self {
        let root = Place::new(Root::Posix, "/");
        Self {
            cwd: root.join(cwd),
            home: root.join(home),
            hostname: hostname(),
            wsl,
        }
    }

    /// Whether links are made for Windows to open from outside WSL.
    pub fn is_wsl(&self) -> bool {
        self.wsl.is_some()
    }

    /// The URI of a path as a person or model writes it. Touches no file.
    pub fn to_uri(&self, given: &str) -> Result<String> {
        Ok(self.uri_of(&self.locate(without_line(&self.checked(given)?))))
    }

    /// One link for each path, checked on disk.
    pub fn cite(&self, paths: &[String]) -> Result<Vec<Citation>> {
        if !(1..=MAX_PATHS).contains(&paths.len()) {
            let count = paths.len();
            return Err(invalid(format!(
                "Send 1 to {MAX_PATHS} paths, not {count}."
            )));
        }
        let cite = |given: &String| Ok(self.citation(&self.checked(given)?));
        paths.iter().map(cite).collect()
    }

    fn citation(&self, path: &str) -> Citation {
        let found = self.find(path);
        let place = found.unwrap_or_else(|| self.locate(without_line(path)));
        let (label, uri) = (self.label(path), self.uri_of(&place));
        Citation {
            markdown: citation::link(&label, &uri),
            exists: self.exists(&place),
            is_remote: matches!(place.root, Root::Host(_)) && !place.is_in_wsl(),
            label,
            uri,
        }
    }

    /// The path that `given` is, or that it names if it is a URI.
    fn checked(&self, given: &str) -> Result<String> {
        let start = || text::headline(given);
        if given.len() > MAX_PATH_BYTES {
            let problem = format!("A path is over {MAX_PATH_BYTES} bytes long: {}", start());
            return Err(ErrorKind::Limit.because(problem));
        }
        let path = match self.path_in_uri(given) {
            Some(path) => path,
            None if has_scheme(given) && given.contains("://") => {
                let problem = format!("{} is a URL, not a path. Link to it as it is.", start());
                return Err(invalid(problem));
            }
            None => given.to_owned(),
        };
        if path.trim().is_empty() {
            return Err(invalid("A path is empty."));
        }
        if self.locate(&path).root == Root::Host(String::new()) {
            return Err(invalid(format!("{} names no server.", start())));
        }
        Ok(path)
    }

    fn path_in_uri(&self, uri: &str) -> Option<String> {
        place::path_in_uri(uri, &self.hostname)
    }

    /// The existing file that `path` names. Its `:12`, `?query` or `#part` may belong to the name,
    /// or not.
    fn find(&self, path: &str) -> Option<Place> {
        let before = |mark| path.rsplit_once(mark).map_or(path, |(file, _)| file);
        // A name may end in numbers of its own, as in `run-10:30:15:7`.
        let last_number = path.trim_end_matches(|last: char| last.is_ascii_digit());
        let without_last_number = last_number.strip_suffix(':').unwrap_or(path);
        let readings = [
            path,
            without_last_number,
            without_line(path),
            before('#'),
            before('?'),
        ];
        IndexSet::from(readings)
            .into_iter()
            .filter(|reading| !reading.is_empty())
            .flat_map(|reading| {
                self.through_links(reading)
                    .into_iter()
                    .chain([self.locate(reading)])
            })
            .find(|place| self.exists(place) == Some(true))
    }

    /// Where the system takes a `path` with a `..`, which after a link is not where it came from.
    fn through_links(&self, path: &str) -> Option<Place> {
        let (first_up, last_up) = (path.find("/../")?, path.rfind("/../")?);
        let start = self.locate(&path[..=first_up]);
        if start.root != Root::Posix {
            return None;
        }
        let (climb, rest) = path[first_up..].split_at(last_up - first_up + "/..".len());
        let folder = std::fs::canonicalize(start.path + climb).ok()?;
        Some(Place::new(
            Root::Posix,
            &format!("{}{rest}", folder.to_str()?),
        ))
    }

    fn locate(&self, path: &str) -> Place {
        match path.strip_prefix('~') {
            Some("") => self.home.clone(),
            Some(rest) if rest.starts_with(self.separators()) => {
                self.home.join(&format!(".{rest}"))
            }
            _ => self.cwd.join(path),
        }
    }

    fn uri_of(&self, place: &Place) -> String {
        self.seen_from_windows(place)
            .as_ref()
            .unwrap_or(place)
            .to_uri()
    }

    fn seen_from_windows(&self, place: &Place) -> Option<Place> {
        self.wsl.as_ref()?.seen_from_windows(place)
    }

    fn exists(&self, place: &Place) -> Option<bool> {
        let local_path = match (&place.root, &self.wsl) {
            (Root::Posix, _) => place.path.clone(),
            (_, Some(wsl)) => wsl.seen_from_linux(place)?,
            (Root::Drive(_), None) if self.is_windows() => place.to_string(),
            // Windows would sign in to whichever server a model named.
            _ => return None,
        };
        Some(Path::new(&local_path).exists())
    }

    /// `path` as it was given, with `~` for the home folder.
    fn label(&self, path: &str) -> String {
        let rest = path.strip_prefix(&self.home.to_string());
        match rest.filter(|rest| rest.is_empty() || rest.starts_with(self.separators())) {
            Some(rest) if self.home.path != "/" => citation::one_line(&format!("~{rest}")),
            _ => citation::one_line(path),
        }
    }

    fn is_windows(&self) -> bool {
        self.home.root != Root::Posix
    }

    fn separators(&self) -> &'static [char] {
        if self.is_windows() {
            &['/', '\\']
        } else {
            &['/']
        }
    }
}

/// The name that `ls --hyperlink` and ripgrep put in the URI of a local file.
#[cfg(unix)]
fn hostname() -> String {
    rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned()
}

/// On Windows, even this machine's name leads to a share.
#[cfg(not(unix))]
fn hostname() -> String {
    String::new()
}

/// Whether `target` starts like `https:`. A drive has one letter, and `a.ts:12` has a dot.
fn has_scheme(target: &str) -> bool {
    let scheme = target.split_once(':').map_or("", |(scheme, _)| scheme);
    scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// `path` without a final `:12`, `:12:`, `:12:3`, `:12-20`, `#L12`, `#L12-L20` or `?line=12`, which
/// no terminal opens.
fn without_line(path: &str) -> &str {
    fn without_number<'text>(text: &'text str, mark: &str) -> Option<&'text str> {
        let rest = text.trim_end_matches(|character: char| character.is_ascii_digit());
        rest.strip_suffix(mark).filter(|_| rest.len() < text.len())
    }
    let numbered = path.strip_suffix(':').unwrap_or(path);
    let first_of_range = ["-", "-L", ":"]
        .into_iter()
        .find_map(|mark| without_number(numbered, mark));
    let file = first_of_range
        .into_iter()
        .chain([numbered])
        .find_map(|text| {
            [":", "#L", "?line="]
                .into_iter()
                .find_map(|mark| without_number(text, mark))
        });
    file.filter(|file| !file.is_empty()).unwrap_or(path)
}
