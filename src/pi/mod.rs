//! What more than one part needs to know about Pi.

pub mod mcp;
pub mod paths;
pub mod settings;
pub mod summary;
pub mod tool;
