//! Plumbing that knows nothing about any one part.

pub mod host;
pub mod json;
pub mod lines;
pub mod process;
pub mod settings;
pub mod text;
