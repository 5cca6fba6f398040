//! libFuzzer's way into the parsers that we wrote. `fuzz/run.sh` builds and runs it.
//!
//! The addon cannot be linked to, so this compiles its modules again, the private ones included.

#![no_main]
#![allow(unused, reason = "only the parsers are called")]

#[path = "../src"]
mod addon {
    pub mod error;
    pub mod gadgets;
    pub mod pi;
    pub mod plan;
    pub mod policy;
    pub mod project;
    pub mod sys;
    pub mod team;

    #[path = "broker/mcp/envelope.rs"]
    pub mod envelope;
    #[path = "acp/frame.rs"]
    pub mod frame;
    #[path = "broker/server/journal.rs"]
    pub mod journal;
    #[path = "plan/status.rs"]
    pub mod status;
    #[path = "broker/uri.rs"]
    pub mod uri;
}
mod targets;

use std::sync::LazyLock;

use addon::*;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    targets::named(&std::env::var("FUZZ_TARGET").expect("run.sh names the target"))
});

#[allow(unsafe_code, reason = "libFuzzer calls this, with a valid buffer")]
#[unsafe(export_name = "LLVMFuzzerTestOneInput")]
unsafe extern "C" fn try_input(data: *const u8, size: usize) -> i32 {
    TARGET(unsafe { std::slice::from_raw_parts(data, size) });
    0
}
