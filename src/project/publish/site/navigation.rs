//! The part of the hierarchy that one page shows. Its size is bounded, so the site's stays linear.

use crate::project::publish::outline::Outline;
use crate::sys::text::excerpt;

/// How many generations are shown, counting up from the current page.
pub const MAX_LEVELS: usize = 5;
const MAX_SIBLINGS: usize = 21;
const MAX_LABEL_CHARACTERS: usize = 80;

/// A link in the sidebar or the breadcrumbs.
pub struct Row<'outline> {
    /// Plain text.
    pub label: String,
    /// The page that it leads to, without an extension.
    pub path: &'outline str,
    /// How far it is indented.
    pub level: usize,
    /// How it is drawn.
    pub kind: RowKind,
}

/// What a [`Row`] stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    /// The page that is open.
    Current,
    /// Another page.
    Page,
    /// A page whose children are not shown.
    Folded,
    /// Pages that are left out. It leads to a page from which they can be reached.
    Gap,
}

/// The nearest ancestors of a page, from the top down.
pub fn breadcrumbs(outline: &Outline, index: usize) -> Vec<Row<'_>> {
    let ancestors = outline.lineage(index).skip(1).take(MAX_LEVELS);
    let mut rows: Vec<_> = ancestors
        .map(|ancestor| page_row(outline, ancestor, 0))
        .collect();
    if outline.nodes[index].depth > MAX_LEVELS {
        let farthest = &mut rows[MAX_LEVELS - 1];
        farthest.label = "…".to_owned();
        farthest.kind = RowKind::Gap;
    }
    rows.reverse();
    rows
}

/// The tree, unfolded along the way to `current`, which is `None` for the home page.
pub fn sidebar(outline: &Outline, current: Option<usize>) -> Vec<Row<'_>> {
    let lineage = current.into_iter().flat_map(|index| outline.lineage(index));
    let mut trail: Vec<_> = lineage.take(MAX_LEVELS).collect();
    trail.reverse();
    let top = trail.first().and_then(|&index| outline.nodes[index].parent);
    let mut rows = Vec::new();
    if let Some(top) = top {
        rows.push(gap_row(outline, Some(top), "Higher levels".to_owned(), 0));
    }
    rows.extend(branch(outline, top, &trail, 0));
    rows
}

/// The children of `parent` around the first page of `trail`, with that one unfolded.
fn branch<'outline>(
    outline: &'outline Outline,
    parent: Option<usize>,
    trail: &[usize],
    level: usize,
) -> Vec<Row<'outline>> {
    let siblings = outline.children_of(parent);
    let unfolded = trail.first();
    let position = unfolded.and_then(|index| siblings.binary_search(index).ok());
    let centred_start = position.unwrap_or(0).saturating_sub(MAX_SIBLINGS / 2);
    let end = (centred_start + MAX_SIBLINGS).min(siblings.len());
    let start = end.saturating_sub(MAX_SIBLINGS);
    let gap = |count| (count > 0).then(|| gap_row(outline, parent, format!("{count} more"), level));

    let mut rows = Vec::from_iter(gap(start));
    for &sibling in &siblings[start..end] {
        let mut row = page_row(outline, sibling, level);
        if trail == [sibling] {
            row.kind = RowKind::Current;
        } else if unfolded != Some(&sibling) && !outline.nodes[sibling].children.is_empty() {
            row.kind = RowKind::Folded;
        }
        rows.push(row);
        if unfolded == Some(&sibling) {
            rows.extend(branch(outline, Some(sibling), &trail[1..], level + 1));
        }
    }
    rows.extend(gap(siblings.len() - end));
    rows
}

fn page_row(outline: &Outline, index: usize, level: usize) -> Row<'_> {
    let node = &outline.nodes[index];
    Row {
        label: excerpt(&node.page.title, MAX_LABEL_CHARACTERS),
        path: &node.path,
        level,
        kind: RowKind::Page,
    }
}

fn gap_row(outline: &Outline, parent: Option<usize>, label: String, level: usize) -> Row<'_> {
    Row {
        label,
        path: parent.map_or("index", |parent| &outline.nodes[parent].path),
        level,
        kind: RowKind::Gap,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::publish::tests::page;

    fn labels(rows: &[Row<'_>]) -> String {
        let labels: Vec<_> = rows.iter().map(|row| row.label.as_str()).collect();
        labels.join(",")
    }

    #[test]
    fn a_wide_tree_shows_the_neighbours() {
        let pages = (0..10_000).map(|n| page(&n.to_string(), "", None));
        let outline = Outline::new(pages.collect());
        let rows = sidebar(&outline, Some(500));
        assert_eq!(rows.len(), 23);
        assert_eq!(labels(&rows[..2]), "490 more,490");
        assert_eq!(labels(&rows[21..]), "510,9489 more");
        assert!(rows[11].kind == RowKind::Current && rows[11].label == "500");
    }

    #[test]
    fn a_deep_tree_shows_the_nearest_levels() {
        let chain = (0..100).map(|n| page(&n.to_string(), "", Some(&(n - 1).to_string())));
        let outline = Outline::new(chain.collect());
        assert_eq!(
            labels(&sidebar(&outline, Some(50))),
            "Higher levels,46,47,48,49,50,51"
        );
        assert_eq!(labels(&breadcrumbs(&outline, 50)), "…,46,47,48,49");
        assert_eq!(labels(&breadcrumbs(&outline, 2)), "0,1");
    }
}
