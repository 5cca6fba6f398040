//! JSON as other programs really write it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_with::{DefaultOnError, DeserializeAs, Same, VecSkipError};

/// The length of one `\uXXXX` escape.
const ESCAPE_LENGTH: usize = 6;

/// Parses JSON, reading a lone surrogate as U+FFFD.
///
/// JavaScript writes one whenever it cuts a string in the middle of an emoji, and serde_json
/// would refuse the whole document.
pub fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    match replace_lone_surrogates(json) {
        Some(repaired) => serde_json::from_str(&repaired),
        None => serde_json::from_str(json),
    }
}

/// Serializes one of our own types, none of which has a key that is not a string.
pub fn stringify(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types serialize to JSON")
}

/// Splits the inside of a JSON string before a final high surrogate, whose partner is yet to come.
pub fn split_open_surrogate(escaped: &str) -> (&str, &str) {
    let start = escaped.len().saturating_sub(ESCAPE_LENGTH);
    let is_open = is_high_surrogate(code_unit_at(escaped, start));
    escaped.split_at(if is_open { start } else { escaped.len() })
}

/// For `deserialize_with`: a bad value costs its field, not the whole message.
pub fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    DefaultOnError::<Same>::deserialize_as(deserializer)
}

/// For `deserialize_with`: a bad item costs itself, not the whole list.
pub fn good_items<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    DefaultOnError::<VecSkipError<Same>>::deserialize_as(deserializer)
}

fn replace_lone_surrogates(json: &str) -> Option<String> {
    let mut repaired: Option<String> = None;
    let mut end_of_pair = 0;
    for start in memchr::memmem::find_iter(json.as_bytes(), br"\u") {
        let unit = code_unit_at(json, start);
        if start < end_of_pair || !(is_high_surrogate(unit) || is_low_surrogate(unit)) {
            continue;
        }
        let end = start + ESCAPE_LENGTH;
        if is_high_surrogate(unit) && is_low_surrogate(code_unit_at(json, end)) {
            end_of_pair = end + ESCAPE_LENGTH;
        } else {
            let text = repaired.get_or_insert_with(|| json.to_owned());
            text.replace_range(start..end, r"\ufffd");
        }
    }
    repaired
}

/// The value of the `\uXXXX` escape at `start`, unless its backslash is itself escaped.
fn code_unit_at(json: &str, start: usize) -> Option<u16> {
    let digits = json
        .get(start..start + ESCAPE_LENGTH)?
        .strip_prefix(r"\u")?;
    let before = json[..start].bytes().rev();
    let is_escaped = before.take_while(|byte| *byte == b'\\').count() % 2 == 1;
    u16::from_str_radix(digits, 16).ok().filter(|_| !is_escaped)
}

fn is_high_surrogate(unit: Option<u16>) -> bool {
    matches!(unit, Some(0xD800..=0xDBFF))
}

fn is_low_surrogate(unit: Option<u16>) -> bool {
    matches!(unit, Some(0xDC00..=0xDFFF))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn an_escaped_backslash_starts_no_escape() {
        assert_eq!(parse::<String>(r#""\\ud83d""#).unwrap(), r"\ud83d");
        assert_eq!(split_open_surrogate(r"a\\ud83d"), (r"a\\ud83d", ""));
        assert_eq!(split_open_surrogate(r"a\\\ud83d"), (r"a\\", r"\ud83d"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_utf16_reads_as_the_standard_library_reads_it(
            units in prop::collection::vec(prop_oneof![0xD7F0..0xE010u16, Just(0x5C)], 0..12)
        ) {
            let escaped: String = units.iter().map(|unit| format!(r"\u{unit:04x}")).collect();
            let parsed: String = parse(&format!("\"{escaped}\"")).unwrap();
            prop_assert_eq!(parsed, String::from_utf16_lossy(&units));
        }
    }
}
