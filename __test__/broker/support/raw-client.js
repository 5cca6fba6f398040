import { once } from "node:events";
import { createInterface } from "node:readline";
import { bosunCli } from "../../harness/sandbox.js";
import { until } from "../../harness/wait.js";
import { parseReply } from "./broker.js";

/** Writes JSON-RPC by hand, to misbehave as tunnels do. */
export class RawClient {
  /** Every line of stdout. One that is not JSON fails the test. */
  messages = [];

  constructor(sandbox, args = [bosunCli, "broker"]) {
    this.child = sandbox.spawnNode(args);
    this.exited = once(this.child, "exit");
    this.child.stderr.resume();
    createInterface({ input: this.child.stdout }).on("line", (line) =>
      this.messages.push(JSON.parse(line)),
    );
  }

  write(...messages) {
    const toLine = (message) =>
      typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message });
    this.child.stdin.write(messages.map((message) => `${toLine(message)}\n`).join(""));
  }

  async request(message) {
    const from = this.messages.length;
    this.write(message);
    return until(() => this.messages.slice(from).find(({ id }) => id === message.id));
  }

  async call(id, name, args) {
    return parseReply((await this.request(toolCall(id, name, args))).result);
  }
}

export function toolCall(id, name, args = {}) {
  return {
    id,
    method: "tools/call",
    params: { name, arguments: args, _meta: { "openai/session": "raw" } },
  };
}

export function cancel(requestId, reason) {
  return { method: "notifications/cancelled", params: { requestId, reason } };
}

export function initialize(id, protocolVersion = "2025-11-25") {
  return {
    id,
    method: "initialize",
    params: { protocolVersion, capabilities: {}, clientInfo: { name: "raw", version: "1" } },
  };
}
