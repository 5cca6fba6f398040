import assert from "node:assert/strict";
import { mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Sandbox } from "../harness/sandbox.js";
import { withoutTmux } from "../harness/terminal.js";
import { until } from "../harness/wait.js";
import {
  assertFailure,
  Broker,
  CHAPPIE,
  gatedCommand,
  paired,
  startPi,
  untilListed,
} from "./support/broker.js";

async function readyPi(sandbox, broker, task) {
  const cwd = join(sandbox.root, task);
  mkdirSync(cwd);
  const pi = await startPi(sandbox, [], { cwd });
  await pi.send("prompt", { message: task });
  await untilListed(broker, pi, "ready");
  return pi;
}

test("chats pair with ready sessions in order, and only init changes a default", async (t) => {
  const sandbox = new Sandbox(t);
  let broker = await Broker.start(sandbox);
  const first = await readyPi(sandbox, broker, "first");
  const second = await readyPi(sandbox, broker, "second");
  const [a, b] = [broker.chat("a"), broker.chat("b")];
  assert.deepEqual((await a("init")).inputs, ["first"]);
  // Any tool pairs a chat that has no session.
  assert.deepEqual((await b("bash", { command: "true" })).inputs, ["second"]);

  const elsewhere = await a("bash", { command: "pwd", sessionId: second.id });
  assert.deepEqual(
    [elsewhere.parts[1], elsewhere.inputs],
    [`${sandbox.root}/second\n`, ["second"]],
  );
  assert.equal((await a("sessions")).first.binding, first.id);
  await a("init", { sessionId: second.id });
  await until(() => first.footer() === "chappie: broker up, no chat paired");
  await until(() => second.footer() === "chappie: broker up, paired with a and 1 more");

  await broker.kill();
  await until(() => first.footer() === "chappie: broker down");
  broker = await Broker.start(sandbox);
  const again = await broker.chat("a")("init");
  assert.deepEqual([again.first.session.id, again.inputs], [second.id, []]);
});

test("a session that no chat has used lately pairs again", async (t) => {
  const sandbox = new Sandbox(t);
  const pi = await startPi(sandbox);
  const state = join(sandbox.agentDir, "chappie.state.json");
  // As Chappie saves it.
  sandbox.write(state, { bindings: { old: pi.id }, deliveries: [] });
  await pi.send("prompt", { message: "Task" });
  assert.equal((await (await Broker.start(sandbox)).chat("new")("init")).first.session.id, pi.id);
  assert.deepEqual(JSON.parse(sandbox.read(state)), {
    version: 1,
    bindings: { old: pi.id, new: pi.id },
    deliveries: [],
  });
});

test("a wrong or offline session is answered with the live ones", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  const other = await startPi(sandbox);
  await untilListed(broker, other);
  await pi.quit();
  const uri = `chappie://session/${pi.id}/file/1/a`;
  const lists = new RegExp(`is not connected.*${other.id}`);
  await Promise.all([
    ...[
      chat("read", { path: "a" }),
      chat("init", { sessionId: "typo" }),
      chat("sessions", { sessionId: "typo" }),
    ].map(async (reply) => assertFailure(await reply, lists)),
    assert.rejects(broker.client.readResource({ uri }), lists),
  ]);
  assert.equal((await chat("sessions")).first.binding, pi.id);
});

test("calls run in order in one session, and a stuck session delays no other", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  const stuck = await startPi(sandbox);
  await untilListed(broker, stuck);
  stuck.child.kill("SIGSTOP");
  const held = chat("write", {
    path: "held.txt",
    content: "x".repeat(2_000_000),
    sessionId: stuck.id,
  });
  await until(async () => (await chat("operation")).first.operations.length === 1);

  const numbers = Array.from({ length: 20 }, (_, index) => index);
  const append = (index) =>
    broker.chat(`chat-${index % 3}`)("bash", {
      command: `echo ${index} >> order`,
      sessionId: pi.id,
    });
  await Promise.all(numbers.map(append));
  assert.equal(sandbox.read("order"), `${numbers.join("\n")}\n`);
  assert.equal((await chat("sessions")).first.sessions.length, 2);
  stuck.child.kill("SIGCONT");
  assert.equal((await held).isError, false);
});

