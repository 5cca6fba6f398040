import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { version } from "pi-bosun";
import { binaryName, currentPlatform } from "../js/addon/platform.js";
import { packageRoot, Sandbox } from "./harness/sandbox.js";

const binary = `native/${binaryName(currentPlatform())}`;

test("with nothing configured, Pi gains our tools and is otherwise as it would be without us", async (t) => {
  const sandbox = new Sandbox(t);
  const llm = await sandbox.scriptModel();
  const installed = await sandbox.run(["-p", "Hello"]);
  sandbox.configure({ packages: [] });
  assert.deepEqual(installed, await sandbox.run(["-p", "Hello"]));
  assert.equal(installed.stdout, "Scripted answer.\n");
  const [withUs, withoutUs] = llm.requests;
  assert.equal(withUs.history, withoutUs.history);
  assert.deepEqual(withUs.tools, [
    ...withoutUs.tools,
    "docs",
    "backlog",
    "todo",
    "task",
    "teammates",
    "pi-cite-wslpath",
  ]);
  assert.deepEqual(readdirSync(sandbox.project), []);
});

test("/bosun says that no agent is configured, or that the part is off", async (t) => {
  const sandbox = new Sandbox(t);
  const pi = sandbox.rpc();
  const report = await pi.command("/bosun");
  assert.ok(report.startsWith(`pi-bosun ${version}\n\nacp\n  No agents configured.`), report);
  assert.equal(pi.notifications().length, 1);

  sandbox.configure({ packages: [{ source: packageRoot, extensions: ["!js/extensions/acp.ts"] }] });
  assert.match(await sandbox.rpc().command("/bosun"), /acp\n {2}Switched off/);
});

test("a bad setting is named at the start, in /bosun, and when Pi exits over it", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.configure({ acp: { agents: { bot: { command: "bot", args: "--acp" } } } });
  const problem = `${join(sandbox.agentDir, "settings.json")}: acp.agents.bot.args must be a list of strings`;
  const pi = sandbox.rpc();
  assert.ok((await pi.command("/bosun")).includes(`Problem: ${problem}`));
  assert.equal(pi.notifications()[0], `pi-bosun: ${problem}`);
  assert.ok((await sandbox.run(["-p", "--model", "acp/bot", "Hello"])).stderr.includes(problem));
});

const brokenInstalls = {
  missing: [() => {}, /has no native addon for/],
  damaged: [
    (copy, sandbox) => sandbox.write(join(copy, binary), "junk"),
    /could not load its native addon/,
  ],
  mismatched: [
    (copy, sandbox) => {
      cpSync(join(packageRoot, binary), join(copy, binary));
      const manifest = JSON.parse(readFileSync(join(copy, "package.json"), "utf8"));
      sandbox.write(join(copy, "package.json"), { ...manifest, version: "99.0.0" });
    },
    /99\.0\.0 found the native addon of version/,
  ],
};
for (const [name, [spoil, cause]] of Object.entries(brokenInstalls)) {
  test(`a ${name} binary gives one message with the fix, and Pi still works`, async (t) => {
    const sandbox = new Sandbox(t);
    await sandbox.scriptModel();
    const copy = join(sandbox.root, "copy");
    for (const path of ["package.json", "js"]) {
      cpSync(join(packageRoot, path), join(copy, path), { recursive: true });
    }
    spoil(copy, sandbox);
    sandbox.configure({ packages: [copy] });

    const { stdout, stderr, code } = await sandbox.run(["-p", "Hello"]);
    assert.deepEqual({ stdout, code }, { stdout: "Scripted answer.\n", code: 0 });
    assert.match(stderr, cause);
    assert.equal(stderr.trim().split("\n").length, 1);
    assert.ok(stderr.includes(`\`npm run build\` in ${copy}`));
    assert.match(await sandbox.rpc().command("/bosun"), cause);
  });
}

test("loading starts no thread", { skip: process.platform !== "linux" && "it reads /proc" }, () => {
  const program = `
    const threads = () => require("node:fs").readdirSync("/proc/self/task").length;
    const before = threads();
    new (require("./${binary}").NativeAcpProvider)("absent.json", () => {}).status();
    process.stdout.write(String(threads() - before));`;
  assert.equal(
    execFileSync(process.execPath, ["-e", program], { cwd: packageRoot, encoding: "utf8" }),
    "0",
  );
});
