//! The content of a reply, and cutting it into pages.

use serde::{Deserialize, Serialize};

use crate::sys::json;

/// An MCP content block. Pi's text and image blocks have the same form.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum Block {
    Text { text: String },
    Image { data: String, mime_type: String },
    ResourceLink(ResourceLink),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceLink {
    pub uri: String,
    pub name: String,
    pub mime_type: String,
    pub size: u64,
}

/// What is left for one reply. Images count apart, since a model does not read them as text.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub text_bytes: usize,
    pub image_bytes: usize,
}

/// A run of blocks, and the offset at which the rest begins.
pub struct Page {
    pub blocks: Vec<Block>,
    pub next_offset: Option<usize>,
}

/// Text up to this size is never split, so that our own JSON blocks stay whole.
const MAX_UNSPLIT_BYTES: usize = 1000;

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    pub fn json(value: &impl Serialize) -> Self {
        Self::text(json::stringify(value))
    }

    /// How far this block moves an offset.
    fn span(&self) -> usize {
        match self {
            Self::Text { text } => text.len().max(1),
            Self::Image { .. } | Self::ResourceLink(_) => 1,
        }
    }
}

impl Room {
    /// ChatGPT is reported to cut a result at 10,000 tokens, and the MCP SDK's stdio client
    /// refuses a message of over 10 MiB.
    pub const WHOLE: Self = Self {
        text_bytes: 32_000,
        image_bytes: 6 << 20,
    };

    pub fn is_used_up(self) -> bool {
        self.text_bytes == 0 || self.image_bytes == 0
    }

    /// Takes as much of `blocks` from `offset` on as fits, and always something.
    pub fn take(&mut self, blocks: Vec<Block>, offset: usize) -> Page {
        let mut page = Vec::new();
        let mut end = 0;
        for mut block in blocks {
            let start = end;
            end += block.span();
            if end <= offset {
                continue;
            }
            let mut position = start;
            let (left, size) = match &mut block {
                Block::Text { text } => {
                    let skipped = text.floor_char_boundary(offset.saturating_sub(start));
                    text.drain(..skipped);
                    position += skipped;
                    let fitting = text.floor_char_boundary(self.text_bytes.max(MAX_UNSPLIT_BYTES));
                    let has_room = page.is_empty() || self.text_bytes >= MAX_UNSPLIT_BYTES;
                    if fitting < text.len() && has_room {
                        text.truncate(fitting);
                        page.push(block);
                        self.text_bytes = 0;
                        return Page::until(page, position + fitting);
                    }
                    (&mut self.text_bytes, text.len())
                }
                Block::Image { data, .. } => (&mut self.image_bytes, data.len()),
                Block::ResourceLink(link) => (&mut self.text_bytes, link.uri.len()),
            };
            if size > *left && !page.is_empty() {
                return Page::until(page, position);
            }
            *left = left.saturating_sub(size);
            page.push(block);
        }
        Page {
            blocks: page,
            next_offset: None,
        }
    }
}

impl Page {
    fn until(blocks: Vec<Block>, next_offset: usize) -> Self {
        Self {
            blocks,
            next_offset: Some(next_offset),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn block() -> impl Strategy<Value = Block> {
        let image = |length| Block::Image {
            data: "A".repeat(length),
            mime_type: String::new(),
        };
        prop_oneof![
            3 => ("[aé😀]{0,3}", 0..900usize).prop_map(|(text, times)| Block::text(text.repeat(times))),
            1 => (1..150usize).prop_map(image),
        ]
    }

    fn flatten(blocks: &[Block]) -> String {
        let show = |block: &Block| match block {
            Block::Text { text } => text.clone(),
            other => format!("{other:?}"),
        };
        blocks.iter().map(show).collect()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn pages_are_bounded_and_add_up(blocks in prop::collection::vec(block(), 0..8), text_bytes in 0..4000usize) {
            let mut received = Vec::new();
            let mut next_offset = Some(0);
            while let Some(offset) = next_offset {
                let page = Room { text_bytes, image_bytes: 100 }.take(blocks.clone(), offset);
                prop_assert!(page.next_offset.is_none_or(|next| next > offset));
                let texts = page.blocks.iter().filter(|block| matches!(block, Block::Text { .. }));
                prop_assert!(texts.map(Block::span).sum::<usize>() <= text_bytes + MAX_UNSPLIT_BYTES + 8);
                received.extend(page.blocks);
                next_offset = page.next_offset;
            }
            prop_assert_eq!(flatten(&received), flatten(&blocks));
        }
    }
}
