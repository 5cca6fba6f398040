//! A change to an item's content, apart from its links to other items.

use serde::Deserialize;
use serde_json::Value;

use super::kind::Kind;
use super::record::{OUR_FIELDS, Record};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::lenient;
use crate::sys::store::Fields;

/// What callers are shown beside an item's fields, and may hand back unchanged.
const DERIVED_FIELDS: [&str; 2] = ["blockedBy", "snippet"];
const MAX_NESTING: usize = 32;

/// Any number of changes, which are made together.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    /// Fields to replace. Null clears one.
    pub fields: Fields,
    /// A change to the body.
    pub body: Option<BodyEdit>,
    /// Merged into the metadata, as a JSON Merge Patch (RFC 7386).
    pub metadata: Option<Fields>,
}

/// A change to a body. All text is taken literally.
#[derive(Deserialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum BodyEdit {
    /// Replaces all of it.
    Set {
        /// The new body.
        value: String,
    },
    /// Adds to its end, after a blank line.
    Append {
        /// What to add.
        value: String,
    },
    /// Replaces a piece.
    Replace {
        /// Text that occurs exactly once.
        value: String,
        /// What takes its place.
        replacement: String,
    },
}

impl Edit {
    /// Makes the changes in `record`, or says which one cannot be made.
    pub fn apply(self, kind: Kind, record: &mut Record) -> Result<()> {
        if self
            .fields
            .values()
            .chain(self.metadata.iter().flat_map(Fields::values))
            .any(|value| is_deeper(value, MAX_NESTING))
        {
            return Err(ErrorKind::Limit.because(format!(
                "A value can be nested {MAX_NESTING} levels deep at most."
            )));
        }
        for (key, value) in self.fields {
            set_field(kind, record, &key, value)?;
        }
        if let Some(edit) = self.body {
            edit.apply(&mut record.body)?;
        }
        if let Some(patch) = self.metadata {
            let metadata = record.fields.entry("metadata").or_insert(Value::Null);
            // An import may have brought something else, which a merge would drop.
            if !metadata.is_object() && !metadata.is_null() {
                *metadata = serde_json::json!({ "previous": metadata });
            }
            merge(metadata, patch.into());
        }
        Ok(())
    }
}

impl BodyEdit {
    fn apply(self, body: &mut String) -> Result<()> {
        match self {
            Self::Set { value } => *body = value,
            Self::Append { value } => {
                while !body.is_empty() && !body.ends_with("\n\n") {
                    body.push('\n');
                }
                body.push_str(&value);
            }
            Self::Replace { value, replacement } => {
                let start = only_place(body, &value)?;
                body.replace_range(start..start + value.len(), &replacement);
            }
        }
        Ok(())
    }
}

fn set_field(kind: Kind, record: &mut Record, key: &str, value: Value) -> Result<()> {
    let stored = record.fields.get(key).unwrap_or(&Value::Null);
    match (kind.fields().iter().find(|field| field.name == key), value) {
        _ if OUR_FIELDS.contains(&key) || DERIVED_FIELDS.contains(&key) => {}
        // A caller that hands back a whole item must not trip over an odd value that it found.
        (_, value) if !value.is_null() && lenient::as_text(&value) == lenient::as_text(stored) => {}
        (Some(field), value) => record.set(key, field.clean(&value)?),
        (None, Value::String(body)) if key == "body" => record.body = body,
        (None, _) if key == "body" => return Err(invalid("`body` must be text.")),
        (None, value) if key == "metadata" && !value.is_object() && !value.is_null() => {
            return Err(invalid("`metadata` must be an object."));
        }
        (None, value) => record.set(key, Some(value).filter(|value| !value.is_null())),
    }
    Ok(())
}

fn only_place(body: &str, piece: &str) -> Result<usize> {
    if piece.is_empty() {
        return Err(invalid(
            "`value` is the text to replace, and must not be empty.",
        ));
    }
    // Comparing the first with the last also catches two that overlap.
    match (body.find(piece), body.rfind(piece)) {
        (Some(first), Some(last)) if first == last => Ok(first),
        (Some(_), _) => Err(invalid(format!(
            "The text to replace occurs {} times in the body. Add text around it until it occurs once.",
            body.matches(piece).count().max(2)
        ))),
        (None, _) => Err(invalid(
            "The text to replace is not in the body. It has to match exactly; `get` shows the body.",
        )),
    }
}

fn merge(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(fields), Value::Object(patch)) => {
            for (key, value) in patch {
                match value {
                    Value::Null => drop(fields.shift_remove(&key)),
                    value => merge(fields.entry(key).or_insert(Value::Null), value),
                }
            }
        }
        (target, patch @ Value::Object(_)) => {
            *target = Fields::new().into();
            merge(target, patch);
        }
        (target, patch) => *target = patch,
    }
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    let is_too_deep = |inner| levels == 0 || is_deeper(inner, levels - 1);
    match value {
        Value::Array(items) => items.iter().any(is_too_deep),
        Value::Object(fields) => fields.values().any(is_too_deep),
        _ => false,
    }
}