test("a session is reachable only while its user has the model selected", async (t) => {
  const sandbox = new Sandbox(t);
  const llm = await sandbox.scriptModel();
  const broker = await Broker.start(sandbox);
  const chat = broker.chat("a");
  const pi = sandbox.rpc();
  const { sessionId, model } = await pi.send("get_state");
  assert.equal(model.provider, "scripted");
  assert.deepEqual((await chat("sessions")).first.sessions, []);

  await pi.send("set_model", { provider: "chappie", modelId: "chatgpt" });
  const job = gatedCommand(sandbox);
  const running = chat("bash", { ...job.args, sessionId });
  await job.started();
  const queued = chat("bash", { command: "touch never", sessionId });
  await until(async () => (await chat("operation")).first.operations.length === 2);
  await pi.send("set_model", { provider: "scripted", modelId: "one" });
  assertFailure(await queued, /not_run/);
  job.release();
  assert.equal((await running).text, "job done\n");
  assert.deepEqual((await chat("sessions")).first.sessions, []);
  await until(() => llm.requests.length > 0);
  assert.ok(!llm.requests[0].tools.includes("transfer"));
});

test("a Pi with no other model does not open itself to chats", async (t) => {
  const sandbox = new Sandbox(t);
  const chat = (await Broker.start(sandbox)).chat("a");
  assert.notEqual((await sandbox.rpc().send("get_state")).model?.provider, "chappie");
  // To resume, Pi must be given the model early, and then takes it for want of any other.
  assert.match(
    (await sandbox.rpc(["--continue"]).prompt("Hello")).errorMessage,
    /only a session whose user chose it/,
  );
  assert.deepEqual((await chat("sessions")).first.sessions, []);
});

test("a resumed session is reachable again, and does not repeat its old messages", async (t) => {
  const { sandbox, pi, chat } = await paired(t);
  await pi.send("prompt", { message: "Old task" });
  assert.deepEqual((await chat("chat", { text: "Done." })).inputs, ["Old task"]);
  await pi.quit();
  const resumed = sandbox.rpc(["--continue"]);
  await resumed.send("prompt", { message: "New task" });
  assert.deepEqual((await chat("bash", { command: "true" })).inputs, ["New task"]);

  const twin = await startPi(sandbox, ["--continue"]);
  await until(
    () => twin.footer() === "chappie: not connected, since another Pi has this session open",
  );
});

test("the broker's files and socket are its user's alone", {
  skip: process.platform === "win32",
}, async (t) => {
  const { sandbox, chat } = await paired(t);
  await chat("bash", { command: "echo private output" });
  const modeOf = (...path) => statSync(join(sandbox.agentDir, ...path)).mode & 0o777;
  const journal = readdirSync(join(sandbox.agentDir, "chappie.journal"));
  assert.deepEqual(
    [modeOf("chappie.sock"), modeOf("chappie.state.json"), modeOf("chappie.journal")],
    [0o600, 0o600, 0o700],
  );
  assert.deepEqual(
    new Set(journal.map((name) => modeOf("chappie.journal", name))),
    new Set([0o600]),
  );
  assert.doesNotMatch(sandbox.read(join(sandbox.agentDir, "chappie.state.json")), /private output/);
});

test("the TUI shows the pairing and the chat's work, and Esc tells the chat", {
  skip: withoutTmux,
}, async (t) => {
  const sandbox = new Sandbox(t);
  const pi = await sandbox.terminal(CHAPPIE);
  await pi.waitFor(/chappie: broker down/);
  const chat = (await Broker.start(sandbox)).chat("my-chat");
  pi.submit("Build it");
  await chat("init");
  await pi.waitFor(/Waiting for the chat.*chappie: broker up, paired with my-chat/s);

  const job = gatedCommand(sandbox);
  const running = chat("bash", job.args);
  await job.started();
  pi.press("Escape");
  assertFailure(await running, /The user stopped this work in Pi/);
  await chat("chat", { text: "Shall I **go on**?" });
  await pi.waitFor(/Shall I go on\?/);
});
