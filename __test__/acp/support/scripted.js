import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../../harness/sandbox.js";
import { until } from "../../harness/wait.js";
import { assertValidFrame } from "./schema.js";

let agentCount = 0;

/** The test's view of scripted-agent.js. Every frame that it is sent is checked against ACP's schema. */
export class ScriptedAgent {
  #log;

  constructor(sandbox, config = {}) {
    this.#log = join(sandbox.root, `agent-${++agentCount}.log`);
    const args = [
      join(import.meta.dirname, "scripted-agent.js"),
      JSON.stringify({ ...config, log: this.#log }),
    ];
    /** For `acp.agents`, or for `AcpClient.start`. */
    this.launch = { name: "Scripted", command: process.execPath, args };
    sandbox.checkAtClose(() => this.frames().forEach(assertValidFrame));
  }

  records() {
    const lines = existsSync(this.#log) ? readFileSync(this.#log, "utf8").split("\n") : [];
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  }

  frames() {
    return this.records().flatMap((record) => record.frame ?? []);
  }

  methods() {
    return this.frames().flatMap((frame) => frame.method ?? []);
  }

  /** The parameters of each call of `method`. */
  calls(method) {
    return this.frames().flatMap((frame) => (frame.method === method ? [frame.params] : []));
  }

  /** Each prompt's session, and its text blocks joined. */
  prompts() {
    return this.calls("session/prompt").map(({ sessionId, prompt }) => ({
      sessionId,
      text: prompt.map((block) => block.text ?? "").join(""),
    }));
  }

  /** What it was answered, in order: each result, or else the error. */
  answers() {
    return this.frames().flatMap((frame) => (frame.method ? [] : (frame.result ?? frame.error)));
  }

  starts() {
    return this.records().filter((record) => record.started);
  }

  /** Every agent process, and every child that one started. */
  pids() {
    return this.records().flatMap((record) =>
      record.started ? record.pid : (record.grandchild ?? []),
    );
  }

  waitForPrompts(count) {
    return until(() => this.prompts().length >= count);
  }
}

/** A sandbox whose default model is one scripted agent, `acp/bot`. */
export function withAgent(test, config = {}, { agent: agentKeys, ...acpKeys } = {}) {
  const sandbox = new Sandbox(test);
  const agent = new ScriptedAgent(sandbox, config);
  sandbox.configure({
    defaultProvider: "acp",
    defaultModel: "bot",
    acp: { ...acpKeys, agents: { bot: { ...agent.launch, ...agentKeys } } },
  });
  return { sandbox, agent };
}

/** A prompt that makes the scripted agent run `steps`. */
export function script(...steps) {
  return JSON.stringify(steps);
}

export function toolCall(toolCallId, fields) {
  return [
    "update",
    { sessionUpdate: "title" in fields ? "tool_call" : "tool_call_update", toolCallId, ...fields },
  ];
}

/** A step that asks for permission, and says the answer. Each option's id is its kind. */
export function askPermission(
  kinds = ["allow_always", "reject_once", "allow_once"],
  id = undefined,
  call = {},
) {
  const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind.replace("_", " ") }));
  return [
    "ask",
    {
      id,
      method: "session/request_permission",
      params: { toolCall: { toolCallId: "1", ...call }, options },
    },
  ];
}

/** What {@link askPermission} says when `optionId` is picked, or when none is. */
export function permissionAnswer(optionId) {
  return JSON.stringify({
    outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" },
  });
}

/** A valid one-pixel PNG. */
export const image = {
  type: "image",
  mimeType: "image/png",
  data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
};
