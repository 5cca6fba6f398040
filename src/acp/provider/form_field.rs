//! One property of an elicitation form: how to present it, and which answers it takes.

use std::fmt::Display;

use regex_lite::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::sys::text;

/// The part of JSON Schema that ACP allows in a form.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Field {
    pub default: Value,
    r#type: String,
    title: Option<String>,
    description: Option<String>,
    r#enum: Option<Vec<String>>,
    #[serde(alias = "anyOf")]
    one_of: Option<Vec<TitledValue>>,
    items: Option<Box<Field>>,
    format: Option<String>,
    pattern: Option<String>,
    minimum: Option<f64>,
    maximum: Option<f64>,
    min_length: Option<usize>,
    max_length: Option<usize>,
    min_items: Option<usize>,
    max_items: Option<usize>,
}

#[derive(Debug, Deserialize)]
struct TitledValue {
    r#const: String,
    title: Option<String>,
    description: Option<String>,
}

/// One answer that can be picked from a list.
pub struct Pick {
    pub label: String,
    pub value: Value,
}

impl Field {
    pub fn label(&self, name: &str) -> String {
        with_description(
            self.title.as_deref().unwrap_or(name),
            self.description.as_deref(),
        )
    }

    /// What to add to the label of a field that is typed in.
    pub fn hint(&self, is_required: bool) -> String {
        let when_empty = match &self.default {
            Value::Null => (!is_required).then(|| "optional".to_owned()),
            default => Some(format!("default: {default}")),
        };
        let hints: Vec<String> = self.format.clone().into_iter().chain(when_empty).collect();
        if hints.is_empty() {
            return String::new();
        }
        format!(" ({})", text::headline(&hints.join(", ")))
    }

    pub fn is_list(&self) -> bool {
        self.r#type == "array"
    }

    /// The answers to pick from, or `None` where the answer is typed.
    pub fn picks(&self) -> Option<Vec<Pick>> {
        let pick = |label: &str, value: Value| Pick {
            label: text::headline(label),
            value,
        };
        let picks: Vec<Pick> = if self.r#type == "boolean" {
            vec![pick("Yes", json!(true)), pick("No", json!(false))]
        } else if let Some(items) = &self.items {
            items.picks()?
        } else if let Some(options) = &self.one_of {
            let titled = |option: &TitledValue| {
                let title = option.title.as_ref().unwrap_or(&option.r#const);
                pick(
                    &with_description(title, option.description.as_deref()),
                    json!(option.r#const),
                )
            };
            options.iter().map(titled).collect()
        } else {
            self.r#enum
                .iter()
                .flatten()
                .map(|value| pick(value, json!(value)))
                .collect()
        };
        Some(picks).filter(|picks| !picks.is_empty())
    }

    pub fn check_count(&self, count: usize) -> Result<(), String> {
        check_range(
            "The number of choices",
            count,
            self.min_items,
            self.max_items,
        )
    }

    /// The value of a typed answer, or what is wrong with it.
    pub fn parse(&self, typed: &str) -> Result<Value, String> {
        match self.r#type.as_str() {
            "integer" => {
                let number: i64 = typed.trim().parse().map_err(|_| "Enter a whole number.")?;
                check_range("It", number as f64, self.minimum, self.maximum)?;
                Ok(json!(number))
            }
            "number" => {
                let number = typed
                    .trim()
                    .parse()
                    .ok()
                    .filter(|number: &f64| number.is_finite());
                let number = number.ok_or("Enter a number, such as 1.5.")?;
                check_range("It", number, self.minimum, self.maximum)?;
                Ok(json!(number))
            }
            _ if typed.is_empty() => Err("An answer is required.".to_owned()),
            _ => {
                check_range(
                    "Its length",
                    typed.chars().count(),
                    self.min_length,
                    self.max_length,
                )?;
                self.check_shape(typed)?;
                Ok(json!(typed))
            }
        }
    }

    fn check_shape(&self, typed: &str) -> Result<(), String> {
        let format = match self.format.as_deref() {
            Some("email") => Some((r"^[^@\s]+@[^@\s]+$", "name@example.com")),
            Some("uri") => Some((r"^[A-Za-z][A-Za-z0-9+.-]*:\S+$", "https://example.com")),
            Some("date") => Some((r"^\d{4}-\d\d-\d\d$", "2030-12-31")),
            Some("date-time") => Some((
                r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$",
                "2030-12-31T23:59:00Z",
            )),
            _ => None,
        };
        let pattern = self.pattern.as_deref().map(|pattern| (pattern, pattern));
        for (pattern, example) in format.into_iter().chain(pattern) {
            // A pattern that needs JavaScript's engine is left to the agent to check.
            if Regex::new(pattern).is_ok_and(|regex| !regex.is_match(typed)) {
                return Err(format!("It must have the form {}", text::headline(example)));
            }
        }
        Ok(())
    }
}

fn with_description(title: &str, description: Option<&str>) -> String {
    match description {
        Some(description) => text::excerpt(&format!("{title}: {description}"), 1000),
        None => text::headline(title),
    }
}

fn check_range<T: PartialOrd + Display>(
    subject: &str,
    value: T,
    minimum: Option<T>,
    maximum: Option<T>,
) -> Result<(), String> {
    match (minimum, maximum) {
        (Some(minimum), _) if value < minimum => {
            Err(format!("{subject} must be at least {minimum}."))
        }
        (_, Some(maximum)) if value > maximum => {
            Err(format!("{subject} must be at most {maximum}."))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::typed;

    #[test]
    fn a_typed_answer_is_checked_against_its_schema() {
        let port = json!({ "type": "integer", "minimum": 1, "maximum": 9 });
        let word = json!({ "type": "string", "maxLength": 2, "pattern": "^[a-zé]+$" });
        for (schema, answer, expected) in [
            (&port, " 7 ", Ok(json!(7))),
            (&port, "7.5", Err("Enter a whole number.")),
            (&port, "10", Err("It must be at most 9.")),
            (
                &json!({ "type": "number" }),
                "NaN",
                Err("Enter a number, such as 1.5."),
            ),
            (&word, "éé", Ok(json!("éé"))),
            (&word, "abc", Err("Its length must be at most 2.")),
            (&word, "A", Err("It must have the form ^[a-zé]+$")),
            (&word, "", Err("An answer is required.")),
            (
                &json!({ "format": "date" }),
                "1/2/30",
                Err("It must have the form 2030-12-31"),
            ),
            (&json!({ "pattern": "(?=x)" }), "y", Ok(json!("y"))),
        ] {
            let field: Field = typed(schema.clone());
            assert_eq!(
                field.parse(answer),
                expected.map_err(str::to_owned),
                "{answer}"
            );
        }
    }
}
