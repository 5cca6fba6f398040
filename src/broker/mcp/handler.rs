//! The MCP methods that the broker serves.

use std::sync::Arc;

use hyper::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListResourceTemplatesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource,
    ResourceTemplate, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::Value;

use super::identity;
use super::tickets::Ticket;
use crate::broker::block::Block;
use crate::broker::server::Server;
use crate::broker::{tools, uri};

const INSTRUCTIONS: &str = include_str!("../../../js/prompts/broker-instructions.md");
const FIRST_VERSION_WITH_LINKS: &str = "2025-06-18";
const MAX_CHAT_ID_BYTES: usize = 512;

type Context = RequestContext<RoleServer>;

pub struct Handler(pub Arc<Server>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_resources()
                .build(),
        )
        .with_server_info(Implementation::new("chappie", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let parse = |definition| Tool::deserialize(definition).expect("our definitions are MCP's");
        Ok(ListToolsResult::with_all_items(
            tools::DEFINITIONS.iter().map(parse).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let extensions = &context.extensions;
        let ticket = extensions
            .get::<Arc<Ticket>>()
            .or_else(|| extensions.get::<Parts>()?.extensions.get());
        let ticket =
            ticket.ok_or_else(|| ErrorData::invalid_request("A tool call needs an id.", None))?;
        let chat = chat_of(&context, ticket)?;
        let call = self.0.call(
            &chat,
            &request.name,
            request.arguments.unwrap_or_default(),
            &ticket.cancellation,
        );
        let reply = call
            .await
            .ok_or_else(|| ErrorData::internal_error("The request was cancelled.", None))?;
        *ticket.receipt.lock() = Some(reply.receipt);

        let has_links = context
            .protocol_version()
            .is_none_or(|version| version.as_str() >= FIRST_VERSION_WITH_LINKS);
        let content = reply
            .blocks
            .into_iter()
            .map(|block| to_content(block, has_links))
            .collect();
        Ok(if reply.is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        }
        .into())
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let template = ResourceTemplate::new(uri::TEMPLATE, "pi-resource")
            .with_description("A file or image from a Pi session.");
        Ok(ListResourceTemplatesResult::with_all_items(vec![template]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let not_found = |cause: String| ErrorData::resource_not_found(cause, None);
        let contents = self
            .0
            .read_resource(&request.uri)
            .await
            .map_err(|error| not_found(error.message))?;
        let contents =
            serde_json::from_value(contents).map_err(|error| not_found(error.to_string()))?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
}

fn chat_of(context: &Context, ticket: &Ticket) -> Result<String, ErrorData> {
    let named = context
        .meta
        .get("openai/session")
        .and_then(Value::as_str)
        .filter(|chat| !chat.is_empty());
    let chat = named
        .map(str::to_owned)
        .or_else(|| ticket.fallback_chat.clone())
        .unwrap_or_else(|| {
            // From 2026-07-28 on, an HTTP client has no session, only a name.
            identity::chat_id(
                context
                    .meta
                    .client_info()
                    .map(|client| client.name)
                    .as_deref(),
                "http",
            )
        });
    if chat.len() > MAX_CHAT_ID_BYTES {
        return Err(ErrorData::invalid_params(
            format!("A chat id has at most {MAX_CHAT_ID_BYTES} bytes."),
            None,
        ));
    }
    Ok(chat)
}

fn to_content(block: Block, has_links: bool) -> ContentBlock {
    match block {
        Block::Text { text } => ContentBlock::text(text),
        Block::Image { data, mime_type } => ContentBlock::image(data, mime_type),
        Block::ResourceLink(link) if has_links => ContentBlock::resource_link(
            Resource::new(link.uri, link.name)
                .with_mime_type(link.mime_type)
                .with_size(link.size),
        ),
        Block::ResourceLink(_) => to_content(Block::json(&block), has_links),
    }
}
