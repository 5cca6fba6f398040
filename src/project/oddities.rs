//! What is wrong in an item that can still be served, as an import or a merge may leave it.

use super::catalog::Catalog;
use super::field;

use super::item::Item;
use crate::sys::text;

impl Catalog {
    /// A sentence for each value of `item` that the tools would have refused.
    pub fn oddities(&self, item: &Item) -> Vec<String> {
        let mut found = Vec::new();
        if let Some(work) = &item.work {
            let values = [
                (field::TYPE, work.category.as_str().into()),
                (field::STATUS, work.status_text.as_str().into()),
                (field::PRIORITY, work.priority.as_str().into()),
                (field::DOMAIN, work.domain.as_slice().into()),
                (
                    field::ORDER,
                    item.rest.get("order").cloned().unwrap_or_default(),
                ),
            ];
            let refusals = values
                .iter()
                .filter_map(|(field, value)| field.clean(value).err());
            found.extend(refusals.map(|error| error.message));
        }
        for (key, codes) in [
            ("parentCode", item.parent_code.as_slice()),
            ("dependsOn", item.depends_on()),
        ] {
            let missing = codes.iter().filter(|code| self.get(code).is_none());
            found.extend(missing.map(|code| {
                format!(
                    "`{key}` names {}, which was not found.",
                    text::headline(code)
                )
            }));
        }
        for (key, date) in [
            ("createdAt", &item.created_at),
            ("updatedAt", &item.updated_at),
        ] {
            if date.moment.is_none() {
                let text = text::headline(&date.text);
                found.push(format!(
                    "`{key}` is \"{text}\", which is not a clear date. Write it as YYYY-MM-DD."
                ));
            }
        }
        found
            .into_iter()
            .map(|oddity| format!("{}: {oddity}", item.code))
            .collect()
    }
}
