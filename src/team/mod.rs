//! What an agent keeps for the length of a session.

pub mod config;
pub mod identity;
pub mod records;
pub mod todo;
