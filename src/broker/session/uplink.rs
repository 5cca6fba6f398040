//! A session's connection to the broker, which comes and goes.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::{Connection, Session, Signal};
use crate::broker::link::{
    self, FromSession, Greeting, Hello, LINK_VERSION, MAX_LINE_BYTES, Query, RETRY_PAUSE, ToSession,
};
use crate::broker::spool;
use crate::sys::lines::LineReader;
use crate::sys::local_socket;
use crate::sys::stdio::{Reader, Writer};

/// How long a closing session waits for the broker to take its last events.
const FAREWELL_WAIT: Duration = Duration::from_millis(500);
const MAX_UNSENT_ANSWERS: usize = 4;

/// Keeps `session` connected until it closes.
pub async fn run(session: Arc<Session>) {
    let mut spooled = Vec::new();
    while !session.closing.is_cancelled() {
        if let Ok(connection) = local_socket::connect(&session.paths.socket()).await {
            let farewell = async {
                session.closing.cancelled().await;
                timeout(
                    FAREWELL_WAIT,
                    session.wait_until(|desk| desk.outbox.is_empty()),
                )
                .await
                .ok();
            };
            tokio::select! {
                () = converse(&session, connection) => {}
                () = farewell => {}
            }
        } else {
            session.set_connection(Connection::Down);
        }
        update_spool(&session, &mut spooled);
        session
            .closing
            .run_until_cancelled(sleep(RETRY_PAUSE))
            .await;
    }
    update_spool(&session, &mut spooled);
}

async fn converse(session: &Arc<Session>, (reader, mut writer): (Reader, Writer)) {
    let (answers, mut unsent_answers) = mpsc::channel(MAX_UNSENT_ANSWERS);
    let read = async {
        let mut lines = LineReader::new(reader, MAX_LINE_BYTES);
        while let Some(message) = link::receive(&mut lines).await {
            receive(session, message, &answers);
        }
    };
    let write = async {
        let hello = {
            let desk = session.desk.lock();
            Hello {
                version: LINK_VERSION,
                instance: session.instance.clone(),
                state: desk.state(),
                holding: desk.holding(),
            }
        };
        let mut sent_state = hello.state.clone();
        let mut sent_events = HashSet::new();
        let mut lines = link::encode(&Greeting::Session(hello));
        loop {
            let changed = session.changed.notified();
            {
                let desk = session.desk.lock();
                sent_events.retain(|id| desk.outbox.iter().any(|event| event.id == *id));
                for event in desk
                    .outbox
                    .iter()
                    .filter(|event| sent_events.insert(event.id.clone()))
                {
                    lines.push_str(&link::encode(&FromSession::Event(event.clone())));
                }
                if desk.state() != sent_state {
                    sent_state = desk.state();
                    lines.push_str(&link::encode(&FromSession::State(sent_state.clone())));
                }
            }
            // A failure shows at the reader, which must first see what the broker last sent.
            writer
                .write_all(std::mem::take(&mut lines).as_bytes())
                .await
                .ok();
            tokio::select! {
                () = changed => {}
                Some(answer) = unsent_answers.recv() => lines = link::encode(&answer),
            }
        }
    };
    tokio::select! {
        () = read => {}
        () = write => {}
    }
}

fn receive(session: &Arc<Session>, message: ToSession, answers: &mpsc::Sender<FromSession>) {
    match message {
        ToSession::Run(operation) => {
            session.change(|desk| desk.enqueue(operation));
            session.host.tell(&Signal::Step);
        }
        ToSession::Cancel(id) => {
            session.change(|desk| desk.cancel(&id));
            session.host.tell(&Signal::Step);
        }
        ToSession::Acknowledge(id) => {
            session.change(|desk| desk.outbox.retain(|event| event.id != id))
        }
        ToSession::Paired(chats) => session.set_connection(Connection::Up(chats)),
        ToSession::Refused(reason) => session.set_connection(Connection::Refused(reason)),
        ToSession::Query { id, query } => {
            let (session, answers) = (session.clone(), answers.clone());
            tokio::spawn(async move {
                let result = tokio::select! {
                    result = answer(&session, query) => result,
                    () = answers.closed() => return,
                };
                answers
                    .send(FromSession::Answer { query: id, result })
                    .await
                    .ok();
            });
        }
    }
}

async fn answer(session: &Session, query: Query) -> Result<Value, String> {
    match query {
        Query::Tools => session
            .host
            .ask(&"tools")
            .await
            .filter(Value::is_object)
            .ok_or("Pi could not list its tools.".to_owned()),
        Query::Resource(uri) => session
            .resources
            .read(&uri)
            .await
            .map_err(|error| error.message),
    }
}

/// Makes the spool file hold what the outbox does. `spooled` is the ids that it holds so far.
fn update_spool(session: &Session, spooled: &mut Vec<String>) {
    let desk = session.desk.lock();
    if desk.outbox.iter().map(|event| &event.id).eq(spooled.iter()) {
        return;
    }
    let events = desk.outbox.clone();
    drop(desk);
    *spooled = events.iter().map(|event| event.id.clone()).collect();
    if events.is_empty() {
        spool::remove(&session.paths, &session.instance);
    } else if let Err(error) = spool::write(&session.paths, &session.instance, &events) {
        session.host.tell(&Signal::Warning {
            message: error.message,
        });
    }
}
