//! Which of a plan's lines start steps. A plan has other lists too, such as goals and risks.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex_lite::Regex;

use super::pattern;

/// The words of a heading over the steps, and of one that only may be.
const STEP_WORDS: &str = "steps tasks checklist todo";
const PLAN_WORDS: &str = "plan implementation execution approach work changes";
/// A heading made of nothing but these is over something else.
const OTHER_WORDS: &str = "acceptance affected alternatives and assumptions background change \
    concerns considerations considered constraints context criteria current decisions \
    dependencies design files findings follow future goal goals key mitigations modify next non \
    notes objective objectives of open out overview problem questions references requirements \
    research risk risks rollback scope state success summary to up ups";
/// These are over something else too, unless the heading is numbered like a step.
const CHECK_WORDS: &str = "manual strategy test testing tests validation verification";

/// What may come before a step's number or label: a heading's marks, a bullet, a box, emphasis.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[ \t]*(?:#+[ \t]+|[-*+][ \t]+)?(?:\[(?<box>[ xX/-])\][ \t]+)?(?<bold>[*_]{2})?")
});
/// `Step 2: …`, perhaps in a numbered list or after an emoji.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:\d{1,3}[.)][ \t]+[*_]*|[^\x00-\x7f]{1,3} )?(?:step|task)[ \t]+#?(?<number>\d{1,4})",
        r"[*_]*(?:(?<mark>[.:)]|[ \t]*[-–—])[*_]*(?:[ \t]+|$)|[ \t]+|$)"
    ))
});
/// `2. …`. Three digits at most and a blank after the mark keep out dates, times and versions.
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<number>\d{1,3})[.):][*_]*[ \t]+(?:\[(?<box>[ xX/-])\][ \t]+)?"));
static PHASE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[#\s*]*(phase|part|stage|milestone)\b"));

/// The text of one step.
pub struct Passage<'plan> {
    /// A bare checkbox has none.
    pub number: Option<u32>,
    pub is_ticked: bool,
    /// What follows its number.
    pub first_line: &'plan str,
    /// Its other lines, less code.
    pub prose: Vec<&'plan str>,
    pub text: &'plan str,
    /// Which heading it is under.
    pub section: usize,
    /// Whether its label or its heading says so.
    pub is_surely_a_step: bool,
}

struct Line<'plan> {
    text: &'plan str,
    start: usize,
    /// Its level, if it is a heading.
    heading: Option<usize>,
}

/// A line that may start a step.
struct Candidate<'plan> {
    line: usize,
    style: Style,
    indent: usize,
    place: Place,
    section: usize,
    number: Option<u32>,
    is_ticked: bool,
    rest: &'plan str,
}

/// Ways to write a step, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    LabelledHeading,
    Labelled,
    NumberedHeading,
    Numbered,
    Checkbox,
}

/// What the headings above a line say of it, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Steps,
    Plan,
    Unknown,
    Other,
}

/// The steps of a plan whose lines end in `\n`, in the order written.
pub fn passages(plan: &str) -> Vec<Passage<'_>> {
    let lines = prose_lines(plan);
    let mut candidates = candidates(&lines);
    candidates.retain(|candidate| candidate.place != Place::Other);
    let rank = |candidate: &Candidate| {
        let place = match candidate.style {
            Style::LabelledHeading => Place::Steps,
            Style::Labelled => candidate.place.min(Place::Plan),
            _ => candidate.place,
        };
        let level = lines[candidate.line].heading;
        (place, candidate.style, level)
    };
    let best = candidates.iter().map(rank).min();
    candidates.retain(|candidate| Some(rank(candidate)) == best);
    // Numbers that are aligned to the right differ by a column. A nested list does by more.
    let margin = candidates.iter().map(|candidate| candidate.indent).min();
    candidates.retain(|candidate| Some(candidate.indent.saturating_sub(1)) <= margin);

    let passage = |(index, candidate): (usize, &Candidate<'_>)| {
        let next = candidates
            .get(index + 1)
            .map_or(lines.len(), |next| next.line);
        let own_level = lines[candidate.line].heading.unwrap_or(usize::MAX);
        let closes = |line: &usize| lines[*line].heading.is_some_and(|level| level <= own_level);
        let end = (candidate.line + 1..next).find(closes).unwrap_or(next);
        let first = &lines[candidate.line];
        let text_end = lines.get(end).map_or(plan.len(), |line| line.start);
        Passage {
            number: candidate.number,
            is_ticked: candidate.is_ticked,
            first_line: &first.text[first.text.len() - candidate.rest.len()..],
            prose: lines[candidate.line + 1..end]
                .iter()
                .map(|line| line.text)
                .collect(),
            text: plan[first.start..text_end].trim_end(),
            section: candidate.section,
            is_surely_a_step: candidate.place == Place::Steps || candidate.style <= Style::Labelled,
        }
    };
    candidates.iter().enumerate().map(passage).collect()
}

