//! The fields of an item: what a caller may put in each, and how to read what is already there.

use serde_json::{Value, json};

use super::status::Status;
use crate::error::{Result, invalid};
use crate::pi::tool;
use crate::sys::lenient::{among, as_list, as_text, number};
use crate::sys::text;

const MAX_LIST_LENGTH: usize = 200;
const MAX_WORD_CHARACTERS: usize = 200;

/// The types of backlog item.
pub const TYPES: &[&str] = &["epic", "story", "task", "bugfix"];
/// The priorities, lowest first.
pub const PRIORITIES: &[&str] = &["low", "medium", "high", "critical"];
/// The parts of a system that an item may touch.
pub const DOMAINS: &[&str] = &["api", "ui", "integration"];

pub(super) const TITLE: Field = Field::new("title", Rule::Title);
pub(super) const SUMMARY: Field = Field::new("summary", Rule::Summary);
pub(super) const TYPE: Field = Field::new("type", Rule::OneOf(TYPES));
pub(super) const STATUS: Field = Field::new("status", Rule::OneOf(Status::NAMES));
pub(super) const PRIORITY: Field = Field::new("priority", Rule::OneOf(PRIORITIES));
pub(super) const DOMAIN: Field = Field::new("domain", Rule::SomeOf(DOMAINS));
pub(super) const TAGS: Field = Field::new("tags", Rule::Words);
pub(super) const PARENT: Field = Field::new("parentCode", Rule::Code);
pub(super) const DEPENDS_ON: Field = Field::new("dependsOn", Rule::Words);
pub(super) const ORDER: Field = Field::new("order", Rule::Number);

/// A field that a caller may set.
#[derive(Clone, Copy)]
pub struct Field {
    /// Its key in files, tools and the API.
    pub name: &'static str,
    rule: Rule,
}

#[derive(Clone, Copy)]
enum Rule {
    Title,
    Summary,
    Code,
    Number,
    Words,
    OneOf(&'static [&'static str]),
    SomeOf(&'static [&'static str]),
}

impl Field {
    const fn new(name: &'static str, rule: Rule) -> Self {
        Self { name, rule }
    }

    /// Its JSON Schema.
    pub fn schema(self) -> Value {
        match self.rule {
            Rule::Title | Rule::Summary | Rule::Code => tool::string(),
            Rule::Number => json!({ "type": "number" }),
            Rule::Words => tool::list_of(tool::string()),
            Rule::OneOf(options) => tool::choice(options),
            Rule::SomeOf(options) => tool::list_of(tool::choice(options)),
        }
    }

    /// Whether it holds a list.
    pub fn is_list(self) -> bool {
        matches!(self.rule, Rule::Words | Rule::SomeOf(_))
    }

    /// What it takes, for a person.
    pub fn help(self) -> String {
        match self.rule {
            Rule::Title => "3 to 300 characters".to_owned(),
            Rule::Summary => "One line, of at most 200 characters".to_owned(),
            Rule::Code => "The code of the parent".to_owned(),
            Rule::Number => "A number; among equal priorities, lower comes first".to_owned(),
            Rule::Words => "One or more, separated by commas".to_owned(),
            Rule::OneOf(options) => format!("One of: {}", options.join(", ")),
            Rule::SomeOf(options) => format!("Any of: {}", options.join(", ")),
        }
    }

    /// Checks a caller's value and gives the form that is stored, or `None` to clear the field.
    pub fn clean(self, value: &Value) -> Result<Option<Value>> {
        let cleaned = match self.rule {
            Rule::Title => self.line(value, 3, 300)?,
            Rule::Summary => self.line(value, 0, 200)?,
            Rule::Code => self.line(value, 0, 1000)?,
            Rule::Number if tool::is_blank(value) => Value::Null,
            Rule::Number => number(value)
                .ok_or_else(|| invalid(format!("`{}` must be a number.", self.name)))?
                .into(),
            Rule::OneOf(options) => self.option(&as_text(value), options)?.into(),
            Rule::Words => self.list(value, |word| {
                self.line(&word.into(), 1, MAX_WORD_CHARACTERS)
            })?,
            Rule::SomeOf(options) => {
                self.list(value, |word| Ok(self.option(word, options)?.into()))?
            }
        };
        Ok(Some(cleaned).filter(|value| !tool::is_blank(value)))
    }

    fn line(self, value: &Value, shortest: usize, longest: usize) -> Result<Value> {
        let name = self.name;
        if value.is_array() || value.is_object() {
            return Err(invalid(format!("`{name}` must be text.")));
        }
        let line = as_text(value).trim().replace(['\r', '\n', '\t'], " ");
        // Two characters are a whole title in Chinese or Japanese.
        let is_too_short = line.len() < shortest;
        let length = line.chars().count();
        if is_too_short || length > longest {
            let range = match shortest {
                0 => format!("at most {longest}"),
                _ => format!("{shortest} to {longest}"),
            };
            return Err(invalid(format!(
                "`{name}` must have {range} characters, and has {length}."
            )));
        }
        Ok(line.into())
    }

    fn option(self, given: &str, options: &[&'static str]) -> Result<&'static str> {
        among(given, options).ok_or_else(|| {
            invalid(format!(
                "`{}` cannot be \"{}\". Use one of: {}.",
                self.name,
                text::headline(given),
                options.join(", ")
            ))
        })
    }

    fn list(self, value: &Value, clean: impl Fn(&str) -> Result<Value>) -> Result<Value> {
        // Pi wraps a model's `"a, b"` in a list.
        let words: Vec<String> = as_list(value)
            .into_iter()
            .flat_map(|word| as_list(&word.into()))
            .collect();
        if value.is_object() || words.len() > MAX_LIST_LENGTH {
            return Err(invalid(format!(
                "`{}` must be a list of at most {MAX_LIST_LENGTH} strings.",
                self.name
            )));
        }
        let mut cleaned = Vec::new();
        for word in words {
            let word = clean(&word)?;
            if !cleaned.contains(&word) {
                cleaned.push(word);
            }
        }
        Ok(cleaned.into())
    }
}
