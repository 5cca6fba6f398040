//! Links in a reply that Windows cannot open: finding, reporting and repairing them.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::place::{self, Place, Root};
use super::scan::{self, Form, Mention};
use super::{Linker, MAX_PATH_BYTES, MAX_PATHS, bare, citation, has_scheme, tool, without_line};
use crate::sys::markdown;

const MAX_REMEMBERED: usize = 10_000;

/// What the user is told once a run has settled.
#[derive(Serialize)]
pub struct Report {
    summary: String,
    markdown: String,
}

/// What the disk said of each target. Pi asks for a repair at every redraw, on the thread that
/// reads the keyboard, and a look at a Windows drive can take milliseconds.
#[derive(Default)]
pub struct Memory {
    files: HashMap<(Form, String), Option<Reading>>,
}

/// What a mention is taken to mean.
#[derive(Clone)]
struct Reading {
    /// How much of the target counts. The rest is prose.
    length: usize,
    place: Place,
}

impl Memory {
    /// Lets the next repair see the files that have been made since.
    pub fn forget_missing(&mut self) {
        self.files.retain(|_, reading| reading.is_some());
    }

    fn read_on_disk(&mut self, linker: &Linker, mention: &Mention) -> Option<Reading> {
        if self.files.len() >= MAX_REMEMBERED {
            self.files.clear();
        }
        let entry = self.files.entry((mention.form, mention.target.to_string()));
        entry
            .or_insert_with(|| read_on_disk(linker, mention))
            .clone()
    }
}

/// The Linux paths that `reply` links to with a `file:` URI or an absolute path. Each keeps any
/// `:12`, since only the disk could tell whether that is part of the name.
pub fn find(linker: &Linker, reply: &str) -> Vec<String> {
    let paths: IndexSet<String, foldhash::fast::RandomState> =
        leaks_in(linker, reply).map(|(_, path)| path).collect();
    paths.into_iter().collect()
}

/// Working links for the leaks in `replies`, if there are any. Missing files are not linked.
pub fn report(linker: &Linker, replies: &[String]) -> Option<Report> {
    let mut rows = IndexMap::new();
    let mut unlisted = HashSet::default();
    let mut memory = Memory::default();
    for (mention, path) in replies.iter().flat_map(|reply| leaks_in(linker, reply)) {
        let written = linker.locate(without_line(&path));
        if rows.len() == MAX_PATHS {
            unlisted.insert(written);
            continue;
        }
        let found = memory.read_on_disk(linker, &mention);
        let place = found.as_ref().map_or(written, |found| found.place.clone());
        let label = linker.label(&place.path);
        let row = match found {
            Some(_) => citation::link(&label, &linker.uri_of(&place)),
            None => format!("{} (not found)", markdown::escape(&label)),
        };
        rows.insert(place, row);
    }
    unlisted.retain(|place| !rows.contains_key(place));

    let links = match rows.len() + unlisted.len() {
        0 => return None,
        1 => "1 file link".to_owned(),
        count => format!("{count} file links"),
    };
    let mut lines = vec![format!(">[!note] {} auto trans:", tool::NAME)];
    lines.extend(rows.values().map(|row| format!("> - {row}")));
    if !unlisted.is_empty() {
        lines.push(format!("> - and {} more", unlisted.len()));
    }
    Some(Report {
        summary: format!("{}: checked {links} for Windows.", tool::NAME),
        markdown: lines.join("\n"),
    })
}

/// `reply` with its links to Linux files made to open, and the text that Pi shows unchanged. As in
/// Pi, a plain path is a link only if the file exists.
pub fn repair(linker: &Linker, memory: &mut Memory, reply: &str) -> String {
    rewrite(linker, reply, |mention| {
        let found = memory.read_on_disk(linker, mention);
        found.or_else(|| read_as_text(linker, mention))
    })
}

/// [`repair`] for a reply that is still growing, and is drawn many times a second. It touches no
/// file, and so leaves plain paths for later.
pub fn repair_draft(linker: &Linker, reply: &str) -> String {
    rewrite(linker, reply, |mention| read_as_text(linker, mention))
}

fn mentions_in<'text>(linker: &Linker, reply: &'text str) -> Vec<Mention<'text>> {
    match linker.is_wsl() {
        true => scan::mentions(reply),
        false => Vec::new(),
    }
}

