//! The native core of pi-bosun.
//!
//! Imports point one way: `bindings` → `cli` → parts (`acp`, `broker`, `gadgets`, `plan`, `project`, `team`)
//! → `policy`, `pi` → `sys`.
//! Only `bindings` knows Node.
//! docs/architecture.md has the map.

pub mod acp;
pub mod bindings;
pub mod broker;
pub mod cli;
pub mod error;
pub mod gadgets;
pub mod pi;
pub mod plan;
pub mod policy;
pub mod project;
pub mod sys;
pub mod team;

#[cfg(test)]
mod testing;
