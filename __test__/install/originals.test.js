// The originals are stand-ins, which have the real names and register what would clash with us.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { packageRoot, Sandbox } from "../harness/sandbox.js";

const ORIGINALS = {
  acp: ["pi-acp-provider", ""],
  broker: ["@zetaloop/chappie", 'pi.registerFlag("chappie", { type: "boolean" })'],
  team: ["@aelinrezende/pipa-core", ""],
  plan: ["pi-context-optimizer", 'pi.registerCommand("plan", { handler() {} })'],
  gadgets: ["@yceachan/pi-gadget", 'pi.registerCommand("gadgets", { handler() {} })'],
};

function writePackage(sandbox, folder, manifest, code = "") {
  const pi = { extensions: ["index.ts"] };
  sandbox.write(join(folder, "package.json"), { version: "1.0.0", pi, ...manifest });
  sandbox.write(join(folder, "index.ts"), `export default (pi) => { ${code} };`);
  return folder;
}

/** What Pi says as it starts, and the parts that do not run. */
async function start(sandbox, args) {
  const pi = sandbox.rpc(args);
  const { commands } = await pi.send("get_commands");
  const messages = pi.notifications();
  const report = await pi.command("/bosun");
  await pi.quit();
  assert.deepEqual(
    commands.filter(({ name }) => /:\d$/.test(name)),
    [],
  );
  return { messages, off: report.match(/^\w+(?=\n {2}Not running)/gm) ?? [] };
}

for (const [part, [name, code]] of Object.entries(ORIGINALS)) {
  test(`beside ${name}, Pi starts with one message, and without the ${part} part`, async (t) => {
    const sandbox = new Sandbox(t);
    writePackage(sandbox, join(sandbox.agentDir, "npm/node_modules", name), { name }, code);
    sandbox.configure({ packages: [packageRoot, `npm:${name}`] });
    const guide = join(packageRoot, "docs/moving.md");
    assert.deepEqual(await start(sandbox), {
      messages: [
        `pi-bosun: the ${part} part is off, as it replaces ${name}, which Pi also loads. To switch, run \`pi remove npm:${name}\`. See ${guide}.`,
      ],
      off: [part],
    });
  });
}

test("the command in the message switches over", async (t) => {
  const sandbox = new Sandbox(t);
  const [name, code] = ORIGINALS.broker;
  await sandbox.run([
    "install",
    writePackage(sandbox, join(sandbox.root, "clone"), { name }, code),
  ]);
  const { messages } = await start(sandbox);
  await sandbox.run(messages[0].match(/`pi (.*)`/)[1].split(" "));
  assert.deepEqual(await start(sandbox), { messages: [], off: [] });
});

test("an original counts only where Pi loads it", async (t) => {
  const sandbox = new Sandbox(t);
  const original = writePackage(sandbox, join(sandbox.root, "plan"), { name: ORIGINALS.plan[0] });
  sandbox.configure({ packages: [packageRoot, { source: original, extensions: [] }] });
  writePackage(sandbox, ".pi/extensions/pipa", { dependencies: { [ORIGINALS.team[0]]: "*" } });
  assert.deepEqual((await start(sandbox)).off, []);

  const { messages, off } = await start(sandbox, ["--approve", "-e", original]);
  assert.deepEqual(off, ["team", "plan"]);
  assert.match(messages.join("\n"), /leave out `-e .*\n.* its line in \S+pipa\/package\.json/);
});

test("an original that `pi config` has switched off does not count, and one given as a file does", async (t) => {
  const sandbox = new Sandbox(t);
  const [name, code] = ORIGINALS.broker;
  const original = writePackage(sandbox, join(sandbox.root, "chappie"), { name }, code);
  writePackage(sandbox, join(sandbox.agentDir, "extensions/pipa"), { name: ORIGINALS.team[0] });
  sandbox.configure({
    packages: [packageRoot, { source: original, extensions: ["-index.ts"] }],
    extensions: ["-extensions/pipa/index.ts"],
  });
  assert.deepEqual((await start(sandbox)).off, []);
  assert.deepEqual((await start(sandbox, ["-e", join(original, "index.ts")])).off, ["broker"]);
});
