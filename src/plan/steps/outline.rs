//! Which of a plan's lists holds its steps. It has others too, such as goals and risks.
//!
//! Where that is in doubt the plan is refused, since its author can fix it in a moment, and running
//! the wrong list does harm.

use super::headings::Place;
use super::lines::{self, Line, Opening};
use crate::error::{Error, Result, invalid};
use crate::sys::text;

/// Deeper than any heading.
const CAPTION_LEVEL: usize = 7;
/// How many lists back one may still be continued.
const MAX_OPEN_LISTS: usize = 8;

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
}

/// A line that may start a step.
struct Item {
    line: usize,
    opening: Opening,
    heading: Option<usize>,
    place: Place,
    /// Differs under each heading that is not an item itself.
    section: usize,
}

/// Items that are numbered as one list, if under several headings.
type List = Vec<Item>;

/// The steps of a plan whose lines end in `\n`, in the order written.
pub fn passages(plan: &str) -> Result<Vec<Passage<'_>>> {
    let lines = lines::of(plan)?;
    let (parts, items): (Vec<_>, Vec<_>) = items(&lines)
        .into_iter()
        .partition(|item| item.opening.is_part);
    let steps = choose(&lines, lists(items))?;
    let is_orphan = |part: &&Item| {
        part.place != Place::Other
            && !steps
                .iter()
                .any(|step| step.opening.number == part.opening.number)
    };
    if let Some(part) = parts.iter().find(is_orphan) {
        return Err(unclear(&format!(
            "\"{}\" has no whole number.",
            text::headline(lines[part.line].text)
        )));
    }

    let passage = |(index, item): (usize, &Item)| {
        let next = steps.get(index + 1).map_or(lines.len(), |next| next.line);
        let own_level = item.heading.unwrap_or(CAPTION_LEVEL);
        let closes = |line: &usize| lines[*line].heading.is_some_and(|level| level <= own_level);
        let end = (item.line + 1..next).find(closes).unwrap_or(next);
        let first = &lines[item.line];
        let text_end = lines.get(end).map_or(plan.len(), |line| line.start);
        Passage {
            number: item.opening.number,
            is_ticked: item.opening.is_ticked,
            first_line: &first.text[item.opening.length..],
            prose: lines[item.line + 1..end]
                .iter()
                .map(|line| line.text)
                .collect(),
            text: plan[first.start..text_end].trim_end(),
        }
    };
    Ok(steps.iter().enumerate().map(passage).collect())
}

