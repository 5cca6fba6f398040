import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../harness/wait.js";
import { askPermission, image, script, toolCall, withAgent } from "./support/scripted.js";

const usageUpdate = (used, amount, currency = "USD") => [
  "update",
  { sessionUpdate: "usage_update", used, size: 50_000, cost: { amount, currency } },
];

test("the agent starts at the first prompt, in the project, and stays for the next", async (t) => {
  const { sandbox, agent } = withAgent(t, {}, { agent: { env: { GIVEN: "own" } } });
  const pi = sandbox.rpc([], { env: { INHERITED: "Pi's " } });
  await pi.send("get_state");
  assert.deepEqual(agent.starts(), []);

  assert.equal(
    (await pi.prompt(script(["sayEnv", "INHERITED"], ["sayEnv", "GIVEN"]))).text,
    "Pi's own",
  );
  await pi.prompt("Second");
  assert.deepEqual(
    agent.starts().map(({ cwd }) => cwd),
    [sandbox.project],
  );
  assert.deepEqual(agent.calls("session/prompt")[1].prompt, [{ type: "text", text: "Second" }]);
});

test("thoughts and text stream as balanced blocks", async (t) => {
  const { sandbox } = withAgent(t);
  const pi = sandbox.rpc();
  const reply = await pi.prompt(script(["think", "Hmm"], ["say", "Yes"]));
  assert.deepEqual(reply.content, [
    { type: "thinking", thinking: "Hmm" },
    { type: "text", text: "Yes" },
  ]);
  assert.deepEqual(
    pi.records.flatMap((record) => record.assistantMessageEvent?.type ?? []),
    ["thinking_start", "thinking_delta", "thinking_end", "text_start", "text_delta", "text_end"],
  );
});

test("pi -p prints the text on both sides of a tool call, and Pi runs nothing", async (t) => {
  const { sandbox } = withAgent(t);
  const call = toolCall("1", {
    title: "bash",
    status: "completed",
    rawInput: { command: "touch ran" },
  });
  const { stdout } = await sandbox.run(["-p", script(["say", "Before."], call, ["say", "After."])]);
  assert.equal(stdout, "Before.\n\nAfter.\n");
  assert.ok(!existsSync(join(sandbox.project, "ran")));
});

test("100,000 chunks arrive whole and in order", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const { stdout } = await sandbox.run(["-p", script(["count", 100_000])]);
  assert.ok(stdout === `${Array.from({ length: 100_000 }, (_, index) => `${index} `).join("")}\n`);
  assert.equal(agent.starts().length, 1, "a long reply must not set off a compaction");
});

test("an agent that outruns Pi is held back", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const stall = sandbox.write(
    "stall.ts",
    `export default (pi) => pi.on("message_update", (_, { signal }) =>
      signal.aborted || new Promise((resolve) => signal.addEventListener("abort", resolve)));`,
  );
  const pi = sandbox.rpc(["-e", stall]);
  await pi.send("prompt", { message: script(["flood", 64]) });
  await agent.waitForPrompts(1);
  await sleep(500);
  assert.ok(agent.records().filter((record) => record.flooded).length < 16);
  await pi.send("abort");
});

test("images go to an agent that takes them, and are noted for one that does not", async (t) => {
  const note = {
    type: "text",
    text: "[An image (image/png) was attached here but could not be forwarded.]",
  };
  for (const [takesImages, expected] of [
    [true, image],
    [false, note],
  ]) {
    const { sandbox, agent } = withAgent(t, { takesImages });
    await sandbox.rpc().prompt("Look", { images: [image] });
    assert.deepEqual(agent.calls("session/prompt")[0].prompt, [
      { type: "text", text: "Look" },
      expected,
    ]);
  }
});

test("every queued message arrives, once", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const pi = sandbox.rpc();
  await pi.send("set_steering_mode", { mode: "all" });
  await pi.send("prompt", { message: script(["awaitFile", "go"], ["say", "ok"]) });
  await agent.waitForPrompts(1);
  await pi.send("steer", { message: "One" });
  await pi.send("steer", { message: "Two" });
  await pi.send("follow_up", { message: "Three" });
  sandbox.write("go", "");
  await pi.waitFor((record) => record.type === "agent_settled");
  assert.deepEqual(
    agent
      .prompts()
      .slice(1)
      .map(({ text }) => text),
    ["One\n\nTwo", "Three"],
  );
});

test("tokens, context size and cost reach Pi's totals, across a restart too", async (t) => {
  const { sandbox } = withAgent(t, { restores: "resume" });
  const usage = { inputTokens: 90_000, outputTokens: 20, cachedReadTokens: 5, totalTokens: 90_025 };
  const first = sandbox.rpc();
  await first.prompt(
    script(usageUpdate(4000, 0.5), ["say", "ok"], ["end", { stopReason: "end_turn", usage }]),
  );
  const { tokens, contextUsage } = await first.send("get_session_stats");
  assert.deepEqual([tokens.input, tokens.output, tokens.cacheRead], [90_000, 20, 5]);
  assert.deepEqual(contextUsage, { tokens: 4000, contextWindow: 50_000, percent: 8 });
  assert.ok(!first.records.some((record) => record.type === "compaction_start"));
  await first.quit();

  const second = sandbox.rpc(["--continue"]);
  assert.equal((await second.send("get_state")).model.contextWindow, 50_000);
  await second.prompt(script(usageUpdate(5000, 0.75), ["say", "ok"]));
  assert.equal((await second.send("get_session_stats")).cost, 0.75);
});

