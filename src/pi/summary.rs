//! A stand-in for a summary, for when no model can safely write one.

use crate::sys::text;

const MAX_EXCERPT_BYTES: usize = 40_000;

/// The two ends of the conversation that Pi's `request` asks to have summed up.
pub fn excerpt(request: &str) -> String {
    // Pi's instructions follow the last of these.
    let end_of = |tag: &str| request.rfind(tag).map(|start| start + tag.len());
    let end = end_of("</conversation>").max(end_of("</previous-summary>"));
    let excerpt = text::shorten(&request[..end.unwrap_or(request.len())], MAX_EXCERPT_BYTES);
    format!("No summary could be written. This is an excerpt of the conversation.\n\n{excerpt}")
}
