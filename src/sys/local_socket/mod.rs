//! Connections between processes of one user on one machine.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::path::PathBuf;

pub use platform::{Listener, connect};

/// An address that nobody else has, or can guess. It is short, as a socket's path has to be.
pub fn unused_address() -> PathBuf {
    let name = format!("pi-bosun-{}", uuid::Uuid::new_v4().simple());
    match cfg!(windows) {
        true => format!(r"\\.\pipe\{name}").into(),
        false => std::env::temp_dir().join(name),
    }
}
