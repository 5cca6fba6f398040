//! Where each page sits in the hierarchy, and on disk.

use std::collections::HashMap;

use super::{Page, slug};
use crate::sys::text::printable;

/// A page with a longer path keeps its children beside it, so that paths stay short enough to open.
const MAX_FOLDER_BYTES: usize = 128;

/// Browsers or Retype take these for the page of the folder itself.
const FOLDER_PAGES: [&str; 3] = ["index", "readme", "default"];

/// Retype makes pages of its own at these paths.
const RETYPE_PAGES: [&str; 3] = ["tags", "categories", "blog"];

/// The pages as a forest. A page is known by its index in `nodes`.
pub struct Outline {
    /// In reading order: each page, then its descendants.
    pub nodes: Vec<Node>,
    /// The top-level pages, ascending.
    pub roots: Vec<usize>,
}

/// A page in its place.
pub struct Node {
    /// With its title, summary and tags each on one line.
    pub page: Page,
    /// `None` at the top level.
    pub parent: Option<usize>,
    /// Ascending.
    pub children: Vec<usize>,
    /// How many ancestors it has.
    pub depth: usize,
    /// Relative to either output folder, with `/` separators and no extension.
    pub path: String,
}

impl Outline {
    /// Arranges `pages`. Siblings keep their order.
    pub fn new(pages: Vec<Page>) -> Self {
        let order = reading_order(&parents_without_cycles(&pages));
        let mut unplaced: Vec<_> = pages.into_iter().map(Some).collect();
        let mut paths = Paths::default();
        let mut nodes = Vec::<Node>::new();
        let mut roots = Vec::new();
        for (index, (given_index, parent)) in order.into_iter().enumerate() {
            let page = tidy(unplaced[given_index].take().expect("a page comes once"));
            let parent_node = parent.map(|parent| &nodes[parent]);
            let folder = parent_node.map(Node::children_folder).unwrap_or_default();
            nodes.push(Node {
                depth: parent_node.map_or(0, |parent| parent.depth + 1),
                path: paths.claim(&folder, &page),
                children: Vec::new(),
                page,
                parent,
            });
            match parent {
                Some(parent) => nodes[parent].children.push(index),
                None => roots.push(index),
            }
        }
        Self { nodes, roots }
    }

    /// The pages directly under `parent`, or at the top level.
    pub fn children_of(&self, parent: Option<usize>) -> &[usize] {
        parent.map_or(&self.roots, |parent| &self.nodes[parent].children)
    }

    /// The page, its parent, and so on up.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.nodes[index].parent)
    }
}

impl Node {
    /// The prefix that makes a link from this page relative to the output folder.
    pub fn way_to_root(&self) -> String {
        "../".repeat(self.path.matches('/').count())
    }

    fn children_folder(&self) -> String {
        if self.path.len() <= MAX_FOLDER_BYTES {
            return format!("{}/", self.path);
        }
        let name_start = self.path.rfind('/').map_or(0, |slash| slash + 1);
        self.path[..name_start].to_owned()
    }
}

/// The paths that are taken, each with the last number that was tried after it.
#[derive(Default)]
struct Paths(HashMap<String, usize>);

impl Paths {
    fn claim(&mut self, folder: &str, page: &Page) -> String {
        let code = slug(&page.code);
        let name = [slug(&page.title), code.clone()]
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or_else(|| "page".to_owned());

        let mut path = format!("{folder}{name}");
        let is_reserved = FOLDER_PAGES.contains(&&*name) || RETYPE_PAGES.contains(&&*path);
        if is_reserved || self.0.contains_key(&path) {
            let suffix = if code.is_empty() { "page" } else { &code };
            path = format!("{path}-{suffix}");
        }
        // Codes can share a slug too.
        let stem = path.clone();
        while self.0.contains_key(&path) {
            let number = self.0.entry(stem.clone()).or_default();
            *number += 1;
            path = format!("{stem}-{number}");
        }
        self.0.insert(path.clone(), 1);
        path
    }
}

fn parents_without_cycles(pages: &[Page]) -> Vec<Option<usize>> {
    // Reversed, so that the first of two pages with one code wins.
    let numbered = pages.iter().enumerate().rev();
    let by_code: HashMap<_, _> = numbered.map(|(index, page)| (&page.code, index)).collect();
    let mut parents: Vec<_> = pages
        .iter()
        .map(|page| by_code.get(page.parent_code.as_ref()?).copied())
        .collect();

    let mut reached_from = vec![None; pages.len()];
    for start in 0..pages.len() {
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| reached_from[index].is_none()) {
            reached_from[index] = Some(start);
            next = parents[index];
        }
        // A climb that meets its own track is in a cycle, and goes round once to undo it.
        let mut in_cycle = next.filter(|&index| reached_from[index] == Some(start));
        while let Some(index) = in_cycle {
            in_cycle = parents[index].take();
        }
    }
    parents
}

