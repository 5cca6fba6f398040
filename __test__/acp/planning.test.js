import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { until } from "../harness/wait.js";
import { bash, stage } from "../team/support/team.js";
import { gateArguments } from "./support/gate.js";
import { installAgents, realAgents } from "./support/real-agents.js";
import { askPermission, script, withAgent } from "./support/scripted.js";

const permission = (call) => askPermission(undefined, undefined, call);
const modesOf = (agent) => agent.calls("session/set_mode").map(({ modeId }) => modeId);

test("Codex is read-only behind the gate, and free again after it", async (t) => {
  const { tool, input } = realAgents["codex-acp"].shell("echo one > asked.txt");
  const asked = {
    tool,
    input: { ...input, sandbox_permissions: "require_escalated", justification: "Please" },
  };
  const { sandbox, llm, resultsOf, requestsOf } = await stage(t, {
    main: [
      "Hello.",
      { tool: "backlog", input: { action: "instantiate", title: "Early" } },
      { tool: "backlog", input: { action: "list" } },
      realAgents["codex-acp"].shell("echo one > unasked.txt"),
      asked,
      "Planned.",
      realAgents["codex-acp"].shell("echo one > later.txt"),
    ],
  });
  installAgents(sandbox, llm);
  const pi = sandbox.rpc([...gateArguments(sandbox), "--model", "acp/codex"]);
  await pi.prompt("Hello");
  await pi.command("/gate");
  assert.equal((await pi.prompt("Plan")).text, "Planned.");
  assert.deepEqual(resultsOf("main").slice(0, 2), ["Held: backlog", "No backlog items found."]);
  assert.match(requestsOf("main").at(-1).prompt, /refused by a rule.*Held: bash/s);
  assert.match(pi.notifications().join("\n"), /Refused codex permission for .*asked\.txt/);
  await pi.command("/gate");
  await pi.prompt("Work");
  assert.deepEqual(
    readdirSync(sandbox.project).filter((name) => name.endsWith(".txt")),
    ["later.txt"],
  );
});

test("the user is told of an agent that acts without asking, and of what it changed", async (t) => {
  const { sandbox, llm } = await stage(t, {
    main: [
      bash("echo new > a.txt; rm b.txt; touch c.txt"),
      "Planned.",
      "Again.",
      bash("touch d.txt"),
    ],
  });
  installAgents(sandbox, llm);
  for (const name of ["a.txt", "b.txt", "untouched.txt"]) {
    sandbox.write(name, "old");
  }
  const pi = sandbox.rpc([...gateArguments(sandbox), "--model", "acp/pi"]);
  await pi.command("/gate");
  await pi.prompt("Plan");
  await pi.prompt("Plan again");
  await pi.command("/gate");
  await pi.prompt("Work");
  const [warning, report, ...others] = pi.notifications();
  assert.match(warning, /pi has no read-only mode/);
  assert.match(report, /before the plan was approved: a\.txt, b\.txt, c\.txt\.$/);
  assert.deepEqual(others, []);
});

test("an agent behind the gate can neither change anything nor leave its mode", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "older" });
  const pi = sandbox.rpc(gateArguments(sandbox));
  await pi.command("/gate");
  await pi.prompt(
    script(
      permission({ kind: "switch_mode" }),
      permission({ kind: "edit" }),
      permission({ kind: "other", title: "A tool of its own" }),
      permission({ kind: "execute", rawInput: { command: "ls" } }),
      permission({ kind: "fetch" }),
      permission({ kind: "other", title: "mcp__bosun__docs" }),
      ["ask", { method: "fs/write_text_file", params: { path: "a.txt", content: "" } }],
      ["ask", { method: "terminal/create", params: { command: "touch a.txt" } }],
      ["switchItself", { mode: "code" }],
      ["awaitMode", "read-only"],
    ),
  );
  const [reject, allow] = ["reject_once", "allow_once"];
  assert.deepEqual(
    agent.answers().map((answer) => answer.message ?? answer.outcome.optionId),
    [reject, reject, reject, allow, allow, allow, "Held: write", "Held: bash"],
  );
  assert.match(await pi.command("/acp-mode code"), /cannot be switched until the plan is approved/);
  await pi.command("/gate");
  await until(() => modesOf(agent).length === 3);
  assert.deepEqual(modesOf(agent), ["read-only", "read-only", "code"]);
});

test("a gate that goes up in a turn holds at once, and its mode is not remembered", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "older", restores: "resume" });
  const pi = sandbox.rpc(gateArguments(sandbox));
  const done = pi.prompt(script(["awaitMode", "read-only"], ["say", "Held."]));
  await agent.waitForPrompts(1);
  await pi.command("/gate");
  assert.equal((await done).text, "Held.");
  assert.deepEqual(
    pi.entries("acp-preferences").map(({ preferences }) => preferences.mode),
    ["code"],
  );
});
