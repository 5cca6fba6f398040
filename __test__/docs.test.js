import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { realAgents } from "./acp/support/real-agents.js";
import { Broker } from "./broker/support/broker.js";
import { bosunCli, packageRoot, piCli, Sandbox } from "./harness/sandbox.js";
import { obeyPrompt } from "./harness/scripted-llm.js";
import { until } from "./harness/wait.js";
import { finishStep, planning, planStage, walkthrough, writePlan } from "./plan/support/plan.js";

function example(page, language, index = 0) {
  const text = readFileSync(join(packageRoot, page), "utf8");
  return [...text.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))][index][1];
}

/** Runs the first shell example of a page, and returns its output. */
async function runCommands(sandbox, page) {
  const script = example(page, "sh").replace(/^pi-bosun/gm, `"${bosunCli}"`);
  const options = { cwd: sandbox.project, env: sandbox.env };
  return (await promisify(execFile)("sh", ["-ec", script], options)).stdout;
}

/** Makes the package a dependency of the project. */
function link(sandbox) {
  mkdirSync(join(sandbox.project, "node_modules"));
  symlinkSync(packageRoot, join(sandbox.project, "node_modules/pi-bosun"));
}

/** A sandbox in which plain `codex-acp` is the real one, with an LLM that fixes the typo. */
async function withCodex(t) {
  const sandbox = new Sandbox(t);
  const codex = realAgents["codex-acp"];
  const llm = await sandbox.scriptModel(({ hasToolResult }) =>
    hasToolResult ? { text: "Fixed." } : codex.shell("echo the > notes.txt"),
  );
  const { HOME, ...env } = codex.install(sandbox, llm).env;
  Object.assign(sandbox.env, env, { CODEX_HOME: join(HOME, ".codex") });
  sandbox.write("notes.txt", "teh\n");
  return sandbox;
}

test("the README's steps install the package and edit a file", async (t) => {
  const sandbox = await withCodex(t);
  sandbox.configure({ packages: [], ...JSON.parse(example("README.md", "json")) });
  await sandbox.run(["install", "."], { cwd: packageRoot });
  const { stdout, stderr } = await sandbox.run([
    "-p",
    "--model",
    "acp/codex",
    "Fix the typo in notes.txt",
  ]);
  assert.equal(stdout, "Fixed.\n", stderr);
  assert.equal(sandbox.read("notes.txt"), "the\n");
});

test("the settings in docs/acp.md are valid, and Codex has the mode that they name", async (t) => {
  const sandbox = await withCodex(t);
  sandbox.configure(JSON.parse(example("docs/acp.md", "json")));
  const pi = sandbox.rpc(["--model", "acp/codex"]);
  assert.match(await pi.command("/codex"), /^Commands of Codex/);
  const report = await pi.command("/bosun");
  assert.match(report, /acp\/codex \(Codex\): running.*acp\/gemini.*Permissions: asked/s);
});

test("the command and settings in docs/broker.md work", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.configure(JSON.parse(example("docs/broker.md", "json")));
  const argsOf = (text) => text.match(/\bpi (.*)/)[1].split(" ");
  const broker = await Broker.start(sandbox, {
    args: [piCli, ...argsOf(example("docs/broker.md", "yaml"))],
  });
  const pi = sandbox.rpc(argsOf(example("docs/broker.md", "sh")));
  await pi.send("prompt", { message: "Task" });
  assert.deepEqual((await broker.chat("a")("init")).inputs, ["Task"]);
  assert.match(await pi.command("/bosun"), /broker\n {2}A broker is running\.\n.*paired with a\n/);
  assert.equal(broker.stderr, "");
});

test("the examples in docs/api.md run", async (t) => {
  const sandbox = await withCodex(t);
  link(sandbox);
  const outputOf = async (index) =>
    (await sandbox.runNode([sandbox.write("example.mjs", example("docs/api.md", "js", index))]))
      .stdout;
  assert.equal(await outputOf(0), "Fixed.\nend_turn\n");
  assert.equal(sandbox.read("notes.txt"), "the\n");
  assert.equal(await outputOf(1), "[ 'Write the migration' ]\n");
  assert.equal(await outputOf(2), "The plan was rejected. Add a test\n");
});

test("the commands and the document in docs/project.md work", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write(".pi/docs/example.md", example("docs/project.md", "md"));
  const stdout = await runCommands(sandbox, "docs/project.md");
  assert.equal(stdout.match(/Fix the login timeout/g).length, 3);
  assert.match(stdout, /Published 2 documents.*✓ docs: 2 documents/s);
});

test("the extension in docs/sdk.md runs", async (t) => {
  const sandbox = new Sandbox(t);
  link(sandbox);
  await sandbox.scriptModel(obeyPrompt);
  const pi = sandbox.rpc(["-e", sandbox.write("audit.ts", example("docs/sdk.md", "ts"))]);
  await pi.callTool("docs", { action: "instantiate", title: "Audited" });
  await until(() => existsSync(join(sandbox.project, "audit.json")));
  assert.equal(JSON.parse(sandbox.read("audit.json")).items[0].title, "Audited");
});

test("the role and the settings in docs/team.md are valid", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.configure(JSON.parse(example("docs/team.md", "json")));
  sandbox.write(".pi/teammates/tester.md", example("docs/team.md", "md"));
  await sandbox.scriptModel(obeyPrompt);
  const pi = sandbox.rpc(["--approve", "--team"]);
  assert.match(
    (await pi.callTool("teammates", { action: "list" })).text,
    /\ntester: Writes.*code$/,
  );
  assert.ok(!(await pi.callTool("bash", { command: "touch x && rm x" })).isError);
  assert.deepEqual(pi.notifications(), []);
});

test("the plan, the settings and the commands in docs/plan.md work", async (t) => {
  const main = [writePlan(example("docs/plan.md", "md")), walkthrough()];
  const steps = { "scout-1": [finishStep], "worker-1": [finishStep], "worker-2": [finishStep] };
  const { sandbox, files, sees } = await planStage(t, { main, ...steps });
  sandbox.configure(JSON.parse(example("docs/plan.md", "json")));
  sandbox.write("package.json", { scripts: { test: "touch checked" } });
  const pi = await planning(sandbox);
  assert.match(await runCommands(sandbox, "docs/plan.md"), /Wire it in.*The plan is running/s);
  await files.reaches("INERT", { done: 3 });
  await sees("worker-2", "keep the old route working");
  assert.deepEqual([sandbox.read("checked"), pi.notifications()], ["", []]);
});

test("the configuration and the commands in docs/gadgets.md work", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write(".pi/pi-gadget/config.json", example("docs/gadgets.md", "json"));
  const pi = sandbox.rpc();
  const shown = [];
  for (const command of example("docs/gadgets.md", "text").trim().split("\n")) {
    shown.push(await pi.command(command));
  }
  assert.match(
    shown.join("\n"),
    /wslpath +disabled.*wslpath is enabled in.*pi-exit is disabled in/s,
  );
});

test("the example of file links in docs/api.md prints what its comments say", async (t) => {
  const sandbox = new Sandbox(t);
  link(sandbox);
  const source = example("docs/api.md", "js", 3);
  const { stdout } = await sandbox.runNode([sandbox.write("links.mjs", source)]);
  assert.equal(stdout, source.match(/(?<=; \/\/ ).*\n/g).join(""));
});
