import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { AcpClient } from "pi-bosun";
import { packageRoot, Sandbox } from "../harness/sandbox.js";
import { isAlive, until } from "../harness/wait.js";
import {
  askPermission,
  permissionAnswer,
  ScriptedAgent,
  script,
  toolCall,
} from "./support/scripted.js";

async function connect(t, config = {}, options = {}) {
  const sandbox = new Sandbox(t);
  const agent = new ScriptedAgent(sandbox, config);
  const client = await AcpClient.start({ ...agent.launch, cwd: sandbox.project, ...options });
  sandbox.onClose(() => client.close());
  return { sandbox, agent, client, session: await client.newSession() };
}

test("a turn yields every update as it was sent, then its result", async (t) => {
  const { session } = await connect(t);
  const novel = { sessionUpdate: "not_yet_invented", value: 1 };
  const turn = session.prompt(
    script(["count", 20_000], ["update", novel], ["end", { stopReason: "max_tokens" }]),
  );
  // Waiting for the result must take nothing from the loop.
  const [updates, result] = await Promise.all([Array.fromAsync(turn), turn.result()]);
  assert.deepEqual(updates.pop(), novel);
  assert.equal(updates.length, 20_000);
  assert.ok(updates.every((update, index) => update.content.text === `${index} `));
  assert.deepEqual(result, { stopReason: "max_tokens", usage: null });
});

test("a failed turn yields what came first, then throws with a kind", async (t) => {
  const { session } = await connect(t);
  const texts = [];
  await assert.rejects(
    async () => {
      for await (const update of session.prompt(script(["say", "Last words"], ["exit", 2]))) {
        texts.push(update.content.text);
      }
    },
    { kind: "exited" },
  );
  assert.deepEqual(texts, ["Last words"]);
  await assert.rejects(session.prompt("Again").result(), { kind: "exited" });
});

test("break, cancel() and a signal each cancel the turn, and leave the session usable", async (t) => {
  const { session, agent } = await connect(t);
  const slow = script(["say", "Working"], ["awaitCancel"], ["say", "Leak"]);
  for await (const _ of session.prompt(slow)) {
    break;
  }
  const cancelled = session.prompt(slow);
  cancelled.cancel();
  assert.equal((await cancelled.result()).stopReason, "cancelled");
  const timedOut = session.prompt(slow, { signal: AbortSignal.timeout(20) });
  assert.equal((await timedOut.result()).stopReason, "cancelled");

  assert.equal(await session.prompt("Next").text(), "Heard: Next");
  assert.equal(agent.calls("session/cancel").length, 3);
});

test("sessions run side by side, each one turn at a time", async (t) => {
  const { client, session, agent } = await connect(t);
  const waiting = session.prompt(script(["awaitCancel"]));
  await agent.waitForPrompts(1);
  await assert.rejects(session.prompt("Too soon").result(), { kind: "busy" });
  assert.equal(await (await client.newSession()).prompt("Other").text(), "Heard: Other");
  waiting.cancel();
});

test("an agent waits for a reader that falls behind", async (t) => {
  const { session, agent } = await connect(t);
  const turn = session.prompt(script(["flood", 8]));
  await agent.waitForPrompts(1);
  await sleep(300);
  assert.deepEqual(
    agent.records().filter((record) => record.flooded),
    [],
  );
  assert.equal((await turn.text()).length, 8 << 20);
});

test("the state holds the agent's choices, and they can be set", async (t) => {
  const { session } = await connect(t, { choices: "configOptions" });
  assert.deepEqual(
    session.state.commands.map(({ name }) => name),
    ["context", "session"],
  );
  await session.setModel("deep/v2");
  await session.setThoughtLevel("high");
  await session.setMode("READ-ONLY");
  const { models, thoughtLevels, modes } = session.state;
  assert.deepEqual(
    [models.current, thoughtLevels.current, modes.current],
    ["deep/v2", "High", "read-only"],
  );
  await assert.rejects(session.setModel("absent"), {
    kind: "invalid_input",
    message: /fast, deep\/v2/,
  });
});

test("questions go to their handlers, and are cancelled without one", async (t) => {
  const titles = [];
  const onPermission = ({ toolCall, options }) => {
    titles.push(toolCall.title);
    return options.find(({ kind }) => kind === "reject_once");
  };
  const ask = script(toolCall("1", { title: "Deploy" }), askPermission());
  const handled = await connect(
    t,
    {},
    { onPermission, onElicitation: () => ({ action: "decline" }) },
  );
  assert.equal(await handled.session.prompt(ask).text(), permissionAnswer("reject_once"));
  assert.deepEqual(titles, ["Deploy"]);
  const elicit = script(["ask", { method: "elicitation/create" }]);
  assert.equal(await handled.session.prompt(elicit).text(), '{"action":"decline"}');

  const { session } = await connect(t);
  assert.equal(await session.prompt(ask).text(), permissionAnswer());
});

test("updates outside a turn go to onIdleUpdate, and a replay goes nowhere", async (t) => {
  const texts = [];
  const onIdleUpdate = (update) => texts.push(update.content?.text ?? []);
  const { client, session, sandbox } = await connect(
    t,
    { restores: "load", greeting: "Hi" },
    { onIdleUpdate },
  );
  const resumed = await client.resumeSession(session.id);
  await resumed.prompt(script(["endEarly"], ["awaitFile", "go"], ["say", "Late"])).result();
  sandbox.write("go", "");
  await until(() => texts.includes("Late"));
  assert.deepEqual(texts.flat(), ["Hi", "Late"]);
});

test("closing ends the process and the running turn", async (t) => {
  const { client, session, agent } = await connect(t);
  const failure = assert.rejects(session.prompt(script(["hang"])).result(), { kind: "closed" });
  await agent.waitForPrompts(1);
  await client.close();
  assert.ok(!isAlive(client.pid));
  await failure;
  await assert.rejects(client.newSession(), { kind: "closed" });
});

test("bad input is refused with its cause", async (t) => {
  for (const [options, kind, message] of [
    [undefined, "invalid_input", /missing field `command`\.$/],
    [{ command: "x", args: "-a" }, "invalid_input", /expected a sequence/],
    [{ command: "x", timeout: 1 }, "invalid_input", /unknown field `timeout`/],
    [{ command: "no-such-agent" }, "spawn", /`no-such-agent` was not found/],
    [
      { command: "sh", cwd: "/no/such/folder" },
      "spawn",
      /folder \/no\/such\/folder does not exist/,
    ],
  ]) {
    await assert.rejects(AcpClient.start(options), { kind, message });
  }
  const { client, session } = await connect(t);
  await assert.rejects(session.prompt(42).result(), { kind: "invalid_input" });
  const turn = session.prompt("Hello");
  await turn.result();
  await assert.rejects(turn.text(), { kind: "invalid_input", message: /dropped/ });
  await assert.rejects(client.resumeSession("old"), { kind: "unsupported" });
});

test("a program that forgets to close still exits, and takes its agent along", async (t) => {
  const agent = new ScriptedAgent(new Sandbox(t), { ignoresShutdown: true });
  const program = `import { AcpClient } from "pi-bosun"; await AcpClient.start(${JSON.stringify(agent.launch)});`;
  execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd: packageRoot });
  await until(() => !isAlive(agent.pids()[0]));
});
