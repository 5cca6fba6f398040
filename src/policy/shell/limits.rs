//! Bounds on stack, time and memory, each far above what real commands need.

use crate::error::{Error, ErrorKind, Result};

/// The longest command line.
pub const MAX_BYTES: usize = 4 << 20;

/// The most levels of commands, expansions and wrappers inside each other.
pub const MAX_DEPTH: usize = 64;

/// The most commands and parts of words in one script.
pub const MAX_PARTS: usize = 200_000;

/// The most text, in bytes, that following a line's variables, loops and wrappers may produce.
const MAX_WORK: usize = 48 << 20;

/// What a step costs besides its text, so that many empty steps run out too.
const STEP_COST: usize = 96;

/// Refuses a line that is longer than [`MAX_BYTES`].
pub fn check_length(line: &str) -> Result<()> {
    if line.len() <= MAX_BYTES {
        return Ok(());
    }
    Err(ErrorKind::Limit.because(format!(
        "The command is longer than {} MiB, too long to check. \
         Write large files with the write tool.",
        MAX_BYTES >> 20
    )))
}

/// The depth one level below `depth`.
pub fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH {
        return Ok(depth + 1);
    }
    Err(ErrorKind::Limit.because(format!(
        "The command nests more than {MAX_DEPTH} levels deep, too deep to check. \
         Split it into simpler commands."
    )))
}

/// The error for a line that has, or expands to, too many words.
pub fn too_complex() -> Error {
    ErrorKind::Limit
        .because("The command expands to too many words to check. Split it into simpler commands.")
}

/// The work done on one line. A short line can double a variable or a call many times over.
#[derive(Default)]
pub struct Budget {
    spent: usize,
}

impl Budget {
    /// Accounts for one step that handles `bytes` of text.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent += STEP_COST + bytes;
        if self.spent > MAX_WORK {
            return Err(too_complex());
        }
        Ok(())
    }
}
