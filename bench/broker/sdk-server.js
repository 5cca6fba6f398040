// The peer: a minimal server on the official MCP SDK, whose `sessions` has nothing to look up.

import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const server = new McpServer({ name: "peer", version: "1" });
server.registerTool("sessions", { description: "List sessions" }, () => ({
  content: [{ type: "text", text: JSON.stringify({ binding: null, sessions: [] }) }],
}));
await server.connect(new StdioServerTransport());
