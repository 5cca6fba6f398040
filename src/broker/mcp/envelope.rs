//! The outside of a client's JSON-RPC message, which we read before rmcp does.

use std::borrow::Cow;

use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::sys::json;

#[derive(Deserialize)]
pub struct Envelope<'line> {
    #[serde(default, deserialize_with = "json::or_default")]
    pub id: Option<RequestId>,
    #[serde(borrow, default, deserialize_with = "json::or_default")]
    pub method: Option<Cow<'line, str>>,
    #[serde(borrow)]
    pub params: Option<&'line RawValue>,
}

/// The parameters of `notifications/cancelled`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cancel {
    pub request_id: RequestId,
    reason: Option<String>,
}

impl<'line> Envelope<'line> {
    pub fn parse(message: &'line [u8]) -> Option<Self> {
        serde_json::from_slice(message).ok()
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub fn cancel(&self) -> Option<Cancel> {
        json::parse(
            self.params
                .filter(|_| self.is("notifications/cancelled"))?
                .get(),
        )
        .ok()
    }

    /// The name that the client gives in `initialize`.
    pub fn client_name(&self) -> Option<String> {
        let params: Value =
            json::parse(self.params.filter(|_| self.is("initialize"))?.get()).ok()?;
        params["clientInfo"]["name"].as_str().map(str::to_owned)
    }
}

impl Cancel {
    /// Whether someone wants the work stopped. A client that only ran out of time does not:
    /// otunnel then says "Request ended", and the SDKs and Pi speak of a timeout.
    pub fn stops_work(&self) -> bool {
        let reason = self.reason.as_deref().unwrap_or_default().to_lowercase();
        !["request ended", "timeout", "timed out", "deadline"]
            .iter()
            .any(|words| reason.contains(words))
    }
}
