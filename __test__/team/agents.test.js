import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { installAgents } from "../acp/support/real-agents.js";
import { askPermission, ScriptedAgent, toolCall } from "../acp/support/scripted.js";
import { isAlive, until } from "../harness/wait.js";
import { bash, chat, complete, onceSeen, spawn, stage, task, teammates } from "./support/team.js";

function defineRole(sandbox, name, fields) {
  sandbox.write(
    `.pi/teammates/${name}.md`,
    `---\ndescription: A hand\n${fields}\n---\nBe a ${name}.`,
  );
}

test("a team mixes Codex, an agent that ignores MCP and a Pi model", async (t) => {
  const { sandbox, llm, sees, resultsOf, requestsOf, tasksOf, parts } = await stage(t, {
    main: [spawn("rigger", "Rig"), spawn("cook", "Cook"), spawn("worker", "Work"), "Waiting."],
    "rigger-1": [
      { tool: "backlog", input: { action: "remove", code: "anything" } },
      complete,
      { tool: "docs", input: { action: "instantiate", title: "Too late" } },
      "Rigged.",
    ],
    "cook-1": [bash("echo stew > pot.txt"), "Stew."],
    "worker-1": [complete],
  });
  installAgents(sandbox, llm);
  defineRole(sandbox, "rigger", "model: acp/codex");
  defineRole(sandbox, "cook", "model: acp/pi");
  const pi = sandbox.rpc(["--approve", "--model", "scripted/one"]);
  await pi.prompt("Go");
  for (const said of ["Rigged.", "Stew.", "Completed"]) {
    await sees("main", said);
  }
  await pi.idle();

  const [removal, completion, late] = resultsOf("rigger-1");
  assert.match(removal, /Only the main agent removes/);
  assert.match(completion, /completed/i);
  assert.match(late, /no task in progress/);
  assert.match(requestsOf("rigger-1")[0].prompt, /^Be a rigger\..*Your task is/s);
  assert.equal(sandbox.read("pot.txt"), "stew\n");
  const { sessionId } = await pi.send("get_state");
  const tasks = () => tasksOf(sessionId);
  assert.deepEqual(
    tasks().map(({ status }) => status),
    ["completed", "completed", "completed"],
  );
  assert.equal(readFileSync(tasks()[1].artifactFile, "utf8"), "Stew.");
  assert.match(await pi.command("/team"), /rigger-1 \[idle\] under main, [1-9]\d* tokens/);

  parts["rigger-1"].push(chat("cook-1", "Any salt?"), "The cook has some.");
  parts["cook-1"].push("Plenty.", "Bread.");
  parts.main.push(
    chat("rigger-1", "Ask the cook"),
    task("instantiate", { name: "Bake", role: "cook" }),
  );
  await pi.prompt("Go on");
  await sees("main", "Bread.");
  await pi.idle();
  assert.match(resultsOf("rigger-1").at(-1), /cook-1.*Plenty\./s);
  assert.match(resultsOf("main").at(-2), /The cook has some\./);
  assert.deepEqual([tasks()[3].status, tasks()[3].owner.name], ["completed", "cook-1"]);
  assert.equal(
    requestsOf("rigger-1")
      .at(-1)
      .history.match(/Be a rigger/g).length,
    1,
  );
});

test("a teammate inherits Codex from the main model, in a session of its own", async (t) => {
  const { sandbox, llm, requestsOf } = await stage(t, {
    main: [spawn("worker", "Work"), onceSeen("Completed", { text: "All done." })],
    "worker-1": [complete],
  });
  installAgents(sandbox, llm);
  const { stdout, stderr } = await sandbox.run(["-p", "--model", "acp/codex", "A secret"]);
  assert.equal(stdout, "All done.\n", stderr);
  const [{ history, tools }] = requestsOf("worker-1");
  assert.ok(tools.includes("mcp__bosun") && !history.includes("A secret"));
});

test("an agent works in its teammate's worktree, and its reply brings the work back", async (t) => {
  const { sandbox, llm, resultsOf } = await stage(t, {
    main: [spawn("cook", "Cook", { isolation: "worktree" })],
    "cook-1": [bash("echo stew > pot.txt; pwd"), "Stew."],
  });
  installAgents(sandbox, llm);
  defineRole(sandbox, "cook", "model: acp/pi");
  sandbox.git(["init"]);
  sandbox.git(["commit", "--allow-empty", "-m", "Start"]);
  const { stderr } = await sandbox.run(["-p", "--approve", "--model", "scripted/one", "Go"]);
  assert.equal(sandbox.read("pot.txt"), "stew\n", stderr);
  assert.notEqual(resultsOf("cook-1")[0].trim(), sandbox.project);
});

