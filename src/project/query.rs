//! Filtering, sorting and paging.

use std::cmp::Ordering;
use std::sync::Arc;

use super::catalog::Catalog;
use super::field::{self, Field};
use super::item::{Item, Work};
use super::request::{Direction, Query, Sort, SortField};
use crate::error::Result;

impl Query {
    /// Those of `items` that pass the filters, in the same order.
    pub fn filter<'a>(
        &self,
        catalog: &Catalog,
        mut items: Vec<&'a Arc<Item>>,
    ) -> Result<Vec<&'a Arc<Item>>> {
        if !self.tags.is_empty() {
            let wanted: Vec<String> = self.tags.iter().map(|tag| tag.to_lowercase()).collect();
            items.retain(|item| {
                item.tags
                    .iter()
                    .any(|tag| wanted.contains(&tag.to_lowercase()))
            });
        }
        if let Some(code) = &self.parent_code {
            items.retain(|item| item.parent_code.as_ref() == Some(code));
        }
        keep_with(&mut items, field::TYPE, &self.category, |_, work| {
            &work.category
        })?;
        keep_with(&mut items, field::PRIORITY, &self.priority, |_, work| {
            &work.priority
        })?;
        keep_with(&mut items, field::STATUS, &self.status, |item, work| {
            catalog
                .status(item)
                .map_or(&work.status_text, |status| status.name())
        })?;
        Ok(items)
    }

    /// The part of `items` that was asked for.
    pub fn page<'a, T>(&self, items: &'a [T]) -> &'a [T] {
        let rest = items.get(self.offset..).unwrap_or_default();
        &rest[..rest.len().min(self.limit.unwrap_or(usize::MAX))]
    }
}

impl Sort {
    /// The order of a list that asks for none.
    pub const OLDEST_FIRST: Self = Self {
        field: SortField::CreatedAt,
        order: Direction::Ascending,
    };
    /// The order of work that is ready.
    pub const URGENT_FIRST: Self = Self {
        field: SortField::Priority,
        order: Direction::Descending,
    };

    /// Sorts `items`. Those that lack the field come last, and equals go by `order` and then by age.
    pub fn apply(self, items: &mut [&Arc<Item>]) {
        let created = |item: &Item| item.created_at.moment;
        let order = |item: &Item| item.work.as_ref()?.order.as_ref()?.as_f64();
        let ascending = Direction::Ascending;
        items.sort_unstable_by(|left, right| {
            let by_field = match self.field {
                SortField::Title => directed(
                    lowercase(&left.title).cmp(lowercase(&right.title)),
                    self.order,
                ),
                SortField::CreatedAt => compare(left, right, created, self.order),
                SortField::UpdatedAt => {
                    compare(left, right, |item| item.updated_at.moment, self.order)
                }
                SortField::Priority => compare(
                    left,
                    right,
                    |item| item.work.as_ref()?.urgency(),
                    self.order,
                ),
                SortField::Order => compare(left, right, order, self.order),
            };
            by_field
                .then_with(|| compare(left, right, order, ascending))
                .then_with(|| compare(left, right, created, ascending))
                .then_with(|| left.code.cmp(&right.code))
        });
    }
}

/// A value that no item has must be one of the field's own, so that a typo is not an empty list.
fn keep_with(
    items: &mut Vec<&Arc<Item>>,
    field: Field,
    wanted: &Option<String>,
    value_of: impl for<'a> Fn(&'a Item, &'a Work) -> &'a str,
) -> Result<()> {
    let Some(wanted) = wanted else {
        return Ok(());
    };
    let known = field.clean(&wanted.as_str().into());
    let wanted = known
        .as_ref()
        .ok()
        .and_then(|value| value.as_ref()?.as_str())
        .unwrap_or(wanted);
    items.retain(|item| {
        item.work
            .as_ref()
            .is_some_and(|work| value_of(item, work) == wanted)
    });
    if items.is_empty() {
        known.map(drop)
    } else {
        Ok(())
    }
}

fn compare<T: PartialOrd>(
    left: &Item,
    right: &Item,
    key: impl Fn(&Item) -> Option<T>,
    direction: Direction,
) -> Ordering {
    match (key(left), key(right)) {
        (Some(left), Some(right)) => directed(
            left.partial_cmp(&right).unwrap_or(Ordering::Equal),
            direction,
        ),
        (left, right) => left.is_none().cmp(&right.is_none()),
    }
}

fn directed(ordering: Ordering, direction: Direction) -> Ordering {
    match direction {
        Direction::Ascending => ordering,
        Direction::Descending => ordering.reverse(),
    }
}

fn lowercase(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}
