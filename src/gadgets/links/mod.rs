//! Links to files that open from a terminal. Windows Terminal refuses `file:///home/…`, so under
//! WSL each needs a drive or the `wsl.localhost` host.

mod citation;
pub mod leaks;
mod place;
mod scan;
#[cfg(test)]
mod tests;
pub mod tool;
mod wsl;

use std::path::Path;

pub use citation::Citation;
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
    wsl: Option<Wsl>,
}

impl Linker {
    /// Both folders are absolute.
    pub fn new(cwd: &str, home: &str, wsl: Option<Wsl>) -> Self {
        let root = Place::new(Root::Posix, "/");
        Self {
            cwd: root.join(cwd),
            home: root.join(home),
            wsl,
        }
    }

    /// Whether links are made for Windows to open from outside WSL.
    pub fn is_wsl(&self) -> bool {
        self.wsl.is_some()
    }

    /// The URI of a path as a person or model writes it. Touches no file.
    pub fn to_uri(&self, given: &str) -> Result<String> {
        Ok(self.uri_of(&self.locate(without_line(&checked(given)?))))
    }

    /// One link for each path, checked on disk.
    pub fn cite(&self, paths: &[String]) -> Result<Vec<Citation>> {
        if !(1..=MAX_PATHS).contains(&paths.len()) {
            let count = paths.len();
            return Err(invalid(format!(
                "Send 1 to {MAX_PATHS} paths, not {count}."
            )));
        }
        let cite = |given: &String| Ok(self.citation(&checked(given)?));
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

    /// The existing file that `path` names. Its `:12` or `#part` may belong to the name, or not.
    fn find(&self, path: &str) -> Option<Place> {
        let without_fragment = path.rsplit_once('#').map_or(path, |(file, _)| file);
        let mut readings = vec![path, without_line(path), without_fragment];
        readings.dedup();
        readings
            .into_iter()
            .filter(|reading| !reading.is_empty())
            .map(|reading| self.locate(reading))
            .find(|place| self.exists(place) == Some(true))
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

/// The path that `given` is, or that it names if it is a URI.
fn checked(given: &str) -> Result<String> {
    if given.trim().is_empty() {
        return Err(invalid("A path is empty."));
    }
    if given.len() > MAX_PATH_BYTES {
        let start = text::headline(given);
        let problem = format!("A path is over {MAX_PATH_BYTES} bytes long: {start}");
        return Err(ErrorKind::Limit.because(problem));
    }
    match place::path_in_uri(given) {
        Some(path) => Ok(path),
        None if has_scheme(given) && given.contains("://") => Err(invalid(format!(
            "{} is a URL, not a path. Link to it as it is.",
            text::headline(given)
        ))),
        None => Ok(given.to_owned()),
    }
}

/// Whether `target` starts like `https:`. A drive has one letter, and `a.ts:12` has a dot.
fn has_scheme(target: &str) -> bool {
    let scheme = target.split_once(':').map_or("", |(scheme, _)| scheme);
    scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// `path` without a final `:12`, `:12:3`, `:12-20`, `#L12` or `#L12-L20`, which no terminal opens.
fn without_line(path: &str) -> &str {
    fn without_number<'text>(text: &'text str, mark: &str) -> Option<&'text str> {
        let rest = text.trim_end_matches(|character: char| character.is_ascii_digit());
        rest.strip_suffix(mark).filter(|_| rest.len() < text.len())
    }
    let first_of_range = ["-", "-L", ":"]
        .into_iter()
        .find_map(|mark| without_number(path, mark));
    let file = first_of_range
        .into_iter()
        .chain([path])
        .find_map(|text| without_number(text, ":").or_else(|| without_number(text, "#L")));
    file.filter(|file| !file.is_empty()).unwrap_or(path)
}