test("a reader's changes are told, and what it said before a call is no report", async (t) => {
  const { sandbox, llm, requestsOf } = await stage(t, {
    main: [spawn("lookout", "Look")],
    "lookout-1": [{ text: "Let me look.", ...bash("rm a.txt") }, { error: "no quota" }, "Land."],
  });
  installAgents(sandbox, llm);
  defineRole(sandbox, "lookout", "model: acp/pi\ntools: [read]");
  sandbox.write("a.txt", "");
  const { stderr } = await sandbox.run(["-p", "--approve", "--model", "scripted/one", "Go"]);
  assert.match(stderr, /lookout-1: pi has no read-only mode/);
  assert.match(stderr, /lookout-1: Files changed .* only reads: a\.txt\./);
  assert.match(requestsOf("lookout-1").at(-1).prompt, /still in progress.*end with your report/);
  assert.match(requestsOf("main").at(-1).prompt, /Completed.*Land\./s);
});

test("an agent's calls show while it works, and one that will not stop goes quietly", async (t) => {
  const { sandbox } = await stage(t, { main: [spawn("hand", "Work")] });
  const everyScript = [
    toolCall("1", { title: "Haul" }),
    toolCall("1", { status: "completed", rawOutput: "Heavy" }),
    ["hang"],
  ];
  const hand = new ScriptedAgent(sandbox, { everyScript, ignoresShutdown: true });
  sandbox.configure({ acp: { agents: { hand: hand.launch } } });
  defineRole(sandbox, "hand", "model: acp/hand");
  const pi = sandbox.rpc(["--approve", "--model", "scripted/one"]);
  await pi.prompt("Go");
  const show = () => pi.command("/team show hand-1");
  await until(async () => (await show()).includes("Heavy"));
  assert.equal((await show()).match(/Haul/g).length, 1);
  await pi.command("/team stop");
  await until(() => !hand.pids().some(isAlive));
  await pi.quit();
  assert.doesNotMatch(pi.notifications().join("\n"), /stale/);
});

test("an agent teammate is guarded, held to its role, and ends when dismissed", async (t) => {
  const { sandbox, sees, parts } = await stage(t, {
    main: [spawn("hand", "Work"), spawn("lookout", "Look")],
  });
  const steps = [
    ["ask", { method: "terminal/create", params: { command: "rm", args: ["kept.txt"] } }],
    askPermission(undefined, undefined, { kind: "execute", title: "git reset --hard" }),
    ["ask", { method: "fs/write_text_file", params: { path: "new.txt", content: "" } }],
    ["say", "Tried."],
  ];
  const [hand, lookout] = [0, 1].map(
    () => new ScriptedAgent(sandbox, { choices: "older", everyScript: steps }),
  );
  sandbox.configure({ acp: { agents: { hand: hand.launch, lookout: lookout.launch } } });
  defineRole(sandbox, "hand", "model: acp/hand");
  defineRole(sandbox, "lookout", "model: acp/lookout\ntools: [read]");
  sandbox.write("kept.txt", "kept");
  const pi = sandbox.rpc(["--approve", "--model", "scripted/one"]);
  await pi.prompt("Go");
  await sees("main", "[hand-1] Completed");
  await sees("main", "[lookout-1] Completed");
  await pi.idle();

  const [removal, reset, written] = hand.answers();
  assert.match(removal.message, /`rm kept.txt` is refused/);
  assert.deepEqual([reset.outcome.optionId, written], ["reject_once", {}]);
  assert.match(pi.notifications().join("\n"), /hand-1: Refused .*git reset --hard/);
  assert.deepEqual(
    lookout.answers().map((answer) => answer.message ?? answer.outcome.optionId),
    ["Your role does not run commands.", "reject_once", "Your role does not edit files."],
  );
  assert.deepEqual(hand.calls("session/set_mode"), []);
  assert.equal(lookout.calls("session/set_mode")[0].modeId, "read-only");
  assert.equal(sandbox.read("kept.txt"), "kept");

  parts.main.push(teammates("dismiss", { teammateId: "hand-1" }));
  await pi.prompt("Dismiss");
  await until(() => !hand.pids().some(isAlive));
  assert.ok(lookout.pids().every(isAlive));
  await pi.quit();
  assert.ok(!lookout.pids().some(isAlive));
});
