//! Reading one line from an agent as a JSON-RPC message.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A message from an agent. Payloads stay as text until someone needs them.
#[derive(Debug)]
pub enum Frame<'line> {
    /// A `session/update` with a piece of text: nearly all traffic.
    Text {
        session_id: &'line str,
        chunk: TextChunk<'line>,
    },
    Notification {
        method: Cow<'line, str>,
        params: &'line str,
    },
    Request {
        id: &'line RawValue,
        method: Cow<'line, str>,
        params: &'line str,
    },
    Response {
        id: &'line RawValue,
        outcome: Result<&'line str, &'line str>,
    },
    /// An error with no id: the agent could not read something that we sent.
    Rejection { error: &'line str },
}

/// A message or thought chunk with nothing in it that could be lost by merging it with the next.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TextChunk<'line> {
    session_update: &'line str,
    #[serde(borrow)]
    content: TextContent<'line>,
    message_id: Option<&'line RawValue>,
    #[serde(rename = "_meta")]
    meta: Option<&'line RawValue>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct TextContent<'line> {
    r#type: &'line str,
    text: &'line RawValue,
}

#[derive(Deserialize)]
struct TextFrame<'line> {
    method: &'line str,
    #[serde(borrow)]
    params: TextParams<'line>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextParams<'line> {
    session_id: &'line str,
    #[serde(borrow)]
    update: TextChunk<'line>,
}

#[derive(Deserialize)]
struct Envelope<'line> {
    /// Required, since it tells a frame from a line of JSON logging.
    #[serde(rename = "jsonrpc")]
    _version: IgnoredAny,
    id: Option<&'line RawValue>,
    #[serde(borrow)]
    method: Option<Cow<'line, str>>,
    params: Option<&'line RawValue>,
    #[serde(default, deserialize_with = "even_if_null")]
    result: Option<&'line RawValue>,
    error: Option<&'line RawValue>,
}

impl<'line> Frame<'line> {
    /// Returns `None` for a line that holds no frame.
    pub fn parse(line: &'line str) -> Option<Self> {
        Self::parse_text(line).or_else(|| Self::parse_any(line))
    }

    /// One pass over the line, where the general path takes three.
    fn parse_text(line: &'line str) -> Option<Self> {
        let TextFrame { method, params } = serde_json::from_str(line).ok()?;
        let chunk = params.update;
        let is_text = method == "session/update"
            && matches!(
                chunk.session_update,
                "agent_message_chunk" | "agent_thought_chunk"
            )
            && chunk.content.r#type == "text"
            && chunk.content.text.get().starts_with('"');
        is_text.then_some(Self::Text {
            session_id: params.session_id,
            chunk,
        })
    }

    fn parse_any(line: &'line str) -> Option<Self> {
        let envelope: Envelope<'_> = serde_json::from_str(line).ok()?;
        let params = envelope.params.map_or("{}", RawValue::get);
        match (envelope.id, envelope.method) {
            (Some(id), Some(method)) => Some(Self::Request { id, method, params }),
            (None, Some(method)) => Some(Self::Notification { method, params }),
            (Some(id), None) => {
                let outcome = match envelope.error {
                    Some(error) => Err(error.get()),
                    None => Ok(envelope.result?.get()),
                };
                Some(Self::Response { id, outcome })
            }
            (None, None) => Some(Self::Rejection {
                error: envelope.error?.get(),
            }),
        }
    }
}

