import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * An LLM on loopback, in the two OpenAI dialects. Its script maps a request to one of
 * `{ text }`, `{ text, hang: true }`, `{ tool, input }` and `{ error }`.
 *
 * A request is `{ model, prompt, history, tools, hasToolResult, body }`: `prompt` is the last user
 * message, and `hasToolResult` says whether a tool has answered since.
 */
export class ScriptedLlm {
  requests = [];
  #server = createServer((request, response) => this.#serve(request, response));
  #script;

  static async start(script = () => ({ text: "Scripted answer." })) {
    const llm = new ScriptedLlm();
    llm.#script = script;
    await once(llm.#server.listen(0, "127.0.0.1"), "listening");
    llm.url = `http://127.0.0.1:${llm.#server.address().port}`;
    return llm;
  }

  /** The content of a `models.json` that points Pi here. */
  piModels() {
    const models = [{ id: "one", reasoning: true, input: ["text", "image"] }, { id: "two" }];
    const provider = {
      baseUrl: `${this.url}/v1`,
      api: "openai-completions",
      apiKey: "unused",
      models,
    };
    return { providers: { scripted: provider } };
  }

  close() {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  async #serve(incoming, response) {
    const dialect = { "/v1/chat/completions": chatEvents, "/v1/responses": responsesEvents }[
      incoming.url
    ];
    if (!dialect || incoming.method !== "POST") {
      response.writeHead(404).end();
      return;
    }
    const request = describe(await json(incoming));
    const id = `scripted_${this.requests.push(request)}`;
    const reply = await this.#script(request);
    if (reply.error) {
      response.writeHead(400, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: reply.error } }));
      return;
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    const { opening, closing } = dialect(id, reply, request.body);
    for (const event of reply.hang ? opening : [...opening, ...closing]) {
      response.write(`data: ${JSON.stringify(event)}\n\n`);
    }
    if (!reply.hang) {
      response.end();
    }
  }
}

/** A script whose reply is the prompt, read as JSON. After a tool's result it says "Done.". */
export function obeyPrompt({ prompt, hasToolResult }) {
  return hasToolResult ? { text: "Done." } : JSON.parse(prompt);
}

function describe(body) {
  const items = body.messages ?? body.input;
  const lastUser = items.findLastIndex((item) => item.role === "user");
  const { content } = items[lastUser];
  const isResult = (item) => item.role === "tool" || item.type?.endsWith("_output");
  return {
    body,
    model: body.model,
    prompt: typeof content === "string" ? content : content.map((part) => part.text ?? "").join(""),
    history: JSON.stringify(items),
    tools: (body.tools ?? []).map((tool) => tool.function?.name ?? tool.name),
    hasToolResult: items.slice(lastUser).some(isResult),
  };
}

function wordsOf(text = "") {
  return text.match(/\S+\s*/g) ?? [];
}

function chatEvents(id, { text, tool, input }) {
  const chunk = (delta, finish = null) => ({
    id,
    choices: [{ index: 0, delta, finish_reason: finish }],
  });
  const call = {
    index: 0,
    id,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(input) },
  };
  const usage = { prompt_tokens: 1200, completion_tokens: 30, total_tokens: 1230 };
  return {
    opening: [
      ...wordsOf(text).map((content) => chunk({ content })),
      ...(tool ? [chunk({ tool_calls: [call] })] : []),
    ],
    closing: [{ ...chunk({}, tool ? "tool_calls" : "stop"), usage }],
  };
}

function responsesEvents(id, { text, tool, input }, { tools = [] }) {
  // Codex puts the tools of each MCP server in a namespace, which a call has to name.
  const namespace = tools.find((group) => group.tools?.some(({ name }) => name === tool))?.name;
  const message = { type: "message", id, role: "assistant", content: [] };
  const speech = [
    { type: "response.output_item.added", item: message },
    ...wordsOf(text).map((delta) => ({ type: "response.output_text.delta", item_id: id, delta })),
  ];
  const item = tool
    ? {
        type: "function_call",
        call_id: id,
        name: tool,
        namespace,
        arguments: JSON.stringify(input),
      }
    : { ...message, content: [{ type: "output_text", text }] };
  const usage = { input_tokens: 1200, output_tokens: 30, total_tokens: 1230 };
  return {
    opening: [{ type: "response.created", response: { id } }, ...(tool ? [] : speech)],
    closing: [
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ],
  };
}
