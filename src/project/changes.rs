//! Creating, changing and removing items, and keeping their links sound.

use std::sync::Arc;

use serde_json::{Value, json};

use super::answer::{Answer, Change, Shown};
use super::collection::Collection;
use super::edit::Edit;
use super::graph::Links;
use super::item::Item;
use super::kind::Kind;
use super::record::Record;
use super::status::{self, Status};
use super::transaction::{Draft, Transaction};
use super::{date, naming};
use crate::error::{Result, invalid};
use crate::sys::codes;
use crate::sys::lenient;
use crate::sys::store::Fields;

impl Collection {
    pub(super) fn create(&mut self, mut fields: Fields) -> Result<Answer> {
        let code = match fields.get("code").map(lenient::as_text) {
            Some(given) if !given.trim().is_empty() => given.trim().to_owned(),
            _ => codes::random(),
        };
        let mut record = new_record(self.kind, &code);
        fields.entry("title").or_insert(Value::Null);
        Edit {
            fields,
            ..Edit::default()
        }
        .apply(self.kind, &mut record)?;

        let mut transaction = self.begin(record.links())?;
        if self.catalog.get(&code).is_some() || self.tombstones.has(&code) {
            return Err(invalid(format!("The code {code} is taken.")));
        }
        self.settle_links(&mut transaction, &code, &Record::default(), &mut record)?;
        let now = json!(date::now());
        record.set("createdAt", Some(now.clone()));
        record.set("updatedAt", Some(now));
        let is_taken = |name: &str| self.path().join(name).exists();
        let file = naming::file_name(self.kind, &code, &record.text("title"), is_taken);
        transaction.write(self, Draft::new(code, file, record))?;
        transaction.commit(self)
    }

    pub(super) fn update(&mut self, code: &str, mut edit: Edit) -> Result<Answer> {
        let mut transaction = self.begin(vec![code.to_owned()])?;
        let item = self.find(code)?.clone();
        let mut draft = Draft::read(self, &item)?;
        let before = draft.record.clone();
        // A whole item that is handed back has its roll-up in it, which nobody chose.
        let shown = self
            .catalog
            .status(&item)
            .map(|status| json!(status.name()));
        if edit.fields.contains_key("code") && edit.fields.get("status") == shown.as_ref() {
            edit.fields.shift_remove("status");
        }
        edit.apply(self.kind, &mut draft.record)?;
        self.settle_links(&mut transaction, &item.code, &before, &mut draft.record)?;
        if draft.record == before {
            return Ok(Answer::Changed(vec![(
                Change::Unchanged,
                Shown::new(&self.catalog, &item),
            )]));
        }

        // A plain Markdown file gets the fields that it had only by its name and its time.
        let implied = [
            ("code", &item.code),
            ("title", &item.title),
            ("createdAt", &item.created_at.text),
        ];
        for (key, value) in implied {
            draft
                .record
                .fields
                .entry(key)
                .or_insert_with(|| json!(value));
        }
        draft.record.set("updatedAt", Some(json!(date::now())));
        transaction.write(self, draft)?;
        transaction.commit(self)
    }

    /// Its children move up to its parent, and nothing depends on it any more.
    pub(super) fn remove(&mut self, code: &str) -> Result<Answer> {
        let mut transaction = self.begin(vec![code.to_owned()])?;
        let item = self.find(code)?.clone();
        let removed = Draft::read(self, &item)?;
        let grandparent = self.catalog.ancestors(&item).next();

        let linked = self
            .catalog
            .children(&item.code)
            .chain(self.catalog.dependents(&item.code));
        let mut linked: Vec<_> = linked.filter(|other| other.code != item.code).collect();
        linked.sort_by_key(|other| &other.code);
        linked.dedup_by_key(|other| &other.code);
        for other in linked {
            let mut draft = Draft::read(self, other)?;
            if draft.record.parent().as_ref() == Some(&item.code) {
                let parent = grandparent.filter(|parent| parent.code != other.code);
                draft
                    .record
                    .set("parentCode", parent.map(|parent| json!(parent.code)));
            }
            let mut depends_on = draft.record.depends_on();
            if depends_on.contains(&item.code) {
                depends_on.retain(|code| *code != item.code);
                draft.record.set(
                    "dependsOn",
                    (!depends_on.is_empty()).then(|| json!(depends_on)),
                );
            }
            transaction.write(self, draft)?;
        }
        transaction.remove(self, removed);
        transaction.commit(self)
    }

    /// Takes the lock. A change that names `codes` fails first if they cannot exist, since taking
    /// it would create the folder.
    fn begin(&mut self, codes: Vec<String>) -> Result<Transaction> {
        if let Some(code) = codes.first().filter(|_| !self.path().exists()) {
            self.refresh()?;
            self.find(code)?;
        }
        Transaction::begin(self, &codes)
    }

    /// Checks the links that changed, and spells their codes as the items do. Those that were
    /// there already may dangle.
    fn settle_links(
        &self,
        transaction: &mut Transaction,
        code: &str,
        before: &Record,
        record: &mut Record,
    ) -> Result<()> {
        let mut has_new_link = false;
        if let Some(parent) = record
            .parent()
            .filter(|parent| before.parent().as_ref() != Some(parent))
        {
            let parent = self.find(&parent)?;
            self.catalog.check_parent(code, parent)?;
            record.set("parentCode", Some(json!(parent.code)));
            // Nothing can wait for an item that is new.
            has_new_link = self.catalog.get(code).is_some();
        }
        if self.kind == Kind::Docs {
            return Ok(());
        }

        let (mut depends_on, depended_on) = (record.depends_on(), before.depends_on());
        for dependency in depends_on
            .iter_mut()
            .filter(|code| !depended_on.contains(code))
        {
            dependency.clone_from(&self.find(dependency)?.code);
            has_new_link = true;
        }
        if depends_on != record.depends_on() {
            record.set("dependsOn", Some(json!(depends_on)));
        }
        let parent = record.parent();
        if has_new_link {
            self.catalog.check_no_deadlock(&Links {
                code,
                parent: parent.as_deref(),
                depends_on: &depends_on,
            })?;
        }

        let is_open = |record: &Record| !status::is_closed(Status::parse(&record.text("status")));
        let is_news = parent != before.parent() || !is_open(before);
        match parent.and_then(|parent| self.catalog.get(&parent)) {
            Some(parent) if is_open(record) && is_news => self.reopen(transaction, code, parent),
            _ => Ok(()),
        }
    }

    /// Open work has come under `parent`, so whoever closed it or an ancestor is overruled.
    fn reopen(&self, transaction: &mut Transaction, child: &str, parent: &Arc<Item>) -> Result<()> {
        let line = std::iter::once(parent).chain(self.catalog.ancestors(parent));
        for ancestor in
            line.filter(|item| status::is_closed(item.own_status()) && item.code != child)
        {
            let mut draft = Draft::read(self, ancestor)?;
            // With no new `updatedAt`, two branches that both do this agree.
            draft
                .record
                .set("status", Some(json!(Status::Triage.name())));
            transaction.write(self, draft)?;
        }
        Ok(())
    }
}

fn new_record(kind: Kind, code: &str) -> Record {
    let fields = match kind {
        Kind::Docs => json!({ "code": code, "title": null }),
        // Git takes changes to neighbouring lines for a conflict. A child's change may rewrite
        // `status`, so it stands between two lines that never change.
        Kind::Backlog => json!({
            "code": code,
            "status": "triage",
            "createdAt": null,
            "title": null,
            "type": "task",
            "priority": "medium",
        }),
    };
    Record::from_json(kind, fields.as_object().cloned().unwrap_or_default())
}
