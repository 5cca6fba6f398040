//! An item as its file has it: every field, known to us or not, with nothing judged yet.

use serde_json::Value;

use super::kind::{Kind, MAX_FILE_BYTES};
use crate::error::{ErrorKind, Result};
use crate::sys::front_matter::Document;
use crate::sys::lenient;
use crate::sys::store::{self, Fields, VERSION, VERSION_KEY};

/// The fields that we keep up, which a caller does not set.
pub const OUR_FIELDS: [&str; 4] = [VERSION_KEY, "code", "createdAt", "updatedAt"];

/// The content of one file.
#[derive(Clone, Default, PartialEq)]
pub struct Record {
    /// All but the body.
    pub fields: Fields,
    /// Markdown.
    pub body: String,
}

impl Record {
    /// Parses a file. An error holds only the cause.
    pub fn decode(kind: Kind, text: &str) -> Result<Self> {
        let mut record = match kind {
            Kind::Docs => with_document(text, |document| Self {
                body: document.body.to_owned(),
                fields: document.fields,
            })?,
            Kind::Backlog => match store::parse_json(text)? {
                Value::Object(fields) => Self::from_json(kind, fields),
                _ => return Err(ErrorKind::Unreadable.because("it is not a JSON object")),
            },
        };
        respell_keys(kind, &mut record.fields);
        store::check_version(&record.fields)?;
        if kind == Kind::Backlog && !record.fields.contains_key("title") {
            return Err(ErrorKind::Unreadable.because("it has no `title`"));
        }
        Ok(record)
    }

    /// Takes the body out of an object that holds a whole item.
    pub fn from_json(kind: Kind, mut fields: Fields) -> Self {
        respell_keys(kind, &mut fields);
        let body = match fields.shift_remove("body").unwrap_or_default() {
            Value::String(body) => body,
            other => lenient::as_text(&other).into_owned(),
        };
        Self { fields, body }
    }

    /// The text to write in place of `previous`, which is empty for a new file.
    pub fn encode(&self, kind: Kind, previous: &str) -> Result<String> {
        let mut fields = Fields::from_iter([(VERSION_KEY.to_owned(), VERSION.into())]);
        fields.extend(self.fields.clone());
        let mut text = match kind {
            Kind::Docs => {
                with_document(previous, |document| document.rewrite(&fields, &self.body))??
            }
            Kind::Backlog => {
                fields.insert("body".to_owned(), self.body.as_str().into());
                store::pretty_json_over(previous, &fields)
            }
        };
        if let Some(line_end) = foreign_line_end(previous) {
            text = text.replace('\n', line_end);
        }

        // What could not be read back must not replace what can.
        if text.len() as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(ErrorKind::Limit
                .because(format!("A {} can hold at most {limit} MiB.", kind.noun())));
        }
        Self::decode(kind, &text).map_err(|cause| {
            ErrorKind::Limit.because(format!(
                "The {} could not be stored, as {cause}.",
                kind.noun()
            ))
        })?;
        Ok(text)
    }

    /// The text of a field, which is empty if there is none.
    pub fn text(&self, key: &str) -> String {
        self.fields
            .get(key)
            .map(|value| lenient::as_text(value).trim().to_owned())
            .unwrap_or_default()
    }

    /// The code of its parent.
    pub fn parent(&self) -> Option<String> {
        Some(self.text("parentCode")).filter(|code| !code.is_empty())
    }

    /// The codes that it depends on.
    pub fn depends_on(&self) -> Vec<String> {
        self.fields
            .get("dependsOn")
            .map(lenient::as_list)
            .unwrap_or_default()
    }

    /// Every code that it names.
    pub fn links(&self) -> Vec<String> {
        self.parent().into_iter().chain(self.depends_on()).collect()
    }

    /// Sets a field, or clears it.
    pub fn set(&mut self, key: &str, value: Option<Value>) {
        match value {
            Some(value) => self.fields.insert(key.to_owned(), value),
            None => self.fields.shift_remove(key),
        };
    }
}

/// What ends the lines of `text`, unless `\n` does. The first line decides, since a body that we
/// wrote may hold a `\r` of its own.
fn foreign_line_end(text: &str) -> Option<&'static str> {
    match text.trim_end_matches('\n').split_once('\n') {
        Some((first, _)) => first.ends_with('\r').then_some("\r\n"),
        None if text.ends_with("\r\n") => Some("\r\n"),
        None => text.contains('\r').then_some("\r"),
    }
}

fn with_document<T>(text: &str, use_it: impl FnOnce(Document<'_>) -> T) -> Result<T> {
    match foreign_line_end(text) {
        Some(line_end) => Document::parse(&text.replace(line_end, "\n")).map(use_it),
        None => Document::parse(text).map(use_it),
    }
}

/// Reads `Title` and `parent_code` as the fields that they mean.
fn respell_keys(kind: Kind, fields: &mut Fields) {
    let settable = kind.fields().iter().map(|field| field.name);
    let known: Vec<&str> = settable
        .chain(OUR_FIELDS)
        .chain(["metadata", "body"])
        .collect();
    let respelling = |key: &String| {
        let is_known = known.contains(&key.as_str());
        let meant = if is_known {
            None
        } else {
            lenient::among(key, &known)
        };
        Some((key.clone(), meant?))
    };
    for (key, meant) in fields.keys().filter_map(respelling).collect::<Vec<_>>() {
        if !fields.contains_key(meant) {
            let value = fields.shift_remove(&key).unwrap_or_default();
            fields.insert(meant.to_owned(), value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn retitled(kind: Kind, text: &str) -> String {
        let mut record = Record::decode(kind, text).unwrap();
        assert_eq!(record.text("title"), "Old");
        record.set("title", Some("New".into()));
        record.encode(kind, text).unwrap()
    }

    #[test]
    fn a_document_keeps_its_kind_of_line_end() {
        for line_end in ["\n", "\r\n", "\r"] {
            let text =
                "---\ntitle: Old\nformatVersion: 1\n---\n\nOne\nTwo\n".replace('\n', line_end);
            assert_eq!(Record::decode(Kind::Docs, &text).unwrap().body, "One\nTwo");
            assert_eq!(retitled(Kind::Docs, &text), text.replace("Old", "New"));
        }
    }

    #[test]
    fn a_number_that_did_not_change_keeps_its_digits() {
        let fields =
            r#""id":123456789012345678901234,"more":{"all":[1.10,-98765432109876543210987]}"#;
        let text = retitled(Kind::Backlog, &format!(r#"{{"title":"Old",{fields}}}"#));
        assert!(text.replace([' ', '\n'], "").contains(fields), "{text}");
    }
}
