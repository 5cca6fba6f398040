// An ACP agent that does what its prompt says, however wrong. A prompt that is a JSON list of
// [step, argument] pairs, or a key of `config.scripts`, runs those steps. Any other is answered
// "Heard: <text>", or by `config.everyScript`.
//
// argv[2] is its configuration as JSON. It logs every frame that it receives to `config.log`.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const config = JSON.parse(process.argv[2]);
const sessions = new Map();
const waitingRequests = new Map();
let isSignedIn = !config.requiresAuth;
let nextRequestId = 0;

function log(record) {
  appendFileSync(config.log, `${JSON.stringify({ pid: process.pid, ...record })}\n`);
}

/** Blocks while the pipe is full, as a native agent would. */
function write(data) {
  const bytes = Buffer.from(data);
  for (let written = 0; written < bytes.length; ) {
    written += writeSync(1, bytes, written);
  }
}

const line = (frame) => `${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`;
const updateLine = (sessionId, update) =>
  line({ method: "session/update", params: { sessionId, update } });
const chunk = (text, sessionUpdate = "agent_message_chunk") => ({
  sessionUpdate,
  content: { type: "text", text },
});

class Session {
  model = config.startingModel ?? "fast";
  mode = "code";
  effort = "medium";
  style = "act";

  constructor(id) {
    this.id = id;
    sessions.set(id, this);
  }

  update(update) {
    write(updateLine(this.id, update));
  }

  setup() {
    const named = (ids, key) => ids.map((id) => ({ [key]: id, name: id.toUpperCase() }));
    const models = ["fast", "deep/v2"];
    const modes = {
      currentModeId: this.mode,
      availableModes: named(config.modes ?? ["code", "read-only"], "id"),
    };
    if (config.choices === "older") {
      return {
        modes,
        models: { currentModelId: this.model, availableModels: named(models, "modelId") },
      };
    }
    if (config.choices !== "configOptions") {
      return {};
    }
    const select = (id, category, values) => ({
      id,
      category,
      name: id,
      type: "select",
      currentValue: this[id],
      options: named(values, "value"),
    });
    const efforts = this.model === "fast" ? ["none", "medium"] : ["Low", "medium", "High", "xhigh"];
    return {
      modes,
      configOptions: [
        select("model", "model", models),
        ...(config.onlyDeepThinks && this.model === "fast"
          ? []
          : [select("effort", "thought_level", efforts)]),
        select("style", "_style", ["act", "plan"]),
      ],
    };
  }
}

/** Each step gets its argument and the turn. One that returns a value ends the turn with it. */
const steps = {
  say: (text, { session }) => session.update(chunk(text)),
  think: (text, { session }) => session.update(chunk(text, "agent_thought_chunk")),
  update: (update, { session }) => session.update(update),
  raw: (data) => write(data),
  switchItself: (changes, { session }) => {
    const { configOptions } = Object.assign(session, changes).setup();
    session.update({ sessionUpdate: "config_option_update", configOptions });
    session.update({ sessionUpdate: "current_mode_update", currentModeId: session.mode });
  },
  /** Says `text` behind `junk`, with no newline between them. */
  sayBehind: ([junk, text], { session }) => write(junk + updateLine(session.id, chunk(text))),
  stderr: (text) => void writeSync(2, `${text}\n`),
  sayBig: (length, { session }) => session.update(chunk("x".repeat(length))),
  sayEnv: (name, { session }) => session.update(chunk(String(process.env[name]))),
  sayByteByByte: async (text, { session }) => {
    for (const byte of Buffer.from(updateLine(session.id, chunk(text)))) {
      write([byte]);
      await sleep(1);
    }
  },
  count: (total, { session }) => {
    for (let index = 0; index < total; index++) {
      session.update(chunk(`${index} `));
    }
  },
  flood: (megabytes, { session }) => {
    for (let written = 1; written <= megabytes; written++) {
      write(updateLine(session.id, chunk("x".repeat(1024))).repeat(1024));
      log({ flooded: written });
    }
  },
  /** Says the answer. A request about a terminal is about the last one that was made. */
  ask: async ({ method, params, id = nextRequestId++ }, { session }) => {
    const terminalId = method.startsWith("terminal/") ? session.terminalId : undefined;
    write(line({ id, method, params: { sessionId: session.id, terminalId, ...params } }));
    const { result, error } = await new Promise((resolve) => waitingRequests.set(id, resolve));
    session.terminalId = result?.terminalId ?? session.terminalId;
    session.update(chunk(JSON.stringify(result ?? error)));
  },
  /** Starts a tool call that embeds the last terminal that was made. */
  embedTerminal: (toolCallId, { session }) => {
    const content = [{ type: "terminal", terminalId: session.terminalId }];
    session.update({ sessionUpdate: "tool_call", toolCallId, title: "Run", content });
  },
  awaitMode: async (mode, { session }) => {
    while (session.mode !== mode) {
      await sleep(5);
    }
  },
  withdrawSoon: (requestId) => {
    setTimeout(() => write(line({ method: "$/cancel_request", params: { requestId } })), 20);
  },
  sleep: (milliseconds) => sleep(milliseconds),
  awaitFile: async (path) => {
    while (!existsSync(path)) {
      await sleep(5);
    }
  },
  awaitCancel: (_, { cancelled }) => cancelled,
  hang: () => new Promise(() => {}),
  /** A child that ignores SIGTERM and keeps our pipes open. */
  spawnStubborn: ({ detached = false, script = "sleep 600" } = {}) => {
    const stdio = ["ignore", "inherit", "inherit", "pipe"];
    const child = spawn("sh", ["-c", `trap '' TERM HUP INT; echo >&3; ${script}`], {
      detached,
      stdio,
    });
    log({ grandchild: child.pid });
    return new Promise((resolve) => child.stdio[3].once("data", () => resolve()));
  },
  exit: (code) => process.exit(code),
  end: (result) => ({ result }),
  fail: (error) => ({ error }),
  /** Replies now, and lets the steps go on. */
  endEarly: (_, turn) => turn.reply({ result: { stopReason: "end_turn" } }),
};

