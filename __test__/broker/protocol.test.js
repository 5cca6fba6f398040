import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bosunCli, piCli, Sandbox } from "../harness/sandbox.js";
import { isAlive, until } from "../harness/wait.js";
import {
  Broker,
  gatedCommand,
  paired,
  parseReply,
  startPi,
  untilDeferred,
  untilListed,
} from "./support/broker.js";
import { initialize, RawClient, toolCall } from "./support/raw-client.js";

const EMPTY = { binding: null, sessions: [] };

test("calls work with no handshake, a repeated one, and each protocol version", async (t) => {
  const sandbox = new Sandbox(t);
  const client = new RawClient(sandbox);
  assert.deepEqual((await client.call(0, "sessions")).first, EMPTY);

  const pi = await startPi(sandbox);
  sandbox.write("a.txt", "a");
  for (const version of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    assert.equal((await client.request(initialize(1, version))).result.protocolVersion, version);
    const { content } = await client.call(2, "transfer", { paths: ["a.txt"], sessionId: pi.id });
    // The first two versions have no such block, so they get its JSON as text.
    assert.equal(content.at(-1).type, version < "2025-06" ? "text" : "resource_link");
  }
});

test("the official client works at 2026-07-28", async (t) => {
  const options = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  const sandbox = new Sandbox(t);
  const broker = await Broker.start(sandbox, { name: "modern", options });
  const pi = await startPi(sandbox);
  assert.equal((await broker.client.listTools()).tools.length, 12);
  assert.equal((await broker.chat()("init", { sessionId: pi.id })).first.session.id, pi.id);
  await until(() => /paired with modern@/.test(pi.footer()));
});

test("stdout carries only replies, whatever comes in and whatever extensions print", async (t) => {
  const sandbox = new Sandbox(t);
  const noisy = sandbox.write(
    "noisy.ts",
    'export default () => { console.log("hello"); setInterval(() => process.stdout.write("tick\\n"), 5); };',
  );
  const client = new RawClient(sandbox, [piCli, "-e", noisy, "--chappie"]);
  client.write(
    "not json",
    "[]",
    "{}",
    '{"jsonrpc":"2.0","method":7}',
    { id: null, method: "ping" },
    { id: 9, result: {} },
  );
  for (const [message, code] of [
    [{ id: 1, method: "tools/call", params: { name: 7 } }, -32600],
    [{ id: 2, method: "no/such" }, -32601],
    [toolCall(3, "chat", { text: "x".repeat(17 << 20) }), -32600],
  ]) {
    assert.equal((await client.request(message)).error.code, code);
  }
  assert.deepEqual((await client.request({ id: "last", method: "ping" })).result, {});
  assert.deepEqual(
    client.messages.map(({ id }) => id),
    [1, 2, 3, "last"],
  );
});

test("an id that is reused in flight gets both its replies", async (t) => {
  const sandbox = new Sandbox(t);
  const client = new RawClient(sandbox);
  const { id: sessionId } = await startPi(sandbox);
  client.write(
    ...["one", "two"].map((word) => toolCall(0, "bash", { command: `echo ${word}`, sessionId })),
  );
  await until(() => client.messages.length === 2);
  assert.deepEqual(
    client.messages.map(({ id, result }) => [id, parseReply(result).text]),
    [
      [0, "one\n"],
      [0, "two\n"],
    ],
  );
});

for (const [name, args] of Object.entries({
  "pi --chappie": [piCli, "--chappie"],
  "pi-bosun broker": [bosunCli, "broker"],
})) {
  test(`${name} exits with 0 at the end of input and on a signal`, async (t) => {
    const sandbox = new Sandbox(t);
    for (const signal of [undefined, "SIGHUP", "SIGINT", "SIGTERM"]) {
      const client = new RawClient(sandbox, args);
      await client.call(1, "sessions");
      signal ? client.child.kill(signal) : client.child.stdin.end();
      assert.deepEqual(await client.exited, [0, null]);
      assert.ok(!existsSync(join(sandbox.agentDir, "chappie.sock")));
    }
  });
}

test("a client with no chat id keeps its own across a restart, and shares it with no other", async (t) => {
  const sandbox = new Sandbox(t);
  const pi = await startPi(sandbox);
  const first = await Broker.start(sandbox, { name: "Claude" });
  await first.chat()("init", { sessionId: pi.id });
  for (const name of ["Cursor", "Claude"]) {
    const other = await Broker.start(sandbox, { name });
    assert.equal((await other.chat()("sessions")).first.binding, null);
    await other.client.close();
  }
  await first.kill();
  assert.equal(
    (await (await Broker.start(sandbox, { name: "Claude" })).chat()("sessions")).first.binding,
    pi.id,
  );
});

test("a second broker serves through the first, and takes over when it dies", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  const second = await Broker.start(sandbox);
  const guest = second.chat("guest");
  assert.equal((await guest("init", { sessionId: pi.id })).first.session.id, pi.id);
  assert.equal((await chat("bash", { command: "echo undisturbed" })).text, "undisturbed\n");

  const job = gatedCommand(sandbox);
  const interrupted = assert.rejects(guest("bash", job.args), /broker restarted during this call/);
  await job.started();
  await broker.kill();
  await interrupted;
  job.release();
  assert.equal((await untilDeferred(guest)).text, "job done\n");
  assert.ok(isAlive(second.pid));
});

test("two clients of one name keep their own sessions and results when one takes over", async (t) => {
  const sandbox = new Sandbox(t);
  const [first, second] = [await Broker.start(sandbox), await Broker.start(sandbox)];
  const [one, two] = await Promise.all([startPi(sandbox), startPi(sandbox)]);
  await first.chat()("init", { sessionId: one.id });
  await second.chat()("init", { sessionId: two.id });
  await second.chat()("bash", { command: "echo delivered" });
  const job = gatedCommand(sandbox);
  const interrupted = assert.rejects(second.chat()("bash", job.args), /broker restarted/);
  await job.started();
  await first.client.close();
  await interrupted;
  job.release();
  const reply = await untilDeferred(second.chat());
  assert.deepEqual([reply.first.binding, reply.text], [two.id, "job done\n"]);
});

test("Pi's own MCP client works in another Pi's session", async (t) => {
  const sandbox = new Sandbox(t);
  const worker = await startPi(sandbox);
  await untilListed(await Broker.start(sandbox), worker);
  const server = { command: process.execPath, args: [bosunCli, "broker"], exposure: "direct" };
  sandbox.write(join(sandbox.agentDir, "mcp.json"), { mcpServers: { remote: server } });
  await sandbox.scriptModel(({ hasToolResult }) =>
    hasToolResult
      ? { text: "Done." }
      : {
          tool: "mcp__remote__write",
          input: { path: "by-mcp.txt", content: "hi", sessionId: worker.id },
        },
  );
  const { stdout, stderr } = await sandbox.run(["-p", "--model", "scripted/one", "Go"]);
  assert.equal(stdout, "Done.\n", stderr);
  assert.equal(sandbox.read("by-mcp.txt"), "hi");
});

test("state from a newer version is refused and left alone", async (t) => {
  const sandbox = new Sandbox(t);
  const state = sandbox.write(join(sandbox.agentDir, "chappie.state.json"), {
    version: 2,
    bindings: [],
  });
  const { stderr, code } = await sandbox.run(["--chappie"]);
  assert.deepEqual(
    [code, stderr],
    [1, `pi-bosun: ${state} was written by a newer pi-bosun. Update this one.\n`],
  );
  assert.equal(JSON.parse(sandbox.read(state)).version, 2);
});
