//! Rewriting JSON without rounding the numbers that a float cannot hold, such as a 20-digit id.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Fields;

/// A value in which each float that has not changed is as it was typed.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Spelled<'json> {
    Plain(&'json Value),
    Typed(&'json RawValue),
    List(Vec<Self>),
    Object(IndexMap<&'json str, Self>),
}

impl<'json> Spelled<'json> {
    /// `fields`, with the spellings of the JSON text `previous`.
    pub fn object(fields: &'json Fields, previous: &'json str) -> Self {
        let typed: IndexMap<String, &RawValue> = serde_json::from_str(previous).unwrap_or_default();
        let spelled = fields
            .iter()
            .map(|(key, value)| (key.as_str(), Self::new(value, typed.get(key).copied())));
        Self::Object(spelled.collect())
    }

    fn new(value: &'json Value, typed: Option<&'json RawValue>) -> Self {
        let Some(typed) = typed.filter(|_| holds_float(value)) else {
            return Self::Plain(value);
        };
        match value {
            Value::Object(fields) => Self::object(fields, typed.get()),
            Value::Array(items) => {
                let typed: Vec<&RawValue> = serde_json::from_str(typed.get()).unwrap_or_default();
                let spelled = items.iter().enumerate();
                let spelled = spelled.map(|(at, item)| Self::new(item, typed.get(at).copied()));
                Self::List(spelled.collect())
            }
            _ if typed.get().parse().ok() == value.as_f64() => Self::Typed(typed),
            _ => Self::Plain(value),
        }
    }
}

fn holds_float(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(holds_float),
        Value::Array(items) => items.iter().any(holds_float),
        _ => value.is_f64(),
    }
}
