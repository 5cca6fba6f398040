//! The native core of pi-bosun.
//!
//! Imports point one way: `bindings` → parts (`acp`) → `sys`. Only `bindings` knows Node.
//! docs/architecture.md has the map.

pub mod acp;
pub mod bindings;
pub mod error;
pub mod sys;

#[cfg(test)]
mod testing;
