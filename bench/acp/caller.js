// An ACP agent that calls one MCP tool through the official client, as often as its prompt says,
// and answers with the milliseconds that each call took.

import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const client = new Client({ name: "bench", version: "1" });
const send = (frame) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));

async function timeCalls({ tool, input, count }) {
  const times = [];
  while (times.length < count) {
    const start = performance.now();
    const { isError, content } = await client.callTool({ name: tool, arguments: input });
    times.push(performance.now() - start);
    if (isError) {
      throw new Error(content[0].text);
    }
  }
  return times;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "session/new") {
    const [{ command, args }] = params.mcpServers;
    await client.connect(new StdioClientTransport({ command, args }));
  } else if (method === "session/prompt") {
    const text = JSON.stringify(await timeCalls(JSON.parse(params.prompt.at(-1).text)));
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
    send({ method: "session/update", params: { sessionId: "bench", update } });
  }
  send({ id, result: { protocolVersion: 1, sessionId: "bench", stopReason: "end_turn" } });
}
