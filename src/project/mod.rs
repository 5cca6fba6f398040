//! A project's memory: its docs and its backlog.
//!
//! A [`Request`] goes through a [`Repository`] to the `collection`, which reads from the
//! `catalog` and writes through a `transaction`. A file is a `record`, and what callers see of it
//! is an `item`.

pub mod answer;
mod catalog;
mod changes;
mod collection;
mod date;
pub mod edit;
pub mod field;
mod graph;
pub mod guard;
pub mod health;
mod import;
mod item;
mod kind;
mod layout;
pub mod loose;
mod naming;
mod oddities;
pub mod publish;
mod query;
mod record;
mod repository;
pub mod request;
mod search;
pub mod status;
mod tombstones;
pub mod tool;
pub mod trace;
mod transaction;
pub mod wording;

pub use kind::{Kind, MAX_FILE_BYTES};
pub use layout::Place;
pub use repository::Repository;
pub use request::Request;
