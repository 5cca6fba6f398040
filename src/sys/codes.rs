//! Short ids that people and models can type.

use sha2::{Digest, Sha256};
use uuid::Uuid;

/// Crockford's base 32, in one case so that no disk confuses two codes. Letters come first.
const ALPHABET: &[u8; 32] = b"abcdefghjkmnpqrstvwxyz0123456789";
const LENGTH: usize = 10;

/// A code of 49 random bits. Two clones that add 10,000 items each clash once in five million.
pub fn random() -> String {
    derived(Uuid::new_v4().as_bytes())
}

/// A code that is the same for the same `seed`.
pub fn derived(seed: &[u8]) -> String {
    let mut digits = Sha256::digest(seed).map(|byte| byte % 32);
    // A first letter keeps YAML and spreadsheets from reading a number.
    digits[0] %= 16;
    digits[..LENGTH]
        .iter()
        .map(|digit| char::from(ALPHABET[usize::from(*digit)]))
        .collect()
}
