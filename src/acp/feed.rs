//! Session updates that wait for their reader.

use serde::Deserialize;

use super::frame::TextChunk;
use crate::sys::json;

/// How a client hands on text chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Every update, as the agent sent it.
    Exact,
    /// For display: chunks that pile up are merged, and a tool call that is first named in a
    /// permission request appears as an update.
    Merged,
}

/// An update on its way into a [`Feed`].
pub(super) enum Update<'line> {
    Text(&'line TextChunk<'line>),
    Json(&'line str),
}

impl Update<'_> {
    pub fn is_tool_call(&self) -> bool {
        matches!(self, Self::Json(json) if kind_of(json).is_ok_and(|kind| kind.starts_with("tool_call")))
    }
}

/// The `sessionUpdate` of an update.
pub(super) fn kind_of(update: &str) -> serde_json::Result<&str> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Kind<'line> {
        session_update: &'line str,
    }
    serde_json::from_str::<Kind<'_>>(update).map(|kind| kind.session_update)
}

/// Updates as the text of one JSON array, which costs no allocation per update.
pub(super) struct Feed {
    delivery: Delivery,
    /// The items, with commas between them.
    items: String,
    /// The opening of the last item, while more text may join it.
    open_chunk: String,
    next_opening: String,
    /// The first half of a character that the agent split across two chunks.
    half_character: String,
}

impl Feed {
    pub fn new(delivery: Delivery) -> Self {
        Self {
            delivery,
            items: String::new(),
            open_chunk: String::new(),
            next_opening: String::new(),
            half_character: String::new(),
        }
    }

    pub fn push(&mut self, update: &Update<'_>) {
        match update {
            Update::Text(chunk) if self.delivery == Delivery::Merged => self.merge(chunk),
            Update::Text(chunk) => {
                self.start_item();
                chunk.write_opening(&mut self.items);
                self.items
                    .extend([chunk.escaped_text(), TextChunk::CLOSING]);
            }
            Update::Json(json) => {
                self.start_item();
                self.items.push_str(json);
            }
        }
    }

    pub fn byte_count(&self) -> usize {
        self.items.len()
    }

    /// Empties the feed into a JSON array.
    pub fn take(&mut self) -> String {
        self.open_chunk.clear();
        ["[", &std::mem::take(&mut self.items), "]"].concat()
    }

    fn merge(&mut self, chunk: &TextChunk<'_>) {
        self.next_opening.clear();
        chunk.write_opening(&mut self.next_opening);
        if self.next_opening == self.open_chunk {
            self.items
                .truncate(self.items.len() - TextChunk::CLOSING.len());
        } else {
            self.start_item();
            self.items.push_str(&self.next_opening);
            std::mem::swap(&mut self.open_chunk, &mut self.next_opening);
        }
        let (text, half_character) = json::split_open_surrogate(chunk.escaped_text());
        self.items
            .extend([&self.half_character, text, TextChunk::CLOSING]);
        half_character.clone_into(&mut self.half_character);
    }

    fn start_item(&mut self) {
        self.open_chunk.clear();
        if !self.items.is_empty() {
            self.items.push(',');
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::testing::seeded;

    fn push_text(feed: &mut Feed, kind: &str, escaped: &str) {
        let content = format!(r#"{{"type":"text","text":"{escaped}"}}"#);
        let update = format!(r#"{{"sessionUpdate":"{kind}","content":{content}}}"#);
        feed.push(&Update::Text(&serde_json::from_str(&update).unwrap()));
    }

    fn take_texts(feed: &mut Feed) -> Vec<String> {
        let updates: Vec<Value> = json::parse(&feed.take()).unwrap();
        let text_of = |update: &Value| update["content"]["text"].as_str().unwrap_or("-").to_owned();
        updates.iter().map(text_of).collect()
    }

    #[test]
    fn only_neighbours_of_one_kind_merge() {
        for (delivery, expected) in [
            (Delivery::Merged, vec!["ab", "c", "-", "d"]),
            (Delivery::Exact, vec!["a", "b", "c", "-", "d"]),
        ] {
            let mut feed = Feed::new(delivery);
            push_text(&mut feed, "agent_message_chunk", "a");
            push_text(&mut feed, "agent_message_chunk", "b");
            push_text(&mut feed, "agent_thought_chunk", "c");
            feed.push(&Update::Json("{}"));
            push_text(&mut feed, "agent_thought_chunk", "d");
            assert_eq!(take_texts(&mut feed), expected);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn text_survives_any_chunking_and_any_reader(
            text in "[a\"\\\\é😀🎉]{0,16}",
            chunk_size in 1..4usize,
            chunks_per_read in 1..4usize,
        ) {
            let units: Vec<String> = text.encode_utf16().map(|unit| format!(r"\u{unit:04x}")).collect();
            let mut feed = Feed::new(Delivery::Merged);
            let mut received = String::new();
            for read in units.chunks(chunk_size * chunks_per_read) {
                for chunk in read.chunks(chunk_size) {
                    push_text(&mut feed, "agent_message_chunk", &chunk.concat());
                }
                received.extend(take_texts(&mut feed));
            }
            prop_assert_eq!(received, text);
        }
    }
}
