//! What follows from the links between items, and which links may be made.
//!
//! A merge or a hand edit can leave any shape, cycles too, so no walk here trusts it to end.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::catalog::Catalog;
use super::item::Item;
use super::status::{self, Status};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::cycles;

/// The most levels that parents and children may have.
const MAX_DEPTH: usize = 64;

/// The links that an item is about to have.
pub struct Links<'a> {
    /// The item, which may be new.
    pub code: &'a str,
    /// Its parent.
    pub parent: Option<&'a str>,
    /// What it depends on.
    pub depends_on: &'a [String],
}

/// A moment in an item's life, which has to wait for others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Moment<'a> {
    Start(&'a str),
    Finish(&'a str),
}

impl Catalog {
    /// The parent of `item`, then its parent, and so on.
    pub fn ancestors<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Arc<Item>> {
        let parent_of = |item: &Item| self.get(item.parent_code.as_deref()?);
        std::iter::successors(parent_of(item), move |item| parent_of(item))
            .take_while(|ancestor| ancestor.code != item.code)
            .take(MAX_DEPTH)
    }

    /// The status that `item` shows, with its children's rolled up.
    pub fn status(&self, item: &Item) -> Option<Status> {
        if self.children(&item.code).next().is_none() {
            return item.own_status();
        }
        if let Some(known) = self.roll_ups.borrow().get(&item.code) {
            return *known;
        }
        let status = self.status_under(item, item, MAX_DEPTH);
        self.roll_ups.borrow_mut().insert(item.code.clone(), status);
        status
    }

    /// The codes that `item` waits for: its open dependencies, and those of its ancestors.
    pub fn blockers(&self, item: &Item) -> Vec<String> {
        let inherited = self
            .ancestors(item)
            .flat_map(|ancestor| ancestor.depends_on());
        let is_open = |code: &&String| match self.get(code) {
            Some(dependency) => !status::is_closed(self.status(dependency)),
            None => self.unreadable_with(code).is_some(),
        };
        let mut seen = HashSet::default();
        let codes = item.depends_on().iter().chain(inherited).filter(is_open);
        codes.filter(|code| seen.insert(*code)).cloned().collect()
    }

    /// Whether someone could work on `item` now. Of a parent, it is the children that are ready.
    pub fn is_ready(&self, item: &Item) -> bool {
        let is_held = |ancestor: &Arc<Item>| {
            matches!(
                ancestor.own_status(),
                Some(Status::Blocked | Status::Cancelled)
            )
        };
        matches!(item.own_status(), Some(Status::Triage | Status::InProgress))
            && self.children(&item.code).next().is_none()
            && !self.ancestors(item).any(is_held)
            && self.blockers(item).is_empty()
    }

    /// Refuses to put `code` under a `parent` that is below it, or too deep.
    pub fn check_parent(&self, code: &str, parent: &Item) -> Result<()> {
        if parent.code == code || self.ancestors(parent).any(|ancestor| ancestor.code == code) {
            return Err(invalid(format!(
                "{} cannot be the parent of {code}: that would make a cycle.",
                parent.code
            )));
        }
        let above = 1 + self.ancestors(parent).count();
        if self.has_levels_below(code, MAX_DEPTH.saturating_sub(above)) {
            return Err(ErrorKind::Limit.because(format!(
                "Items can be nested {MAX_DEPTH} levels deep at most."
            )));
        }
        Ok(())
    }

    /// Refuses links under which an item would wait for itself, and so never be ready.
    pub fn check_no_deadlock(&self, links: &Links<'_>) -> Result<()> {
        for goal in [Moment::Start(links.code), Moment::Finish(links.code)] {
            let mut seen = HashSet::default();
            let mut open = vec![goal];
            while let Some(moment) = open.pop() {
                let earlier = self.waited_for(moment, links);
                if earlier.contains(&goal) {
                    let (Moment::Start(last) | Moment::Finish(last)) = moment;
                    return Err(invalid(format!(
                        "That would make a cycle: {} would wait for itself, through {last}. An item \
                         waits for its dependencies, its parent's dependencies and its children.",
                        links.code
                    )));
                }
                open.extend(earlier.into_iter().filter(|moment| seen.insert(*moment)));
            }
        }
        Ok(())
    }

    /// The codes of the items that wait for themselves.
    pub fn codes_in_cycles(&self) -> BTreeSet<&str> {
        let no_change = Links {
            code: "",
            parent: None,
            depends_on: &[],
        };
        let moments = self
            .items()
            .flat_map(|item| [Moment::Start(&item.code), Moment::Finish(&item.code)]);
        let waits = moments.flat_map(|later| {
            self.waited_for(later, &no_change)
                .into_iter()
                .map(move |earlier| (later, earlier))
        });
        let cyclic = cycles::members(waits).into_iter();
        cyclic
            .map(|(Moment::Start(code) | Moment::Finish(code))| code)
            .collect()
    }

    fn waited_for<'a>(&'a self, moment: Moment<'a>, links: &Links<'a>) -> Vec<Moment<'a>> {
        match moment {
            Moment::Start(code) => {
                let (parent, depends_on) = match self.get(code) {
                    _ if code == links.code => (links.parent, links.depends_on),
                    Some(item) => (item.parent_code.as_deref(), item.depends_on()),
                    None => return Vec::new(),
                };
                let dependencies = depends_on.iter().map(|code| Moment::Finish(code));
                dependencies.chain(parent.map(Moment::Start)).collect()
            }
            Moment::Finish(code) => {
                let staying = self
                    .children(code)
                    .map(|child| &*child.code)
                    .filter(|child| *child != links.code);
                let arriving = (links.parent == Some(code)).then_some(links.code);
                staying
                    .chain(arriving)
                    .map(Moment::Finish)
                    .chain([Moment::Start(code)])
                    .collect()
            }
        }
    }

    fn has_levels_below(&self, code: &str, levels: usize) -> bool {
        levels == 0
            || self
                .children(code)
                .any(|child| self.has_levels_below(&child.code, levels - 1))
    }

    /// Each item has one parent, so a walk down can only come round to the `top` that it left.
    fn status_under(&self, top: &Item, item: &Item, levels: usize) -> Option<Status> {
        let children = self
            .children(&item.code)
            .filter(|child| levels > 0 && child.code != top.code);
        let statuses: Vec<_> = children
            .map(|child| self.status_under(top, child, levels - 1))
            .collect();
        status::roll_up(item.own_status(), &statuses)
    }
}
