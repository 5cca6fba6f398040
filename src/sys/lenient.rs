//! Reading values as people and models really type them.

use std::borrow::Cow;

use serde_json::Value;

/// The option that `given` spells, in any letter case and with any separators: `In progress`.
pub fn among(given: &str, options: &[&'static str]) -> Option<&'static str> {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        let is_letter = |byte: &u8| !matches!(byte, b' ' | b'-' | b'_');
        text.bytes()
            .filter(is_letter)
            .map(|byte| byte.to_ascii_lowercase())
    }
    let given = if given.eq_ignore_ascii_case("canceled") {
        "cancelled"
    } else {
        given
    };
    options
        .iter()
        .copied()
        .find(|option| letters(option).eq(letters(given)))
}

/// Any value as text. YAML makes a number of the title `2024`.
pub fn as_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}

/// Any value as a list of words. Pipa stored whatever string a model sent: `a, b` or `["a","b"]`.
pub fn as_list(value: &Value) -> Vec<String> {
    let words: Vec<String> = match value {
        Value::Array(items) => items
            .iter()
            .map(|item| as_text(item).trim().to_owned())
            .collect(),
        other => match serde_json::from_str(&as_text(other)) {
            Ok(list @ Value::Array(_)) => return as_list(&list),
            _ => as_text(other)
                .split(',')
                .map(|word| word.trim().to_owned())
                .collect(),
        },
    };
    words.into_iter().filter(|word| !word.is_empty()).collect()
}

/// A number, or text that holds one.
pub fn number(value: &Value) -> Option<serde_json::Number> {
    as_text(value).trim().parse().ok()
}
