//! A team of agents, and what each keeps for the length of a session. Start at `crew`.

pub mod config;
pub mod crew;
pub mod identity;
pub mod mode;
pub mod permission;
pub mod pruning;
pub mod records;
pub mod roles;
pub mod tasks;
pub mod toast;
pub mod todo;
pub mod worktree;
