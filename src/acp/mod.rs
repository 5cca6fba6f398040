//! A client for the Agent Client Protocol (ACP), version 1, and a Pi provider built on it.
//!
//! [`client::Client`] is one agent process and works without Pi. [`provider`] maps Pi's
//! conversations onto such clients.
//!
//! The wire types are our own and lenient. The official crate refuses update kinds that it does
//! not know and bounds neither lines nor queues.

pub mod action;
pub mod choices;
pub mod client;
mod connection;
pub mod feed;
mod frame;
pub mod handshake;
pub mod launch;
mod log;
mod mcp_call;
pub mod provider;
pub mod router;
pub mod session;
pub mod session_state;
mod transport;
pub mod turn;
pub mod workspace;
