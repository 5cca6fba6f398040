//! Plumbing that knows nothing about any one part.

#[cfg(unix)]
mod eager_writer;
pub mod files;
pub mod host;
pub mod json;
pub mod lines;
pub mod local_socket;
pub mod process;
pub mod settings;
pub mod stdio;
pub mod text;
