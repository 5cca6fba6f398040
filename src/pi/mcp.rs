//! Serving tools of ours to an MCP client.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::tool::Definition;
use crate::error::{ErrorKind, Result};
use crate::sys::stdio::{Reader, Writer};
use crate::sys::store::Fields;
use crate::sys::text;

/// What clients call the server. Some put it before each tool's name.
pub const SERVER_NAME: &str = "bosun";
const MAX_OPEN_CALLS: usize = 256;
/// Far above any tool's own limit, since the refusal of a longer line may find no id to carry.
const MAX_LINE_BYTES: usize = 64 << 20;

/// A [`Definition`] as a client is shown it.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Listing {
    /// What the model calls it by.
    pub name: String,
    description: String,
    parameters: Arc<Fields>,
    annotations: Option<ToolAnnotations>,
}

/// What stands behind a server.
pub trait Tools: Send + Sync + 'static {
    /// The tools on offer.
    fn list(&self) -> Vec<Listing>;

    /// Whether `name` is among them.
    fn has(&self, name: &str) -> bool;

    /// Gives the text for the model. The future is dropped when the client cancels the call.
    fn call(&self, name: &str, arguments: Fields) -> impl Future<Output = Result<String>> + Send;
}

struct Handler<T> {
    tools: Arc<T>,
    room: Semaphore,
}

/// Serves one client until it closes its end.
pub async fn serve(tools: Arc<impl Tools>, (reader, writer): (Reader, Writer)) {
    let handler = Handler {
        tools,
        room: Semaphore::new(MAX_OPEN_CALLS),
    };
    let transport = AsyncRwTransport::new(reader, writer).with_max_line_length(MAX_LINE_BYTES);
    serve_directly(handler, transport, None)
        .waiting()
        .await
        .ok();
}

impl From<Definition> for Listing {
    fn from(definition: Definition) -> Self {
        serde_json::from_value(serde_json::json!(definition)).expect("a schema is an object")
    }
}

impl<T: Tools> ServerHandler for Handler<T> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(SERVER_NAME, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        let describe = |listing: Listing| {
            let mut tool = Tool::new(listing.name, listing.description, listing.parameters);
            tool.annotations = listing.annotations;
            tool
        };
        let tools = self.tools.list().into_iter().map(describe);
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        // To MCP this is an error of the protocol, whereas bad arguments are for the model to read.
        if !self.tools.has(&request.name) {
            let message = format!("There is no tool `{}`.", text::headline(&request.name));
            return Err(ErrorData::invalid_params(message, None));
        }
        let call = async {
            let _place = self.room.try_acquire().map_err(|_| {
                ErrorKind::Busy.because(format!("{MAX_OPEN_CALLS} calls are already running."))
            })?;
            let arguments = request.arguments.unwrap_or_default();
            self.tools.call(&request.name, arguments).await
        };
        let result = match context.ct.run_until_cancelled(call).await {
            Some(Ok(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Some(Err(error)) => CallToolResult::error(vec![ContentBlock::text(error.message)]),
            None => return Err(ErrorData::internal_error("The call was cancelled.", None)),
        };
        Ok(result.into())
    }
}
