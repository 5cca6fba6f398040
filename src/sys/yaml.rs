//! YAML as JSON values, with no number changed by the reading.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::NonFiniteFloatPolicy;

/// Parses `yaml`. A field is text where a number would lose how it was typed, as a title of `1.10`
/// would, and so is any integer over 64 bits.
pub fn parse(yaml: &str) -> Result<Value, serde_saphyr::Error> {
    let first = read(yaml, &Value::Null)?;
    let is_doubtful = |field: &Value| match field {
        Value::Array(items) => items.iter().any(is_float),
        field => is_float(field),
    };
    let mut doubtful = first.as_object().cloned().unwrap_or_default();
    doubtful.retain(|_, field| is_doubtful(field));
    if doubtful.is_empty() {
        return Ok(first);
    }
    // A float with a tag such as `!!float` cannot be asked for as text.
    Ok(read(yaml, &doubtful.into()).unwrap_or(first))
}

fn read(yaml: &str, doubtful: &Value) -> Result<Value, serde_saphyr::Error> {
    // As in YAML 1.2, a title of `No` and a code of `007` are text.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        // Otherwise a dozen lines of aliases expand to a million values before they are refused.
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 10_000 },
    };
    serde_saphyr::with_deserializer_from_str_with_options(yaml, options, |input| {
        Reader { doubtful }.deserialize(input)
    })
}

fn is_float(value: &Value) -> bool {
    value.is_f64() || value == ".inf"
}

struct Reader<'first> {
    /// What a first reading gave here, if its spelling is to be checked.
    doubtful: &'first Value,
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        if !is_float(self.doubtful) {
            return input.deserialize_any(self);
        }
        let typed = String::deserialize(input)?;
        let number = self.doubtful.as_number();
        let exact = number.filter(|number| number.to_string() == typed);
        Ok(exact.cloned().map_or(typed.into(), Value::Number))
    }
}

macro_rules! visit_as_it_is {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value that JSON can hold")
    }

    visit_as_it_is!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_i128<E>(self, value: i128) -> Result<Value, E> {
        Ok(value.to_string().into())
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok(value.to_string().into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        loop {
            let doubtful = self.doubtful.get(items.len()).filter(|item| is_float(item));
            let doubtful = doubtful.unwrap_or(&Value::Null);
            match input.next_element_seed(Reader { doubtful })? {
                Some(item) => items.push(item),
                None => return Ok(items.into()),
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = input.next_key::<String>()? {
            let doubtful = &self.doubtful[&key];
            fields.insert(key, input.next_value_seed(Reader { doubtful })?);
        }
        Ok(fields.into())
    }
}
