//! `pi-bosun plan`: reviewing a plan from another terminal.

use std::time::Duration;

use clap::{Parser, Subcommand};

use super::print;
use crate::error::Result;
use crate::plan::Verdict;
use crate::plan::host::{Host, Seen};
use crate::project::Place;
use crate::sys::text;

/// Longer than Pi takes to notice a verdict where it has to poll.
const PATIENCE: Duration = Duration::from_secs(1);
const LOOK_INTERVAL: Duration = Duration::from_millis(5);

/// Read, approve or reject the plan that Pi has written in this project
#[derive(Parser)]
#[command(
    name = "plan",
    subcommand_required = true,
    arg_required_else_help = true
)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Show the plan that awaits review, its checklist, or its walkthrough
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Let the plan run
    Approve {
        /// Run it in the conversation, without teammates
        #[arg(long)]
        here: bool,
        /// Notes for whoever runs it
        notes: Vec<String>,
        #[command(flatten)]
        seen: Seen,
    },
    /// Send the plan back
    Reject {
        /// What should change
        reason: Vec<String>,
        #[command(flatten)]
        seen: Seen,
    },
}

pub async fn run(place: Place, options: Options) -> Result<i32> {
    let host = Host::find(&place.cwd, &place.home);
    match options.action {
        Action::Status { json: true } => {
            print(&format!("{:#}", serde_json::json!(host.active()?)))?
        }
        Action::Status { json: false } => match host.active()? {
            Some(active) => print(&text::printable(&active.describe()))?,
            None => print("No plan has been started in this project.")?,
        },
        Action::Approve { here, notes, seen } => {
            let notes = notes.join(" ");
            return judge(&host, &Verdict::Approved { notes, here }, &seen).await;
        }
        Action::Reject { reason, seen } => {
            let reason = reason.join(" ");
            return judge(&host, &Verdict::Rejected { reason }, &seen).await;
        }
    }
    Ok(0)
}

/// Writes the verdict, and says what Pi has made of it.
async fn judge(host: &Host, verdict: &Verdict, seen: &Seen) -> Result<i32> {
    let judged = host.judge(verdict, seen)?;
    let deadline = tokio::time::Instant::now() + PATIENCE;
    while tokio::time::Instant::now() < deadline {
        tokio::time::sleep(LOOK_INTERVAL).await;
        let active = host.active()?.unwrap_or_default();
        let status = &active.status;
        // A verdict that is refused for the same reason as the last changes nothing else.
        let is_refused_again = judged.reason.is_some() && !host.has_open_verdict(&active)?;
        if *status != judged || (is_refused_again && matches!(verdict, Verdict::Approved { .. })) {
            print(&status.describe())?;
            let is_refused = (status.phase, status.revision) == (judged.phase, judged.revision);
            return Ok(i32::from(is_refused));
        }
    }
    print("The verdict is saved. Pi acts on it when the plan's session is open.")?;
    Ok(0)
}
