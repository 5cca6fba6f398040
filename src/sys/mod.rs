//! Plumbing that knows nothing about any one part.

pub mod codes;
pub mod cycles;
#[cfg(unix)]
mod eager_writer;
pub mod files;
pub mod front_matter;
pub mod host;
pub mod http;
pub mod json;
pub mod lenient;
pub mod lines;
pub mod local_socket;
pub mod markdown;
pub mod parallel;
pub mod process;
pub mod settings;
pub mod stdio;
pub mod store;
pub mod text;
pub mod watch;
mod yaml;
