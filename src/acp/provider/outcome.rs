//! The end of a turn in Pi's terms: its stop reason, tokens and cost.

use serde::Serialize;

use super::message::ReplyNotes;
use crate::acp::session_state::ContextUsage;
use crate::acp::turn::{TokenUsage, TurnResult};
use crate::error::{ErrorKind, Result};

/// Pi resends a prompt whose error looks transient or like an overflow, and judges that by the
/// text alone. It exempts errors that mention "billing" from the first, and "rate limit" from
/// the second, so both words must stay.
const NOT_RESENT: &str = "The prompt was not sent again, since that could repeat its tool calls and adds to your rate limit and billing.";

/// The fields that complete Pi's assistant message.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    stop_reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_message: Option<String>,
    usage: Usage,
    /// Tokens to count beside the message instead of in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    separate_usage: Option<Usage>,
    acp: ReplyNotes,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    /// Pi reads this as the size of the context.
    total_tokens: u64,
    cost: Cost,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Cost {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
    total: f64,
    total_from_provider: bool,
}

/// What is known about a turn beside its result.
pub struct Accounts {
    pub context: Option<ContextUsage>,
    pub context_window: u64,
    /// The session's cost that earlier replies already carry.
    pub billed: f64,
    pub actions: Vec<String>,
    pub report_start: Option<usize>,
}

impl Outcome {
    pub fn new(agent_name: &str, end: &Result<TurnResult>, accounts: Accounts) -> Self {
        let (stop_reason, error_message) =
            match end.as_ref().map(|result| result.stop_reason.as_str()) {
                Ok("max_tokens" | "max_turn_requests") => ("length", None),
                Ok("cancelled") => ("aborted", Some("Request was aborted".to_owned())),
                Ok("refusal") => (
                    "error",
                    Some(format!("{agent_name} refused to continue.\n{NOT_RESENT}")),
                ),
                Ok(_) => ("stop", None),
                Err(error) => ("error", Some(format!("{error}\n{NOT_RESENT}"))),
            };

        let tokens = end.as_ref().ok().and_then(|result| result.usage.as_ref());
        let mut usage = tokens.map(Usage::from).unwrap_or_default();
        // A turn's sum over many requests can exceed the window, which Pi takes for an overflow.
        let is_past_window =
            usage.input.saturating_add(usage.cache_read) >= accounts.context_window / 100 * 99;
        let separate_usage = is_past_window.then(|| std::mem::take(&mut usage));

        let context = accounts.context.unwrap_or_default();
        if context.used > 0 {
            usage.total_tokens = context.used;
        }
        let dollars = context.cost.filter(|cost| cost.is_in_dollars());
        let session_cost = dollars.map_or(accounts.billed, |cost| cost.amount.max(0.0));
        // A total that fell was restarted by a new process.
        usage.cost.total = if session_cost < accounts.billed {
            session_cost
        } else {
            session_cost - accounts.billed
        };
        usage.cost.total_from_provider = session_cost > 0.0;

        Self {
            stop_reason,
            error_message,
            usage,
            separate_usage,
            acp: ReplyNotes {
                session_cost,
                unread: accounts.actions.is_empty()
                    && end
                        .as_ref()
                        .is_err_and(|error| error.kind == ErrorKind::AuthRequired),
                actions: accounts.actions,
                report_start: accounts.report_start,
            },
        }
    }
}

impl From<&TokenUsage> for Usage {
    fn from(tokens: &TokenUsage) -> Self {
        let cache_read = tokens.cached_read_tokens.unwrap_or(0);
        let cache_write = tokens.cached_write_tokens.unwrap_or(0);
        let parts = [
            tokens.input_tokens,
            tokens.output_tokens,
            cache_read,
            cache_write,
        ];
        let sum = parts.into_iter().fold(0, u64::saturating_add);
        // Pi counts thoughts as output. Some agents already do, and then the total has no room for them.
        let thoughts = tokens
            .thought_tokens
            .unwrap_or(0)
            .min(tokens.total_tokens.saturating_sub(sum));
        Self {
            input: tokens.input_tokens,
            output: tokens.output_tokens + thoughts,
            cache_read,
            cache_write,
            total_tokens: sum + thoughts,
            cost: Cost::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::typed;

    fn outcome(result: Value, context: Value, billed: f64) -> Value {
        let accounts = Accounts {
            report_start: None,
            context: typed(context),
            context_window: 1000,
            billed,
            actions: Vec::new(),
        };
        json!(Outcome::new("Agent", &Ok(typed(result)), accounts))
    }

    #[test]
    fn stop_reasons_map_to_pi() {
        for (reason, expected) in [
            ("end_turn", "stop"),
            ("something_new", "stop"),
            ("max_tokens", "length"),
            ("max_turn_requests", "length"),
            ("refusal", "error"),
            ("cancelled", "aborted"),
        ] {
            assert_eq!(
                outcome(json!({ "stopReason": reason }), Value::Null, 0.0)["stopReason"],
                expected
            );
        }
    }

    #[test]
    fn a_turn_costs_what_the_total_grew_by() {
        for (cost, billed, expected) in [
            (json!({ "amount": 0.75, "currency": "USD" }), 0.5, 0.25),
            (json!({ "amount": 0.25, "currency": "USD" }), 0.5, 0.25),
            (json!({ "amount": 9, "currency": "credits" }), 0.0, 0.0),
            (Value::Null, 0.5, 0.0),
        ] {
            let outcome = outcome(json!({}), json!({ "cost": cost }), billed);
            assert_eq!(outcome["usage"]["cost"]["total"], expected);
        }
    }

    #[test]
    fn thoughts_are_counted_once() {
        for (total, expected_output) in [(30, 20), (35, 25)] {
            let usage = json!({ "inputTokens": 10, "outputTokens": 20, "thoughtTokens": 5, "totalTokens": total });
            assert_eq!(
                outcome(json!({ "usage": usage }), Value::Null, 0.0)["usage"]["output"],
                expected_output
            );
        }
    }

    #[test]
    fn a_sum_past_the_window_is_counted_beside_the_message() {
        let outcome = outcome(
            json!({ "usage": { "inputTokens": 5000 } }),
            json!({ "used": 400 }),
            0.0,
        );
        assert_eq!(outcome["separateUsage"]["input"], 5000);
        assert_eq!(
            (&outcome["usage"]["input"], &outcome["usage"]["totalTokens"]),
            (&json!(0), &json!(400))
        );
    }
}
