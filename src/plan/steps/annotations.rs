//! What a step says about how it is run: `(depends: 1, 2; agent: scout)`, or the same as sub-bullets.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::MAX_STEPS;
use super::outline::Passage;
use crate::error::{Error, Result, invalid};
use crate::sys::text::{self, pattern};
use crate::team::roles::normal_name;

const ITEM: &str = r"(?:(?:step|task)s?\s*)?#?\d{1,4}";

/// A clause that may name prerequisites. Asides in brackets have been taken out of its value.
static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?:^|[(\[;,.|–—]|\s-)\s*",
        r"(?:(?<firm>depends(?:[ _]on)?|blocked by)|(?<noun>dependenc(?:y|ies)|deps|prerequisites?)|requires|after)\b",
        r"\s*(?<colon>[:=])?\s*\[?(?<value>(?:[^()\];|]|\([^()]*\))*)"
    ))
});
static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\([^()]*\)|,\s*(?i:agent|role)\b.*"));
static LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i)^{ITEM}(?:(?:\s*(?:[-–,&+]|and|to)\s*|\s*,\s*and\s*|\s+){ITEM})*"
    ))
});
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:(?<none>none\b|nothing\b|n/a|[-–—]?$)|(?<all>all\b)|(?:the )?previous\b)")
});
static NUMBERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?<first>\d+)(?:\s*(?:[-–]|to)\s*[a-zA-Z #]*(?<last>\d+))?"));
/// `role` counts only in brackets, as a line such as "Role: admin" may be about the product.
static ROLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:(?:^|[;,|])\s*agent|[(\[]\s*(?:agent|role)|[;,]\s*role)\s*[:=]\s*(?<name>[\w-]+)\s*(?:$|[)\];,.|])",
    )
});
static BRACKETS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\s*[(\[][*_`]*(depends|agent\s*:|role\s*:|after step|blocked by)([^()]|\([^()]*\))*?[)\]]+",
    )
});

/// What a step says of itself.
#[derive(Default)]
pub struct Annotations {
    pub title: String,
    /// The prerequisites that it declares. `None` if it does not.
    pub declared: Option<BTreeSet<u32>>,
    /// Those that it only mentions, as in "after step 3". They never make a plan into a graph.
    pub mentioned: BTreeSet<u32>,
    pub role: Option<String>,
}

impl Annotations {
    /// `earlier` holds the numbers of the steps before this one.
    pub fn of(passage: &Passage<'_>, earlier: &[u32]) -> Result<Self> {
        let mut found = Self::default();
        for line in [&passage.first_line].into_iter().chain(&passage.prose) {
            let plain = without_markup(line);
            for clause in CLAUSE.captures_iter(&plain) {
                found.take(&clause, earlier)?;
            }
            let role = || Some(normal_name(&ROLE.captures(&plain)?["name"]));
            found.role = found.role.or_else(role);
            if found.title.is_empty() {
                found.title = title_in(line);
            }
        }
        Ok(found)
    }

    fn take(&mut self, clause: &Captures<'_>, earlier: &[u32]) -> Result<()> {
        let has = |name| clause.name(name).is_some();
        let value = ASIDE.replace_all(&clause["value"], "");
        let value = value.trim().trim_end_matches('.');
        let is_set_off = clause.get(0).is_some_and(|all| all.start() == 0)
            || has("colon")
            || clause[0].starts_with(['(', '[', ';']);
        let is_firm = has("firm") && is_set_off;
        let is_explicit = has("firm") && has("colon");

        let Some(list) = LIST.find(value) else {
            // "Dependencies: none" may be about packages.
            let numbers = match WORD.captures(value).filter(|_| is_firm) {
                Some(word) if word.name("none").is_some() => &[],
                Some(word) if word.name("all").is_some() && is_explicit => earlier,
                Some(word) if word.name("all").is_none() => {
                    &earlier[earlier.len().saturating_sub(1)..]
                }
                _ if is_explicit && clause[0].starts_with(['(', '[', ';']) => {
                    return Err(unreadable(clause));
                }
                _ => return Ok(()),
            };
            self.declared.get_or_insert_default().extend(numbers);
            return Ok(());
        };
        let rest = &value[list.end()..];
        // "Depends on 2 libraries" is only prose.
        if !(is_explicit || rest.is_empty() || list.as_str().contains(['s', 'S', '#'])) {
            return Ok(());
        }
        let is_declared = is_firm || (has("noun") && has("colon"));
        if is_declared && rest.contains(|character: char| character.is_ascii_digit()) {
            return Err(unreadable(clause));
        }
        let set = if is_declared {
            self.declared.get_or_insert_default()
        } else {
            &mut self.mentioned
        };
        // More than these cannot all be steps, which is then reported.
        set.extend(numbers_in(list.as_str()).take((MAX_STEPS + 1).saturating_sub(set.len())));
        Ok(())
    }
}

fn unreadable(clause: &Captures<'_>) -> Error {
    invalid(format!(
        "\"{}\" cannot be read. Write the numbers of the steps and nothing else, as in `(depends: 1, 2)`.",
        text::headline(clause[0].trim_start_matches(['(', '[', ';', ',', ' ']))
    ))
}

fn without_markup(line: &str) -> String {
    let line = line.replace(['*', '`'], "").replace("__", "");
    line.trim_start_matches(['-', '+', '>', '_', ' ', '\t'])
        .trim_end_matches(['_', ' '])
        .to_owned()
}

fn numbers_in(list: &str) -> impl Iterator<Item = u32> {
    NUMBERS.captures_iter(list).flat_map(|found| {
        let number = |name| found.name(name)?.as_str().parse::<u32>().ok();
        let first = number("first").unwrap_or_default();
        let last = number("last").unwrap_or(first);
        first.min(last)..=first.max(last)
    })
}

fn title_in(line: &str) -> String {
    let line = line.replace("**", "");
    let line = BRACKETS.replace_all(&line, "");
    text::headline(line.trim_matches([' ', '\t', ':', '-', '–', '—', '*', '#']))
}
