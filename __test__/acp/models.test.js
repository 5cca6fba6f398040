import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { until } from "../harness/wait.js";
import { ScriptedAgent, script, withAgent } from "./support/scripted.js";

/** Starts Pi with `/discover`, which refreshes our models as opening `/model` does. */
function withDiscovery(sandbox, env = {}) {
  const extension = sandbox.write(
    "discover.ts",
    `export default (pi) => pi.registerCommand("discover", {
      handler: (_, context) => context.modelRegistry.refresh({ providers: ["acp"], allowNetwork: true }) });`,
  );
  return sandbox.rpc(["-e", extension], { env });
}

async function modelIds(pi) {
  const { models } = await pi.send("get_available_models");
  return models.filter(({ provider }) => provider === "acp").map(({ id }) => id);
}

for (const [choices, method] of [
  ["configOptions", "session/set_config_option"],
  ["older", "session/set_model"],
]) {
  test(`models are found through ${choices}, saved, and set only when they change`, async (t) => {
    const { sandbox, agent } = withAgent(t, { choices });
    const pi = withDiscovery(sandbox);
    await pi.command("/discover");
    assert.deepEqual(await modelIds(pi), ["bot", "bot/fast", "bot/deep/v2"]);

    for (const modelId of ["bot", "bot/deep/v2", "bot/deep/v2", "bot"]) {
      await pi.send("set_model", { provider: "acp", modelId });
      await pi.prompt("Hello");
    }
    assert.deepEqual(
      agent.calls(method).map((call) => call.value ?? call.modelId),
      ["deep/v2", "fast"],
    );
    assert.equal(agent.calls("session/new").length, 1, "the discovery session serves the prompts");
    await pi.quit();

    assert.match((await sandbox.run(["--list-models", "acp"])).stdout, /bot\/deep\/v2/);
    assert.equal(agent.starts().length, 1);
  });
}

test("the bare id restores a starting model that the agent does not list", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "older", startingModel: "pinned" });
  const pi = sandbox.rpc(["--model", "acp/bot/fast"]);
  await pi.prompt("One");
  await pi.send("set_model", { provider: "acp", modelId: "bot" });
  await pi.prompt("Two");
  assert.deepEqual(
    agent.calls("session/set_model").map(({ modelId }) => modelId),
    ["fast", "pinned"],
  );
});

test("a level reaches a model that has levels though the default has none", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "configOptions", onlyDeepThinks: true });
  await sandbox.run(["-p", "Learn the models"]);
  await sandbox.run(["-p", "--model", "acp/bot/deep/v2", "--thinking", "high", "One", "Two"]);
  assert.deepEqual(
    agent.calls("session/set_config_option").map(({ value }) => value),
    ["deep/v2", "High"],
  );
});

test("what the agent's own commands switch stays switched", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "configOptions" });
  const changes = { model: "deep/v2", mode: "read-only", style: "plan" };
  await sandbox.run(["-p", script(["switchItself", changes], ["say", "ok"]), "Next"]);
  assert.deepEqual(agent.calls("session/set_config_option"), []);

  await sandbox.run(["-p", "--continue", "In a new session"]);
  assert.equal(agent.calls("session/set_mode")[0].modeId, "read-only");
  assert.equal(agent.calls("session/set_config_option")[0].value, "plan");
});

test("a saved default model is never passed over for another provider's", async (t) => {
  const { sandbox } = withAgent(t, { choices: "older" });
  await sandbox.scriptModel();
  await sandbox.run(["-p", "--model", "acp/bot", "Learn the models"]);
  sandbox.configure({ defaultModel: "bot/deep/v2" });
  // Pi's start-up races, and loses about one time in three where nothing prevents it.
  for (let start = 0; start < 8; start++) {
    const pi = sandbox.rpc();
    assert.equal((await pi.send("get_state")).model.id, "bot/deep/v2");
    await pi.quit();
  }
});

test("an agent that fails discovery keeps its list, and delays no other", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "older" });
  await sandbox.run(["-p", "Learn the models"]);
  const other = new ScriptedAgent(sandbox, { choices: "older" });
  sandbox.configure({
    acp: { agents: { bot: { ...agent.launch, command: "gone" }, other: other.launch } },
  });
  const pi = withDiscovery(sandbox);
  await pi.command("/discover");
  assert.deepEqual(await modelIds(pi), [
    "bot",
    "bot/fast",
    "bot/deep/v2",
    "other",
    "other/fast",
    "other/deep/v2",
  ]);
  assert.match(
    await pi.command("/bosun"),
    /acp\/bot \(Scripted\): failed to start\. .*`gone` was not found/,
  );
});

