import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { isAlive, until } from "../harness/wait.js";
import {
  askPermission,
  permissionAnswer,
  script,
  toolCall,
  withAgent,
} from "./support/scripted.js";

/** The user messages in a prompt's transcript. */
function historyOf({ text }) {
  return [...text.matchAll(/<user>\n(.*?)\n<\/user>/gs)].map((match) => match[1]);
}

for (const restores of ["resume", "load"]) {
  test(`/resume continues the agent's session by session/${restores}, with no replay`, async (t) => {
    const { sandbox, agent } = withAgent(t, { restores });
    const pi = sandbox.rpc();
    await pi.prompt("One");
    const { sessionFile } = await pi.send("get_state");
    await pi.send("new_session");
    await pi.prompt("Elsewhere");
    await pi.send("switch_session", { sessionPath: sessionFile });
    assert.equal((await pi.prompt("Two")).text, "Heard: Two");

    const [one, elsewhere, two] = agent.prompts();
    assert.notEqual(elsewhere.sessionId, one.sessionId);
    assert.deepEqual(two, { sessionId: one.sessionId, text: "Two" });
    assert.equal(agent.calls(`session/${restores}`).length, 1);
    assert.ok(!JSON.stringify(pi.records).includes("Replayed"));
  });
}

test("after a crash the agent's session continues, in the same mode and model", async (t) => {
  const { sandbox, agent } = withAgent(t, { restores: "load", choices: "configOptions" });
  const pi = sandbox.rpc(["--model", "acp/bot/deep/v2"]);
  await pi.command("/acp-mode read-only");
  await pi.prompt(script(["exit", 1]));
  await pi.prompt("Go on");
  const [crashed, next] = agent.prompts();
  assert.deepEqual(next, { sessionId: crashed.sessionId, text: "Go on" });
  assert.deepEqual(agent.methods().slice(-4), [
    "session/load",
    "session/set_mode",
    "session/set_config_option",
    "session/prompt",
  ]);
});

for (const [name, config] of [
  ["cannot resume", { sessionId: "always-the-same" }],
  ["has lost the session", { restores: "resume", forgets: true }],
]) {
  test(`an agent that ${name} gets a transcript, with the tools that it ran`, async (t) => {
    const { sandbox, agent } = withAgent(t, config);
    const first = script(toolCall("1", { title: "Edit main.rs", status: "completed" }), [
      "say",
      "Edited.",
    ]);
    await sandbox.run(["-p", first]);
    await sandbox.run(["-p", "--continue", "Two", "Three"]);
    const [, two, three] = agent.prompts();
    assert.deepEqual(historyOf(two), [first]);
    assert.match(
      two.text,
      /<assistant>\n\[Ran: Edit main\.rs\]\nEdited\.\n<\/assistant>\n<\/history>\nTwo$/,
    );
    assert.equal(three.text, "Three");
  });
}

test("a prompt that was under way when Pi was killed is not sent again", async (t) => {
  const { sandbox, agent } = withAgent(t, { restores: "resume" });
  const pi = sandbox.rpc();
  await pi.prompt("One");
  await pi.send("prompt", { message: script(["say", "Working"], ["hang"]) });
  await until(() => pi.entries("acp-checkpoint").length === 2);
  pi.child.kill("SIGKILL");
  await pi.exited;
  await sandbox.run(["-p", "--continue", "Three"]);
  assert.deepEqual(agent.prompts().at(-1), {
    sessionId: agent.prompts()[0].sessionId,
    text: "Three",
  });
});

test("a fork gets a session of its own, with the history up to the fork", async (t) => {
  const { sandbox, agent } = withAgent(t, { restores: "resume" });
  const pi = sandbox.rpc();
  await pi.prompt("One");
  await pi.prompt("Two");
  const { messages } = await pi.send("get_fork_messages");
  await pi.send("fork", { entryId: messages[1].entryId });
  await pi.prompt("Instead");
  const [one, , instead] = agent.prompts();
  assert.notEqual(instead.sessionId, one.sessionId);
  assert.deepEqual(historyOf(instead), ["One"]);
});

