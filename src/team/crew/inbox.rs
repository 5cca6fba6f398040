//! A member's letters. Each stays on disk until it is in the member's own history.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::sys::store::{Fields, ListFile};
use crate::sys::{codes, files};

/// The most text that is put before a model at once. One letter always is.
const MAX_BATCH_BYTES: usize = 48 << 10;

/// One message.
#[derive(Clone, Serialize, Deserialize)]
pub struct Letter {
    #[serde(default = "codes::random")]
    pub id: String,
    /// `name <session id>`, or a name alone for the user and the team itself.
    pub from: String,
    pub content: String,
    #[serde(default)]
    pub timestamp: u64,
    #[serde(default)]
    pub kind: Kind,
    #[serde(flatten)]
    pub unknown: Fields,
    /// Whether it is on its way into the history.
    #[serde(skip)]
    pub is_sent: bool,
}

/// How soon a letter is read.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// After the current turn. Its sender waits for the answer.
    Question,
    /// After the current turn.
    Urgent,
    /// When the reader has nothing else to do.
    #[default]
    Deferred,
    /// Along with the next letter, or once no more are to be expected.
    Notice,
    /// Along with the next letter or turn. It wakes no one.
    Aside,
}

pub struct Inbox {
    folder: PathBuf,
    file: ListFile,
    pub letters: Vec<Letter>,
}

impl Kind {
    /// Whether an idle reader is woken for it at once.
    pub fn wakes(self) -> bool {
        !matches!(self, Self::Notice | Self::Aside)
    }
}

impl Letter {
    /// The session that sent it, if one did.
    pub fn sender_id(&self) -> Option<&str> {
        self.from
            .strip_suffix('>')?
            .rsplit_once('<')
            .map(|(_, id)| id)
    }

    /// How the reader sees it.
    pub fn show(&self) -> String {
        let name = self.from.split(" <").next().unwrap_or_default();
        match self.kind {
            Kind::Question => format!(
                "[{name} asks] {}\n({name} is waiting. Your next reply with no tool call goes to them; \
                 to answer and work on, use `send-inbox`.)",
                self.content
            ),
            _ => format!("[{name}] {}", self.content),
        }
    }
}

impl Inbox {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let file = ListFile::new(folder.join("inbox.json"));
        Ok(Self {
            letters: file.read()?,
            file,
            folder,
        })
    }

    /// The letters that are yet to be handed over.
    pub fn unsent(&self) -> impl Iterator<Item = &Letter> {
        self.letters.iter().filter(|letter| !letter.is_sent)
    }

    /// Stores a letter. If that fails, it is not in the inbox.
    pub fn add(&mut self, letter: Letter) -> Result<()> {
        files::create_private_folder(&self.folder)?;
        self.file.update(|letters| {
            letters.push(letter.clone());
            Ok(())
        })?;
        self.letters.push(letter);
        Ok(())
    }

    /// Hands over a batch of the unsent letters that are wanted, oldest first.
    pub fn send(&mut self, is_wanted: impl Fn(&Letter) -> bool) -> Vec<Letter> {
        let mut batch = Vec::new();
        let mut bytes = 0;
        for letter in self
            .letters
            .iter_mut()
            .filter(|letter| !letter.is_sent && is_wanted(letter))
        {
            bytes += letter.content.len();
            if bytes > MAX_BATCH_BYTES && !batch.is_empty() {
                break;
            }
            letter.is_sent = true;
            batch.push(letter.clone());
        }
        batch
    }

    /// Forgets letters that have been read. If the file cannot be written, they are at worst read
    /// again after a restart.
    pub fn discard(&mut self, ids: &[String]) {
        if !self.letters.iter().any(|letter| ids.contains(&letter.id)) {
            return;
        }
        self.letters.retain(|letter| !ids.contains(&letter.id));
        let rewrite = |letters: &mut Vec<Letter>| {
            letters.clone_from(&self.letters);
            Ok(())
        };
        self.file.update(rewrite).ok();
    }

    /// Adds letters to the lasting record that `persistMessages` asks for.
    pub fn archive(&self, letters: &[Letter]) -> Result<()> {
        ListFile::new(self.folder.join("messages.json")).update(|archive| {
            archive.extend_from_slice(letters);
            Ok(())
        })
    }
}