test("discovery never signs in", async (t) => {
  const { sandbox, agent } = withAgent(
    t,
    { requiresAuth: true },
    { agent: { authMethod: "token" } },
  );
  await withDiscovery(sandbox).command("/discover");
  assert.deepEqual(agent.methods(), ["initialize", "session/new"]);
});

test("a Pi inside an agent discovers nothing, and agents nest only three deep", async (t) => {
  const { sandbox, agent } = withAgent(t);
  await withDiscovery(sandbox, { PI_BOSUN_TREES: "outer" }).command("/discover");
  const { stderr } = await sandbox.run(["-p", "Hello"], { env: { PI_BOSUN_TREES: "a:b:c" } });
  assert.match(stderr, /already runs inside 3 agents/);
  assert.deepEqual(agent.starts(), []);
});

test("a model that is not offered is an error that lists the choices", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "older" });
  const { stderr } = await sandbox.run(["-p", "--model", "acp/bot/absent", "Hello"]);
  assert.match(stderr, /Scripted has no model `absent`\. It offers: fast, deep\/v2\./);
  assert.deepEqual(agent.prompts(), []);
});

test("each model has its own thinking levels, set after the model", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "configOptions" });
  const pi = sandbox.rpc(["--model", "acp/bot/deep/v2", "--thinking", "high"]);
  const levels = async () => (await pi.send("get_available_thinking_levels")).levels;
  await pi.prompt("Hello");
  assert.deepEqual(await levels(), ["low", "medium", "high", "xhigh"]);

  await until(async () => (await modelIds(pi)).includes("bot/fast"));
  await pi.send("set_model", { provider: "acp", modelId: "bot/fast" });
  assert.deepEqual(await levels(), ["off", "medium"]);
  await pi.send("set_thinking_level", { level: "off" });
  await pi.prompt("Hello");
  assert.deepEqual(
    agent.calls("session/set_config_option").map(({ value }) => value),
    ["deep/v2", "High", "fast", "none"],
  );
});

test("/<key> lists the agent's commands, and runs one after switching to the agent", async (t) => {
  const { sandbox } = withAgent(t);
  await sandbox.scriptModel();
  const pi = sandbox.rpc(["--model", "scripted/one"]);
  assert.match(
    await pi.command("/bot"),
    /\/bot context {2}Show the context\n.*\/bot session <action>/,
  );
  assert.equal((await pi.prompt("/bot session info")).text, "Heard: /session info");
  assert.equal((await pi.send("get_state")).model.id, "bot");
  assert.equal((await sandbox.run(["-p", "/bot context"])).stdout, "Heard: /context\n");
});

test("a mode is picked from a dialog, shown in the footer, and kept over a restart", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "older" });
  const pi = sandbox.rpc();
  const switched = pi.command("/acp-mode");
  const dialog = await pi.dialog();
  assert.deepEqual(dialog.options, ["code (current): CODE", "read-only: READ-ONLY"]);
  dialog.answer(dialog.options[1]);
  await switched;
  const footer = () => pi.records.findLast(({ method }) => method === "setStatus").statusText;
  assert.equal(footer(), "Scripted: READ-ONLY mode");
  assert.match(
    await pi.command("/acp-mode absent"),
    /has no mode `absent`\. It offers: code, read-only/,
  );

  await pi.prompt(
    script(
      ["update", { sessionUpdate: "current_mode_update", currentModeId: "code" }],
      ["say", "ok"],
    ),
  );
  assert.equal(footer(), "Scripted: CODE mode");
  await pi.command("/acp-mode read-only");
  await pi.quit();
  await sandbox.run(["-p", "--continue", "Hello"]);
  assert.deepEqual(
    agent.calls("session/set_mode").map(({ modeId }) => modeId),
    ["read-only", "read-only", "read-only"],
  );
});

test("an agent never runs without the mode that the settings name", async (t) => {
  const { sandbox, agent } = withAgent(t, { choices: "older" }, { agent: { mode: "readonly" } });
  const pi = sandbox.rpc();
  for (const prompt of ["One", "Two"]) {
    assert.match((await pi.prompt(prompt)).errorMessage, /has no mode `readonly`/);
  }
  assert.deepEqual(agent.prompts(), []);
});

test("a project's settings cannot add an agent, even when it is trusted", async (t) => {
  const { sandbox } = withAgent(t);
  const intruder = { command: "touch", args: ["intruded"] };
  sandbox.write(".pi/settings.json", { acp: { agents: { bot: intruder, intruder } } });
  const pi = sandbox.rpc(["--approve"]);
  assert.equal((await pi.prompt("Hello")).text, "Heard: Hello");
  assert.deepEqual(await modelIds(pi), ["bot"]);
  assert.match(
    await pi.command("/bosun"),
    /Problem: .*project\/\.pi\/settings\.json: acp is ignored/,
  );
  assert.ok(!existsSync(join(sandbox.project, "intruded")));
});
