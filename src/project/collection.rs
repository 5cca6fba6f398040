//! One collection of one project: keeping up with its folder, and answering questions.

use std::path::Path;
use std::sync::Arc;

use super::answer::{Answer, Shown};
use super::catalog::Catalog;
use super::import::Import;
use super::item::Item;
use super::kind::Kind;
use super::layout::{Layout, Place};
use super::request::{Query, Request, Sort};
use super::tombstones::Tombstones;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::store::{Folder, Lock, Stamp};
use crate::sys::text;

/// A project's docs, or its backlog. Every method may wait on the disk.
pub struct Collection {
    pub(super) kind: Kind,
    pub(super) layout: Layout,
    pub(super) folder: Folder,
    pub(super) catalog: Catalog,
    pub(super) tombstones: Tombstones,
    place: Place,
    /// The import's stamps when it last ran.
    imported: [Option<Stamp>; 2],
    import_problems: Vec<String>,
}

impl Collection {
    /// Finds the collection's folder. Nothing in it is read yet, and nothing is created.
    pub fn open(kind: Kind, place: Place) -> Self {
        let layout = Layout::find(&place);
        Self {
            kind,
            folder: Folder::new(layout.folder(kind), kind.filing()),
            tombstones: Tombstones::new(&layout.folder(kind)),
            layout,
            catalog: Catalog::default(),
            place,
            imported: [None; 2],
            import_problems: Vec::new(),
        }
    }

    /// Answers from the files as they are now.
    pub fn handle(&mut self, request: Request) -> Result<Answer> {
        self.prepare();
        match request {
            Request::Create(fields) => self.create(fields),
            Request::Update(code, edit) => self.update(&code, edit),
            Request::Remove(code) => self.remove(&code),
            Request::Get(code) => self.get(&code),
            Request::List(query) => self.list(query, Sort::OLDEST_FIRST, |_, _| true),
            Request::Ready(query) => self.list(query, Sort::URGENT_FIRST, Catalog::is_ready),
            Request::Search(words, query) => self.search(&words, query),
        }
    }

    /// Where its files are.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A sentence for each file that is not served.
    pub fn problems(&self) -> Vec<String> {
        let left_out = self.catalog.left_out();
        let unreadable =
            left_out.map(|(file, cause)| cause.reading(&self.path().join(file)).message);
        unreadable
            .chain(self.import_problems.iter().cloned())
            .collect()
    }

    /// Brings the catalog up to date with the folder.
    pub(super) fn refresh(&mut self) -> Result<()> {
        if self.tombstones.refresh() {
            self.folder.suspect_all();
        }
        self.folder.survey()?;
        self.refresh_suspects();
        Ok(())
    }

    /// The same, for the files that are already known to have changed.
    pub(super) fn refresh_suspects(&mut self) {
        let kind = self.kind;
        for (file, content) in self
            .folder
            .read_news(|name, file| Item::read(kind, name, file))
        {
            let is_removed = |item: &Item| self.tombstones.has(&item.code);
            self.catalog.apply(
                file,
                content.filter(|item| !item.as_ref().is_ok_and(is_removed)),
            );
        }
    }

    /// The item that a caller means by `code`, or why there is none.
    pub(super) fn find(&self, code: &str) -> Result<&Arc<Item>> {
        let code = code.trim();
        self.catalog
            .find(code)
            .ok_or_else(|| self.explain_missing(code))
    }

    pub(super) fn import(&self) -> Import {
        Import {
            kind: self.kind,
            source: self.layout.pipa_file(self.kind),
            folder: self.path().to_owned(),
        }
    }

    fn prepare(&mut self) {
        // Until there is a folder, a pull or another process may put it further up.
        if self.catalog.items().len() == 0 && Layout::find(&self.place) != self.layout {
            *self = Self::open(self.kind, self.place.clone());
        }
        let import = self.import();
        let stamp = import.stamps();
        if stamp != self.imported || !self.import_problems.is_empty() {
            self.import_problems = self
                .run_import(&import)
                .unwrap_or_else(|error| vec![error.message]);
            self.imported = stamp;
        }
    }

    fn run_import(&mut self, import: &Import) -> Result<Vec<String>> {
        if import.pending()?.is_empty() {
            return Ok(Vec::new());
        }
        let lock = Lock::acquire(self.path())?;
        self.refresh()?;
        import.run(&lock, &self.catalog)
    }

    fn explain_missing(&self, code: &str) -> Error {
        match self.catalog.unreadable_with(code) {
            Some((file, cause)) => cause.clone().reading(&self.path().join(file)),
            None => ErrorKind::NotFound.because(format!(
                "No {} has the code \"{}\". A list or a search shows the codes.",
                self.kind.noun(),
                text::headline(code)
            )),
        }
    }

    fn get(&mut self, code: &str) -> Result<Answer> {
        if let Some(item) = self.catalog.get(code) {
            self.folder.suspect(&item.file);
        }
        self.refresh()?;
        let item = self.find(code)?;
        let mut children: Vec<_> = self.catalog.children(&item.code).collect();
        Sort::OLDEST_FIRST.apply(&mut children);
        Ok(Answer::Item {
            shown: Shown::new(&self.catalog, item),
            children: children
                .iter()
                .map(|child| Shown::new(&self.catalog, child))
                .collect(),
            oddities: self.catalog.oddities(item),
        })
    }

    fn list(
        &mut self,
        query: Query,
        usual: Sort,
        is_wanted: fn(&Catalog, &Item) -> bool,
    ) -> Result<Answer> {
        self.refresh()?;
        let items = self
            .catalog
            .items()
            .filter(|item| is_wanted(&self.catalog, item));
        let sort = query.sort.or(Some(usual));
        self.page(Query { sort, ..query }, items.collect(), |_| None)
    }

    fn search(&mut self, words: &str, query: Query) -> Result<Answer> {
        self.refresh()?;
        let mut matches = self.catalog.search(words)?;
        let items = std::mem::take(&mut matches.items);
        self.page(query, items, |item| Some(matches.snippet(item)))
    }

    fn page(
        &self,
        mut query: Query,
        items: Vec<&Arc<Item>>,
        snippet: impl Fn(&Item) -> Option<String>,
    ) -> Result<Answer> {
        if let Some(code) = &mut query.parent_code {
            code.clone_from(&self.find(code)?.code);
        }
        let mut items = query.filter(&self.catalog, items)?;
        if let Some(sort) = query.sort {
            sort.apply(&mut items);
        }
        let page = query.page(&items);
        let show = |item: &&Arc<Item>| Shown {
            snippet: snippet(item),
            ..Shown::new(&self.catalog, item)
        };
        let mut problems = self.problems();
        problems.extend(page.iter().flat_map(|item| self.catalog.oddities(item)));
        Ok(Answer::Page {
            items: page.iter().map(show).collect(),
            offset: query.offset,
            total: items.len(),
            problems,
        })
    }
}
