import assert from "node:assert/strict";
import { existsSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { emit, PrunedSession } from "./support/hygiene.js";

const SIZE = 6000;
const REMINDER = "Mind the checklist. ".repeat(100);

function bulky(count, label = "bulk") {
  return Array.from({ length: count }, (_, number) => emit(`${label} ${number}`, SIZE));
}

function results(messages) {
  return messages.filter(({ role }) => role === "tool");
}

function stubPath({ content }) {
  return content.match(/^\[Old .*: (.+)\]$/)?.[1];
}

function stubs(messages) {
  return results(messages).filter(stubPath);
}

function copies(messages, text) {
  return JSON.stringify(messages).split(text).length - 1;
}

/** Runs of two turns, each after the same reminder. */
async function remindAndWork(session, runs) {
  let messages;
  for (let run = 0; run < runs; run++) {
    await session.send(REMINDER);
    messages = await session.run(bulky(1, `run ${run}`));
  }
  return messages;
}

test("over many short runs, both features prune in the same rare batches", async (t) => {
  const session = await PrunedSession.start(t);
  await remindAndWork(session, 30);
  const histories = session.llm.requests.map(({ body }) => body.messages);
  const grewAt = (count) =>
    histories.flatMap((now, number) =>
      count(now) > count(histories[number - 1] ?? []) ? number : [],
    );
  const droppedReminders = (messages) => copies(messages, "Go on.") - copies(messages, REMINDER);

  const breaks = session.breaks();
  assert.ok(breaks.length >= 2 && breaks.length <= 4, `Batches at ${breaks}`);
  assert.deepEqual(
    grewAt((messages) => stubs(messages).length),
    breaks,
  );
  assert.deepEqual(grewAt(droppedReminders), breaks);
});

test("fresh results stay, and each stub points at a private file with the full text", async (t) => {
  const session = await PrunedSession.start(t);
  const messages = await session.run(bulky(40));
  for (const { body } of session.llm.requests) {
    assert.deepEqual(results(body.messages).slice(-5).filter(stubPath), []);
  }

  const { sessionId, sessionFile } = await session.pi.send("get_state");
  const folder = join(session.sandbox.home, ".pi/compact", sessionId);
  assert.ok(stubs(messages).length >= 20);
  for (const [number, stub] of stubs(messages).entries()) {
    const path = stubPath(stub);
    assert.equal(path, join(folder, `${stub.tool_call_id}.txt`));
    const original = session.llm.requests[number + 1].body.messages.at(-1).content;
    assert.equal(session.sandbox.read(path), original);
    assert.deepEqual([statSync(path).mode & 0o777, statSync(folder).mode & 0o777], [0o600, 0o700]);
  }
  const stored = session.sandbox.read(sessionFile);
  assert.ok(stored.includes("<bulk 0>") && !stored.includes(folder));
});

test("errors, small results, images and what the model fetched back all stay", async (t) => {
  const session = await PrunedSession.start(t);
  const early = await session.run([
    emit("picture", SIZE, { hasImage: true }),
    emit("failure", SIZE, { fails: true }),
    emit("small", 1000),
    ...bulky(25),
  ]);
  assert.equal(copies(early, "<picture>"), 0);

  const fetchBack = { tool: "read", input: { path: stubPath(stubs(early)[0]) } };
  const late = await session.run([fetchBack, ...bulky(30, "later")]);
  const expected = { "<later 0>": 0, "<picture>": 1, "<failure>": 1, "<small>": 1, "image/png": 1 };
  for (const [text, count] of Object.entries(expected)) {
    assert.equal(copies(late, text), count, text);
  }
});

test("the cleaner alone drops only hidden messages that are repeated later", async (t) => {
  const session = await PrunedSession.start(t, ["ReminderCleanerFeature"]);
  for (const content of ["Mode on.", "Mode off.", "Mode on.", "Shared."]) {
    await session.send(content);
  }
  await session.send("Shared.", { customType: "other" });
  await session.send("Shown.", { display: true });
  await session.send("Shown.", { display: true });
  await session.run(bulky(1));
  let messages;
  for (let run = 0; run < 30; run++) {
    await session.send(REMINDER);
    messages = await session.run();
  }

  assert.ok(copies(messages, REMINDER) < 20);
  assert.deepEqual(JSON.stringify(messages).match(/Mode o\w+|Shared|Shown|<bulk 0>/g), [
    "Mode off",
    "Mode on",
    "Shared",
    "Shared",
    "Shown",
    "Shown",
    "<bulk 0>",
  ]);
  assert.ok(!existsSync(join(session.sandbox.home, ".pi/compact")));
});

test("the compactor alone leaves reminders", async (t) => {
  const session = await PrunedSession.start(t, ["ToolResultCompactorFeature"]);
  const messages = await remindAndWork(session, 15);
  assert.ok(stubs(messages).length > 0);
  assert.equal(copies(messages, REMINDER), 15);
});

test("a reload, a resume and lost files change no byte", async (t) => {
  const session = await PrunedSession.start(t);
  const path = stubPath(stubs(await remindAndWork(session, 11))[0]);
  const text = session.sandbox.read(path);
  const breaks = session.breaks();

  await session.pi.command("/restart");
  await session.run();
  await session.pi.quit();
  session.open("--continue");
  await session.run();
  rmSync(dirname(path), { recursive: true });
  await session.run();
  assert.deepEqual(session.breaks(), breaks);
  assert.equal(session.sandbox.read(path), text);
});

test("going back in the tree, and Pi's own compaction, leave every stub true", async (t) => {
  const session = await PrunedSession.start(t);
  await session.run(bulky(2));
  const fork = await session.run(bulky(1));
  await session.run(bulky(25, "abandoned"));
  const { messages: prompts } = await session.pi.send("get_fork_messages");
  await session.pi.command(`/goto ${prompts[2].entryId}`);
  assert.deepEqual((await session.run()).slice(0, fork.length), fork);

  const assertStubsTrue = (messages) => {
    assert.ok(stubs(messages).length > 0);
    for (const stub of stubs(messages)) {
      const [call] = messages[messages.indexOf(stub) - 1].tool_calls;
      const { label } = JSON.parse(call.function.arguments);
      assert.ok(session.sandbox.read(stubPath(stub)).startsWith(`<${label}>`));
    }
  };
  assertStubsTrue(await session.run(bulky(25, "branch")));
  await session.pi.send("compact");
  assertStubsTrue(await session.run(bulky(25, "compacted")));
});

test("results that cannot be saved stay, and the user is told once", async (t) => {
  const session = await PrunedSession.start(t);
  session.sandbox.write(join(session.sandbox.home, ".pi/compact"), "Not a folder.");
  assert.deepEqual(stubs(await session.run(bulky(25))), []);
  const [warning, ...others] = session.pi.notifications();
  assert.match(warning, /Old tool results stay in the context\. .*compact/);
  assert.deepEqual(others, []);
});

test("the providers acp and chappie see the whole history", async (t) => {
  const session = await PrunedSession.start(t);
  assert.ok(stubs(await remindAndWork(session, 11)).length > 0);
  await session.pi.quit();
  const { scripted } = session.llm.piModels().providers;
  const providers = { scripted, acp: scripted, chappie: scripted };
  session.sandbox.write(join(session.sandbox.agentDir, "models.json"), { providers });
  session.open("--continue");

  for (const provider of ["acp", "chappie"]) {
    await session.pi.send("set_model", { provider, modelId: "one" });
    const messages = await session.run();
    assert.deepEqual([stubs(messages), copies(messages, REMINDER)], [[], 11]);
  }
});
