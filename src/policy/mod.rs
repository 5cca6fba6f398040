//! May this call run?
//!
//! These are guardrails against a model's mistakes, not a sandbox: a script file or another
//! language can do whatever a refused command would have done.

mod git;
mod guard;
mod powershell;
mod programs;
mod protected;
pub mod read_only;
pub mod shell;
mod writes;

#[cfg(test)]
mod tests;

pub use git::uses_stash;
pub use guard::{CommandPolicy, Guard};
