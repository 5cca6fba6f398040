import assert from "node:assert/strict";
import { test } from "node:test";
import { hasGlibc } from "../../js/addon/platform.js";
import { piCliIn, Sandbox } from "../harness/sandbox.js";
import { checkCommand } from "./support/consumer.js";
import { checkEveryPart } from "./support/every-part.js";
import { installBun, installPi, OLDEST_PI } from "./support/hosts.js";

const TOO_OLD_PI = "1.6.0";

test("every part runs on the oldest Pi that we name", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.piCli = piCliIn(installPi(OLDEST_PI));
  assert.equal((await sandbox.run(["--version"])).stdout.trim(), OLDEST_PI);
  await checkEveryPart(sandbox);
});

test("an older Pi gives one message, and works as it would without us", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.piCli = piCliIn(installPi(TOO_OLD_PI));
  const llm = await sandbox.scriptModel();
  const message = `pi-bosun is off, as it needs Pi ${OLDEST_PI} or later and this is ${TOO_OLD_PI}. Run \`pi update\`.`;
  assert.deepEqual(await sandbox.run(["-p", "Hello"]), {
    stdout: "Scripted answer.\n",
    stderr: `${message}\n`,
    code: 0,
  });
  assert.ok(!llm.requests[0].tools.includes("backlog"));

  const pi = sandbox.rpc();
  const report = await pi.command("/bosun");
  assert.deepEqual(pi.notifications().slice(0, -1), [message]);
  assert.ok(report.includes(`Problem: ${message}`));
});

test("every part runs under Bun", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.runtime = installBun();
  await checkEveryPart(sandbox);
  assert.match((await sandbox.cli(["backlog", "list"])).stdout, /Greet people/);
});

test("the command runs from a local install", (t) => checkCommand(new Sandbox(t)));

test("glibc is told from musl by the names that systems give them", () => {
  const glibc = ["/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib64/libc-2.28.so"];
  const musl = ["/lib/ld-musl-x86_64.so.1", "/usr/lib/x86_64-linux-musl/libc.so"];
  assert.deepEqual([...glibc, ...musl].filter(hasGlibc), glibc);
});
