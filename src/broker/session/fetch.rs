//! Opening a download link that a chat sent, without letting it reach this machine's network.

use std::net::SocketAddr;
use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::{Response, Url};

use super::address;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::http;

const MAX_REDIRECTS: usize = 5;
const CONNECT_WAIT: Duration = Duration::from_secs(20);
const SILENCE_LIMIT: Duration = Duration::from_secs(60);
const LOCAL_SUFFIXES: [&str; 5] = [".local", ".localhost", ".internal", ".lan", ".home.arpa"];

/// Requests `link`, checking it and each redirect. Errors name only origins, since the rest of
/// a signed link is a secret.
pub async fn open(link: &str, allowed_origins: &[String]) -> Result<Response> {
    let mut url = Url::parse(link)
        .map_err(|_| ErrorKind::InvalidInput.because("`download_url` is not a URL."))?;
    for _ in 0..=MAX_REDIRECTS {
        let origin = origin_of(&url);
        let mut client = http::client()
            .connect_timeout(CONNECT_WAIT)
            .read_timeout(SILENCE_LIMIT);
        if !allowed_origins.contains(&origin) {
            // Pinned, so that a second look-up cannot give another answer.
            let addresses = public_addresses(&url).await?;
            client = client.resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses);
        }
        let response = client
            .build()
            .map_err(failure)?
            .get(url.clone())
            .send()
            .await
            .map_err(failure)?;
        let status = response.status();
        if status == reqwest::StatusCode::OK {
            return Ok(response);
        }
        let location = response
            .headers()
            .get(LOCATION)
            .filter(|_| status.is_redirection());
        let next = location.and_then(|location| url.join(location.to_str().ok()?).ok());
        url = next.ok_or_else(|| {
            ErrorKind::Io.because(format!(
                "{origin} answered {status}. The link may have expired."
            ))
        })?;
    }
    Err(ErrorKind::Limit.because(format!(
        "The link redirects more than {MAX_REDIRECTS} times."
    )))
}

pub fn origin_of(url: &Url) -> String {
    if url.origin().is_tuple() {
        url.origin().ascii_serialization()
    } else {
        format!("{}:", url.scheme())
    }
}

pub fn failure(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
        error.source()
    });
    let causes: Vec<String> = causes.map(ToString::to_string).collect();
    ErrorKind::Io.because(format!("The download failed: {}.", causes.join(": ")))
}

/// Where `url` may be fetched from. A public-looking name that does not resolve here has no
/// addresses, so that only a proxy can reach it.
async fn public_addresses(url: &Url) -> Result<Vec<SocketAddr>> {
    let refuse = |reason: &str| {
        let hint = "The user can admit it with the setting bosun.broker.allowedDownloadOrigins.";
        Err(ErrorKind::InvalidInput.because(format!(
            "Refused to download from {}: {reason}. {hint}",
            origin_of(url)
        )))
    };
    if url.scheme() != "https" {
        return refuse("it is not HTTPS");
    }
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let found =
        tokio::net::lookup_host((host, url.port_or_known_default().unwrap_or_default())).await;
    let addresses: Vec<SocketAddr> = found.into_iter().flatten().collect();
    let is_public = if addresses.is_empty() {
        looks_public(host)
    } else {
        addresses.iter().all(|found| address::is_public(found.ip()))
    };
    if is_public {
        Ok(addresses)
    } else {
        refuse("it is not a public address")
    }
}

fn looks_public(host: &str) -> bool {
    let host = host.trim_end_matches('.');
    host.contains('.') && !LOCAL_SUFFIXES.iter().any(|suffix| host.ends_with(suffix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_names_are_not_left_to_a_proxy() {
        for (host, expected) in [
            ("files.example.com", true),
            ("intranet", false),
            ("intranet.", false),
            ("db.corp.internal", false),
        ] {
            assert_eq!(looks_public(host), expected, "{host}");
        }
    }
}
