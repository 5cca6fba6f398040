//! The tool with which a model cites files.

use serde::Deserialize;
use serde_json::json;

use super::{Citation, Linker, MAX_PATHS};
use crate::error::Result;
use crate::pi::tool::{self, Definition, Outcome};

pub(super) const NAME: &str = "pi-cite-wslpath";

/// What a model sends.
#[derive(Deserialize)]
pub struct Arguments {
    paths: Vec<String>,
}

/// What a model is told.
pub fn definition() -> Definition {
    let mut paths = tool::list_of(tool::string());
    paths["minItems"] = 1.into();
    paths["maxItems"] = MAX_PATHS.into();
    Definition {
        name: NAME,
        description: "Turn file paths (a :line suffix is fine) into Markdown links that the user \
            can click, also from WSL. Paste each link into your reply exactly as returned, outside \
            code. Correct any path marked `! not found`."
            .to_owned(),
        parameters: json!({ "type": "object", "properties": { "paths": paths }, "required": ["paths"] }),
    }
}

/// A numbered list with one link for each path.
pub fn call(linker: &Linker, arguments: &Arguments) -> Result<Outcome> {
    let citations = linker.cite(&arguments.paths)?;
    let row = |(number, citation): (usize, &Citation)| {
        let remark = if citation.exists == Some(false) {
            "\n   ! not found"
        } else if citation.is_remote && linker.is_wsl() {
            "\n   ! on another host, which Windows Terminal may refuse to open"
        } else {
            ""
        };
        format!("{number}. {}{remark}", citation.markdown)
    };
    let rows: Vec<String> = (1..).zip(&citations).map(row).collect();
    Ok(Outcome::new(rows.join("\n"), json!({ "links": citations })))
}
