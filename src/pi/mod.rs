//! What more than one part needs to know about Pi.

pub mod fitness;
pub mod mcp;
mod packages;
pub mod paths;
pub mod settings;
pub mod summary;
pub mod tool;
