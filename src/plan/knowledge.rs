//! Facts that one plan leaves for later ones, in any session of the project.

use std::path::{Path, PathBuf};

use serde_json::json;
use walkdir::WalkDir;

use super::folder::{Folder, KNOWLEDGE};
use super::status::fields_of;
use crate::error::{ErrorKind, Result, invalid};
use crate::project::loose;
use crate::sys::front_matter::Document;
use crate::sys::lenient::as_list;
use crate::sys::text;
use crate::team::roles::normal_name;

const MAX_BODY_BYTES: usize = 64 << 10;
const MAX_NAME_CHARACTERS: usize = 60;
const MAX_SHOWN: usize = 5;
const MAX_SHOWN_BYTES: usize = 1500;
/// A prompt is a sentence, and these would make every item match it.
const FILLER_WORDS: &str = "a about add all also an and any are as at be but by can do for from \
    have how i if in into is it its let make me my need new no not of on or our please should so \
    that the their them then there this to up us use want we what when which will with would you";

/// Saves an item, and returns its path. One with the same title is added to.
pub fn save(folder: &Folder, title: &str, body: &str, mut tags: Vec<String>) -> Result<PathBuf> {
    let stem: String = normal_name(title)
        .chars()
        .take(MAX_NAME_CHARACTERS)
        .collect();
    if stem.is_empty() || body.trim().is_empty() {
        return Err(invalid(
            "A knowledge item needs a `title` with a word in it, and a `body`.",
        ));
    }
    if body.len() > MAX_BODY_BYTES {
        return Err(ErrorKind::Limit.because("A knowledge item can have 64 KB at most."));
    }
    let name = format!("{KNOWLEDGE}/{stem}.md");
    let file = folder.read(&name)?;
    let old_text = file
        .as_ref()
        .map(|file| text::with_newlines(&file.text))
        .unwrap_or_default();
    let old = Document::parse(&old_text).map_err(|error| error.reading(&folder.file(&name)))?;

    tags.extend(old.fields.get("tags").map(as_list).unwrap_or_default());
    tags.sort();
    tags.dedup();
    let date = format!("{:.0}", jiff::Timestamp::now());
    let mut fields = old.fields.clone();
    fields.extend(fields_of(
        &json!({ "title": text::headline(title), "tags": tags, "date": date }),
    ));
    let text = old.rewrite(
        &fields,
        format!("{}\n\n{}", old.body.trim_end(), body.trim()).trim_start(),
    )?;
    folder.commit(&[folder.change(&name, file.map(|file| file.stamp), text)])?;
    Ok(folder.file(&name))
}

/// The items that bear on `prompt`, as text for a model. Those in `shown` are left out, and the
/// new ones added to it.
pub fn recall(root: &Path, prompt: &str, shown: &mut Vec<String>) -> Option<String> {
    let files = WalkDir::new(root)
        .min_depth(3)
        .max_depth(3)
        .into_iter()
        .filter_map(|entry| Some(entry.ok()?.into_path()))
        .filter(|path| path.with_file_name("").ends_with(KNOWLEDGE));
    let mut found = loose::search(files, &query_for(prompt), MAX_SHOWN);
    found.retain(|item| !shown.contains(&item.path));
    shown.extend(found.iter().map(|item| item.path.clone()));
    let quoted = found.iter().map(|item| {
        let body = text::shorten(&item.body, MAX_SHOWN_BYTES);
        format!("\n\n## {} ({})\n{body}", item.title, item.path)
    });
    let quoted: String = quoted.collect();
    (!quoted.is_empty())
        .then(|| format!("Earlier plans left these notes, which may be out of date:{quoted}"))
}

fn query_for(prompt: &str) -> String {
    let is_filler = |word: &&str| {
        FILLER_WORDS
            .split(' ')
            .any(|filler| filler.eq_ignore_ascii_case(word))
    };
    let words = prompt.split(|character: char| !character.is_alphanumeric());
    let words: Vec<&str> = words
        .filter(|word| !word.is_empty() && !is_filler(word))
        .take(100)
        .collect();
    words.join(" ")
}
