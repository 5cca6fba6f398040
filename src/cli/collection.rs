//! Running `pi-bosun backlog` and `pi-bosun docs`.

use std::io::Read;

use clap::ArgMatches;
use serde_json::{Value, json};

use super::options::FILTERS;
use super::{print, print_json};
use crate::error::{IoContext, Result, invalid};
use crate::project::answer::{Answer, Detail};
use crate::project::edit::{BodyEdit, Edit};
use crate::project::request::{Direction, Query, Sort};
use crate::project::wording::{self, Bounds};
use crate::project::{Kind, MAX_FILE_BYTES, Place, Repository, Request};
use crate::sys::store::Fields;
use crate::sys::{json, stdio, text};

const SEARCH_LENGTH: usize = 20;
const MAX_WARNINGS: usize = 20;

pub async fn run(kind: Kind, place: Place, matches: &ArgMatches) -> Result<()> {
    let (action, given) = matches.subcommand().expect("clap requires one");
    let wants_json = given.get_flag("json");
    let repository = Repository::new(kind, place);
    if action == "publish" {
        let site = repository.publish().await?;
        return match wants_json {
            true => print_json(&json!(site)),
            false => print(&wording::published(&site)),
        };
    }

    let answer = repository.ask(request(kind, action, given)?).await?;
    let warnings = wording::problems(&answer)
        .iter()
        .map(|problem| format!("warning: {problem}"));
    for warning in wording::first_lines(warnings, MAX_WARNINGS).lines() {
        stdio::report(warning);
    }
    match answer {
        _ if !wants_json => print(&wording::describe(kind, &answer, Bounds::NONE)),
        Answer::Page { .. } => print_json(&answer.to_json(Detail::Brief)["items"]),
        _ => print_json(&answer.to_json(Detail::Whole)),
    }
}

fn request(kind: Kind, action: &str, given: &ArgMatches) -> Result<Request> {
    let code = || text_of(given, "code").unwrap_or_default();
    Ok(match action {
        "add" => {
            let mut fields = fields(kind, given);
            fields.extend(body(given)?.map(|body| ("body".to_owned(), body.into())));
            fields
                .extend(metadata(given)?.map(|metadata| ("metadata".to_owned(), metadata.into())));
            Request::Create(fields)
        }
        "edit" => Request::Update(code(), edit(kind, given)?),
        "show" => Request::Get(code()),
        "remove" => Request::Remove(code()),
        "list" => Request::List(query(kind, given, None)),
        "ready" => Request::Ready(query(kind, given, None)),
        _ => Request::Search(
            texts_of(given, "query").join(" "),
            query(kind, given, Some(SEARCH_LENGTH)),
        ),
    })
}

fn edit(kind: Kind, given: &ArgMatches) -> Result<Edit> {
    let replace = text_of(given, "replace").zip(text_of(given, "with"));
    let edit = Edit {
        fields: fields(kind, given),
        body: (body(given)?.map(|value| BodyEdit::Set { value }))
            .or(text_of(given, "append").map(|value| BodyEdit::Append { value }))
            .or(replace.map(|(value, replacement)| BodyEdit::Replace { value, replacement })),
        metadata: metadata(given)?,
    };
    if edit.fields.is_empty() && edit.body.is_none() && edit.metadata.is_none() {
        return Err(invalid(format!(
            "Say what to change. `pi-bosun {} edit --help` lists the options.",
            kind.name()
        )));
    }
    Ok(edit)
}

fn fields(kind: Kind, given: &ArgMatches) -> Fields {
    let given_fields = kind.fields().iter().filter_map(|field| {
        let first = text_of(given, field.name)?;
        let value = if field.is_list() {
            json!(texts_of(given, field.name))
        } else {
            json!(first)
        };
        Some((field.name.to_owned(), value))
    });
    given_fields.collect()
}

fn query(kind: Kind, given: &ArgMatches, usual_limit: Option<usize>) -> Query {
    let mut filters = fields(kind, given);
    filters.retain(|name, _| FILTERS.contains(&name.as_str()));
    let order = if given.get_flag("desc") {
        Direction::Descending
    } else {
        Direction::Ascending
    };
    Query {
        sort: given.get_one("sort").map(|field| Sort {
            field: *field,
            order,
        }),
        limit: given.get_one("limit").copied().or(usual_limit),
        offset: given.get_one("offset").copied().unwrap_or(0),
        ..serde_json::from_value(Value::Object(filters)).expect("the filters are a query's fields")
    }
}

fn body(given: &ArgMatches) -> Result<Option<String>> {
    let Some(path) = text_of(given, "body-file") else {
        return Ok(text_of(given, "body"));
    };
    let source: Box<dyn Read> = match path.as_str() {
        "-" => Box::new(std::io::stdin()),
        path => Box::new(std::fs::File::open(path).while_trying_to("open", path.as_ref())?),
    };
    let mut bytes = Vec::new();
    // With one byte too many, the store refuses it.
    source
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .while_trying_to("read", path.as_ref())?;
    let body = text::decode(&bytes).map_err(|cause| cause.reading(path.as_ref()))?;
    Ok(Some(text::with_newlines(&body)))
}

fn metadata(given: &ArgMatches) -> Result<Option<Fields>> {
    let parsed = text_of(given, "metadata")
        .map(|text| json::parse(&text))
        .transpose();
    parsed.map_err(|error| invalid(format!("--metadata must be a JSON object: {error}.")))
}

fn text_of(given: &ArgMatches, name: &str) -> Option<String> {
    texts_of(given, name).into_iter().next()
}

/// None, if this action has no such argument.
fn texts_of(given: &ArgMatches, name: &str) -> Vec<String> {
    let values = given.try_get_many::<String>(name).ok().flatten();
    values.into_iter().flatten().cloned().collect()
}
