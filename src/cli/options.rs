//! The arguments of `pi-bosun backlog` and `pi-bosun docs`, made from the fields of their tools.

use clap::{Arg, ArgAction, Command, value_parser};

use crate::project::Kind;
use crate::project::field::Field;
use crate::project::request::SortField;

/// The fields that a list can be narrowed by.
pub const FILTERS: [&str; 5] = ["status", "type", "priority", "tags", "parentCode"];

pub fn command(kind: Kind) -> Command {
    let noun = kind.noun();
    // Pipa's codes may start with a hyphen.
    let code = || {
        Arg::new("code")
            .value_name("CODE")
            .required(true)
            .allow_hyphen_values(true)
    };
    let title = Arg::new("title").value_name("TITLE").required(true);
    let words = Arg::new("query")
        .value_name("QUERY")
        .required(true)
        .num_args(1..);
    let settable = kind.fields().iter().map(field_option);
    let untitled = settable.clone().filter(|option| option.get_id() != "title");

    let (about, own_action) = match kind {
        Kind::Docs => (
            "Read and write the project's documents",
            Command::new("publish").about("Build a static site of the documents"),
        ),
        Kind::Backlog => (
            "Read and write the project's work items",
            listing(kind, "ready").about("List open, unblocked work, most urgent first"),
        ),
    };
    Command::new(kind.name())
        .about(about)
        .after_help(super::EXIT_CODES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(flag("json", "Print JSON").global(true).display_order(99))
        .subcommands([
            Command::new("add")
                .about(format!("Add a {noun}"))
                .arg(title)
                .args(untitled)
                .args(content_options()),
            listing(kind, "list").about(format!("List {noun}s, oldest first")),
            listing(kind, "search")
                .about("Search titles, tags and bodies, best match first")
                .arg(words),
            Command::new("show")
                .about(format!("Show a whole {noun}"))
                .arg(code()),
            Command::new("edit")
                .about(format!("Change a {noun}. An empty value clears a field"))
                .arg(code())
                .args(settable)
                .args(content_options())
                .args(body_edit_options()),
            Command::new("remove")
                .about(format!(
                    "Remove a {noun}. Its children move up to its parent"
                ))
                .arg(code()),
            own_action,
        ])
}

fn listing(kind: Kind, name: &'static str) -> Command {
    let filters = kind
        .fields()
        .iter()
        .filter(|field| FILTERS.contains(&field.name));
    let count = |name, help| option(name, "N", help).value_parser(value_parser!(usize));
    Command::new(name).args(filters.map(field_option)).args([
        option("sort", "FIELD", "Sort by this field").value_parser(value_parser!(SortField)),
        flag("desc", "Sort from highest to lowest").requires("sort"),
        count("limit", "Print at most this many"),
        count("offset", "Skip this many"),
    ])
}

fn field_option(field: &Field) -> Arg {
    let option = option(field.name, "VALUE", field.help());
    let option = match field.name {
        "parentCode" => option.long("parent").value_name("CODE"),
        "dependsOn" => option.long("depends-on").value_name("CODE"),
        "order" => option.allow_negative_numbers(true),
        "tags" => option.long("tag").alias("tags"),
        _ => option,
    };
    if field.is_list() {
        option.action(ArgAction::Append).value_delimiter(',')
    } else {
        option
    }
}

fn content_options() -> [Arg; 3] {
    [
        option("body", "TEXT", "The body, in Markdown").group("body-source"),
        option(
            "body-file",
            "FILE",
            "Read the body from a file, or from stdin for -",
        )
        .group("body-source"),
        option("metadata", "JSON", "An object to merge into the metadata"),
    ]
}

fn body_edit_options() -> [Arg; 3] {
    [
        option("append", "TEXT", "Add this to the end of the body").group("body-source"),
        option(
            "replace",
            "TEXT",
            "Replace this text, which must occur once",
        )
        .group("body-source")
        .requires("with"),
        option("with", "TEXT", "What takes its place").requires("replace"),
    ]
}

/// Markdown lists start with a hyphen, so values may.
fn option(name: &'static str, value_name: &'static str, help: impl Into<String>) -> Arg {
    let takes_text = matches!(value_name, "TEXT" | "CODE");
    Arg::new(name)
        .long(name)
        .value_name(value_name)
        .help(help.into())
        .allow_hyphen_values(takes_text)
}

fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .help(help)
        .action(ArgAction::SetTrue)
}
