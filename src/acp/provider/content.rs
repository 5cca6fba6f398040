//! ACP content blocks as text, which is all that a Pi reply can hold.

use serde_json::Value;

/// The text of a block, or a note of what it was.
pub fn into_text(mut block: Value) -> String {
    if let Some(Value::String(text)) = block.get_mut("text") {
        return std::mem::take(text);
    }
    let field = |pointer| block.pointer(pointer).and_then(Value::as_str);
    match field("/type") {
        Some("resource_link") => {
            let uri = field("/uri").unwrap_or_default();
            format!("[{}]({uri})", field("/name").unwrap_or(uri))
        }
        Some("resource") => field("/resource/text")
            .or(field("/resource/uri"))
            .unwrap_or_default()
            .to_owned(),
        Some(kind @ ("image" | "audio")) => {
            format!("[{kind}: {}]", field("/mimeType").unwrap_or("unknown type"))
        }
        _ => String::new(),
    }
}
