//! The way in to a collection for asynchronous callers.

use std::sync::Arc;

use serde_json::json;
use tokio::sync::Notify;

use super::answer::{Answer, Detail};
use super::collection::Collection;
use super::health::Health;
use super::kind::Kind;
use super::layout::Place;
use super::publish::{self, Page, Published};
use super::request::{Query, Request};
use super::tool::{self, Call};
use super::wording::{self, Bounds};
use crate::error::{ErrorKind, Result};
use crate::pi::tool::{Event, Outcome};
use crate::sys::store::{Fields, Queue};

/// A collection, which is opened on first use. Calls take effect in the order that they are made.
#[derive(Clone)]
pub struct Repository {
    kind: Kind,
    place: Place,
    collection: Queue<Option<Collection>>,
    stop_publishing: Arc<Notify>,
}

impl Repository {
    /// The docs or the backlog of the project at `place`.
    pub fn new(kind: Kind, place: Place) -> Self {
        Self {
            kind,
            place,
            collection: Queue::new(None),
            stop_publishing: Arc::default(),
        }
    }

    /// Which of the two it is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Answers a request.
    pub async fn ask(&self, request: Request) -> Result<Answer> {
        self.with(|collection| collection.handle(request)).await
    }

    /// Runs a call of the collection's tool.
    pub async fn call_tool(&self, arguments: Fields) -> Result<Outcome> {
        let Call::Request {
            request,
            body_offset,
        } = tool::parse(self.kind, arguments)?
        else {
            return Ok(published_outcome(&self.publish().await?));
        };
        let answer = self.ask(*request).await?;
        let bounds = Bounds {
            body_offset,
            ..Bounds::FOR_MODEL
        };
        let mut text = wording::describe(self.kind, &answer, bounds);
        let problems = wording::problems(&answer).iter();
        if problems.len() > 0 {
            let lines = problems.map(|problem| format!("Warning: {problem}"));
            text += &format!("\n\n{}", wording::first_lines(lines, bounds.asides));
        }
        Ok(Outcome {
            text,
            data: answer.to_json(Detail::Brief),
            events: answer.events(self.kind),
        })
    }

    /// Exports the documents, and builds a site of them.
    pub async fn publish(&self) -> Result<Published> {
        let stopped = self.stop_publishing.notified();
        let gather = |collection: &mut Collection| {
            let answer = collection.handle(Request::List(Query::default()))?;
            Ok((
                collection.layout.root.clone(),
                collection.path().to_owned(),
                pages_of(&answer),
                collection.problems(),
            ))
        };
        let (root, folder, pages, left_out) = self.with(gather).await?;
        let mut site = tokio::select! {
            site = publish::publish(&root, &folder, pages) => site?,
            () = stopped => return Err(ErrorKind::Cancelled.because("Publishing was stopped.")),
        };
        site.notes.extend(left_out);
        Ok(site)
    }

    /// Ends each [`Repository::publish`] that is running.
    pub fn stop_publishing(&self) {
        self.stop_publishing.notify_waiters();
    }

    /// Looks for what is wrong in the collection.
    pub async fn check(&self) -> Result<Health> {
        self.with(Collection::check).await
    }

    /// Waits for the calls that were made, and frees the memory and the watcher. A later call
    /// opens the collection again.
    pub async fn close(&self) {
        self.stop_publishing();
        self.collection.run(|collection| *collection = None).await;
    }

    async fn with<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Collection) -> R + Send + 'static,
    ) -> R {
        let (kind, place) = (self.kind, self.place.clone());
        let open = move || Collection::open(kind, place);
        self.collection
            .run(|collection| job(collection.get_or_insert_with(open)))
            .await
    }
}

fn pages_of(answer: &Answer) -> Vec<Page> {
    let Answer::Page { items, .. } = answer else {
        return Vec::new();
    };
    let items = items.iter().map(|shown| &shown.item);
    items
        .map(|item| Page {
            code: item.code.clone(),
            title: item.title.clone(),
            summary: item.summary.clone(),
            tags: item.tags.clone(),
            parent_code: item.parent_code.clone(),
            body: item.body.clone(),
            file: item.file.clone(),
        })
        .collect()
}

fn published_outcome(site: &Published) -> Outcome {
    Outcome {
        text: wording::published(site),
        data: json!(site),
        events: vec![Event {
            name: Kind::Docs.event("published"),
            payload: json!({ "path": site.path, "url": site.url }),
        }],
    }
}