/// Each page's given index, with the position of its parent in the result.
fn reading_order(parents: &[Option<usize>]) -> Vec<(usize, Option<usize>)> {
    let mut children = vec![Vec::new(); parents.len()];
    // A stack instead of recursion, as nesting has no limit.
    let mut pending = Vec::new();
    for (index, parent) in parents.iter().enumerate().rev() {
        match parent {
            Some(parent) => children[*parent].push(index),
            None => pending.push((index, None)),
        }
    }
    let mut order = Vec::new();
    while let Some((index, parent)) = pending.pop() {
        let position = Some(order.len());
        pending.extend(children[index].iter().map(|&child| (child, position)));
        order.push((index, parent));
    }
    order
}

fn tidy(page: Page) -> Page {
    let title = [&page.title, &page.code]
        .into_iter()
        .map(|text| one_line(text))
        .find(|title| !title.is_empty());
    let tags = page.tags.iter().map(|tag| one_line(tag));
    Page {
        title: title.unwrap_or_else(|| "Untitled".to_owned()),
        summary: one_line(&page.summary),
        tags: tags.filter(|tag| !tag.is_empty()).collect(),
        ..page
    }
}

fn one_line(text: &str) -> String {
    let text = printable(text);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;
    use crate::project::publish::tests::page;
    use crate::testing::seeded;

    fn paths(pages: &[(&str, &str, Option<&str>)]) -> Vec<String> {
        let pages = pages
            .iter()
            .map(|&(code, title, parent)| page(code, title, parent));
        let nodes = Outline::new(pages.collect()).nodes;
        nodes.into_iter().map(|node| node.path).collect()
    }

    #[test]
    fn a_clash_appends_the_code() {
        let pages = [
            ("a", "Guide", None),
            ("B/..", "GUIDE", None),
            ("b", "guide", None),
            ("c", "Index", None),
            ("d", "Guide", Some("a")),
            ("e", "?", None),
        ];
        assert_eq!(
            paths(&pages),
            [
                "guide",
                "guide/guide",
                "guide-b",
                "guide-b-2",
                "index-c",
                "e"
            ]
        );
    }

    #[test]
    fn orphans_and_cycles_go_to_the_top() {
        let pages = [
            ("tail", "Tail", Some("a")),
            ("a", "A", Some("b")),
            ("b", "B", Some("a")),
            ("own", "Own", Some("own")),
            ("lost", "Lost", Some("gone")),
        ];
        assert_eq!(paths(&pages), ["a", "a/tail", "b", "own", "lost"]);
    }

    #[test]
    fn deep_nesting_keeps_paths_short() {
        let chain = (1..=5_000).map(|n| page(&n.to_string(), "Step", Some(&(n - 1).to_string())));
        let nodes = Outline::new(chain.collect()).nodes;
        assert_eq!(nodes[4_999].depth, 4_999);
        assert_eq!(nodes[4_999].path, "step/".repeat(25) + "step-5000");
    }

    const AWKWARD_TEXT: &str = r"[aA2./\\ -]{0,3}|[sSſßẞσςΣıİiK]{1,2}|Index|CON|\PC{0,90}";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn paths_stay_inside_and_apart(
            drafts in prop::collection::vec((AWKWARD_TEXT, AWKWARD_TEXT, 0..24_usize), 1..16)
        ) {
            let pages = drafts.iter().map(|(code, title, parent)| {
                page(code, title, drafts.get(*parent).map(|(code, ..)| code.as_str()))
            });
            let mut taken = HashSet::from(["INDEX".to_owned()]);
            for node in Outline::new(pages.collect()).nodes {
                prop_assert!(taken.insert(node.path.to_uppercase()), "{}", node.path);
                for name in node.path.split('/') {
                    prop_assert!((1..250).contains(&name.len()) && name != "con");
                    prop_assert!(!name.contains(['.', '\\', ':', ' ', '%', '#', '?', '"']));
                }
            }
            prop_assert_eq!(taken.len(), drafts.len() + 1);
        }
    }
}
