//! The names of items' files.

use super::kind::Kind;
use super::publish::slug;
use crate::sys::codes;

/// The file for a new item. A code that would be unsafe in a name, or `is_taken` by another item
/// in any letter case, gives way to one made from it.
pub fn file_name(kind: Kind, code: &str, title: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let name_with = |code: &str| match (kind, slug(title)) {
        (Kind::Backlog, _) => format!("{code}.json"),
        (Kind::Docs, slug) if slug.is_empty() => format!("{code}.md"),
        (Kind::Docs, slug) => format!("{slug}-{code}.md"),
    };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    // The names that Windows reserves, such as `con` and `com1`, are shorter.
    let is_safe = (5..=64).contains(&code.len()) && code.bytes().all(is_plain);
    Some(name_with(code))
        .filter(|name| is_safe && kind.filing().includes(&name.to_lowercase()) && !is_taken(name))
        .unwrap_or_else(|| name_with(&codes::derived(code.as_bytes())))
}
