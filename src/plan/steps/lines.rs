//! A plan's lines, and which of them are written like the start of a step.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Tag};
use regex_lite::Regex;

use crate::error::{Result, invalid};
use crate::sys::markdown;
use crate::sys::text::{self, pattern};

/// What may come before a step's number or label: a heading's marks, a bullet, a box, emphasis.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[ \t]*(?:#+[ \t]+|[-*+][ \t]+)?(?:\[(?<box>[ xX/-])\][ \t]+)?(?<bold>[*_]{2})?")
});
/// `Step 2: …`, perhaps in a numbered list or after an emoji.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:\d{1,3}[.)][ \t]+[*_]*|[^\x00-\x7f]{1,3} )?(?:step|task)[ \t]+#?",
        r"(?<number>\d{1,4})(?<part>[a-z]|\.\d+)?",
        r"[*_]*(?:(?<mark>[.:)]|[ \t]*[-–—])[*_]*(?:[ \t]+|$)|[ \t]+|$)"
    ))
});
/// `2. …`. Three digits at most and a blank after the mark keep out dates, times and versions.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<number>\d{1,3})(?<part>[a-z])?[.):][*_]*[ \t]+(?:\[(?<box>[ xX/-])\][ \t]+)?")
});
/// `**Goals**` or `Goals:` on a line of its own.
static CAPTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(\*\*[A-Za-z][A-Za-z -]{0,40}:?\*\*:?|[A-Z][A-Za-z -]{0,40}:)\s*$")
});

/// A line outside code and comments.
pub struct Line<'plan> {
    pub text: &'plan str,
    /// Where in the plan it starts.
    pub start: usize,
    /// Its level, if it is a heading.
    pub heading: Option<usize>,
}

/// How a line that looks like a step begins.
pub struct Opening {
    /// Whether it says "Step".
    pub is_labelled: bool,
    /// A bare checkbox has none.
    pub number: Option<u32>,
    /// Whether the number goes on, as in `2a` or `2.1`.
    pub is_part: bool,
    pub is_ticked: bool,
    /// The bytes that it takes up.
    pub length: usize,
}

impl Line<'_> {
    pub fn indent(&self) -> usize {
        let blanks = &self.text[..self.text.len() - self.text.trim_start().len()];
        blanks.replace('\t', "    ").len()
    }

    /// Whether it does a heading's work without being one.
    pub fn is_caption(&self) -> bool {
        CAPTION.is_match(self.text)
    }

    pub fn opening(&self) -> Option<Opening> {
        let marks = OPENING.captures(self.text)?;
        let content = &self.text[marks[0].len()..];
        // "Step 2 needs care" is a sentence, unless it is set off.
        let is_set_off = self.heading.is_some() || marks.name("bold").is_some();
        let label = LABEL.captures(content).filter(|label| {
            is_set_off || label.name("mark").is_some() || content[label[0].len()..].starts_with('(')
        });
        let is_labelled = label.is_some();
        let found = label.or_else(|| NUMBER.captures(content));
        let group = |name| found.as_ref()?.name(name);
        let checkbox = marks.name("box").or_else(|| group("box"));
        (found.is_some() || checkbox.is_some()).then(|| Opening {
            is_labelled,
            number: group("number").and_then(|number| number.as_str().parse().ok()),
            is_part: group("part").is_some(),
            is_ticked: checkbox.is_some_and(|mark| mark.as_str().eq_ignore_ascii_case("x")),
            length: marks[0].len() + found.as_ref().map_or(0, |found| found[0].len()),
        })
    }
}

/// The lines of a plan whose lines end in `\n`, less code and comments.
pub fn of(plan: &str) -> Result<Vec<Line<'_>>> {
    let mut hidden: Vec<Range<usize>> = Vec::new();
    let mut headings = Vec::new();
    for (event, range) in markdown::parse(plan).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                check_closed(plan, &range)?;
                hidden.push(range);
            }
            Event::Start(Tag::CodeBlock(_)) => hidden.push(range),
            Event::Start(Tag::HtmlBlock) if plan[range.start..].starts_with("<!--") => {
                hidden.push(range)
            }
            Event::Start(Tag::Heading { level, .. }) => {
                headings.push((range.start, level as usize))
            }
            _ => {}
        }
    }

    let mut lines = Vec::new();
    let mut start = 0;
    for text in plan.split('\n') {
        let first_character = start + text.len() - text.trim_start().len();
        let block = hidden.get(hidden.partition_point(|block| block.end <= first_character));
        if !block.is_some_and(|block| block.contains(&first_character)) {
            let found = headings.binary_search_by_key(&first_character, |(start, _)| *start);
            let heading = found.ok().map(|index| headings[index].1);
            lines.push(Line {
                text,
                start,
                heading,
            });
        }
        start += text.len() + 1;
    }
    Ok(lines)
}

/// A fence that runs on to the end would hide every later step.
fn check_closed(plan: &str, block: &Range<usize>) -> Result<()> {
    let mut later_lines = plan[block.clone()].trim_end().lines().skip(1);
    let is_fence = |line: &str| line.ends_with("```") || line.ends_with("~~~");
    if plan[block.end..].trim().is_empty() && !later_lines.clone().last().is_none_or(is_fence) {
        return Err(invalid(format!(
            "The code block that has \"{}\" is never closed. A block that holds another needs a longer fence.",
            text::headline(
                later_lines
                    .find(|line| !line.trim().is_empty())
                    .unwrap_or_default()
            )
        )));
    }
    Ok(())
}