test("/tree leaves the abandoned branch behind, and its summary stays out of the live session", async (t) => {
  const { sandbox, agent } = withAgent(t, {
    restores: "resume",
    sideScript: [["say", "Branch summary."]],
  });
  const rewind = sandbox.write(
    "rewind.ts",
    `export default (pi) => pi.registerCommand("rewind", {
      handler: (entryId, context) => context.navigateTree(entryId, { summarize: true }) });`,
  );
  const pi = sandbox.rpc(["-e", rewind]);
  await pi.prompt("One");
  await pi.prompt("Two");
  await pi.command(`/rewind ${(await pi.send("get_fork_messages")).messages[1].entryId}`);
  await pi.prompt("Instead");

  const [one, , summary, instead] = agent.prompts();
  assert.equal(new Set([one, summary, instead].map(({ sessionId }) => sessionId)).size, 3);
  assert.deepEqual(historyOf(instead), ["One"]);
  assert.match(instead.text, /Branch summary\..*Instead$/s);
  assert.deepEqual(agent.calls("session/close"), [{ sessionId: one.sessionId }]);
});

test("after another model has spoken, the agent gets only what it missed", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const llm = await sandbox.scriptModel();
  const pi = sandbox.rpc();
  await pi.prompt("One");
  await pi.send("set_model", { provider: "scripted", modelId: "one" });
  await pi.prompt("Two");
  assert.ok(llm.requests[0].history.includes("Heard: One"));

  // A command must open its prompt, so the history waits for the next one.
  await pi.prompt("/bot context");
  await pi.prompt("Three");
  const [one, command, three] = agent.prompts();
  assert.deepEqual(command, { sessionId: one.sessionId, text: "/context" });
  assert.equal(three.sessionId, one.sessionId);
  assert.deepEqual(historyOf(three), ["Two", "/context"]);
});

test("a transcript is bounded", async (t) => {
  const { sandbox, agent } = withAgent(t);
  await sandbox.run(["-p", script(["sayBig", 2_000_000])]);
  await sandbox.run(["-p", "--continue", "Next"]);
  assert.ok(agent.prompts()[1].text.length < 121_000);
});

async function compactWith(t, sideScript) {
  const { sandbox, agent } = withAgent(t, { sideScript, choices: "older" });
  sandbox.configure({ compaction: { keepRecentTokens: 1 } });
  const pi = sandbox.rpc();
  await pi.prompt("One");
  await pi.prompt("Two");
  const { summary } = await pi.send("compact");
  return { sandbox, agent, pi, summary };
}

test("a summary is written in a throwaway process that is refused every tool", async (t) => {
  const { sandbox, agent, pi, summary } = await compactWith(t, [askPermission()]);
  assert.ok(summary.includes(permissionAnswer("reject_once")));
  const [live, ...throwaways] = agent.starts();
  assert.equal(
    agent
      .records()
      .filter(({ pid, frame }) => pid === live.pid && frame?.method === "session/prompt").length,
    2,
  );
  assert.equal(agent.calls("session/set_mode")[0].modeId, "read-only");
  for (const { pid, cwd } of throwaways) {
    assert.notEqual(cwd, sandbox.project);
    await until(() => !isAlive(pid) && !existsSync(cwd));
  }

  await pi.prompt("Three");
  const next = agent.prompts().at(-1);
  assert.notEqual(next.sessionId, agent.prompts()[0].sessionId);
  assert.match(historyOf(next)[0], /compacted into the following summary/);
});

test("an agent that starts a tool unasked in a summary is killed, and an excerpt stands in", async (t) => {
  const { pi, summary } = await compactWith(t, [
    toolCall("1", { title: "rm", status: "in_progress" }),
    ["hang"],
  ]);
  assert.match(summary, /This is an excerpt.*Heard: One/s);
  assert.match(pi.notifications()[0], /started a tool in a request that allows none/);
});

test("other extensions' requests never enter the user's agent session", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const borrower = sandbox.write(
    "borrower.ts",
    `const user = (content, timestamp) => ({ role: "user", content, timestamp });
    export default (pi) => pi.registerCommand("borrow", { handler: async (_, { model, modelRegistry, sessionManager }) => {
      const ask = (context, sessionId) => modelRegistry.streamSimple(model, context, { sessionId }).result();
      await ask({ messages: [user("Title?", 1)] }, sessionManager.getSessionId());
      const tools = [{ name: "read", description: "Read", parameters: { type: "object" } }];
      const reply = await ask({ tools, messages: [user("Child one", 2)] }, "child");
      await ask({ tools, messages: [user("Child one", 2), reply, user("Child two", 3)] }, "child");
    } });`,
  );
  const pi = sandbox.rpc(["-e", borrower]);
  await pi.prompt("One");
  await pi.command("/borrow");
  await pi.prompt("Two");

  const [one, title, childOne, childTwo, two] = agent.prompts();
  assert.equal(new Set([one, title, childOne].map(({ sessionId }) => sessionId)).size, 3);
  assert.deepEqual(childTwo, { sessionId: childOne.sessionId, text: "Child two" });
  assert.deepEqual(two, { sessionId: one.sessionId, text: "Two" });
});
