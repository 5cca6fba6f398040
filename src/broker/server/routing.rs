//! Finding the session that a call is for.

use serde_json::json;
use tokio::time::Instant;

use super::ledger::Change;
use super::{OFFLINE_WAIT, Server, State};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::files;

/// After this long without a call, a chat no longer keeps its session from pairing with another.
const HOLD_MS: u64 = 30 * 60 * 1000;

/// Who calls, and which session they named.
#[derive(Clone)]
pub struct Route {
    pub chat: String,
    pub named: Option<String>,
}

/// A call's place in line. It ends when this is dropped.
struct Arrival<'server> {
    server: &'server Server,
    number: u64,
}

impl Server {
    /// Waits for the route's session, then runs `enter` on it before any call that came later.
    pub(super) async fn route<T>(
        &self,
        route: &Route,
        deadline: Instant,
        mut enter: impl FnMut(&mut State, &str) -> Result<T>,
    ) -> Result<T> {
        let (arrival, has_target) = {
            let mut state = self.state.lock();
            let number = state.next_number();
            state.arrivals.insert(number, route.clone());
            (
                Arrival {
                    server: self,
                    number,
                },
                state.target(route).is_some(),
            )
        };
        // A chat with no session may be ahead of its user, so it waits as long as it can.
        let until = if has_target {
            deadline.min(Instant::now() + OFFLINE_WAIT)
        } else {
            deadline
        };
        let entered = self.wait(Some(until), |state| {
            let session = state.resolve(route)?;
            let is_behind = state
                .arrivals
                .range(..arrival.number)
                .any(|(_, earlier)| state.resolve(earlier).as_ref() == Some(&session));
            (!is_behind).then(|| {
                state
                    .attach(route, &session)
                    .and_then(|()| enter(state, &session))
            })
        });
        entered
            .await
            .unwrap_or_else(|| Err(self.state.lock().unreachable(route)))
    }
}

impl Drop for Arrival<'_> {
    fn drop(&mut self) {
        self.server
            .change(|state| state.arrivals.remove(&self.number));
    }
}

impl State {
    /// The session that the route names or is bound to, connected or not.
    pub(super) fn target<'a>(&'a self, route: &'a Route) -> Option<&'a String> {
        route
            .named
            .as_ref()
            .or_else(|| self.bindings.session_of(&route.chat))
    }

    /// Makes `session` the chat's default.
    pub(super) fn bind(&mut self, chat: &str, session: &str) -> Result<()> {
        let previous = self.bindings.session_of(chat).cloned();
        if previous.as_deref() != Some(session) {
            self.bindings.bind(chat, session)?;
            previous
                .iter()
                .for_each(|previous| self.announce_chats(previous));
            self.announce_chats(session);
        }
        Ok(())
    }

    /// From now on, the chat gets the session's user messages.
    pub(super) fn follow(&mut self, chat: &str, session: &str) {
        if !self.ledger.follows(chat, session) {
            let (chat, session) = (chat.to_owned(), session.to_owned());
            self.record(Change::Followed { chat, session }, "");
        }
    }

    pub(super) fn unreachable(&self, route: &Route) -> Error {
        let cause = match self.target(route) {
            Some(id) => format!("Session {id} is not connected, or no longer uses the chappie model."),
            None => "No free Pi session has a task waiting. Ask the user to send one in `pi --provider chappie --model chatgpt`.".to_owned(),
        };
        let live = json!(self.live_sessions());
        ErrorKind::Timeout.because(format!(
            "{cause} Try again, or call `init` with the `sessionId` of a live session: {live}"
        ))
    }

    fn resolve(&self, route: &Route) -> Option<String> {
        if let Some(id) = self.target(route) {
            return self.reachable(id).map(|_| id.clone());
        }
        let held_since = files::now_ms().saturating_sub(HOLD_MS);
        let is_held = |id| {
            self.bindings
                .chats_of(id)
                .any(|chat| self.ledger.last_active(chat) > held_since)
        };
        let free = self
            .sessions
            .iter()
            .filter(|(id, session)| session.is_ready() && !is_held(id));
        free.min_by_key(|(_, session)| session.since)
            .map(|(id, _)| id.clone())
    }

    fn attach(&mut self, route: &Route, session: &str) -> Result<()> {
        if self.target(route).is_none() {
            self.bind(&route.chat, session)?;
        }
        self.follow(&route.chat, session);
        Ok(())
    }
}
