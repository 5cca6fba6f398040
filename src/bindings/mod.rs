//! The only code that knows Node: convert, call, convert.
//!
//! Structured values cross as JSON text, which is faster than building objects through N-API.
//! js/addon/types.ts describes each class for TypeScript.

pub mod acp_client;
pub mod acp_provider;
pub mod broker_session;
mod call;
pub mod cli;
pub mod fitness;
pub mod gadgets;
mod host;
pub mod plan;
pub mod project;
pub mod pruning;
pub mod session_data;
pub mod team;
pub mod toast;

use napi_derive::napi;

/// The version of the package that this binary was built from.
#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// `text` without anything that a terminal would obey.
#[napi]
pub fn printable(text: String) -> String {
    crate::sys::text::printable(&text)
}
