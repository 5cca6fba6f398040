//! Plumbing that knows nothing about any one part.

pub mod files;
pub mod host;
pub mod json;
pub mod lines;
pub mod local_socket;
pub mod process;
pub mod settings;
pub mod stdio;
pub mod text;
