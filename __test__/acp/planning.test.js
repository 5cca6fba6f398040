import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { until } from "../harness/wait.js";
import { finishStep, planStage, walkthrough, writePlan } from "../plan/support/plan.js";
import { bash, onceSeen } from "../team/support/team.js";
import { installAgents, realAgents } from "./support/real-agents.js";
import { askPermission, script, toolCall, withAgent } from "./support/scripted.js";

const HELD = /Nothing may change until the user has approved the plan/;
const { shell } = realAgents["codex-acp"];
const permission = (call) => askPermission(undefined, undefined, call);
const modesOf = (agent) => agent.calls("session/set_mode").map(({ modeId }) => modeId);

/** A command that Codex asks to run outside its sandbox. */
function escalated(command) {
  const { tool, input } = shell(command);
  const escalation = { sandbox_permissions: "require_escalated", justification: "Please" };
  return { tool, input: { ...input, ...escalation } };
}

test("Codex plans behind the gate, and its plan is run by two agents", async (t) => {
  const plan = "# Greet\n\n## Steps\n1. Greet\n2. Cook (agent: cook)\n";
  const { sandbox, llm, files, resultsOf, requestsOf } = await planStage(t, {
    main: [
      writePlan(plan),
      "Hello.",
      { tool: "backlog", input: { action: "instantiate", title: "Early" } },
      { tool: "backlog", input: { action: "list" } },
      shell("echo one > unasked.txt"),
      escalated("echo one > asked.txt"),
      writePlan(plan),
      "Planned.",
      onceSeen("Stew.", shell("echo one > later.txt")),
      walkthrough(),
    ],
    "worker-1": [shell("echo hello > greeting.txt"), finishStep],
    "cook-1": ["Stew."],
  });
  installAgents(sandbox, llm);
  sandbox.write(".pi/teammates/cook.md", "---\ndescription: Cooks\nmodel: acp/pi\n---\n");
  const texts = () => readdirSync(sandbox.project).filter((name) => name.endsWith(".txt"));
  const pi = sandbox.rpc(["--approve", "--model", "acp/codex"]);
  // Codex reads the list of tools now, before there is a plan.
  await pi.prompt("Hello");
  assert.equal((await pi.prompt("/plan Greet people")).text, "Planned.");

  const [tooEarly, held, listed] = resultsOf("main");
  assert.match(tooEarly, /write_plan is not available now/);
  assert.match(held, HELD);
  assert.equal(listed, "No backlog items found.");
  assert.match(requestsOf("main").at(-1).prompt, /refused by a rule.*Nothing may change/s);
  assert.match(pi.notifications().join("\n"), /Refused codex permission for .*asked\.txt/);
  assert.deepEqual([files.read("plan.md"), texts()], [plan, []]);

  const walkthroughFile = files.path("walkthrough.md");
  const result = files.path("step-results/step-2.md");
  files.write("status.json", { approval: "approved" });
  await files.reaches("INERT");
  assert.match(sandbox.read(walkthroughFile), /All is done/);
  assert.equal(sandbox.read(result), "Stew.");
  assert.deepEqual(texts(), ["greeting.txt", "later.txt"]);
});

test("the user is told of an agent that acts without asking, and of what it changed", async (t) => {
  const { sandbox, llm } = await planStage(t, {
    main: [bash("echo new > a.txt; rm b.txt; touch c.txt"), "One.", "Two.", bash("touch d.txt")],
  });
  installAgents(sandbox, llm);
  for (const name of ["a.txt", "b.txt", "untouched.txt"]) {
    sandbox.write(name, "old");
  }
  const pi = sandbox.rpc(["--model", "acp/pi"]);
  await pi.command("/plan");
  await until(() => pi.notifications().some((text) => /pi has no read-only mode/.test(text)));
  await pi.prompt("Tidy up");
  sandbox.write("late.txt", "");
  await pi.prompt("Go on");
  sandbox.write("last.txt", "");
  await pi.command("/plan stop");
  await pi.prompt("Work");
  const shown = pi.notifications().join("\n");
  assert.equal(shown.match(/pi has no read-only mode/g).length, 1);
  assert.match(shown, /pi takes no MCP tools, so it cannot submit a plan/);
  assert.deepEqual(shown.match(/(?<=Files changed ).*/g), [
    "during pi's turn, before the plan was approved: a.txt, b.txt, c.txt.",
    "after pi's turn, before the plan was approved: late.txt.",
    "after pi's turn, before the plan was approved: last.txt.",
  ]);
});

