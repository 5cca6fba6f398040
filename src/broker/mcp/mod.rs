//! The broker as an MCP server, on stdio and on HTTP.

mod envelope;
mod handler;
pub mod http;
pub mod identity;
pub mod relay;
pub mod stream;
mod tickets;

/// The size of the largest request.
const MAX_REQUEST_BYTES: usize = 16 << 20;
