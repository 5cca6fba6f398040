//! Plan, review, execute, walkthrough: work that starts only once a person has approved it.
//!
//! `workflow` is the state machine, which keeps its `folder` of files current. A `session` runs
//! one, with a watcher and the `bridge`. A `host` is the other side: it only reads those files,
//! and writes a verdict.

mod bridge;
mod folder;
pub mod gate;
mod guidance;
pub mod host;
mod knowledge;
pub mod session;
pub mod settings;
mod state;
mod status;
pub mod steps;
pub mod tools;
mod workflow;

pub use status::Verdict;
pub use workflow::Command;
