//! Telling a wish to quit from a prompt.

const VI_COMMANDS: [&str; 4] = [":q", ":q!", ":wq", ":wq!"];
const SLASH_COMMANDS: [&str; 2] = ["/exit", "/quit"];

/// Whether `prompt` is one of vi's ways to quit and nothing else, or starts with one of Pi's.
pub fn is_request(prompt: &str) -> bool {
    let mut words = prompt.split_whitespace();
    let first = words.next().unwrap_or_default();
    let is_first = |command: &str| command.eq_ignore_ascii_case(first);
    SLASH_COMMANDS.into_iter().any(is_first)
        || (VI_COMMANDS.into_iter().any(is_first) && words.next().is_none())
}
