// Pi's own share of a call: a provider that asks for the same read again at once, with no broker.
// It prints how many milliseconds each took.

import { createAssistantMessageEventStream } from "@earendil-works/pi-ai";

const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const times = [];

function streamSimple({ api, provider, id }) {
  times.push(performance.now());
  const isDone = times.length > Number(process.env.CALLS);
  const call = {
    type: "toolCall",
    id: `call-${times.length}`,
    name: "read",
    arguments: { path: "small.txt" },
  };
  const durations = () => JSON.stringify(times.slice(1).map((time, index) => time - times[index]));
  const message = {
    role: "assistant",
    content: [isDone ? { type: "text", text: durations() } : call],
    api,
    provider,
    model: id,
    usage: { ...cost, totalTokens: 0, cost: { ...cost, total: 0 } },
    stopReason: isDone ? "stop" : "toolUse",
    timestamp: Date.now(),
  };
  const stream = createAssistantMessageEventStream();
  stream.push({ type: "done", reason: message.stopReason, message });
  return stream;
}

export default function (pi) {
  const model = {
    id: "loop",
    name: "loop",
    input: ["text"],
    cost,
    contextWindow: 1e9,
    maxTokens: 1e9,
  };
  pi.registerProvider("loop", {
    api: "loop",
    baseUrl: "unused",
    apiKey: "unused",
    models: [model],
    streamSimple,
  });
}
