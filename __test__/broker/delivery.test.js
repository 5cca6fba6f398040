import assert from "node:assert/strict";
import { appendFileSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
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
  untilDeferred,
  untilListed,
} from "./support/broker.js";
import { runChaos } from "./support/chaos.js";
import { cancel, RawClient, toolCall } from "./support/raw-client.js";

const statuses = async (chat) =>
  (await chat("operation")).first.operations.map(({ status }) => status);

test("long work answers by the deadline, runs once, and is fetched later and again", async (t) => {
  const { sandbox, broker, chat } = await paired(t, { settings: { deadlineMs: 300 } });
  const job = gatedCommand(sandbox);
  const { operationId } = (await chat("bash", job.args)).first;
  await job.started();
  assert.equal((await chat("operation", { operationId })).first.status, "running");
  job.release();

  const later = await untilDeferred(chat);
  assert.deepEqual([later.deferred[0].deferredResult, later.text], [operationId, "job done\n"]);
  assert.deepEqual((await chat("sessions")).deferred, []);
  assert.equal((await chat("operation", { operationId })).text, "job done\n");
  assert.equal(job.runs(), 1);
  assertFailure(await broker.chat("other")("operation", { operationId }), /no operation/);
});

test("an identical call joins the one under way, and a later one runs", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  const job = gatedCommand(sandbox);
  const both = [
    chat("bash", { ...job.args, timeout: 60 }),
    chat("bash", { timeout: 60, ...job.args, sessionId: pi.id }),
  ];
  const quitter = new AbortController();
  const third = chat("bash", { ...job.args, timeout: 60 }, { signal: quitter.signal });
  await job.started();
  // The others still want the result, so this cancels nothing.
  quitter.abort("User cancelled");
  await assert.rejects(third);
  assert.deepEqual(await statuses(chat), ["running"]);
  job.release();
  const [first, second] = await Promise.all(both);
  assert.deepEqual([first.text, second.content, job.runs()], ["job done\n", first.content, 1]);

  await chat("bash", job.args);
  await broker.chat("other")("bash", { ...job.args, sessionId: pi.id });
  assert.equal(job.runs(), 3);
});

test("a cancel drops a queued call and stops a running one, and both are reported", async (t) => {
  const { sandbox, chat } = await paired(t);
  const job = gatedCommand(sandbox);
  const [first, second] = [new AbortController(), new AbortController()];
  const running = chat(
    "bash",
    { command: `echo partial; ${job.args.command}` },
    { signal: first.signal },
  );
  const queued = chat("bash", { command: "touch never" }, { signal: second.signal });
  await job.started();

  second.abort("User cancelled");
  await assert.rejects(queued);
  assert.match((await untilDeferred(chat)).deferred[0].error, /did not run/);
  first.abort("User cancelled");
  await assert.rejects(running);
  const reply = await untilDeferred(chat);
  assert.match(reply.deferred[0].error, /cancelled while it ran/);
  assert.match(reply.text, /^partial/);
  assert.equal(reply.find("piStopped"), undefined);
  assert.equal((await chat("bash", { command: "ls" })).text, "job.log\n");
});

test("a call that is sent again after its cancel runs again", async (t) => {
  const { sandbox, pi } = await paired(t);
  const client = new RawClient(sandbox);
  await client.call(1, "init", { sessionId: pi.id });
  const job = gatedCommand(sandbox);
  client.write(toolCall(2, "bash", job.args));
  await job.started();
  client.write(cancel(2, "User cancelled"));
  await client.request({ id: 3, method: "ping" });
  const again = client.call(4, "bash", job.args);
  await until(() => job.runs() === 2);
  job.release();
  assert.equal((await again).parts[1], "job done\n");
});

test("the user is told when a chat's cancel puts their message back in the editor", {
  skip: withoutTmux,
}, async (t) => {
  const sandbox = new Sandbox(t);
  const [broker, terminal] = await Promise.all([Broker.start(sandbox), sandbox.terminal(CHAPPIE)]);
  terminal.submit("Task");
  const job = gatedCommand(sandbox);
  const controller = new AbortController();
  const call = broker.chat("chat-a")("bash", job.args, { signal: controller.signal });
  await job.started();
  terminal.submit("One more thing");
  await terminal.waitFor(/Steering: One more thing/);
  controller.abort("User cancelled");
  await assert.rejects(call);
  await terminal.waitFor(/back in the editor, unsent.*One more thing/s);
});

