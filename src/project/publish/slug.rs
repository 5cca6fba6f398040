//! File names made from titles.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Two of these and an extension fit in the 255 bytes that most disks allow.
const MAX_BYTES: usize = 64;

/// `title` in kebab-case, safe as a file name on every platform. It keeps non-Latin letters,
/// and may be empty.
///
/// Slugs that differ also differ on a disk that ignores case or Unicode normalization.
pub fn slug(title: &str) -> String {
    let letters = title
        .nfkc()
        .filter(|character| !matches!(character, '\'' | '’'))
        // The round trip merges the letters that share a capital, such as σ and ς.
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfc();

    let mut slug = String::new();
    for character in letters {
        if slug.len() + character.len_utf8() > MAX_BYTES {
            break;
        }
        let is_in_word = !slug.is_empty() && !slug.ends_with('-');
        if character.is_alphanumeric() || (is_in_word && is_combining_mark(character)) {
            slug.push(character);
        } else if is_in_word {
            slug.push('-');
        }
    }

    let slug = slug.trim_end_matches('-');
    if is_windows_device(slug) {
        format!("{slug}-page")
    } else {
        slug.to_owned()
    }
}

fn is_windows_device(name: &str) -> bool {
    match name.as_bytes() {
        b"con" | b"prn" | b"aux" | b"nul" => true,
        [port @ .., b'0'..=b'9'] => port == b"com" || port == b"lpt",
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_become_file_names() {
        for (title, expected) in [
            ("  What's New in v2.0? ", "whats-new-in-v2-0"),
            ("../../etc/passwd", "etc-passwd"),
            ("Cafe\u{301} ＡＰＩ", "café-api"),
            ("設計 メモ", "設計-メモ"),
            ("हिन्दी", "हिन्दी"),
            ("Straße", "strasse"),
            ("NUL", "nul-page"),
            ("COM¹", "com1-page"),
            ("com10", "com10"),
            ("❤️ ?!", ""),
        ] {
            assert_eq!(slug(title), expected);
        }
        assert_eq!(slug(&"語".repeat(100)), "語".repeat(21));
    }
}
