//! Chat ids for clients that send no `openai/session`.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::broker::link::ClientHint;
use crate::sys::text;

/// The ids that live stdio connections hold.
#[derive(Clone, Default)]
pub struct Identities(Arc<Mutex<HashSet<String>>>);

/// One connection's id, which is free again when this is dropped.
pub struct Identity {
    pub chat: String,
    identities: Identities,
}

impl Identities {
    /// The same client in the same folder gets the same id after a restart, and so its results.
    /// A second one at the same time gets another, which it keeps when the broker changes.
    pub fn claim(&self, hint: &ClientHint) -> Identity {
        let folder = hex::encode(&Sha256::digest(&hint.cwd)[..4]);
        let base = chat_id(hint.name.as_deref(), &folder);
        let numbered = (2..).map(|number| format!("{base}-{number}"));
        let mut held = self.0.lock();
        let chat = hint
            .chat
            .clone()
            .into_iter()
            .chain([base.clone()])
            .chain(numbered)
            .find(|chat| held.insert(chat.clone()));
        Identity {
            chat: chat.expect("the numbers never run out"),
            identities: self.clone(),
        }
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        self.identities.0.lock().remove(&self.chat);
    }
}

/// An id that a person can recognise in Pi's footer, and that is valid in an HTTP header.
pub fn chat_id(client_name: Option<&str>, distinction: &str) -> String {
    let name = text::headline(client_name.unwrap_or("mcp"));
    format!(
        "{}@{distinction}",
        name.replace(|character: char| !character.is_ascii_graphic(), "-")
    )
}
