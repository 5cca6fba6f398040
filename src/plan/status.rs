//! `status.json` and `active.json`: what hosts read, and the verdict that they write.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{ErrorKind, Result};
use crate::sys::lenient::{among, as_text, number};
use crate::sys::store::{self, Fields};
use crate::sys::text;

const MAX_REMARK_BYTES: usize = 32 << 10;
/// Any other key is a host's own.
const KEYS: [&str; 10] = [
    "phase",
    "approval",
    "reason",
    "notes",
    "here",
    "done",
    "total",
    "planId",
    "revision",
    "updatedAt",
];

/// Where a plan is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Phase {
    /// None is under way.
    #[default]
    Inert,
    Researching,
    /// After `/grill` or a rejection.
    PlanDrafting,
    ReviewPending,
    Executing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    #[default]
    None,
    Pending,
    Approved,
    Rejected,
}

/// What both files say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// Where the plan is.
    pub phase: Phase,
    /// What has been said of it.
    pub approval: Approval,
    /// Why it was rejected, or why an approval could not be followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How many steps are done.
    pub done: usize,
    /// How many it has.
    pub total: usize,
    /// A verdict that carries this and `revision` counts for no other.
    pub plan_id: String,
    /// How often it has been put up for review.
    pub revision: u32,
}

/// What a person has decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "approval", rename_all = "lowercase")]
pub enum Verdict {
    /// It may run.
    Approved {
        /// For whoever runs it.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        notes: String,
        /// Whether it runs in the conversation, and not by teammates.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        here: bool,
    },
    /// It goes back to its author.
    Rejected {
        /// What is to change.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        reason: String,
    },
}

/// `status.json` as anyone may have written it.
#[derive(Default)]
pub struct Written {
    fields: Fields,
    source: String,
}

impl Phase {
    /// Whether the project must be left as it is.
    pub fn is_gated(self) -> bool {
        !matches!(self, Self::Inert | Self::Executing)
    }
}

impl Status {
    /// Its fields, with the time.
    pub fn to_fields(&self) -> Fields {
        let mut fields = fields_of(self);
        fields.insert(
            "updatedAt".to_owned(),
            format!("{:.3}", jiff::Timestamp::now()).into(),
        );
        fields
    }

    /// One sentence.
    pub fn describe(&self) -> String {
        let (done, total) = (self.done, self.total);
        let state = match (self.phase, self.approval) {
            (Phase::Inert, Approval::Approved) => {
                format!("The last plan is finished, with {done} of {total} steps done.")
            }
            (Phase::Inert, _) => "No plan is under way.".to_owned(),
            (Phase::ReviewPending, _) => format!("Revision {} awaits review.", self.revision),
            (Phase::Executing, _) => format!("The plan is running: {done} of {total} steps done."),
            (_, Approval::Rejected) => "The plan was rejected, and is being revised.".to_owned(),
            _ => "The plan is being written.".to_owned(),
        };
        match &self.reason {
            Some(reason) => format!("{state} {}", text::headline(reason)),
            None => state,
        }
    }
}

impl Written {
    /// An error holds only the cause.
    pub fn parse(text: &str) -> Result<Self> {
        let Value::Object(fields) = store::parse_json(text)? else {
            return Err(ErrorKind::Unreadable.because("it is not a JSON object"));
        };
        let mut respelled = Fields::new();
        // A host that merges may add `Approval` after our `approval`, so the last one counts.
        for (key, value) in fields {
            respelled.insert(among(&key, &KEYS).map_or(key, str::to_owned), value);
        }
        Ok(Self {
            fields: respelled,
            source: text.to_owned(),
        })
    }

    /// The verdict in it, if there is one. An error holds only the cause.
    pub fn verdict(&self) -> Result<Option<Verdict>> {
        let remark = |key| text::shorten(&self.text(key), MAX_REMARK_BYTES);
        let approval = self.text("approval");
        let known = [
            "approved", "approve", "rejected", "reject", "pending", "none", "",
        ];
        match among(&approval, &known) {
            Some("approved" | "approve") => Ok(Some(Verdict::Approved {
                notes: remark("notes"),
                here: self.text("here").eq_ignore_ascii_case("true"),
            })),
            Some("rejected" | "reject") => Ok(Some(Verdict::Rejected {
                reason: remark("reason"),
            })),
            Some(_) => Ok(None),
            None => Err(ErrorKind::Unreadable.because(format!(
                "`approval` is \"{}\", and not \"approved\" or \"rejected\"",
                text::headline(&approval)
            ))),
        }
    }

    /// Whether it names another plan or revision than that of `status`.
    pub fn is_stale(&self, status: &Status) -> bool {
        let plan_id = self.text("planId");
        let revision = self.fields.get("revision").and_then(number);
        (!plan_id.is_empty() && !plan_id.eq_ignore_ascii_case(&status.plan_id))
            || revision.is_some_and(|revision| revision.as_f64() != Some(status.revision.into()))
    }

    /// Whether it says just what `status` does.
    pub fn agrees_with(&self, status: &Status) -> bool {
        Status::deserialize(&self.fields).is_ok_and(|written| written == *status)
    }

    /// The text that says `status`, and keeps the fields that a host has added for itself.
    pub fn rewrite(self, status: &Status) -> String {
        let mut fields = status.to_fields();
        let written = self.fields.into_iter();
        fields.extend(written.filter(|(key, _)| !KEYS.contains(&key.as_str())));
        store::pretty_json_over(&self.source, &fields)
    }

    fn text(&self, key: &str) -> String {
        let value = self.fields.get(key).map(as_text).unwrap_or_default();
        value.trim().to_owned()
    }
}

/// The fields of a value that is written as an object.
pub fn fields_of(value: &impl Serialize) -> Fields {
    match serde_json::json!(value) {
        Value::Object(fields) => fields,
        _ => Fields::new(),
    }
}