test("operation cancels a call", async (t) => {
  const { sandbox, chat } = await paired(t);
  const job = gatedCommand(sandbox);
  const running = chat("bash", job.args);
  await job.started();
  const [{ operationId }] = (await chat("operation")).first.operations;
  assertFailure(
    await chat("operation", { operationId, action: "cancel" }),
    /"status\\":\\"cancelled/,
  );
  assertFailure(await running, /cancelled/);
});

test("a client that runs out of time leaves the work running", async (t) => {
  const { sandbox, chat } = await paired(t);
  const [build, tests] = [gatedCommand(sandbox, "build"), gatedCommand(sandbox, "tests")];
  const tunnel = new AbortController();
  const ended = chat("bash", build.args, { signal: tunnel.signal });
  await build.started();
  tunnel.abort("Request ended");
  await assert.rejects(ended);
  await assert.rejects(chat("bash", tests.args, { timeout: 100 }), /timed out/);
  for (const job of [build, tests]) {
    job.release();
    const reply = await untilDeferred(chat);
    assert.match(reply.text, /done/);
    assert.equal(reply.deferred[0].error, undefined);
  }
});

test("a reply that crosses a cancel is delivered again, with its user message", async (t) => {
  const sandbox = new Sandbox(t);
  const client = new RawClient(sandbox);
  const pi = await startPi(sandbox);
  await pi.send("prompt", { message: "Task" });
  assert.deepEqual((await client.call(1, "bash", { command: "echo once" })).inputs, ["Task"]);
  client.write(cancel(1));
  const next = await client.call(2, "sessions");
  assert.deepEqual([next.inputs, next.text], [["Task"], "Taskonce\n"]);
});

for (const isSecond of [false, true]) {
  test(`a reply that the ${isSecond ? "second" : "only"} broker could not write is delivered by the next`, async (t) => {
    const sandbox = new Sandbox(t);
    if (isSecond) {
      await Broker.start(sandbox);
    }
    const client = new RawClient(sandbox);
    const pi = await startPi(sandbox);
    await pi.send("prompt", { message: "Task" });
    client.child.stdout.destroy();
    client.write(toolCall(1, "bash", { command: "echo once" }));
    assert.deepEqual(await client.exited, [0, null]);
    assert.equal(
      (await untilDeferred((await Broker.start(sandbox)).chat("raw"))).text,
      "Taskonce\n",
    );
  });
}

test("work outlives kill -9 of the broker, and an identical call still joins it", async (t) => {
  const { sandbox, broker, chat } = await paired(t);
  const job = gatedCommand(sandbox);
  const calls = Promise.allSettled([
    chat("bash", job.args),
    chat("bash", { command: "echo queued" }),
  ]);
  await job.started();
  await until(async () => (await statuses(chat)).length === 2);
  await broker.kill();
  await calls;

  const next = (await Broker.start(sandbox)).chat("chat-a");
  await next("tools");
  const joined = next("bash", job.args);
  assert.deepEqual(await statuses(next), ["queued", "running"]);
  job.release();
  const reply = await joined;
  const rest = reply.deferred.length > 0 ? "" : (await untilDeferred(next)).text;
  assert.deepEqual([reply.text + rest, job.runs()], ["job done\nqueued\n", 1]);
});

test("a result and a message outlive both the broker and Pi", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  const job = gatedCommand(sandbox);
  const lost = assert.rejects(chat("bash", job.args));
  await job.started();
  await broker.kill();
  await lost;
  await pi.send("steer", { message: "While it was down" });
  job.release();
  await pi.waitFor((record) => record.type === "message_end" && record.message.role === "user");
  await pi.quit();

  const reply = await (await Broker.start(sandbox)).chat("chat-a")("sessions");
  assert.deepEqual([reply.inputs, reply.parts.at(-1)], [["While it was down"], "job done\n"]);
});