async function runPrompt(id, { sessionId, prompt }) {
  const session = sessions.get(sessionId);
  const text = prompt.findLast((block) => block.type === "text")?.text ?? "";
  const isSideRequest = prompt[0].text?.includes("Do not call any tool");
  const script = text.startsWith("[[")
    ? JSON.parse(text)
    : (config.scripts?.[text] ?? config.everyScript ?? [["say", `Heard: ${text.slice(0, 200)}`]]);

  const { promise: cancelled, resolve } = Promise.withResolvers();
  let stopReason = "end_turn";
  session.cancel = () => {
    stopReason = "cancelled";
    resolve();
  };
  let hasReplied = false;
  const reply = (outcome) => {
    if (!hasReplied) {
      write(line({ id, ...outcome }));
    }
    hasReplied = true;
  };
  for (const [name, argument] of (isSideRequest && config.sideScript) || script) {
    const outcome = await steps[name](argument, { session, cancelled, reply });
    if (outcome) {
      return reply(outcome);
    }
  }
  reply({ result: { stopReason } });
}

function open(sessionId, { replays = false } = {}) {
  if (!isSignedIn) {
    throw { code: -32000, message: "Authentication required" };
  }
  const session = new Session(sessionId);
  if (replays) {
    session.update(chunk("Replayed history."));
  }
  // Ahead of the reply that names the session.
  const availableCommands = [
    { name: "context", description: "Show the context" },
    { name: "session", description: "Manage the session", input: { hint: "action" } },
  ];
  session.update({ sessionUpdate: "available_commands_update", availableCommands });
  if (config.greeting) {
    session.update(chunk(config.greeting));
  }
  return session.setup();
}

function restore({ sessionId }, options) {
  if (config.forgets) {
    throw { code: -32002, message: "No such session" };
  }
  return open(sessionId, options);
}

const methods = {
  initialize: () => ({
    protocolVersion: config.protocolVersion ?? 1,
    agentInfo: { name: config.programName ?? "scripted", version: "1" },
    authMethods: [{ id: "token", name: "Use a token" }],
    agentCapabilities: {
      loadSession: config.restores === "load",
      sessionCapabilities: config.restores === "resume" ? { resume: {}, close: {} } : {},
      promptCapabilities: { image: config.takesImages ?? false },
    },
  }),
  authenticate: ({ methodId }) => {
    isSignedIn = methodId === "token";
    return {};
  },
  "session/new": () => {
    const sessionId = config.sessionId ?? randomUUID();
    return { sessionId, ...open(sessionId) };
  },
  "session/resume": (params) => restore(params),
  "session/load": (params) => restore(params, { replays: true }),
  "session/close": () => ({}),
  "session/set_mode": ({ sessionId, modeId }) =>
    void Object.assign(sessions.get(sessionId), { mode: modeId }),
  "session/set_model": ({ sessionId, modelId }) =>
    void Object.assign(sessions.get(sessionId), { model: modelId }),
  "session/set_config_option": ({ sessionId, configId, value }) => ({
    configOptions: Object.assign(sessions.get(sessionId), { [configId]: value }).setup()
      .configOptions,
  }),
};

log({ started: true, cwd: process.cwd() });
if (config.ignoresShutdown) {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}
for await (const text of createInterface({ input: process.stdin })) {
  const frame = JSON.parse(text);
  log({ frame });
  if (config.logsToStdout) {
    write(`received: ${text}\n`);
  }
  if (frame.method === "authenticate" && config.signInCode) {
    writeSync(2, `${config.signInCode}\n`);
  }
  const { id, method, params } = frame;
  if (method === undefined) {
    waitingRequests.get(id)(frame);
  } else if (method === "session/prompt") {
    runPrompt(id, params);
  } else if (method === "session/cancel") {
    sessions.get(params.sessionId).cancel();
  } else if (method !== config.neverAnswers) {
    try {
      write(line({ id, result: methods[method](params) ?? null }));
    } catch (error) {
      write(line({ id, error }));
    }
  }
}
