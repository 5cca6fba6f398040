//! Newline framing with a cap on the length of a line.
//!
//! tokio-util's `LinesCodec` ends the stream at the first long line or bad byte. A peer must be
//! able to recover from both.

use bytes::BytesMut;
use tokio::io::{AsyncRead, AsyncReadExt};

const READ_SIZE: usize = 64 << 10;

/// One unit of input.
#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// A line without its newline.
    Complete(BytesMut),
    /// A line went past the cap. It is reported once, at the cap, and the rest of it is skipped.
    TooLong,
}

/// Reads lines of at most a given length from a pipe or socket.
pub struct LineReader<Input> {
    input: Input,
    buffer: BytesMut,
    splitter: LineSplitter,
}

impl<Input: AsyncRead + Unpin> LineReader<Input> {
    /// A reader for lines of at most `max_length` bytes.
    pub fn new(input: Input, max_length: usize) -> Self {
        Self {
            input,
            buffer: BytesMut::new(),
            splitter: LineSplitter::new(max_length),
        }
    }

    /// Waits for the next line, or `None` at the end. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            if let Some(line) = self.take_buffered() {
                return Some(line);
            }
            if !self.fill().await {
                return self.take_buffered();
            }
        }
    }

    /// Reads once, and returns whether there may be more. At the end, a last line needs no newline.
    pub async fn fill(&mut self) -> bool {
        self.buffer.reserve(READ_SIZE);
        let is_open = matches!(self.input.read_buf(&mut self.buffer).await, Ok(1..));
        if !is_open {
            self.end_line();
        }
        is_open
    }

    /// Treats what has been read of an unfinished line as the whole of it.
    pub fn end_line(&mut self) {
        if !self.buffer.is_empty() {
            self.buffer.extend_from_slice(b"\n");
        }
    }

    /// Takes a line that has already been read.
    pub fn take_buffered(&mut self) -> Option<Line> {
        self.splitter.next(&mut self.buffer)
    }
}

/// Cuts lines off the front of a buffer that the caller keeps filling.
struct LineSplitter {
    max_length: usize,
    /// Bytes known to hold no newline, so that a long line is scanned only once.
    scanned: usize,
    skipping: bool,
}

impl LineSplitter {
    fn new(max_length: usize) -> Self {
        Self {
            max_length,
            scanned: 0,
            skipping: false,
        }
    }

    /// Takes the next line from `buffer`, or returns `None` when more input is needed.
    fn next(&mut self, buffer: &mut BytesMut) -> Option<Line> {
        while let Some(offset) = memchr::memchr(b'\n', &buffer[self.scanned..]) {
            let length = std::mem::take(&mut self.scanned) + offset;
            let mut line = buffer.split_to(length + 1);
            if std::mem::take(&mut self.skipping) {
                continue;
            }
            if length > self.max_length {
                return Some(Line::TooLong);
            }
            line.truncate(length);
            return Some(Line::Complete(line));
        }

        let reached_cap = !self.skipping && buffer.len() > self.max_length;
        self.skipping |= reached_cap;
        if self.skipping {
            *buffer = BytesMut::new();
        }
        self.scanned = buffer.len();
        reached_cap.then_some(Line::TooLong)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const CAP: usize = 8;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_size_of_reads_never_changes_the_lines(
            lines in prop::collection::vec("[a-zé]{0,12}", 0..10),
            read_size in 1..40usize,
        ) {
            let input: String = lines.iter().map(|line| format!("{line}\n")).collect();
            let mut splitter = LineSplitter::new(CAP);
            let mut buffer = BytesMut::new();
            let mut actual = Vec::new();
            for read in input.as_bytes().chunks(read_size) {
                buffer.extend_from_slice(read);
                actual.extend(std::iter::from_fn(|| splitter.next(&mut buffer)));
                prop_assert!(buffer.len() <= CAP);
            }

            let expected = lines.iter().map(|line| match line.len() {
                ..=CAP => Line::Complete(line.as_str().into()),
                _ => Line::TooLong,
            });
            prop_assert_eq!(actual, expected.collect::<Vec<_>>());
        }
    }
}