/// The lines that are outside fenced code and comments.
fn prose_lines(plan: &str) -> Vec<Line<'_>> {
    let mut hidden: Vec<Range<usize>> = Vec::new();
    let mut headings = Vec::new();
    for (event, range) in Parser::new(plan).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => hidden.push(range),
            Event::Start(Tag::HtmlBlock) if plan[range.start..].starts_with("<!--") => {
                hidden.push(range);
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
            lines.push(Line {
                text,
                start,
                heading: found.ok().map(|index| headings[index].1),
            });
        }
        start += text.len() + 1;
    }
    lines
}

fn candidates<'plan>(lines: &[Line<'plan>]) -> Vec<Candidate<'plan>> {
    let mut found = Vec::new();
    let mut headings_above: Vec<(usize, Place)> = Vec::new();
    let mut section = 0;
    for (index, line) in lines.iter().enumerate() {
        let mut candidate = candidate_at(index, line);
        let mut place = Place::Unknown;
        if let Some(level) = line.heading {
            headings_above.retain(|(above, _)| *above < level);
            // The first heading is the plan's title, whatever its words.
            if section > 0 || level > 1 {
                place = place_under(line, candidate.as_ref());
            }
            section += 1;
        }
        let inherited = headings_above
            .last()
            .map_or(Place::Unknown, |(_, place)| *place);
        if let Some(level) = line.heading {
            let is_silent = place == Place::Unknown || inherited == Place::Steps;
            headings_above.push((level, if is_silent { inherited } else { place }));
        }
        if let Some(candidate) = &mut candidate {
            let is_other = place == Place::Other && inherited != Place::Steps;
            candidate.place = if is_other { place } else { inherited };
            candidate.section = section;
        }
        found.extend(candidate);
    }
    found
}

fn candidate_at<'plan>(index: usize, line: &Line<'plan>) -> Option<Candidate<'plan>> {
    let opening = OPENING.captures(line.text)?;
    let content = &line.text[opening[0].len()..];
    let is_heading = line.heading.is_some();
    // "Step 2 needs care" is a sentence, unless it is set off.
    let is_set_off = is_heading || opening.name("bold").is_some();
    let label = LABEL.captures(content).filter(|label| {
        is_set_off || label.name("mark").is_some() || content[label[0].len()..].starts_with('(')
    });
    let (style, found) = match (label, NUMBER.captures(content), is_heading) {
        (Some(label), _, true) => (Style::LabelledHeading, Some(label)),
        (Some(label), _, false) => (Style::Labelled, Some(label)),
        (None, Some(number), true) => (Style::NumberedHeading, Some(number)),
        (None, Some(number), false) => (Style::Numbered, Some(number)),
        (None, None, _) => (opening.name("box").map(|_| Style::Checkbox)?, None),
    };
    let checkbox = opening.name("box").or_else(|| found.as_ref()?.name("box"));
    let blanks = &line.text[..line.text.len() - line.text.trim_start().len()];
    Some(Candidate {
        line: index,
        style,
        indent: blanks.replace('\t', "    ").len(),
        place: Place::Unknown,
        section: 0,
        number: found
            .as_ref()
            .and_then(|found| found["number"].parse().ok()),
        is_ticked: checkbox.is_some_and(|mark| mark.as_str().eq_ignore_ascii_case("x")),
        rest: &content[found.map_or(0, |found| found[0].len())..],
    })
}

/// What a heading says of the lines under it. `as_step` is how it reads as a step itself.
fn place_under(heading: &Line<'_>, as_step: Option<&Candidate<'_>>) -> Place {
    let title = as_step
        .map_or(heading.text, |step| step.rest)
        .to_lowercase();
    let words: Vec<&str> = title
        .split(|character: char| !character.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    let is_among = |word: &str, lists: &[&str]| {
        let mut known = lists.iter().flat_map(|list| list.split(' '));
        known.any(|known| known == word)
    };
    let has = |list| words.iter().any(|word| is_among(word, &[list]));
    let has_only =
        |lists: &[&str]| !words.is_empty() && words.iter().all(|word| is_among(word, lists));
    match as_step.map(|step| step.style) {
        Some(Style::LabelledHeading) => Place::Unknown,
        Some(_) if has_only(&[OTHER_WORDS]) => Place::Other,
        // `## 2. Steps` is a section, and `## 2. Add the tasks table` a step.
        Some(_) if !has_only(&[STEP_WORDS, PLAN_WORDS]) => Place::Unknown,
        None if has(CHECK_WORDS) && has_only(&[CHECK_WORDS, OTHER_WORDS, STEP_WORDS, "plan"]) => {
            Place::Other
        }
        None if has_only(&[OTHER_WORDS]) => Place::Other,
        None if PHASE.is_match(heading.text) => Place::Steps,
        _ if has(STEP_WORDS) && words.len() <= 3 && !has("future follow reproduce") => Place::Steps,
        _ if has(PLAN_WORDS) && words.len() <= 3 => Place::Plan,
        _ => Place::Unknown,
    }
}
