import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../harness/wait.js";
import { complete, HANG, nameIn, stage } from "../team/support/team.js";
import { Broker, startPi, untilListed } from "./support/broker.js";

async function lead(t, parts, bosun) {
  const { sandbox, llm } = await stage(t, parts);
  sandbox.configure({ bosun });
  sandbox.write(
    ".pi/teammates/own.md",
    "---\ndescription: Has a model\nmodel: scripted/one\n---\n",
  );
  sandbox.write(".pi/teammates/chat.md", "---\ndescription: Wants the chat\nmodel: chatgpt\n---\n");
  const [broker, pi] = await Promise.all([Broker.start(sandbox), startPi(sandbox, ["--approve"])]);
  await untilListed(broker, pi);
  const chat = broker.chat("lead");
  await chat("init", { sessionId: pi.id });
  const start = (name) =>
    chat("call", {
      calls: [{ name: "teammates", arguments: { action: "instantiate", name, goal: "Look" } }],
    });
  return { llm, pi, chat, start };
}

test("a chat starts a teammate on the default model, and waits for its result", async (t) => {
  const mayFinish = Promise.withResolvers();
  const { llm, chat, start } = await lead(
    t,
    { "scout-1": [(request) => mayFinish.promise.then(() => complete(request)), "All seen."] },
    { team: { defaultModel: "scripted/two" } },
  );
  assert.match((await start("scout")).text, /Started scout-1/);
  const waiting = chat("wait");
  mayFinish.resolve();
  const { inputs, deferred } = await waiting;
  assert.match(inputs.join(), /\[scout-1] Completed .*All seen/s);
  assert.deepEqual(deferred, []);
  assert.deepEqual(
    [...new Set(llm.requests.map((request) => `${nameIn(request)} ${request.model}`))],
    ["scout-1 two"],
  );
});

test("a teammate never gets the chat's model", async (t) => {
  const { start } = await lead(t, { "own-1": [complete] }, {});
  assert.match(
    (await start("scout")).text,
    /Give the role scout a `model`, or set bosun.team.defaultModel/,
  );
  assert.match((await start("chat")).text, /cannot run a teammate/);
  assert.match((await start("own")).text, /Started own-1/);
});

test("wait ends at the deadline, or with the user's next message", async (t) => {
  const { pi, chat } = await lead(t, {}, { broker: { deadlineMs: 1500 } });
  assert.deepEqual((await chat("wait")).parts, [{ timedOut: true }]);
  await pi.send("prompt", { message: "Hello" });
  await pi.waitFor(({ type }) => type === "turn_start");
  assert.deepEqual((await chat("wait")).inputs, ["Hello"]);
});

test("a waiting chat hears that the user has stopped the team or the plan", async (t) => {
  const { pi, chat, start } = await lead(t, { "own-1": [HANG] }, {});
  const heardAfter = async (command) => {
    const waiting = chat("wait");
    await until(async () => !(await pi.send("get_state")).isStreaming);
    await pi.command(command);
    return (await waiting).inputs.join();
  };
  await start("own");
  assert.match(await heardAfter("/team stop"), /Dismissed own-1/);
  await pi.command("/plan");
  await chat("chat", { text: "Noted." });
  assert.match(await heardAfter("/plan stop"), /ended plan mode/);
});
