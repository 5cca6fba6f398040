//! The `docs` and `backlog` tools: their definitions, and reading a call.

use serde_json::{Value, json};

use super::edit::{BodyEdit, Edit};
use super::kind::Kind;
use super::request::{Query, Request};
use crate::error::{Result, invalid};
use crate::pi::tool::{self, Arguments, Definition};
use crate::sys::lenient;
use crate::sys::store::Fields;

const LIST_LENGTH: usize = 50;
const SEARCH_LENGTH: usize = 10;
const MAX_LENGTH: usize = 200;
const MODES: &[&str] = &["set", "append", "replace"];

const DOCS: &str = "The project's lasting knowledge base, in Markdown. \
    instantiate{title,body,summary,tags?,parentCode?}. list{tags?,sort?}. publish builds a static site.";
const BACKLOG: &str = "The project's lasting work items. \
    instantiate{title,type,priority,body,parentCode?,dependsOn?,tags?,domain?}. \
    list{status?,type?,sort?}. ready lists open, unblocked work by priority. \
    A parent's status follows its children.";
const SHARED: &str = "select{query} searches. get{code}. update-frontmatter{code,field,value}. \
    update-body{code,mode,value}; replace swaps value for replacement. \
    update-metadata{code,metadata}. remove{code}.";

/// A call that has been read.
pub enum Call {
    /// Any action but `publish`.
    Request {
        /// What is asked.
        request: Box<Request>,
        /// For `get`: how much of the body the caller has already.
        body_offset: usize,
    },
    /// Builds the site.
    Publish,
}

/// The tool of a collection.
pub fn definition(kind: Kind) -> Definition {
    let (purpose, sort_fields): (_, &[&str]) = match kind {
        Kind::Docs => (DOCS, &["title", "createdAt", "updatedAt"]),
        Kind::Backlog => (
            BACKLOG,
            &["title", "createdAt", "updatedAt", "priority", "order"],
        ),
    };
    let mut properties = json!({ "code": tool::string(), "body": tool::string() });
    for field in kind.fields() {
        properties[field.name] = field.schema();
    }
    let sort =
        json!({ "field": tool::choice(sort_fields), "order": tool::choice(&["ASC", "DESC"]) });
    let others = [
        ("metadata", json!({ "type": "object" })),
        ("query", tool::string()),
        ("field", tool::string()),
        ("value", tool::string()),
        ("mode", tool::choice(MODES)),
        ("replacement", tool::string()),
        ("sort", json!({ "type": "object", "properties": sort })),
        ("limit", tool::integer()),
        ("offset", tool::integer()),
    ];
    for (name, schema) in others {
        properties[name] = schema;
    }
    Definition::new(
        kind.name(),
        format!("{purpose} {SHARED}"),
        &actions(kind),
        properties,
    )
}

/// Reads a call of the tool.
pub fn parse(kind: Kind, arguments: Fields) -> Result<Call> {
    let mut arguments = Arguments::new(arguments, &actions(kind))?;
    let given = &mut arguments;
    let mut body_offset = 0;
    let request = match given.action {
        "instantiate" => Request::Create(new_fields(kind, given)?),
        "list" => Request::List(query(kind, given, LIST_LENGTH)?),
        "ready" => Request::Ready(query(kind, given, LIST_LENGTH)?),
        "select" => Request::Search(given.required("query")?, query(kind, given, SEARCH_LENGTH)?),
        "get" => {
            body_offset = given.optional("offset")?.unwrap_or(0);
            Request::Get(given.required("code")?)
        }
        "update-frontmatter" => Request::Update(given.required("code")?, field_edit(kind, given)?),
        "update-body" => Request::Update(given.required("code")?, body_edit(kind, given)?),
        "update-metadata" => {
            let code = given.required("code")?;
            let metadata = Some(given.required("metadata")?);
            Request::Update(
                code,
                Edit {
                    metadata,
                    ..Edit::default()
                },
            )
        }
        "remove" => Request::Remove(given.required("code")?),
        _ => return arguments.finish().map(|()| Call::Publish),
    };
    arguments.finish()?;
    Ok(Call::Request {
        request: Box::new(request),
        body_offset,
    })
}

