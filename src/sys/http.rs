//! The start of every HTTP client.

use reqwest::ClientBuilder;
use reqwest::redirect::Policy;

/// A client that follows no redirect.
pub fn client() -> ClientBuilder {
    // Without this, reqwest has no cryptography. A second install is refused, and harmless.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but needs only a C compiler"
    )]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    ClientBuilder::new().redirect(Policy::none())
}
