import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { bosunCli, Sandbox } from "../../harness/sandbox.js";
import { isAlive, until } from "../../harness/wait.js";

export const CHAPPIE = ["--provider", "chappie", "--model", "chatgpt"];

/** A tool result, with its text blocks sorted into JSON and plain text. */
export function parseReply({ content, isError }) {
  const parts = content.map((block) =>
    block.text?.startsWith("{") ? tryParse(block.text) : (block.text ?? block),
  );
  const indexesOf = (key) => parts.flatMap((part, index) => (part[key] === undefined ? [] : index));
  return {
    content,
    isError,
    parts,
    first: parts[0],
    text: parts.filter((part) => typeof part === "string").join(""),
    find: (key) => parts.find((part) => part[key] !== undefined),
    /** The first block of each user message that rode along. */
    inputs: indexesOf("piInput").map((index) => parts[index + 1]),
    deferred: indexesOf("deferredResult").map((index) => parts[index]),
  };
}

function tryParse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The official MCP client, connected to a broker. */
export class Broker {
  stderr = "";

  /** Starts `pi-bosun broker`, or whatever `args` give to Node, on stdio. */
  static async start(sandbox, { args = [bosunCli, "broker"], name = "test", options } = {}) {
    const { env, project: cwd } = sandbox;
    const transport = new StdioClientTransport({
      command: sandbox.runtime,
      args,
      env,
      cwd,
      stderr: "pipe",
    });
    const broker = new Broker(new Client({ name, version: "1" }, options));
    transport.stderr.on("data", (data) => {
      broker.stderr += data;
    });
    sandbox.onClose(() => broker.client.close());
    await broker.client.connect(transport);
    broker.pid = transport.pid;
    return broker;
  }

  static async connect(sandbox, { url, token }, { name = "test", options } = {}) {
    const broker = new Broker(new Client({ name, version: "1" }, options));
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    sandbox.onClose(() => broker.client.close());
    await broker.client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
    return broker;
  }

  constructor(client) {
    this.client = client;
  }

  /** A function that calls tools as the ChatGPT conversation `id`, or as the client itself. */
  chat(id) {
    const _meta = id && { "openai/session": id };
    return async (name, args = {}, options = undefined) =>
      parseReply(await this.client.callTool({ name, arguments: args, _meta }, options));
  }

  async kill() {
    process.kill(this.pid, "SIGKILL");
    await until(() => !isAlive(this.pid));
  }
}

/** Starts `pi-bosun broker --http` on a free port. */
export async function startHttp(sandbox) {
  const child = sandbox.spawnNode([bosunCli, "broker", "--http", "--port", "0"]);
  const [banner] = await once(child.stderr, "data");
  const token = sandbox.read(join(sandbox.agentDir, "chappie.token")).trim();
  return { url: String(banner).match(/http:\S+/)[0], token, pid: child.pid };
}

/** Real Pi on the chappie model. Its `id` is the session's. */
export async function startPi(sandbox, args = [], options = {}) {
  const pi = sandbox.rpc([...CHAPPIE, ...args], options);
  pi.id = (await pi.send("get_state")).sessionId;
  pi.footer = () => pi.records.findLast((record) => record.statusKey === "chappie")?.statusText;
  return pi;
}

/** Waits until the broker lists `pi`, with this status if one is given. It collects nothing for any real chat. */
export function untilListed(broker, pi, status) {
  return until(async () => {
    const { first } = await broker.chat("observer")("sessions");
    return first.sessions.find(
      (session) => session.id === pi.id && (!status || session.status === status),
    );
  });
}

/** A broker, a Pi, and a chat that is paired with it. */
export async function paired(test, { settings = {}, extension } = {}) {
  const sandbox = new Sandbox(test);
  sandbox.configure({ bosun: { broker: settings } });
  const args = extension ? ["-e", sandbox.write("extension.ts", extension)] : [];
  const [broker, pi] = await Promise.all([Broker.start(sandbox), startPi(sandbox, args)]);
  await untilListed(broker, pi);
  const chat = broker.chat("chat-a");
  // With a short deadline, a busy machine may need another try.
  await until(async () => !(await chat("init", { sessionId: pi.id })).isError);
  return { sandbox, broker, pi, chat };
}

/** A shell command that runs until the test lets it end, and notes each time that it starts. */
export function gatedCommand(sandbox, name = "job") {
  const log = join(sandbox.project, `${name}.log`);
  const go = join(sandbox.project, `${name}.go`);
  const runs = () => (existsSync(log) ? sandbox.read(log).length : 0);
  return {
    args: {
      command: `echo >> ${log}; while [ -e ${log} -a ! -e ${go} ]; do sleep 0.02; done; echo ${name} done`,
    },
    runs,
    started: () => until(runs),
    release: () => sandbox.write(go, ""),
  };
}

/** Asks until a reply carries a deferred result, and returns that reply. */
export function untilDeferred(chat) {
  return until(async () => [await chat("sessions")].find((reply) => reply.deferred.length > 0));
}

export function assertFailure(reply, pattern) {
  assert.match(JSON.stringify(reply.content), pattern);
  assert.equal(reply.isError, true);
}
