//! Small conveniences: quitting, links that open from WSL, and the switches for them.

pub mod command;
pub mod config;
pub mod exit;
pub mod links;
