//! What is in a collection's folder, kept in memory and indexed.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::item::Item;
use super::search::{Index, Matches};
use super::status::Status;
use crate::error::{Error, ErrorKind, Result};

type ItemsByCode = HashMap<String, Arc<Item>>;

/// Every item by its code, and the files that gave none.
#[derive(Default)]
pub struct Catalog {
    items: ItemsByCode,
    by_file: HashMap<String, Arc<Item>>,
    /// By file: those whose code another file has too, as a copy does.
    shadowed: BTreeMap<String, Arc<Item>>,
    /// By file: why it cannot be read.
    unreadable: BTreeMap<String, Error>,
    /// By the code that they name, which need not exist.
    children: HashMap<String, ItemsByCode>,
    dependents: HashMap<String, ItemsByCode>,
    /// By code: the roll-ups that were worked out since the last change.
    pub(super) roll_ups: RefCell<HashMap<String, Option<Status>>>,
    /// Built by the first search.
    index: OnceCell<Index>,
}

impl Catalog {
    /// Takes in what a file holds now, or that it is gone.
    pub fn apply(&mut self, file: String, content: Option<Result<Item>>) {
        if matches!((&content, self.by_file.get(&file)), (Some(Ok(new)), Some(old)) if *new == **old)
        {
            return;
        }
        self.roll_ups.take();
        self.unreadable.remove(&file);
        if let Some(old) = self.by_file.remove(&file) {
            self.withdraw(&old);
        }
        match content {
            Some(Ok(item)) => {
                let item = Arc::new(item);
                self.by_file.insert(file, item.clone());
                self.offer(item);
            }
            Some(Err(cause)) => drop(self.unreadable.insert(file, cause)),
            None => {}
        }
    }

    /// Every item, in no order.
    pub fn items(&self) -> impl ExactSizeIterator<Item = &Arc<Item>> {
        self.items.values()
    }

    /// The item with exactly this code.
    pub fn get(&self, code: &str) -> Option<&Arc<Item>> {
        self.items.get(code)
    }

    /// The item that a caller means by `code`, in whatever letter case.
    pub fn find(&self, code: &str) -> Option<&Arc<Item>> {
        self.get(code).or_else(|| {
            let mut alike = self
                .items()
                .filter(|item| item.code.eq_ignore_ascii_case(code));
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// The items whose parent is `code`.
    pub fn children(&self, code: &str) -> impl Iterator<Item = &Arc<Item>> + use<'_> {
        self.children
            .get(code)
            .into_iter()
            .flat_map(HashMap::values)
    }

    /// The items that depend on `code`.
    pub fn dependents(&self, code: &str) -> impl Iterator<Item = &Arc<Item>> + use<'_> {
        self.dependents
            .get(code)
            .into_iter()
            .flat_map(HashMap::values)
    }

    /// The unreadable file that, by its name, should have held `code`.
    pub fn unreadable_with(&self, code: &str) -> Option<(&String, &Error)> {
        self.unreadable
            .iter()
            .find(|(file, _)| is_named_for(file, code))
    }

    /// Each file that is not served, with the cause.
    pub fn left_out(&self) -> impl Iterator<Item = (&String, Error)> {
        let unreadable = self
            .unreadable
            .iter()
            .map(|(file, cause)| (file, cause.clone()));
        unreadable.chain(self.shadowed.iter().map(|(file, item)| {
            let owner = &self.items[&item.code].file;
            let cause = format!("it has the same `code` as {owner}. Change or delete that line");
            (file, ErrorKind::Unreadable.because(cause))
        }))
    }

    /// The items that match `words`, best first.
    pub fn search(&self, words: &str) -> Result<Matches<'_>> {
        self.index
            .get_or_init(|| Index::of(self.items()))
            .search(words)
    }

    fn offer(&mut self, item: Arc<Item>) {
        // The same on every machine, whichever file is read first.
        let claim = |item: &Item| (!is_named_for(&item.file, &item.code), item.file.clone());
        if let Some(owner) = self.items.get(&item.code).cloned() {
            if claim(&owner) < claim(&item) {
                self.shadowed.insert(item.file.clone(), item);
                return;
            }
            self.unlist(&owner);
            self.shadowed.insert(owner.file.clone(), owner);
        }
        link(&mut self.children, item.parent_code.as_slice(), &item);
        link(&mut self.dependents, item.depends_on(), &item);
        if let Some(index) = self.index.get_mut() {
            index.insert(&item);
        }
        self.items.insert(item.code.clone(), item);
    }

    fn withdraw(&mut self, item: &Item) {
        if self.shadowed.remove(&item.file).is_some() {
            return;
        }
        self.unlist(item);
        let heirs = self
            .shadowed
            .extract_if(.., |_, heir| heir.code == item.code);
        for (_, heir) in heirs.collect::<Vec<_>>() {
            self.offer(heir);
        }
    }

    fn unlist(&mut self, item: &Item) {
        self.items.remove(&item.code);
        unlink(&mut self.children, item.parent_code.as_slice(), item);
        unlink(&mut self.dependents, item.depends_on(), item);
        if let Some(index) = self.index.get_mut() {
            index.remove(&item.code);
            if index.is_mostly_stale() {
                self.index.take();
            }
        }
    }
}

fn link(links: &mut HashMap<String, ItemsByCode>, targets: &[String], item: &Arc<Item>) {
    for target in targets {
        links
            .entry(target.clone())
            .or_default()
            .insert(item.code.clone(), item.clone());
    }
}

fn unlink(links: &mut HashMap<String, ItemsByCode>, targets: &[String], item: &Item) {
    for target in targets {
        if let Some(linked) = links.get_mut(target) {
            linked.remove(&item.code);
        }
    }
}

/// Our files are `<code>.json` and `<title>-<code>.md`.
fn is_named_for(file: &str, code: &str) -> bool {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    stem.strip_suffix(code)
        .is_some_and(|before| before.is_empty() || before.ends_with('-'))
}
