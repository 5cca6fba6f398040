//! Links in a reply that Windows cannot open: finding, reporting and repairing them.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::place::{self, Place, Root};
use super::scan::{self, Form};
use super::{Linker, MAX_PATH_BYTES, MAX_PATHS, citation, has_scheme, tool, without_line};
use crate::sys::markdown;

/// What the user is told once a run has settled.
#[derive(Serialize)]
pub struct Report {
    summary: String,
    markdown: String,
}

/// The Linux paths that `reply` links to with a `file:` URI or an absolute path. Touches no file.
pub fn find(linker: &Linker, reply: &str) -> Vec<String> {
    if !linker.is_wsl() {
        return Vec::new();
    }
    let mentions = scan::mentions(reply);
    let mut seen = HashSet::default();
    let targets = mentions.iter().map(|mention| &*mention.target);
    targets
        .filter_map(|target| {
            let path = path_in(target).filter(|path| path.starts_with('/'))?;
            // Without the distribution's name, there may be no better link to offer.
            let converted = linker.seen_from_windows(&Place::parse(without_line(&path))?)?;
            seen.insert(converted)
                .then(|| without_line(&path).to_owned())
        })
        .collect()
}

/// Working links for `leaks`, which may come from several replies. Missing files are not linked.
pub fn report(linker: &Linker, leaks: &[String]) -> Report {
    let leaks: indexmap::IndexSet<&String> = leaks.iter().collect();
    let mut lines = vec![format!(">[!note] {} auto trans:", tool::NAME)];
    lines.extend(leaks.iter().take(MAX_PATHS).map(|path| {
        let citation = linker.citation(path);
        match citation.exists {
            Some(false) => format!("> - {} (not found)", markdown::escape(&citation.label)),
            _ => format!("> - {}", citation.markdown),
        }
    }));
    if leaks.len() > MAX_PATHS {
        lines.push(format!("> - and {} more", leaks.len() - MAX_PATHS));
    }
    let links = match leaks.len() {
        1 => "1 file link".to_owned(),
        count => format!("{count} file links"),
    };
    Report {
        summary: format!(
            "{}: the reply has {links} in a form that Windows cannot open.",
            tool::NAME
        ),
        markdown: lines.join("\n"),
    }
}

/// `reply` with every link to a Linux file made to open. As in Pi, a plain path is a link only
/// if the file exists.
pub fn repair(linker: &Linker, reply: &str) -> String {
    rewrite(linker, reply, |target| {
        let path = path_in(target).filter(|path| linker.locate(path).root == Root::Posix)?;
        // Pi itself takes a `%` in a plain path literally.
        let literal = || target.contains('%').then(|| linker.find(target))?;
        let found = linker.find(&path).or_else(literal);
        found.or_else(|| place_in_uri(target))
    })
}

/// [`repair`] for a reply that is still growing, and is drawn many times a second. It touches no
/// file, and so leaves plain paths for later.
pub fn repair_draft(linker: &Linker, reply: &str) -> String {
    rewrite(linker, reply, place_in_uri)
}

fn rewrite(linker: &Linker, reply: &str, locate: impl Fn(&str) -> Option<Place>) -> String {
    if !linker.is_wsl() {
        return reply.to_owned();
    }
    let mentions = scan::mentions(reply);
    let mut uris = HashMap::default();
    let mut repaired = String::with_capacity(reply.len());
    let mut copied = 0;
    for mention in &mentions {
        let target = &*mention.target;
        let uri = uris
            .entry(target)
            .or_insert_with(|| Some(linker.seen_from_windows(&locate(target)?)?.to_uri()));
        let Some(uri) = uri else { continue };
        repaired.push_str(&reply[copied..mention.range.start]);
        repaired.push_str(&match mention.form {
            Form::Labelled => format!("]({uri})"),
            Form::Bare => citation::link(target, uri),
        });
        copied = mention.range.end;
    }
    repaired + &reply[copied..]
}

/// The path that a link's `target` names, unless it leads to the web or within the page.
fn path_in(target: &str) -> Option<String> {
    if target.len() > MAX_PATH_BYTES {
        return None;
    }
    let is_path =
        !has_scheme(without_line(target)) && !target.starts_with("//") && !target.starts_with('#');
    let path = place::path_in_uri(target).or_else(|| is_path.then(|| place::decode(target)))?;
    // `file:///` alone is the subject of a sentence, not a link.
    Some(path).filter(|path| !path.trim_matches('/').is_empty())
}

fn place_in_uri(target: &str) -> Option<Place> {
    let path = path_in(target).filter(|_| has_scheme(target))?;
    Place::parse(without_line(&path))
}
