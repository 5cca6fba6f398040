//! What a step says about how it is run: `(depends: 1, 2; agent: scout)`, or the same as sub-bullets.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::outline::Passage;
use super::{MAX_STEPS, pattern};
use crate::sys::text;
use crate::team::roles::normal_name;

/// The list has to end the clause, so that "depends on 2 libraries" is only prose.
static DEPENDENCIES: LazyLock<Regex> = LazyLock::new(|| {
    let item = r"(?:(?:step|task)s?\s*)?#?\d{1,4}";
    pattern(&format!(
        r"(?i)(?:^|[(\[;,.|–—]|\s-)\s*(?:depends(?:[ _]on)?|dependenc(?:y|ies)|deps|blocked by|after)\s*[:=]?\s*\[?(?<list>none|nothing|n/a|[-–—]|{item}(?:(?:\s*(?:[-–,&+]|and|to)\s*|,\s*and\s*|\s+){item})*)\s*(?:$|[()\[\];.|]|,\s*(?:agent|role))"
    ))
});
static NUMBERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?<first>\d+)(?:\s*(?:[-–]|to)\s*[a-zA-Z #]*(?<last>\d+))?"));
/// `role` counts only in brackets, as a line such as "Role: admin" may be about the product.
static ROLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:(?:^|[;,|])\s*agent|[(\[]\s*(?:agent|role)|[;,]\s*role)\s*[:=]\s*(?<name>[\w-]+)\s*(?:$|[)\];,.|])",
    )
});
static BRACKETS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*(\([^()]*\)|\[[^\[\]]*\])"));

/// What a step says of itself.
pub struct Annotations {
    pub title: String,
    /// `None` if it does not say.
    pub depends_on: Option<Vec<u32>>,
    pub role: Option<String>,
}

impl Annotations {
    pub fn of(passage: &Passage<'_>) -> Self {
        let lines = || [&passage.first_line].into_iter().chain(&passage.prose);
        let plain: Vec<String> = lines().map(|line| without_markup(line)).collect();
        let lists = plain.iter().filter_map(|line| DEPENDENCIES.captures(line));
        let mut depends_on = lists
            .map(|found| numbers_in(&found["list"]))
            .reduce(|all, more| [all, more].concat());
        if let Some(numbers) = &mut depends_on {
            numbers.sort_unstable();
            numbers.dedup();
        }
        let role = plain.iter().find_map(|line| ROLE.captures(line));
        Self {
            title: lines()
                .map(|line| title_in(line))
                .find(|title| !title.is_empty())
                .unwrap_or_default(),
            depends_on,
            role: role.map(|found| normal_name(&found["name"])),
        }
    }
}

fn without_markup(line: &str) -> String {
    let line = line.trim().trim_start_matches(['-', '+', '>', '_', ' ']);
    line.replace(['*', '`'], "")
        .replace("__", "")
        .trim()
        .trim_end_matches('_')
        .to_owned()
}

fn numbers_in(list: &str) -> Vec<u32> {
    let ranges = NUMBERS.captures_iter(list).flat_map(|found| {
        let number = |name| found.name(name)?.as_str().parse::<u32>().ok();
        let first = number("first").unwrap_or_default();
        let last = number("last").unwrap_or(first);
        first.min(last)..=first.max(last)
    });
    // More than these cannot all be steps, which is then reported.
    ranges.take(MAX_STEPS + 1).collect()
}

fn title_in(line: &str) -> String {
    let line = line.replace("**", "");
    let without_annotations = BRACKETS.replace_all(&line, |found: &regex_lite::Captures<'_>| {
        let plain = without_markup(&found[0]);
        match DEPENDENCIES.is_match(&plain) || ROLE.is_match(&plain) {
            true => String::new(),
            false => found[0].to_owned(),
        }
    });
    text::headline(without_annotations.trim_matches([' ', '\t', ':', '-', '–', '—', '*', '#']))
}
