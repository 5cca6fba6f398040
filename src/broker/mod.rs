//! Lets ChatGPT, or any MCP client, work in Pi sessions.
//!
//! ```text
//! MCP client ── mcp ── server ──(local socket: link)── session ── Pi
//! ```
//!
//! A session queues and runs the work, and keeps each result until the server has journaled it.
//! The server keeps it until a reply that carries it has been written. So either process may die
//! at any point, and work is never sent to Pi twice.

mod block;
mod link;
mod mcp;
pub mod paths;
pub mod run;
mod server;
pub mod session;
pub mod settings;
mod spool;
mod tools;
mod uri;
