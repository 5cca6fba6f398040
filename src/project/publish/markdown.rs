//! The dialect of Markdown that both outputs read.

use pulldown_cmark::{Options, Parser};

use super::Page;

/// Parses CommonMark with GitHub's extensions.
pub fn parse(markdown: &str) -> Parser<'_> {
    let extensions = Options::ENABLE_TABLES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH;
    Parser::new_ext(markdown, extensions)
}

/// The body, less a first heading that repeats the title, which both outputs add themselves.
pub fn body_under_title(page: &Page) -> &str {
    let body = page.body.trim_start_matches(['\r', '\n']);
    let (first_line, rest) = body.split_once('\n').unwrap_or((body, ""));
    match first_line.strip_prefix("# ") {
        Some(heading) if heading.trim() == page.title => rest.trim_start_matches(['\r', '\n']),
        _ => body,
    }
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
