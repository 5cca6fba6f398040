//! Keeping a backlog item in step with the plan or the tasks that name it.

use serde_json::json;

use super::answer::{Answer, Shown};
use super::collection::Collection;
use super::edit::{BodyEdit, Edit};
use super::kind::Kind;
use super::layout::Place;
use super::request::Request;
use super::status::Status;
use crate::error::Result;
use crate::pi::tool::Event;
use crate::sys::store::Fields;
use crate::sys::text;

/// The exact code of the item that `code` names, and its title.
pub fn find(place: &Place, code: &str) -> Result<(String, String)> {
    let answer = backlog(place).handle(Request::Get(code.trim().to_owned()))?;
    let item = &subject(&answer).item;
    Ok((item.code.clone(), text::headline(&item.title)))
}

/// Gives the item `status`, unless a person has cancelled it.
pub fn follow(place: &Place, code: &str, status: Status) -> Result<Vec<Event>> {
    let mut backlog = backlog(place);
    let current = subject(&backlog.handle(Request::Get(code.to_owned()))?).status;
    if current == Some(status) || current == Some(Status::Cancelled) {
        return Ok(Vec::new());
    }
    let edit = Edit {
        fields: fields([("status", status.name())]),
        ..Edit::default()
    };
    Ok(backlog
        .handle(Request::Update(code.to_owned(), edit))?
        .events(Kind::Backlog))
}

/// Keeps `walkthrough` among the docs, which git carries along with the item, and links it from there.
pub fn link_walkthrough(place: &Place, code: &str, walkthrough: &str) -> Result<Vec<Event>> {
    let (_, title) = find(place, code)?;
    let mut docs = Collection::open(Kind::Docs, place.clone());
    let title = format!("Walkthrough: {title}");
    let saved = docs.handle(Request::Create(fields([
        ("title", &title),
        ("body", walkthrough),
    ])))?;

    let document = &subject(&saved).item;
    let path = docs.path().join(&document.file);
    let path = path.strip_prefix(&docs.layout.root).unwrap_or(&path);
    let link = format!(
        "[Walkthrough](<{}>)",
        path.to_string_lossy().replace('\\', "/")
    );
    let edit = Edit {
        body: Some(BodyEdit::Append { value: link }),
        metadata: Some(fields([("walkthrough", &document.code)])),
        ..Edit::default()
    };
    let linked = backlog(place).handle(Request::Update(code.to_owned(), edit))?;
    Ok(saved
        .events(Kind::Docs)
        .into_iter()
        .chain(linked.events(Kind::Backlog))
        .collect())
}

fn backlog(place: &Place) -> Collection {
    Collection::open(Kind::Backlog, place.clone())
}

/// The item that was asked for, made or changed.
fn subject(answer: &Answer) -> &Shown {
    match answer {
        Answer::Item { shown, .. } => shown,
        Answer::Changed(changes) => &changes[0].1,
        Answer::Page { .. } => unreachable!("no list is asked for here"),
    }
}

fn fields<const N: usize>(pairs: [(&str, &str); N]) -> Fields {
    pairs
        .into_iter()
        .map(|(key, value)| (key.to_owned(), json!(value)))
        .collect()
}
