// The peer inside Pi: the least that a provider on the official SDK can do. It shows only text.

import { createRequire } from "node:module";
import { createAssistantMessageEventStream } from "@earendil-works/pi-ai";

// Loaded by Node itself, so that the peer pays nothing for Pi's transform.
const require = createRequire(import.meta.url);
const { withSdkSession } = require("./sdk-client.js");
const launch = { command: process.execPath, args: [require.resolve("./agent.cjs")] };
const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

function streamSimple(model, context) {
  const stream = createAssistantMessageEventStream();
  const block = { type: "text", text: "" };
  const partial = {
    role: "assistant",
    content: [block],
    api: model.api,
    provider: model.provider,
    model: model.id,
    usage: { ...cost, totalTokens: 0, cost: { ...cost, total: 0 } },
    stopReason: "stop",
    timestamp: Date.now(),
  };
  const onUpdate = (update) => {
    if (update.sessionUpdate === "agent_message_chunk") {
      block.text += update.content.text;
      stream.push({ type: "text_delta", contentIndex: 0, delta: update.content.text, partial });
    }
  };
  stream.push({ type: "start", partial });
  stream.push({ type: "text_start", contentIndex: 0, partial });
  withSdkSession(launch, onUpdate, (prompt) =>
    prompt(context.messages.at(-1).content[0].text),
  ).then(() => {
    stream.push({ type: "text_end", contentIndex: 0, content: block.text, partial });
    stream.push({ type: "done", reason: "stop", message: partial });
  });
  return stream;
}

export default function (pi) {
  const model = {
    id: "bench",
    name: "bench",
    input: ["text"],
    cost,
    contextWindow: 1e9,
    maxTokens: 1e9,
  };
  pi.registerProvider("acp", {
    api: "acp",
    baseUrl: "unused",
    apiKey: "unused",
    models: [model],
    streamSimple,
  });
}
