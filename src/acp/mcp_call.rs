//! Telling that the `toolCall` of a request for permission is a call of an MCP tool.
//!
//! ACP has no field for that, so each agent says it in its own way.

use serde_json::Value;

/// Codex's title where it cannot tell which of several calls it asks about.
const CODEX_APPROVAL_TITLE: &str = "MCP tool call approval";
/// What agents put before a server's name, and between that and the tool's.
const PREFIXES: [&str; 4] = ["", "mcp__", "mcp_", "mcp."];
const SEPARATORS: [&str; 5] = ["__", "_", ": ", ".", "-"];

/// Whether it is a call of any server's tool.
pub fn is_any(call: &Value) -> bool {
    let input = &call["rawInput"];
    let names = input["server"].as_str().zip(input["tool"].as_str());
    server_of(call).is_some()
        || names.is_some_and(|(server, tool)| is_spelled(call, server, tool))
        || name_of(call).starts_with("mcp__")
}

/// Whether it is a call of one of the `tools` of `server`.
pub fn is_of<'a>(call: &Value, server: &str, mut tools: impl Iterator<Item = &'a str>) -> bool {
    match server_of(call) {
        Some(named) => named == server,
        None => tools.any(|tool| is_spelled(call, server, tool)),
    }
}

/// What a user would list its tool as, be that a server's or the agent's own.
pub fn name_of(call: &Value) -> String {
    let given = call["name"].as_str().or(call["title"].as_str());
    match codex_server_of(call) {
        Some(server) => format!("mcp__{server}"),
        None => given.unwrap_or_default().to_owned(),
    }
}

/// The server, where the agent names it apart from the tool.
fn server_of(call: &Value) -> Option<&str> {
    codex_server_of(call).or(call["_meta"]["gemini-cli"]["mcp"]["server_name"].as_str())
}

/// In any other call, `serverName` is just an argument that a model wrote.
fn codex_server_of(call: &Value) -> Option<&str> {
    let is_approval = call["kind"] == "execute" && call["title"] == CODEX_APPROVAL_TITLE;
    let server = call["rawInput"]["serverName"].as_str();
    server.filter(|_| is_approval)
}

fn is_spelled(call: &Value, server: &str, tool: &str) -> bool {
    // A model may have written the title, so that counts only where no name says otherwise.
    let name = call["name"].as_str().filter(|name| *name != tool);
    let text = name.or(call["title"].as_str()).unwrap_or_default();
    let parts = text
        .strip_suffix(tool)
        .and_then(|rest| rest.split_once(server));
    parts.is_some_and(|(before, after)| PREFIXES.contains(&before) && SEPARATORS.contains(&after))
        || text == format!("{tool} ({server} MCP Server)")
}
