//! Markdown with YAML front matter, rewritten so that what did not change keeps its spelling.

use serde_json::Value;

use super::store::{self, Fields};
use super::yaml;
use crate::error::{Result, invalid};

/// A Markdown file, taken apart.
#[derive(Default)]
pub struct Document<'text> {
    /// The front matter. A plain Markdown file has none.
    pub fields: Fields,
    /// The rest, without the blank line before it and the line end after it.
    pub body: &'text str,
    yaml: &'text str,
}

impl<'text> Document<'text> {
    /// Parses text whose lines end in `\n`. An error holds only the cause.
    pub fn parse(text: &'text str) -> Result<Self> {
        let mut document = Self {
            body: text,
            ..Self::default()
        };
        if let Some((yaml, rest)) = split(text) {
            let fields = match yaml::parse(yaml) {
                Ok(Value::Object(fields)) => Some(fields),
                Ok(Value::Null) if !yaml.contains('#') => Some(Fields::new()),
                Err(error) if yaml.lines().any(|line| key_of(line).is_some()) => {
                    return Err(store::syntax_error("YAML front matter", yaml, &error));
                }
                // Text between two horizontal rules.
                _ => None,
            };
            if let Some(fields) = fields {
                let body = rest.strip_prefix('\n').unwrap_or(rest);
                document = Self { fields, body, yaml };
            }
        }
        document.body = document.body.strip_suffix('\n').unwrap_or(document.body);
        Ok(document)
    }

    /// This document's text with other `fields` and `body`. Comments and untouched fields stay as
    /// they were typed.
    pub fn rewrite(&self, fields: &Fields, body: &str) -> Result<String> {
        let reads_back =
            |yaml: &String| yaml::parse(yaml).is_ok_and(|read| read.as_object() == Some(fields));
        // Editing by lines cannot follow all of YAML, such as an anchor in a field that changed.
        let yaml = Some(self.patch(fields)).filter(reads_back);
        let yaml = yaml.or_else(|| Some(Document::default().patch(fields)).filter(reads_back));
        let yaml = yaml.ok_or_else(|| {
            invalid("The fields are too large or too deeply nested for front matter.")
        })?;
        Ok(format!("---\n{yaml}---\n\n{body}\n"))
    }

    fn patch(&self, fields: &Fields) -> String {
        let mut yaml = String::new();
        let mut is_kept = true;
        for line in self.yaml.split_inclusive('\n') {
            if let Some(key) = key_of(line) {
                is_kept = fields.get(key) == self.fields.get(key);
                if let Some(value) = fields.get(key).filter(|_| !is_kept) {
                    yaml += &entry(key, value);
                }
            }
            if is_kept || line.starts_with('#') {
                yaml += line;
            }
        }
        for (key, value) in fields
            .iter()
            .filter(|(key, _)| !self.fields.contains_key(*key))
        {
            yaml += &entry(key, value);
        }
        yaml
    }
}

/// The text between the two `---` lines, and what follows them.
fn split(text: &str) -> Option<(&str, &str)> {
    let (opening, inside) = text.trim_start().split_once('\n')?;
    if opening.trim_end() != "---" {
        return None;
    }
    let mut offset = 0;
    for line in inside.split_inclusive('\n') {
        if line.trim_end() == "---" {
            return Some((&inside[..offset], &inside[offset + line.len()..]));
        }
        offset += line.len();
    }
    None
}

/// The key of the top-level field that starts on this line.
fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    key.starts_with(|first: char| first.is_alphanumeric() || first == '_')
        .then_some(key)
}

fn entry(key: &str, value: &Value) -> String {
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    // A failure leaves the field out, which `rewrite` then finds.
    serde_saphyr::to_string_with_options(&serde_json::json!({ key: value }), options)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::{seeded, typed};

    #[test]
    fn only_the_changed_fields_are_written_anew() {
        let text = "---\n# Ours.\nrelease: 1.10 # not 1.1\ntags:\n  - a\n  - b\n# Next.\ngone: x\n---\nBody\n";
        let document = Document::parse(text).unwrap();
        let fields = typed(json!({ "release": "1.10", "tags": ["c"], "new": "yes: no" }));
        assert_eq!(
            document.rewrite(&fields, document.body).unwrap(),
            "---\n# Ours.\nrelease: 1.10 # not 1.1\ntags:\n- c\n# Next.\nnew: \"yes: no\"\n---\n\nBody\n"
        );
    }

    #[test]
    fn text_that_looks_like_a_number_keeps_its_spelling() {
        let text = "---\ncode: 12e45678\ntags: [3.10, 0.5]\n---\n";
        let expected = json!({ "code": "12e45678", "tags": ["3.10", 0.5] });
        assert_eq!(json!(Document::parse(text).unwrap().fields), expected);
    }

    #[test]
    fn a_number_is_never_read_as_its_neighbour() {
        let text = "---\ntitle: 0.10\n$schema: a\n'@b': 2.50\ntags: [1.10, {a: 1.10}]\n---\n";
        let expected = json!({ "title": "0.10", "$schema": "a", "@b": "2.50", "tags": ["1.10", { "a": 1.1 }] });
        assert_eq!(json!(Document::parse(text).unwrap().fields), expected);
    }

    #[test]
    fn an_integer_over_64_bits_keeps_its_digits() {
        let id = "123456789012345678901234";
        let text = format!("---\nid: {id}\nlinks: {{a: [-{id}]}}\n---\n\nBody\n");
        let document = Document::parse(&text).unwrap();
        let expected = json!({ "id": id, "links": { "a": [format!("-{id}")] } });
        assert_eq!(json!(document.fields), expected);
        assert_eq!(document.rewrite(&document.fields, "Body").unwrap(), text);
    }

    #[test]
    fn aliases_cannot_multiply_a_small_file() {
        let list = |item| [item; 30].join(", ");
        let (a, b) = (list("*a"), list("*b"));
        let two_levels = format!("---\na: &a [{}]\nb: &b [{a}]\n", list("x"));
        assert!(Document::parse(&format!("{two_levels}---\n")).is_ok());
        assert!(Document::parse(&format!("{two_levels}c: [{b}]\n---\n")).is_err());
    }

    #[test]
    fn horizontal_rules_are_not_front_matter() {
        for text in [
            "---\nJust text\n---\nmore",
            "---\n# Heading\n---\nmore",
            "---\na: b",
        ] {
            assert_eq!(Document::parse(text).unwrap().body, text);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_comes_back_the_same(
            title in "(\\PC|[\\x00-\\x20\\x7f\\x85\u{2028}\u{feff}]|---|: |null|1e3|0x1|\\.inf){0,8}",
            body in "(---|\n|\r|a: b| ){0,10}",
        ) {
            let fields = typed(json!({ "title": title, "metadata": { &title: [&title, 0.1, {}] } }));
            let text = Document::default().rewrite(&fields, &body).unwrap();
            let read = Document::parse(&text).unwrap();
            prop_assert_eq!((read.fields, read.body), (fields, &*body));
        }
    }
}