test("a cost is not counted again after Pi was killed in a turn", async (t) => {
  const { sandbox } = withAgent(t, { restores: "resume" });
  const first = sandbox.rpc();
  await first.prompt(script(usageUpdate(1, 5), ["say", "ok"]));
  await first.send("prompt", { message: script(["hang"]) });
  await until(() => first.entries("acp-checkpoint").length === 2);
  first.child.kill("SIGKILL");
  await first.exited;

  const second = sandbox.rpc(["--continue"]);
  await second.prompt(script(usageUpdate(1, 5.5), ["say", "ok"]));
  assert.equal((await second.send("get_session_stats")).cost, 5.5);
});

test("a tool that ends after an abort is still recorded", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const pi = sandbox.rpc();
  await pi.send("prompt", {
    message: script(["awaitCancel"], toolCall("1", { title: "Edit", status: "completed" })),
  });
  await agent.waitForPrompts(1);
  await pi.send("abort");
  await until(() => pi.entries("acp-activity").some(({ row }) => row.status === "completed"));
});

test("a cost that is not in dollars goes to the status line", async (t) => {
  const { sandbox } = withAgent(t);
  const pi = sandbox.rpc();
  await pi.prompt(script(usageUpdate(1, 3, "credits"), ["say", "ok"]));
  assert.equal((await pi.send("get_session_stats")).cost, 0);
  assert.equal(
    pi.records.findLast((record) => record.method === "setStatus").statusText,
    "Scripted: 3.00 credits",
  );
});

test("Pi's hooks replace the payload and see each update", async (t) => {
  const { sandbox } = withAgent(t);
  const hooks = sandbox.write(
    "hooks.ts",
    `export default (pi) => {
      pi.on("before_provider_request", ({ payload }) => ({ ...payload, prompt: [{ type: "text", text: "Replaced" }] }));
      pi.on("provider_stream_event", ({ provider, data }) => console.error(provider, data.sessionUpdate, data.content.text));
    };`,
  );
  const { stdout, stderr } = await sandbox.run(["-e", hooks, "-p", "Original"]);
  assert.equal(stdout, "Heard: Replaced\n");
  assert.equal(stderr, "acp agent_message_chunk Heard: Replaced\n");
});

test("an abort ends the reply at once, and nothing of it leaks into the next", async (t) => {
  const { sandbox, agent } = withAgent(t, {}, { autoApproveTools: false });
  const pi = sandbox.rpc();
  const steps = [
    toolCall("1", { title: "Build" }),
    askPermission(),
    ["awaitFile", "go"],
    ["say", "Leak"],
  ];
  await pi.send("prompt", { message: script(...steps) });
  await pi.dialog();
  await pi.send("abort");
  assert.equal(pi.replies().at(-1).stopReason, "aborted");
  assert.equal(pi.entries("acp-activity").at(-1).row.status, "unfinished");

  const next = pi.prompt("Next");
  await until(() => agent.frames().some(({ result }) => result?.outcome.outcome === "cancelled"));
  sandbox.write("go", "");
  assert.equal((await next).text, "Heard: Next");
  assert.deepEqual(agent.methods().slice(2), [
    "session/prompt",
    "session/cancel",
    "session/prompt",
  ]);
  assert.ok(!JSON.stringify(pi.entries("acp-aside")).includes("Leak"));
});

test("an agent that ignores a cancel is restarted, and its session resumed", async (t) => {
  const { sandbox, agent } = withAgent(t, { restores: "resume" });
  const pi = sandbox.rpc();
  await pi.send("prompt", { message: script(["hang"]) });
  await agent.waitForPrompts(1);
  await pi.send("abort");
  assert.equal((await pi.prompt("Next")).text, "Heard: Next");
  assert.equal(agent.starts().length, 2);
  assert.equal(agent.calls("session/resume")[0].sessionId, agent.prompts()[0].sessionId);
});

test("an abort during the handshake sends nothing", async (t) => {
  const { sandbox, agent } = withAgent(t, { neverAnswers: "session/new" });
  const pi = sandbox.rpc();
  await pi.send("prompt", { message: "Hello" });
  await until(() => agent.methods().includes("session/new"));
  await pi.send("abort");
  assert.equal(pi.replies().at(-1).stopReason, "aborted");
  assert.deepEqual(agent.prompts(), []);
});

test("text between turns is shown, and stays out of every reply", async (t) => {
  const { sandbox } = withAgent(t, { greeting: "Welcome" });
  const pi = sandbox.rpc();
  const first = await pi.prompt(
    script(["say", "Early"], ["endEarly"], ["awaitFile", "go"], ["say", "Late"]),
  );
  sandbox.write("go", "");
  await until(() => pi.entries("acp-aside").length === 2);
  assert.deepEqual(
    pi.entries("acp-aside").map(({ text }) => text),
    ["Welcome", "Late"],
  );
  assert.deepEqual([first.text, (await pi.prompt("Next")).text], ["Early", "Heard: Next"]);
});

test("a tail that is sent with the end of the turn is printed by pi -p", async (t) => {
  const { sandbox } = withAgent(t, { sessionId: "s" });
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: " tail" } };
  const frames = [
    { id: 3, result: { stopReason: "end_turn" } },
    { method: "session/update", params: { sessionId: "s", update } },
  ];
  const raw = frames.map((frame) => `${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`).join("");
  assert.equal(
    (await sandbox.run(["-p", script(["say", "Head"], ["raw", raw], ["hang"])])).stdout,
    "Head tail\n",
  );
});

test("notices are shown beside the reply", async (t) => {
  const { sandbox } = withAgent(t);
  const notice = [
    "update",
    { sessionUpdate: "notice", severity: "warning", title: "Low on quota" },
  ];
  const { stdout, stderr } = await sandbox.run(["-p", script(notice, ["say", "ok"])]);
  assert.deepEqual([stdout, stderr], ["ok\n", "Low on quota\n"]);
});