fn actions(kind: Kind) -> Vec<&'static str> {
    let own = match kind {
        Kind::Docs => "publish",
        Kind::Backlog => "ready",
    };
    let updates = ["update-frontmatter", "update-body", "update-metadata"];
    [
        &["instantiate", "list", "select", "get"][..],
        &updates,
        &["remove", own],
    ]
    .concat()
}

/// Those of `keys` that were given a value.
fn take(given: &mut Arguments, keys: impl IntoIterator<Item = &'static str>) -> Result<Fields> {
    let mut fields = Fields::new();
    for key in keys {
        let value = given
            .optional::<Value>(key)?
            .filter(|value| !tool::is_blank(value));
        fields.extend(value.map(|value| (key.to_owned(), value)));
    }
    Ok(fields)
}

fn field_names(kind: Kind) -> Vec<&'static str> {
    kind.fields().iter().map(|field| field.name).collect()
}

fn new_fields(kind: Kind, given: &mut Arguments) -> Result<Fields> {
    let fields = take(
        given,
        field_names(kind).into_iter().chain(["body", "metadata"]),
    )?;
    match fields.contains_key("title") {
        true => Ok(fields),
        false => Err(invalid("`instantiate` needs `title`.")),
    }
}

/// Takes `field` and `value`, or fields by their own names, or both.
fn field_edit(kind: Kind, given: &mut Arguments) -> Result<Edit> {
    let names = field_names(kind);
    let named = given.optional_text("field")?;
    let mut fields = Fields::new();
    // Some models send every parameter, blank if unused. From any other, a blank clears its field.
    let sends_all = ["query", "body", "replacement"]
        .into_iter()
        .any(|key| given.has(key));
    for name in &names {
        let value = given
            .optional::<Value>(name)?
            .filter(|value| !(sends_all && tool::is_blank(value)));
        fields.extend(value.map(|value| ((*name).to_owned(), value)));
    }
    if named.is_some() || fields.is_empty() {
        let name = lenient::among(&named.unwrap_or_default(), &names)
            .ok_or_else(|| invalid(format!("`field` must be one of: {}.", names.join(", "))))?;
        match given.optional::<Value>("value")? {
            Some(value) if !(tool::is_blank(&value) && fields.contains_key(name)) => {
                fields.insert(name.to_owned(), value);
            }
            _ if fields.contains_key(name) => {}
            _ => {
                return Err(invalid(
                    "`update-frontmatter` needs `value`. \"\" clears a field, and commas separate a list.",
                ));
            }
        }
    }
    Ok(Edit {
        fields,
        ..Edit::default()
    })
}

fn body_edit(kind: Kind, given: &mut Arguments) -> Result<Edit> {
    let mode: String = given.required("mode")?;
    let value = given.required("value")?;
    let body = match mode.as_str() {
        "set" => BodyEdit::Set { value },
        "append" => BodyEdit::Append { value },
        "replace" => BodyEdit::Replace {
            value,
            replacement: given.required("replacement")?,
        },
        _ => {
            return Err(invalid(format!(
                "`mode` must be one of: {}.",
                MODES.join(", ")
            )));
        }
    };
    Ok(Edit {
        fields: take(given, (kind == Kind::Docs).then_some("summary"))?,
        body: Some(body),
        metadata: None,
    })
}

fn query(kind: Kind, given: &mut Arguments, usual_length: usize) -> Result<Query> {
    let filters: &[&str] = match kind {
        Kind::Docs => &["tags", "parentCode", "sort", "offset"],
        Kind::Backlog => &[
            "status",
            "type",
            "priority",
            "tags",
            "parentCode",
            "sort",
            "offset",
        ],
    };
    let fields = take(given, filters.iter().copied())?;
    // One by one first, since serde does not say which field it could not read.
    for (key, value) in &fields {
        serde_json::from_value::<Query>(json!({ key: value }))
            .map_err(|error| tool::invalid_argument(key, &error))?;
    }
    let query: Query = serde_json::from_value(fields.into()).expect("each field has been read");
    let limit = given
        .optional("limit")?
        .filter(|limit| *limit > 0)
        .unwrap_or(usual_length);
    Ok(Query {
        limit: Some(limit.min(MAX_LENGTH)),
        ..query
    })
}