impl TextChunk<'_> {
    /// What follows [`TextChunk::escaped_text`] to complete the update.
    pub const CLOSING: &'static str = r#""}}"#;

    /// Writes the update's JSON up to its text. Chunks with equal openings can be merged.
    pub fn write_opening(&self, json: &mut String) {
        json.extend([r#"{"sessionUpdate":""#, self.session_update, "\","]);
        if let Some(message_id) = self.message_id {
            json.extend([r#""messageId":"#, message_id.get(), ","]);
        }
        if let Some(meta) = self.meta {
            json.extend([r#""_meta":"#, meta.get(), ","]);
        }
        json.push_str(r#""content":{"type":"text","text":""#);
    }

    /// The text as it stands between its quotes.
    pub fn escaped_text(&self) -> &str {
        let quoted = self.content.text.get();
        &quoted[1..quoted.len() - 1]
    }
}

/// What may be a frame after output with no newline, such as a window title or a spinner.
pub fn after_unfinished_output(line: &str) -> Option<&str> {
    let start = line.find(r#"{"jsonrpc""#).filter(|start| *start > 0)?;
    Some(line[start..].trim_end())
}

fn even_if_null<'de, D: Deserializer<'de>>(input: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::seeded;

    fn classify(line: &str) -> &'static str {
        match Frame::parse(line) {
            Some(Frame::Text { .. }) => "text",
            Some(Frame::Notification { .. }) => "notification",
            Some(Frame::Request { .. }) => "request",
            Some(Frame::Response { outcome: Ok(_), .. }) => "result",
            Some(Frame::Response { .. }) => "error",
            Some(Frame::Rejection { .. }) => "rejection",
            None => "junk",
        }
    }

    fn update_line(update: &Value) -> String {
        let params = json!({ "sessionId": "s", "update": update });
        json!({ "jsonrpc": "2.0", "method": "session/update", "params": params }).to_string()
    }

    #[test]
    fn frames_are_told_from_junk() {
        for (line, expected) in [
            (r#"{"jsonrpc":"2.0","id":0,"method":"x"}"#, "request"),
            (r#"{"jsonrpc":"2.0","method":"x"}"#, "notification"),
            ("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":null}\r", "result"),
            (
                r#"{"jsonrpc":"2.0","id":1,"result":{},"error":null}"#,
                "result",
            ),
            (r#"{"jsonrpc":"2.0","id":1,"error":{}}"#, "error"),
            (r#"{"jsonrpc":"2.0","id":null,"error":{}}"#, "rejection"),
            (r#"{"id":1,"level":"warn","error":"disk"}"#, "junk"),
            (r#"{"jsonrpc":"2.0","id":1}"#, "junk"),
            ("Loaded cached credentials.", "junk"),
            ("null", "junk"),
        ] {
            assert_eq!(classify(line), expected, "{line}");
        }
    }

    #[test]
    fn a_chunk_with_more_than_text_takes_the_general_path() {
        for content in [
            json!({ "type": "text", "text": "a", "annotations": {} }),
            json!({ "type": "text", "text": 7 }),
            json!({ "type": "image", "data": "" }),
        ] {
            let update = json!({ "sessionUpdate": "agent_message_chunk", "content": content });
            assert_eq!(classify(&update_line(&update)), "notification");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_text_chunk_is_written_back_whole(text in any::<String>(), id in any::<String>()) {
            let update = json!({
                "content": { "text": text, "type": "text" },
                "_meta": { "id": id },
                "messageId": id,
                "sessionUpdate": "agent_thought_chunk",
            });
            let line = update_line(&update);
            let Some(Frame::Text { chunk, .. }) = Frame::parse(&line) else {
                panic!("not a text frame: {line}");
            };
            let mut written = String::new();
            chunk.write_opening(&mut written);
            written.extend([chunk.escaped_text(), TextChunk::CLOSING]);
            prop_assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), update);
        }

        #[test]
        fn a_frame_cut_short_is_junk(text in any::<String>(), cut in any::<prop::sample::Index>()) {
            let content = json!({ "type": "text", "text": text });
            let line = update_line(&json!({ "sessionUpdate": "agent_message_chunk", "content": content }));
            let start = String::from_utf8_lossy(&line.as_bytes()[..cut.index(line.len())]);
            prop_assert_eq!(classify(&start), "junk");
        }
    }
}
