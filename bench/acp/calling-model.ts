// A Pi model that calls one tool as often as its prompt says, and answers with the milliseconds
// that each call took from Pi's `tool_execution_start` to its `tool_execution_end`.

import { fauxAssistantMessage, fauxProvider, fauxToolCall } from "@earendil-works/pi-ai";

export default function (pi) {
  const faux = fauxProvider({ provider: "caller", models: [{ id: "bench" }] });
  pi.registerProvider(faux.provider);

  const times = [];
  let start = 0;
  pi.on("before_agent_start", ({ prompt }) => {
    const { tool, input, count } = JSON.parse(prompt);
    const call = () => fauxAssistantMessage(fauxToolCall(tool, input), { stopReason: "toolUse" });
    const answer = () => fauxAssistantMessage(JSON.stringify(times));
    faux.setResponses([...Array(count).fill(call), answer]);
  });
  pi.on("tool_execution_start", () => {
    start = performance.now();
  });
  pi.on("tool_execution_end", ({ isError }) => {
    if (!isError) {
      times.push(performance.now() - start);
    }
  });
}
