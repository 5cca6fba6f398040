//! Reading values as people and models really type them.

use std::borrow::Cow;

use serde::de::{Deserialize, Deserializer, IntoDeserializer, Visitor};
use serde_json::Value;

/// An enum of plain variants, read from any spelling that [`among`] takes.
pub struct AnyCase<T>(T);

/// Learns an enum's variants from serde, so that they are listed only once.
struct Word(String);

impl<T> AnyCase<T> {
    /// The variant.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let variant = T::deserialize(Word(String::deserialize(input)?));
        variant.map(Self).map_err(serde::de::Error::custom)
    }
}

impl<'de> Deserializer<'de> for Word {
    type Error = serde::de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_string(self.0)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        let variant = among(&self.0, variants).unwrap_or(&self.0);
        visitor.visit_enum(variant.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

/// For `deserialize_with`: reads a field as [`AnyCase`].
pub fn any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<T, D::Error> {
    AnyCase::deserialize(input).map(AnyCase::into_inner)
}

/// For `deserialize_with`: the same for each item of a list.
pub fn any_case_list<'de, D, T>(input: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    let items = Vec::<AnyCase<T>>::deserialize(input)?;
    Ok(items.into_iter().map(AnyCase::into_inner).collect())
}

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
