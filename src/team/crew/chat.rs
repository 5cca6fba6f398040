//! Letters between members, and waiting for an answer without ever deadlocking.
//!
//! Any question ends the wait of whoever it is put to. So in a ring of members that ask each other,
//! the last question always frees someone.

use super::Crew;
use super::inbox::{Kind, Letter};

use super::protocol::{Effect, Mail};
use crate::error::{ErrorKind, Result, invalid};
use crate::sys::store::Fields;
use crate::sys::{codes, text};

const MAX_LETTER_BYTES: usize = 32 << 10;
const MAX_LETTERS: usize = 500;
/// The sender of nudges and offers.
pub const TEAM: &str = "team";
const USER: &str = "user";

/// A `chat` that has not returned.
pub struct Wait {
    pub ticket: String,
    pub waiter: String,
    on: String,
    on_name: String,
    pub deadline: u64,
}

impl Crew {
    /// Sends a member's own words, or says why they would not be read. Returns the reader's id.
    pub(super) fn send(
        &mut self,
        sender: &str,
        to: &str,
        kind: Kind,
        content: String,
    ) -> Result<String> {
        let to = self.roster[sender]
            .parent_id()
            .filter(|_| to.eq_ignore_ascii_case("parent"))
            .unwrap_or(to);
        let reader = self.roster.find(to)?.id().to_owned();
        if reader == sender {
            return Err(invalid("That is you."));
        }
        self.post_checked(&reader, self.roster[sender].signature(), kind, content)?;
        self.roster[sender]
            .progress
            .askers
            .retain(|asker| *asker != reader);
        // Being told something by its parent is new work. Being asked is not.
        if kind != Kind::Question && self.roster[reader.as_str()].parent_id() == Some(sender) {
            self.give_new_work(&reader);
        }
        Ok(reader)
    }

    /// Asks a question, and returns the ticket of the [`Effect::Answer`] that will follow.
    pub(super) fn ask(
        &mut self,
        asker: &str,
        to: &str,
        question: String,
        patience_ms: u64,
    ) -> Result<String> {
        let on = self.send(asker, to, Kind::Question, question)?;
        let ticket = codes::random();
        self.waits.push(Wait {
            ticket: ticket.clone(),
            waiter: asker.to_owned(),
            on_name: self.roster[on.as_str()].name().to_owned(),
            on,
            deadline: self.now.saturating_add(patience_ms),
        });
        Ok(ticket)
    }

    pub(super) fn steer(&mut self, teammate: &str, text: String) -> Result<()> {
        let id = self.roster.find(teammate)?.id().to_owned();
        self.post_checked(&id, USER.to_owned(), Kind::Urgent, text)?;
        self.give_new_work(&id);
        self.resume();
        Ok(())
    }

    /// Sends what has to arrive, such as a result. If the disk fails it is still delivered.
    pub(super) fn post(&mut self, reader: &str, from: String, kind: Kind, content: &str) {
        if self.roster.get(reader).is_none() {
            return;
        }
        let letter = self.letter(from, kind, text::shorten(content, 3 * MAX_LETTER_BYTES));
        let inbox = &mut self.roster[reader].inbox;
        if inbox.add(letter.clone()).is_err() {
            inbox.letters.push(letter);
        }
    }

    /// Sends `text` to everyone whose question `id` has seen. Returns who they were.
    pub(super) fn answer_askers(&mut self, id: &str, text: &str) -> Vec<String> {
        let askers = std::mem::take(&mut self.roster[id].progress.askers);
        for asker in &askers {
            self.post(asker, self.roster[id].signature(), Kind::Urgent, text);
        }
        askers
    }

    /// Hands over the wanted letters of `id`. They stay in its inbox until it has read them.
    pub(super) fn take_mail(&mut self, id: &str, is_wanted: impl Fn(&Letter) -> bool) -> Mail {
        let member = &mut self.roster[id];
        let letters = member.inbox.send(is_wanted);
        let questions = letters
            .iter()
            .filter(|letter| letter.kind == Kind::Question);
        for asker in questions.filter_map(Letter::sender_id) {
            if !member.progress.askers.iter().any(|known| known == asker) {
                member.progress.askers.push(asker.to_owned());
            }
        }
        if self.config.persist_messages && !letters.is_empty() {
            // A record that cannot be kept is no reason to hold up the letters.
            member.inbox.archive(&letters).ok();
        }
        Mail {
            texts: letters.iter().map(Letter::show).collect(),
            ids: letters.into_iter().map(|letter| letter.id).collect(),
        }
    }

