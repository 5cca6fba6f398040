//! The server's end of each session's connection.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout};

use super::{Server, State};
use crate::broker::link::{
    self, Activity, Ending, Event, FromSession, Hello, LINK_VERSION, Query, SessionInfo,
    SessionState, ToSession,
};
use crate::broker::paths::Paths;
use crate::error::{ErrorKind, Result};
use crate::sys::lines::LineReader;
use crate::sys::stdio::{Reader, Writer};

const MAX_UNSENT_MESSAGES: usize = 1024;
const QUERY_WAIT: Duration = Duration::from_secs(10);

/// A connected Pi session.
pub(super) struct Session {
    pub instance: String,
    pub state: SessionState,
    /// When its status or dialog last changed.
    pub since: Instant,
    outbox: mpsc::Sender<ToSession>,
    queries: HashMap<u64, oneshot::Sender<std::result::Result<Value, String>>>,
}

impl Server {
    /// Serves one session until its connection ends.
    pub async fn serve_session(
        &self,
        hello: Hello,
        mut lines: LineReader<Reader>,
        mut writer: Writer,
    ) {
        let id = hello.state.info.id.clone();
        let (outbox, mut unsent) = mpsc::channel(MAX_UNSENT_MESSAGES);
        if let Err(reason) = self.change(|state| state.admit(hello, outbox, &self.paths)) {
            link::send(&mut writer, &ToSession::Refused(reason))
                .await
                .ok();
            return;
        }
        let read = async {
            while let Some(message) = link::receive(&mut lines).await {
                self.change(|state| state.receive(&id, message));
            }
        };
        let write = async {
            while let Some(message) = unsent.recv().await {
                link::send(&mut writer, &message).await.ok();
            }
        };
        // Only the reader ends this, since a dying Pi's last results may still be unread.
        tokio::select! {
            () = read => {}
            () = write => {}
        }
        self.change(|state| {
            state.sessions.shift_remove(&id);
            state.take_in_spools(&self.paths);
            state.end_unfinished(&id, |_, _| Some(Ending::Unknown));
        });
    }

    /// Asks a session something that needs no turn, so that it is answered while work runs.
    pub(super) async fn query(&self, session: &str, query: Query, until: Instant) -> Result<Value> {
        let (sender, answer) = oneshot::channel();
        {
            let mut state = self.state.lock();
            let id = state.next_number();
            if let Some(session) = state.sessions.get_mut(session) {
                session.queries.retain(|_, waiting| !waiting.is_closed());
                session.queries.insert(id, sender);
                session.send(ToSession::Query { id, query });
            } else {
                drop(sender);
            }
        }
        match timeout(QUERY_WAIT.min(until - Instant::now()), answer).await {
            Ok(Ok(result)) => result.map_err(|message| ErrorKind::InvalidInput.because(message)),
            Ok(Err(_)) => {
                Err(ErrorKind::Exited.because(format!("Session {session} has gone offline.")))
            }
            Err(_) => {
                Err(ErrorKind::Timeout.because(format!("Session {session} is not responding.")))
            }
        }
    }
}

impl Session {
    /// Whether there is room for more work, with some to spare for acknowledgements.
    pub fn is_reading(&self) -> bool {
        self.outbox.capacity() > MAX_UNSENT_MESSAGES / 2
    }

    /// Never waits, so that a Pi that has stopped reading delays no other.
    pub fn send(&self, message: ToSession) {
        self.outbox.try_send(message).ok();
    }

    pub fn is_ready(&self) -> bool {
        self.state.is_reachable && self.state.info.status == Activity::Ready
    }
}

impl State {
    /// A session that chats may use.
    pub(super) fn reachable(&self, id: &str) -> Option<&Session> {
        self.sessions
            .get(id)
            .filter(|session| session.state.is_reachable)
    }

    pub(super) fn live_sessions(&self) -> Vec<&SessionInfo> {
        let reachable = self
            .sessions
            .values()
            .filter(|session| session.state.is_reachable);
        reachable.map(|session| &session.state.info).collect()
    }

    /// Tells a session which chats it is the default of, for Pi's footer.
    pub(super) fn announce_chats(&self, id: &str) {
        if let Some(session) = self.sessions.get(id) {
            session.send(ToSession::Paired(
                self.bindings.chats_of(id).cloned().collect(),
            ));
        }
    }

    pub(super) fn give_up_on_absent_sessions(&mut self, paths: &Paths) {
        self.take_in_spools(paths);
        let sessions = self
            .ledger
            .unfinished()
            .values()
            .map(|operation| &operation.session);
        let absent: Vec<String> = sessions
            .filter(|id| !self.sessions.contains_key(*id))
            .cloned()
            .collect();
        for id in absent {
            self.end_unfinished(&id, |_, _| Some(Ending::Unknown));
        }
    }

    fn admit(
        &mut self,
        hello: Hello,
        outbox: mpsc::Sender<ToSession>,
        paths: &Paths,
    ) -> std::result::Result<(), String> {
        let id = hello.state.info.id.clone();
        if hello.version != LINK_VERSION {
            return Err("the broker is another version of pi-bosun; restart it and Pi".to_owned());
        }
        if self.sessions.contains_key(&id) {
            return Err("another Pi has this session open".to_owned());
        }
        self.take_in_spools(paths);
        self.end_unfinished(&id, |operation, instance| {
            match instance == hello.instance {
                // The last broker died between journaling it and sending it.
                true => (!hello.holding.contains(operation)).then_some(Ending::NotRun),
                false => Some(Ending::Unknown),
            }
        });
        let session = Session {
            instance: hello.instance,
            state: hello.state,
            since: Instant::now(),
            outbox,
            queries: HashMap::new(),
        };
        self.sessions.insert(id.clone(), session);
        self.announce_chats(&id);
        Ok(())
    }

    fn receive(&mut self, id: &str, message: FromSession) {
        let session = &mut self.sessions[id];
        match message {
            FromSession::State(state) => {
                let (old, new) = (&session.state.info, &state.info);
                if (old.status, &old.dialog) != (new.status, &new.dialog) {
                    session.since = Instant::now();
                }
                session.state = state;
            }
            FromSession::Answer { query, result } => {
                if let Some(waiting) = session.queries.remove(&query) {
                    waiting.send(result).ok();
                }
            }
            FromSession::Event(event) => {
                let acknowledgement = ToSession::Acknowledge(event.id.clone());
                if self.take_in(event) {
                    self.sessions[id].send(acknowledgement);
                }
            }
        }
    }

    /// Ends the session's operations for which `ending`, given an id and an instance, names an end.
    fn end_unfinished(&mut self, session: &str, ending: impl Fn(&String, &str) -> Option<Ending>) {
        let unfinished = self
            .ledger
            .unfinished()
            .iter()
            .filter(|(_, operation)| operation.session == session);
        let ended = unfinished.filter_map(|(id, operation)| {
            Some(Event::bare_result(
                id,
                session,
                &operation.chat,
                ending(id, &operation.instance)?,
            ))
        });
        for event in ended.collect::<Vec<_>>() {
            self.take_in(event);
        }
    }
}