for (const alsoBroker of [false, true]) {
  test(`when Pi dies in a call${alsoBroker ? ", with the broker" : ""}, the outcome is unknown and nothing runs again`, async (t) => {
    const { sandbox, broker, pi, chat } = await paired(t);
    const job = gatedCommand(sandbox);
    const running = chat("bash", job.args).catch(() => undefined);
    await job.started();
    if (alsoBroker) {
      await broker.kill();
    }
    pi.child.kill("SIGKILL");
    const next = alsoBroker ? (await Broker.start(sandbox)).chat("chat-a") : chat;
    assert.match(
      JSON.stringify(((await running) ?? (await untilDeferred(next))).content),
      /outcome is unknown/,
    );

    await startPi(sandbox, ["--continue"]);
    assert.equal((await next("bash", { command: "echo next" })).text, "next\n");
    assert.equal(job.runs(), 1);
  });
}

test("after Esc, every chat is told before more of its work runs", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  const bystander = broker.chat("bystander");
  await bystander("init", { sessionId: pi.id });
  const job = gatedCommand(sandbox);
  const calls = [chat("bash", job.args), chat("bash", { command: "touch never" })];
  await job.started();
  await until(async () => (await statuses(chat)).length === 2);
  await pi.send("abort");
  const [stopped, dropped] = await Promise.all(calls);
  assertFailure(stopped, /The user stopped this work/);
  assertFailure(dropped, /did not run/);

  // Neither a later message nor a call that is sent beside the refused one gets past the stop.
  await pi.send("prompt", { message: "Do not touch it" });
  await untilListed(broker, pi, "ready");
  const refused = await Promise.all(
    ["touch never", "touch never again"].map((command) => bystander("bash", { command })),
  );
  assertFailure(refused[0], /did not run, since the user stopped.*piStopped.*Do not touch it/);
  assertFailure(refused[1], /did not run, since the user stopped/);
  assert.ok(!existsSync(join(sandbox.project, "never")));
  await sleep(1100);
  assert.equal((await bystander("bash", { command: "echo told" })).text, "told\n");
});

test("a message that one chat has answered reaches another as history", async (t) => {
  const { broker, pi, chat } = await paired(t);
  const bystander = broker.chat("bystander");
  await bystander("init", { sessionId: pi.id });
  await pi.send("prompt", { message: "Old" });
  assert.equal((await chat("bash", { command: "true" })).find("piAnswered"), undefined);
  await chat("chat", { text: "Done." });
  await pi.send("prompt", { message: "New" });
  await untilListed(broker, pi, "ready");
  const { parts } = await bystander("sessions");
  assert.deepEqual(
    parts.slice(1).map((part) => (typeof part === "string" ? part : Object.keys(part)[0])),
    ["piAnswered", "piInput", "Old", "piInput", "New"],
  );
});

test("corrupt state is set aside and reported, and the readable results stay", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  await chat("bash", { command: "echo kept" });
  await broker.kill();
  const journal = join(sandbox.agentDir, "chappie.journal");
  appendFileSync(
    join(
      journal,
      readdirSync(journal).findLast((name) => name.endsWith(".log")),
    ),
    "garbage\n{half",
  );
  sandbox.write(join(sandbox.agentDir, "chappie.state.json"), '{"bindings": {');

  const next = await Broker.start(sandbox);
  await untilListed(next, pi);
  const again = next.chat("chat-a");
  const { problems } = (await again("init", { sessionId: pi.id })).first;
  assert.match(problems[0], /had 2 corrupt line/);
  assert.equal(sandbox.read(problems[1].match(/set aside as (.*)\.$/)[1]), '{"bindings": {');
  assert.ok(next.stderr.includes(problems[1]));
  const [{ operationId }] = (await again("operation")).first.operations;
  assert.equal((await again("operation", { operationId })).text, "kept\n");
});

test("under random cancels and broker kills, nothing is lost and nothing runs twice", async (t) => {
  const { ran, kills, lost, twice } = await runChaos(new Sandbox(t), {
    chatCount: 4,
    sessionCount: 2,
    callsPerChat: 20,
    killEveryMs: 500,
  });
  assert.ok(ran > 0 && kills > 0);
  assert.deepEqual({ lost, twice }, { lost: 0, twice: 0 });
});
