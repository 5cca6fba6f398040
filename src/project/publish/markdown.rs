//! The dialect of Markdown that both outputs read.

use super::Page;
pub use crate::sys::markdown::{escape, parse};

/// The body, less a first heading that repeats the title, which both outputs add themselves.
pub fn body_under_title(page: &Page) -> &str {
    let body = page.body.trim_start_matches(['\r', '\n']);
    let (first_line, rest) = body.split_once('\n').unwrap_or((body, ""));
    match first_line.strip_prefix("# ") {
        Some(heading) if heading.trim() == page.title => rest.trim_start_matches(['\r', '\n']),
        _ => body,
    }
}