fn leaks_in<'text>(
    linker: &Linker,
    reply: &'text str,
) -> impl Iterator<Item = (Mention<'text>, String)> {
    // `/api/users` is a page of some site, as this machine has no `/api`.
    let mut top_folders = HashMap::default();
    let mut is_on_this_machine = move |place: &Place| {
        let name = place.path.split('/').nth(1).unwrap_or_default();
        let entry = top_folders.entry(name.to_owned());
        *entry.or_insert_with(|| Path::new("/").join(name).exists())
    };
    let mentions = mentions_in(linker, reply).into_iter();
    mentions.filter_map(move |mention| {
        let target = likely_target(&mention);
        let path = path_in(linker, mention.form, target).filter(|path| path.starts_with('/'))?;
        let place = Place::parse(&path)?;
        // Without the distribution's name, there may be no better link to offer.
        linker.seen_from_windows(&place)?;
        (has_scheme(target) || is_on_this_machine(&place)).then_some((mention, path))
    })
}

fn rewrite(
    linker: &Linker,
    reply: &str,
    mut read: impl FnMut(&Mention) -> Option<Reading>,
) -> String {
    let mut replacement_for = |mention: &Mention| {
        let Reading { length, place } = read(mention)?;
        // A dollar sign could close a formula that an earlier one seems to open.
        let uri = linker
            .seen_from_windows(&place)?
            .to_uri()
            .replace('$', "%24");
        let (label, prose) = mention.target.split_at(length);
        match mention.form {
            Form::Labelled => Some(format!("]({uri})")),
            Form::Angled => Some(citation::link(label, &uri)),
            // Marks on both sides of the cut may be a pair.
            Form::Bare if label.contains(['_', '[']) && prose.contains(['_', ']']) => None,
            Form::Bare => Some(format!("[{label}]({uri}){prose}")),
        }
    };
    let mut repaired = String::with_capacity(reply.len());
    let mut copied = 0;
    let mentions = mentions_in(linker, reply);
    for mention in mentions.iter().filter(|mention| mention.is_replaceable) {
        if let Some(replacement) = replacement_for(mention) {
            repaired.extend([&reply[copied..mention.range.start], &replacement]);
            copied = mention.range.end;
        }
    }
    repaired + &reply[copied..]
}

/// The existing Linux file that `mention` names.
fn read_on_disk(linker: &Linker, mention: &Mention) -> Option<Reading> {
    let targets = match mention.form {
        Form::Bare => bare::readings(&mention.target),
        _ => vec![&*mention.target],
    };
    targets.into_iter().find_map(|target| {
        let path = path_in(linker, mention.form, target)
            .filter(|path| linker.locate(path).root == Root::Posix)?;
        // Pi itself takes a `%` in a plain path literally.
        let literal = || target.contains('%').then(|| linker.find(target))?;
        let place = linker.find(&path).or_else(literal)?;
        let length = target.len();
        Some(Reading { length, place })
    })
}

/// The file that `mention` names if it is a URI, whether or not it exists.
fn read_as_text(linker: &Linker, mention: &Mention) -> Option<Reading> {
    let target = likely_target(mention);
    let path = path_in(linker, mention.form, target).filter(|_| has_scheme(target))?;
    let place = Place::parse(without_line(&path))?;
    let length = target.len();
    Some(Reading { length, place })
}

fn likely_target<'mention>(mention: &'mention Mention) -> &'mention str {
    match mention.form {
        Form::Bare => bare::without_prose(&mention.target),
        _ => &mention.target,
    }
}

/// The path that a link's `target` names, unless it leads to the web or within the page.
fn path_in(linker: &Linker, form: Form, target: &str) -> Option<String> {
    if target.len() > MAX_PATH_BYTES {
        return None;
    }
    let is_path =
        !has_scheme(without_line(target)) && !target.starts_with("//") && !target.starts_with('#');
    let in_uri = match form {
        Form::Bare if target.contains(['\\', '&']) => linker.path_in_uri(&bare::unescape(target)),
        _ => linker.path_in_uri(target),
    };
    let path = in_uri.or_else(|| is_path.then(|| place::decode(target)))?;
    // `file:///` alone is the subject of a sentence, not a link.
    Some(path).filter(|path| !path.trim_matches('/').is_empty())
}
