// An ACP agent that costs as little as one can. Its prompt is `<workload> <count>`.

const { writeSync } = require("node:fs");
const { createInterface } = require("node:readline");

const line = (frame) => `${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`;
const update = (fields) =>
  line({ method: "session/update", params: { sessionId: "bench", update: fields } });
const chunk = (text) =>
  update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

function write(text) {
  const bytes = typeof text === "string" ? Buffer.from(text) : text;
  for (let written = 0; written < bytes.length; ) {
    written += writeSync(1, bytes, written);
  }
}

const workloads = {
  /** Chunks of five characters. */
  chunks(count) {
    const words = ["word ", 'a "b"', "café ", "end.\n"];
    const thousand = Buffer.from(words.map(chunk).join("").repeat(250));
    for (let sent = 0; sent < count; sent += 1000) {
      write(thousand);
    }
  },
  /** Edits, each with a diff and a word of text. */
  tools(count) {
    const oldText = "let value = 1;\n".repeat(40);
    for (let index = 0; index < count; index++) {
      const toolCallId = `call-${index}`;
      const content = [
        { type: "diff", path: `file-${index}.rs`, oldText, newText: `// ${index}\n${oldText}` },
      ];
      write(
        update({ sessionUpdate: "tool_call", toolCallId, title: `Edit ${index}`, kind: "edit" }),
      );
      write(
        update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed", content }),
      );
    }
    write(chunk("done"));
  },
  /** One chunk of this many MiB. */
  frame(count) {
    write(chunk("x".repeat(count << 20)));
  },
  /** Chunks that are far apart, each holding the time at which it was sent. */
  async lone(count) {
    for (let index = 0; index < count; index++) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      write(chunk(`${process.hrtime.bigint()} `));
    }
  },
};

createInterface({ input: process.stdin }).on("line", async (text) => {
  const { id, method, params } = JSON.parse(text);
  if (method === "session/prompt") {
    const [workload, count] = params.prompt.at(-1).text.split(" ");
    await workloads[workload](Number(count));
  }
  write(line({ id, result: { protocolVersion: 1, sessionId: "bench", stopReason: "end_turn" } }));
});
