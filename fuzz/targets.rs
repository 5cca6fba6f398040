//! What must hold of each parser, whatever it is given.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use futures_util::FutureExt;
use serde_json::Value;
use tokio::io::AsyncReadExt;

use crate::envelope::Envelope;
use crate::frame::{self, Frame, TextChunk};
use crate::gadgets::links::{Linker, leaks};
use crate::journal::Journal;
use crate::plan::steps;
use crate::policy::{Guard, read_only};
use crate::status::{Status, Written};
use crate::sys::front_matter::Document;
use crate::sys::lines::{Line, LineReader};
use crate::sys::{json, text};
use crate::uri::Reference;

/// It does not exist, so a wildcard finds nothing to list.
const HOME: &str = "/nonexistent/home";
const CWD: &str = "/nonexistent/home/app";

pub fn named(name: &str) -> fn(&[u8]) {
    match name {
        "frames" => frames,
        "journal" => journal,
        "plan" => |bytes| plan(&String::from_utf8_lossy(bytes)),
        "front-matter" => |bytes| front_matter(&String::from_utf8_lossy(bytes)),
        "paths" => |bytes| paths(&String::from_utf8_lossy(bytes)),
        "shell" => |bytes| shell(&String::from_utf8_lossy(bytes)),
        _ => panic!("fuzz/seeds has a file for each target, and none is {name}"),
    }
}

fn frames(bytes: &[u8]) {
    lines(bytes);
    if let Some(envelope) = Envelope::parse(bytes) {
        envelope.cancel().map(|cancel| cancel.stops_work());
        envelope.client_name();
    }

    let line = String::from_utf8_lossy(bytes);
    let shown = text::printable(&line);
    assert!(!shown.contains(|c: char| c.is_control() && !"\t\n".contains(c)));
    if let Ok(strict) = serde_json::from_str::<Value>(&line) {
        assert_eq!(json::parse::<Value>(&line).unwrap(), strict);
    }
    if let Ok(written) = Written::parse(&line) {
        written.verdict();
        written.is_stale(&Status::default());
        written.agrees_with(&Status::default());
    }

    let line = frame::after_unfinished_output(&line).unwrap_or(&line);
    if let (Some(Frame::Text { chunk, .. }), Ok(whole)) =
        (Frame::parse(line), json::parse::<Value>(line))
    {
        let (start, end) = json::split_open_surrogate(chunk.escaped_text());
        let mut rebuilt = String::new();
        chunk.write_opening(&mut rebuilt);
        rebuilt.extend([start, end, TextChunk::CLOSING]);
        let rebuilt: Value = json::parse(&rebuilt).unwrap();
        if let Some(text) = whole.pointer("/params/update/content/text") {
            assert_eq!(&rebuilt["content"]["text"], text);
        }
    }
}

/// Where one read ends and the next begins changes nothing.
fn lines(bytes: &[u8]) {
    const CAP: usize = 16;
    let (first, second) = bytes.split_at(bytes.first().map_or(0, |at| *at as usize % bytes.len()));
    let mut reader = LineReader::new(first.chain(second), CAP);
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let expected = match line.strip_suffix(b"\n").unwrap_or(line) {
            line if line.len() > CAP => Line::TooLong,
            line => Line::Complete(line.into()),
        };
        assert_eq!(reader.next().now_or_never(), Some(Some(expected)));
    }
    assert_eq!(reader.next().now_or_never(), Some(None));
}

/// One start repairs any damage, and what is added after it is read back.
fn journal(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("v1-0.log"), bytes).unwrap();
    let open = || {
        let (mut problems, mut bodies) = (Vec::new(), Vec::new());
        let replay = |_: Value, body| bodies.push(body);
        let journal = Journal::open(folder.path(), 0, &mut problems, replay).unwrap();
        let read = bodies.iter().map(|body| journal.read::<Value>(body).ok());
        (read.collect::<Vec<_>>(), problems, journal)
    };
    let (mut records, _, mut journal) = open();
    journal.append(0, &"header", "7").unwrap();
    records.push(Some(7.into()));
    let (reopened, problems, _) = open();
    assert_eq!((reopened, problems), (records, Vec::new()));
}

fn plan(plan: &str) {
    let Ok(mut found) = steps::parse(plan) else {
        return;
    };
    assert!(found.is_sorted_by(|one, next| one.number < next.number));
    if !plan.contains('\r') {
        assert_eq!(steps::parse(&plan.replace('\n', "\r\n")).unwrap(), found);
    }
    steps::describe(&found);
    steps::sort_by_urgency(&mut found);
}

/// Any document can be edited, any text can be a field, and both read back.
fn front_matter(text: &str) {
    let document = Document::parse(text).unwrap_or_default();
    let mut fields = document.fields.clone();
    fields.insert("title".to_owned(), text.into());
    let rewritten = document.rewrite(&fields, document.body).unwrap();
    let read = Document::parse(&rewritten).unwrap();
    assert_eq!((read.fields, read.body), (fields, document.body));
}

fn paths(path: &str) {
    let resolved = crate::pi::paths::resolve(path, CWD.as_ref());
    assert!(resolved.has_root());
    assert!(
        resolved
            .components()
            .all(|part| part != Component::ParentDir)
    );
    if let Some(reference) = Reference::parse(path) {
        assert_eq!(Reference::parse(&reference.to_uri()), Some(reference));
    }

    let wsl = serde_json::from_str(r#"{"distro": "Ubuntu"}"#).unwrap();
    for linker in [
        Linker::new(CWD, HOME, None),
        Linker::new(CWD, HOME, Some(wsl)),
        Linker::new(r"C:\app", r"C:\home", None),
    ] {
        if let Ok(uri) = linker.to_uri(path) {
            assert!(!uri.contains(|c: char| c.is_control() || c.is_whitespace()));
        }
        leaks::find(&linker, path);
        leaks::report(&linker, &[path.to_owned()]);
        leaks::repair(&linker, &mut leaks::Memory::default(), path);
        leaks::repair_draft(&linker, path);
    }
}

/// The line is only ever judged, never run.
fn shell(line: &str) {
    let guard = Guard {
        cwd: CWD.as_ref(),
        home: HOME.as_ref(),
        protected: &|path: &Path| path.ends_with("backlog").then(String::new),
        policies: &BTreeMap::new(),
    };
    guard.check_bash(line);
    guard.check_powershell(line);
    read_only::objection(line, guard.cwd, guard.home, &[]);
}
