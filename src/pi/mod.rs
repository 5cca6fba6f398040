//! What more than one part needs to know about Pi.

pub mod summary;