/// The items that are not inside another.
fn items(lines: &[Line<'_>]) -> Vec<Item> {
    let mut found: Vec<Item> = Vec::new();
    let mut headings_above: Vec<(usize, Place)> = Vec::new();
    let mut section = 0;
    for (index, line) in lines.iter().enumerate() {
        let opening = line.opening();
        let outer = found.last().filter(|last| last.section == section);
        if outer.is_some_and(|outer| is_inside(line, opening.as_ref(), outer, &lines[outer.line])) {
            continue;
        }
        let level = line.heading.or(line.is_caption().then_some(CAPTION_LEVEL));
        headings_above.retain(|(above, _)| level.is_none_or(|level| *above < level));
        let inherited = headings_above
            .last()
            .map_or(Place::Unknown, |(_, place)| *place);
        let said = match &opening {
            None if section == 0 && level == Some(1) => Some(Place::Unknown),
            None => level.map(|_| Place::under(line.text)),
            Some(opening)
                if level.is_none() || opening.is_labelled || inherited == Place::Steps =>
            {
                None
            }
            Some(opening) => Place::under_numbered(&line.text[opening.length..]),
        };
        match (said, level, opening) {
            (Some(said), Some(level), _) => {
                let is_own =
                    said == Place::Other || (said < inherited && inherited != Place::Other);
                headings_above.push((level, if is_own { said } else { inherited }));
                section += 1;
            }
            (_, _, Some(opening)) => found.push(Item {
                line: index,
                opening,
                heading: line.heading,
                place: inherited,
                section,
            }),
            _ => {}
        }
    }
    found
}

fn is_inside(
    line: &Line<'_>,
    opening: Option<&Opening>,
    outer: &Item,
    outer_line: &Line<'_>,
) -> bool {
    match (outer.heading, line.heading) {
        (Some(outer_level), level) => level.is_none_or(|level| level > outer_level),
        (None, Some(_)) => false,
        // Numbers that are aligned to the right differ by a column. A nested list does by more.
        (None, None) if line.indent() > outer_line.indent() + 1 => true,
        (None, None) => {
            outer.opening.is_labelled && opening.is_none_or(|opening| !opening.is_labelled)
        }
    }
}

fn lists(items: Vec<Item>) -> Vec<List> {
    let mut lists: Vec<List> = Vec::new();
    for item in items {
        let open = lists.iter_mut().rev().take(MAX_OPEN_LISTS);
        let continued = open.filter(|list| continues(&item, last(list)));
        match continued.min_by_key(|list| {
            (
                last(list).section != item.section,
                list[0].place == Place::Other,
            )
        }) {
            Some(list) => list.push(item),
            None => lists.push(vec![item]),
        }
    }
    lists
}

fn continues(item: &Item, last: &Item) -> bool {
    let is_alike =
        (item.opening.is_labelled, item.heading) == (last.opening.is_labelled, last.heading);
    let is_near = item.section == last.section;
    match (last.opening.number, item.opening.number) {
        (Some(last), Some(number)) if number == last + 1 => true,
        (Some(last), Some(number)) if number > last => is_alike,
        // Markdown counts for itself where the numbers repeat.
        (Some(last), Some(number)) => is_alike && is_near && (number > 1 || number == last),
        (None, None) => is_near || (item.place == last.place && item.place != Place::Other),
        _ => false,
    }
}

fn choose(lines: &[Line<'_>], mut lists: Vec<List>) -> Result<List> {
    // A list that is all ticked is a record of the research.
    lists.retain(|list| {
        list[0].place != Place::Other && !list.iter().all(|item| item.opening.is_ticked)
    });
    // A lone "Step 3" beside a list is a remark on that.
    let is_remark = |list: &List| list.len() == 1 && list[0].opening.number > Some(1);
    if !lists.iter().all(is_remark) {
        lists.retain(|list| !is_remark(list));
    }
    let rank = |list: &List| {
        let Item {
            opening,
            place,
            heading,
            ..
        } = &list[0];
        let is_labelled = opening.is_labelled && list.len() > 1;
        let place = if is_labelled { Place::Steps } else { *place };
        // Headings spell out the steps that a list before them only sums up.
        (
            place,
            !(is_labelled && heading.is_some()),
            opening.number.is_none(),
        )
    };
    let best = lists.iter().map(rank).min();
    lists.retain(|list| Some(rank(list)) == best);

    // Phases may each count from 1.
    let starts_a_phase = |pair: &[List]| {
        pair.iter().all(|list| list[0].place == Place::Steps)
            && last(&pair[0]).section != pair[1][0].section
    };
    if let Some([one, other]) = lists.windows(2).find(|pair| !starts_a_phase(pair)) {
        let [one, other] = [one, other].map(|list| text::headline(lines[list[0].line].text));
        return Err(unclear(&format!(
            "Two lists could be the steps: \"{one}\" and \"{other}\"."
        )));
    }
    let mut steps: List = lists.into_iter().flatten().collect();
    steps.sort_by_key(|item| item.line);
    Ok(steps)
}

fn last(list: &List) -> &Item {
    &list[list.len() - 1]
}

pub fn unclear(cause: &str) -> Error {
    invalid(format!(
        "{cause} Put the steps under a `## Steps` heading, and number them 1, 2, 3."
    ))
}