    /// Ends each wait that has its answer, or can have none.
    pub(super) fn settle_waits(&mut self) {
        let mut interrupted = Vec::new();
        for wait in &self.waits {
            let is_pressing =
                |letter: &Letter| letter.kind == Kind::Question || letter.from == USER;
            if self.roster[wait.waiter.as_str()]
                .inbox
                .unsent()
                .any(is_pressing)
            {
                interrupted.push(wait.waiter.clone());
            }
        }
        for wait in std::mem::take(&mut self.waits) {
            match self.outcome_of(&wait, interrupted.contains(&wait.waiter)) {
                Some(mail) => self.effects.push(Effect::Answer {
                    id: wait.waiter,
                    ticket: wait.ticket,
                    mail,
                }),
                None => self.waits.push(wait),
            }
        }
    }

    /// Whether `id` has asked something that a member who is at work has yet to answer.
    pub(super) fn awaits_answer(&self, id: &str) -> bool {
        self.roster
            .all()
            .filter(|other| other.is_busy())
            .any(|other| {
                let is_ours = |letter: &Letter| {
                    letter.kind == Kind::Question && letter.sender_id() == Some(id)
                };
                other.progress.askers.iter().any(|asker| asker == id)
                    || other.inbox.unsent().any(is_ours)
            })
    }

    fn outcome_of(&mut self, wait: &Wait, is_interrupted: bool) -> Option<Mail> {
        let name = &wait.on_name;
        let mail = self.take_mail(&wait.waiter, |letter| {
            letter.kind.wakes() && letter.sender_id() == Some(&wait.on)
        });
        let text = if !mail.ids.is_empty() {
            return Some(mail);
        } else if self.roster.get(&wait.on).is_none() {
            format!("{name} was dismissed before answering.")
        } else if is_interrupted {
            format!(
                "{name} has not answered yet, and someone else needs you first. The answer will come as a message."
            )
        } else if self.now >= wait.deadline {
            format!(
                "{name} has not answered yet. The answer will come as a message, so do not ask again."
            )
        } else {
            return None;
        };
        Some(Mail {
            texts: vec![text],
            ids: Vec::new(),
        })
    }

    fn post_checked(
        &mut self,
        reader: &str,
        from: String,
        kind: Kind,
        content: String,
    ) -> Result<()> {
        let member = &self.roster[reader];
        if content.trim().is_empty() {
            return Err(invalid("The message is empty."));
        }
        if content.len() > MAX_LETTER_BYTES {
            return Err(ErrorKind::Limit
                .because("A message can have 32 KB at most. Write a file, and send its path."));
        }
        if member.inbox.letters.len() >= MAX_LETTERS {
            return Err(ErrorKind::Limit.because(format!(
                "{} has {MAX_LETTERS} unread messages. Yours was not sent.",
                member.name()
            )));
        }
        if let Some(limit) = self.limit_reached(member) {
            return Err(
                ErrorKind::Limit.because(format!("{} cannot run again: {limit}", member.name()))
            );
        }
        let letter = self.letter(from, kind, content);
        let member = &mut self.roster[reader];
        member.inbox.add(letter)?;
        member.forgive_failure();
        Ok(())
    }

    pub(super) fn give_new_work(&mut self, id: &str) {
        if self.roster.get(id).is_some() {
            let member = &mut self.roster[id];
            member.progress.has_news = true;
            member.nudges = 0;
            member.forgive_failure();
        }
    }

    fn letter(&self, from: String, kind: Kind, content: String) -> Letter {
        Letter {
            id: codes::random(),
            from,
            content,
            timestamp: self.now,
            kind,
            unknown: Fields::new(),
            is_sent: false,
        }
    }
}
