//! Helpers shared by the unit tests.

use proptest::test_runner::{Config, RngSeed};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A fixed seed, so that a property test fails everywhere or nowhere.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(0xB05),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Builds a typed fixture from `json!`, through text as real input arrives.
pub fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}
