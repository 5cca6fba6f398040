import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { realAgents } from "./acp/support/real-agents.js";
import { Broker } from "./broker/support/broker.js";
import { packageRoot, piCli, Sandbox } from "./harness/sandbox.js";

function example(page, language) {
  const text = readFileSync(join(packageRoot, page), "utf8");
  return text.match(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s"))[1];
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
  assert.match(await pi.command("/bosun"), /broker\n {2}A broker is running\.\n.*paired with a$/);
  assert.equal(broker.stderr, "");
});

test("the example in docs/api.md runs", async (t) => {
  const sandbox = await withCodex(t);
  mkdirSync(join(sandbox.project, "node_modules"));
  symlinkSync(packageRoot, join(sandbox.project, "node_modules/pi-bosun"));
  const program = sandbox.write("example.mjs", example("docs/api.md", "js"));
  const { stdout } = await promisify(execFile)(process.execPath, [program], {
    cwd: sandbox.project,
    env: sandbox.env,
  });
  assert.equal(stdout, "Fixed.\nend_turn\n");
  assert.equal(sandbox.read("notes.txt"), "the\n");
});
