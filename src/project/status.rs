//! The status of a backlog item, and how a parent's follows from its children's.

use crate::sys::lenient;

/// How far the work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Not started.
    Triage,
    /// Started.
    InProgress,
    /// Held up by something.
    Blocked,
    /// Finished.
    Done,
    /// Given up.
    Cancelled,
}

impl Status {
    /// Their names, in the order of a board's columns.
    pub const NAMES: &[&str] = &["triage", "in_progress", "blocked", "done", "cancelled"];
    const ALL: [Self; 5] = [
        Self::Triage,
        Self::InProgress,
        Self::Blocked,
        Self::Done,
        Self::Cancelled,
    ];

    /// The status that `text` spells, if it is one.
    pub fn parse(text: &str) -> Option<Self> {
        let name = lenient::among(text, Self::NAMES)?;
        Self::ALL.into_iter().find(|status| status.name() == name)
    }

    /// Its name in files and tools.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// Whether there is nothing left to do. `None` stands for a status that we do not know.
pub fn is_closed(status: Option<Status>) -> bool {
    matches!(status, Some(Status::Done | Status::Cancelled))
}

/// The status that a parent shows.
///
/// This is never stored: two branches that each move a child would both rewrite the parent, and
/// conflict. So a stored status was chosen by someone, and holds unless the children outdate it.
pub fn roll_up(own: Option<Status>, children: &[Option<Status>]) -> Option<Status> {
    use Status::{Blocked, Cancelled, Done, InProgress, Triage};

    let any_is = |status| children.contains(&Some(status));
    let mut open = children
        .iter()
        .filter(|child| !is_closed(**child))
        .peekable();
    match own {
        _ if children.is_empty() || is_closed(own) => own,
        _ if open.peek().is_none() => Some(if any_is(Done) { Done } else { Cancelled }),
        None | Some(Blocked) => own,
        _ if open.all(|child| *child == Some(Blocked)) => Some(Blocked),
        Some(Triage) if !any_is(InProgress) && !any_is(Done) => own,
        _ => Some(InProgress),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_follows_its_children() {
        let cases = [
            ("triage", "", "triage"),
            ("triage", "done cancelled", "done"),
            ("triage", "cancelled cancelled", "cancelled"),
            ("triage", "triage cancelled", "triage"),
            ("triage", "triage blocked", "triage"),
            ("triage", "triage done", "in_progress"),
            ("triage", "blocked in_progress", "in_progress"),
            ("triage", "blocked done", "blocked"),
            ("triage", "odd done", "in_progress"),
            ("in_progress", "triage", "in_progress"),
            ("in_progress", "done", "done"),
            ("blocked", "in_progress", "blocked"),
            ("blocked", "done", "done"),
            ("cancelled", "done", "cancelled"),
            ("done", "triage", "done"),
        ];
        for (own, children, expected) in cases {
            let statuses: Vec<_> = children.split_whitespace().map(Status::parse).collect();
            let shown = roll_up(Status::parse(own), &statuses).map(Status::name);
            assert_eq!(shown, Some(expected), "{own} over {children}");
        }
    }
}
