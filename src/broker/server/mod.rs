//! The broker proper: routing calls to sessions, and getting every result back to its chat.

mod bindings;
pub mod calls;
mod journal;
mod ledger;
mod operations;
pub mod reply;
mod routing;
pub mod sessions;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};

use self::bindings::Bindings;
use self::journal::{Body, Journal, RETENTION_MS};
use self::ledger::{Change, Ledger, Record};
use self::routing::Route;
use self::sessions::Session;
use super::link::Event;
use super::paths::Paths;
use super::spool;
use crate::error::Result;
use crate::sys::{files, json, stdio};

/// How long a call waits for a session that is not connected. Sessions reconnect much sooner.
const OFFLINE_WAIT: Duration = Duration::from_secs(3);
/// A power loss takes Pi along too, so the journal is flushed behind the replies, not before.
const SYNC_DELAY: Duration = Duration::from_millis(500);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(600);
const MAX_PROBLEMS: usize = 8;

pub struct Server {
    paths: Paths,
    deadline: Duration,
    state: Mutex<State>,
    /// Wakes every call that waits, after any change to `state`.
    changed: Notify,
}

struct State {
    journal: Journal,
    ledger: Ledger,
    bindings: Bindings,
    /// The connected sessions, by id.
    sessions: IndexMap<String, Session>,
    /// Calls that have yet to reach a session, by order of arrival.
    arrivals: BTreeMap<u64, Route>,
    /// By chat and item, how many replies under way will carry it. No other reply picks it up.
    claims: HashMap<(String, String), usize>,
    last_number: u64,
    /// Shown to chats by `init` and `sessions`.
    problems: Vec<String>,
}

impl Server {
    /// Loads what earlier brokers left. The caller must hold the broker's lock.
    pub fn open(paths: &Paths, deadline: Duration) -> Result<Arc<Self>> {
        let mut problems = Vec::new();
        let mut ledger = Ledger::default();
        let replay = |record, body| ledger.apply(record, body);
        let journal = Journal::open(&paths.journal(), files::now_ms(), &mut problems, replay)?;
        let mut state = State {
            journal,
            ledger,
            bindings: Bindings::open(paths.bindings(), &mut problems)?,
            sessions: IndexMap::new(),
            arrivals: BTreeMap::new(),
            claims: HashMap::new(),
            last_number: 0,
            problems: Vec::new(),
        };
        problems
            .into_iter()
            .for_each(|problem| state.report(problem));
        state.take_in_spools(paths);
        Ok(Arc::new(Self {
            paths: paths.clone(),
            deadline,
            state: Mutex::new(state),
            changed: Notify::new(),
        }))
    }

    /// Does the upkeep, for as long as it is polled.
    pub async fn maintain(&self) {
        let sync = async {
            loop {
                let file = self.wait(None, |state| state.journal.take_unsynced()).await;
                sleep(SYNC_DELAY).await;
                tokio::task::spawn_blocking(move || file.map(|file| file.sync_data()))
                    .await
                    .ok();
            }
        };
        let expire = async {
            // By now every Pi that outlived the last broker is back.
            sleep(OFFLINE_WAIT).await;
            self.change(|state| state.give_up_on_absent_sessions(&self.paths));
            loop {
                let now = files::now_ms();
                self.change(|state| {
                    state.ledger.expire(now.saturating_sub(RETENTION_MS));
                    state.journal.remove_expired(now).ok();
                });
                sleep(EXPIRY_INTERVAL).await;
            }
        };
        tokio::join!(sync, expire);
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.notify_waiters();
        result
    }

    /// Waits until `check` gives something, or returns `None` at `until`.
    async fn wait<T>(
        &self,
        until: Option<Instant>,
        mut check: impl FnMut(&mut State) -> Option<T>,
    ) -> Option<T> {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = check(&mut self.state.lock()) {
                return Some(found);
            }
            match until {
                Some(until) => timeout_at(until, changed).await.ok()?,
                None => changed.await,
            }
        }
    }
}

impl State {
    /// Journals a change and applies it, or does neither.
    fn try_record(&mut self, change: Change) -> Result<()> {
        let record = Record {
            at: files::now_ms(),
            change,
        };
        let body = self.journal.append(record.at, &record, "")?;
        self.ledger.apply(record, body);
        Ok(())
    }

    /// Applies a change that has already happened, even if it cannot be journaled.
    /// Returns whether it was.
    fn record(&mut self, change: Change, body: &str) -> bool {
        let record = Record {
            at: files::now_ms(),
            change,
        };
        let saved = self.journal.append(record.at, &record, body);
        let saved = saved.map_err(|error| self.report(error.message)).ok();
        let is_saved = saved.is_some();
        self.ledger
            .apply(record, saved.unwrap_or_else(|| Body::Unsaved(body.into())));
        is_saved
    }

    /// Takes in a session's event, and returns whether it is safely in the journal.
    fn take_in(
        &mut self,
        Event {
            id,
            session,
            kind,
            blocks,
        }: Event,
    ) -> bool {
        !self.ledger.is_news(&id, &kind)
            || self.record(
                Change::Happened { id, session, kind },
                &json::stringify(&blocks),
            )
    }

    fn take_in_spools(&mut self, paths: &Paths) {
        for path in spool::list(paths) {
            let Ok(content) = std::fs::read(&path) else {
                continue;
            };
            match serde_json::from_slice::<Vec<Event>>(&content) {
                Ok(events) => {
                    let saved: Vec<bool> = events
                        .into_iter()
                        .map(|event| self.take_in(event))
                        .collect();
                    if !saved.contains(&false) {
                        std::fs::remove_file(&path).ok();
                    }
                }
                Err(error) => self
                    .report(files::set_aside(&path, &error).unwrap_or_else(|error| error.message)),
            }
        }
    }

    fn report(&mut self, problem: String) {
        if !self.problems.contains(&problem) && self.problems.len() < MAX_PROBLEMS {
            stdio::report(&problem);
            self.problems.push(problem);
        }
    }

    fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }
}
