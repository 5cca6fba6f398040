//! Reading and writing Markdown.

use pulldown_cmark::{Options, Parser};

/// Parses CommonMark with GitHub's extensions.
pub fn parse(markdown: &str) -> Parser<'_> {
    let extensions = Options::ENABLE_TABLES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH;
    Parser::new_ext(markdown, extensions)
}

/// Markdown that shows one line of `text` as it is.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if r#"\`*_~[]{}<>&#|"$^"#.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