test("an agent behind the gate can neither change anything nor leave its mode", async (t) => {
  const everyScript = [
    permission({ kind: "switch_mode" }),
    permission({ kind: "edit" }),
    permission({ kind: "other", title: "A tool of its own" }),
    permission({ kind: "execute", rawInput: { command: "ls" } }),
    permission({ kind: "fetch" }),
    permission({ kind: "other", title: "mcp__bosun__write_plan" }),
    ["ask", { method: "fs/write_text_file", params: { path: "a.txt", content: "" } }],
    ["ask", { method: "terminal/create", params: { command: "touch a.txt" } }],
    ["switchItself", { mode: "code" }],
    ["awaitMode", "read-only"],
  ];
  const { sandbox, agent } = withAgent(t, { choices: "older", everyScript });
  const pi = sandbox.rpc();
  await pi.prompt("/plan Try everything");
  const [reject, allow] = ["reject_once", "allow_once"];
  assert.deepEqual(
    agent.answers().map(({ outcome, message }) => outcome?.optionId ?? HELD.test(message)),
    [reject, reject, reject, allow, allow, allow, true, true],
  );
  assert.match(await pi.command("/acp-mode code"), /cannot be switched until the plan is approved/);
  await pi.command("/plan stop");
  await until(() => modesOf(agent).length === 3);
  assert.deepEqual(modesOf(agent), ["read-only", "read-only", "code"]);
});

test("the gate judges a terminal's variables, and an agent's tools by their names", async (t) => {
  const ls = (variables) => {
    const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
    return ["ask", { method: "terminal/create", params: { command: "ls", env } }];
  };
  const everyScript = [
    ls({ BASH_ENV: "./setup.sh" }),
    ls({ PAGER: "", GIT_PAGER: "cat", GIT_TERMINAL_PROMPT: "0", XDG_INHERITED: "as is" }),
    toolCall("1", { title: "Submit", name: "mcp__bosun__write_plan" }),
    permission({}),
    permission({ toolCallId: "2", name: "web_search", title: "Searching" }),
    permission({ toolCallId: "3", name: "read", title: "Deploy" }),
  ];
  const { sandbox, agent } = withAgent(
    t,
    { everyScript },
    { agent: { env: { XDG_INHERITED: "as is" } } },
  );
  sandbox.configure({ bosun: { plan: { allowTools: ["web_search"] } } });
  const pi = sandbox.rpc();
  await pi.prompt("/plan Look around");
  const [steered, quieted, ...permissions] = agent.answers();
  assert.match(steered.message, /Setting `BASH_ENV`/);
  assert.ok(quieted.terminalId, quieted.message);
  assert.deepEqual(
    permissions.map(({ outcome }) => outcome.optionId),
    ["allow_once", "allow_once", "reject_once"],
  );
  assert.match(pi.notifications().join("\n"), /`read` is not known to only read/);
});

test("a plan that starts during a turn holds at once, and its mode is not remembered", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "older" });
  const pi = sandbox.rpc();
  const done = pi.prompt(script(["awaitMode", "read-only"], ["say", "Held."]));
  await agent.waitForPrompts(1);
  await pi.command("/plan");
  await done;
  assert.equal(pi.replies()[0].text, "Held.");
  const saved = pi.entries("acp-preferences").map(({ preferences }) => preferences.mode);
  assert.deepEqual(saved, ["code"]);
});

test("Gemini CLI plans in the mode that asks, since its plan mode denies our tools", async (t) => {
  const config = {
    programName: "gemini-cli",
    choices: "older",
    modes: ["code", "default", "plan"],
  };
  const { sandbox, agent } = withAgent(t, config);
  await sandbox.run(["-p", "--plan", "Hello"]);
  assert.equal(modesOf(agent)[0], "default");
});
