//! Which toasts are on the screen, or on their way there.

use std::collections::HashMap;
use std::time::Instant;

/// Bounds both what a person has to read and how many programs run at once.
const MAX_TOASTS: usize = 5;

/// When each message expires. One that is on its way has no such time yet.
#[derive(Default)]
pub struct Screen(HashMap<String, Option<Instant>>);

impl Screen {
    /// Takes a place for `message`, unless it has one or all are taken.
    pub fn reserve(&mut self, message: &str, now: Instant) -> bool {
        self.0
            .retain(|_, until| until.is_none_or(|until| now < until));
        if self.0.len() >= MAX_TOASTS || self.0.contains_key(message) {
            return false;
        }
        self.0.insert(message.to_owned(), None);
        true
    }

    /// Keeps the place while the message shows, or frees it if it was never shown.
    pub fn settle(&mut self, message: &str, shown_until: Option<Instant>) {
        match shown_until {
            Some(_) => self.0.insert(message.to_owned(), shown_until),
            None => self.0.remove(message),
        };
    }
}
