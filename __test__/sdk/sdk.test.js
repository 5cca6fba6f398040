import assert from "node:assert/strict";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyFeatures, PipaBaseFeature, PipaException, pipa } from "pi-bosun/sdk";
import { pack, run } from "../harness/pack.js";
import { modules, packageRoot, Sandbox } from "../harness/sandbox.js";
import { obeyPrompt } from "../harness/scripted-llm.js";

test("an extension that depends on the packed package", async (t) => {
  const workshop = new Sandbox(t);
  const shop = workshop.project;
  cpSync(join(import.meta.dirname, "shop"), shop, { recursive: true });
  workshop.write("package.json", {
    name: "shop",
    type: "module",
    pi: { extensions: ["./index.ts"] },
  });
  await run(shop, "npm", "install", "--offline", await pack(workshop));

  const installs = {
    alone: [shop],
    "before us": [shop, packageRoot],
    "after us": [packageRoot, shop],
  };
  for (const [name, packages] of Object.entries(installs)) {
    await t.test(`works ${name}, with one of each tool, command and event`, async (t) => {
      const sandbox = new Sandbox(t);
      sandbox.configure({ packages, bosun: { team: { tasks: { maxVisible: 7 } } } });
      const llm = await sandbox.scriptModel(obeyPrompt);
      const pi = sandbox.rpc();
      const order = await pi.callTool("order", { product: "rope" });
      assert.deepEqual(JSON.parse(order.text), { stock: 2, orders: ["rope"], sharesCatalog: true });
      await pi.callTool("backlog", { action: "instantiate", title: "Restock" });
      assert.equal((await pi.callTool("bash", { command: "true" })).text, "The shop has no shell.");
      assert.deepEqual((await pi.command("/log")).split("\n"), [
        "start 1 main true 7",
        "order with an id of 10",
        "created Order of rope",
        "created Restock",
      ]);
      assert.equal(llm.requests[0].tools.filter((tool) => tool === "docs").length, 1);
      const { commands } = await pi.send("get_commands");
      assert.deepEqual(
        commands.map(({ name }) => name).filter((name) => name.startsWith("backlog")),
        ["backlog"],
      );

      await pi.send("new_session");
      await pi.callTool("docs", { action: "instantiate", title: "Again" });
      assert.equal(await pi.command("/log"), "start 2 main true 7\ncreated Again");
      assert.deepEqual(
        pi.records.filter((record) => record.type === "extension_error"),
        [],
      );
    });
  }

  await t.test("imports in plain Node with no Pi", async () => {
    const program = 'console.log(typeof (await import("pi-bosun/sdk")).DocsFeature)';
    assert.equal(
      await run(shop, process.execPath, "--input-type=module", "-e", program),
      "function\n",
    );
  });

  await t.test("type-checks, with its own events in the map", async () => {
    mkdirSync(join(shop, "node_modules/@earendil-works"));
    for (const name of ["@earendil-works/pi-coding-agent", "@types"]) {
      symlinkSync(join(modules, name), join(shop, "node_modules", name));
    }
    const flags = [
      "--noEmit",
      "--strict",
      "--skipLibCheck",
      "--experimentalDecorators",
      "--module",
      "nodenext",
    ];
    const check = () =>
      run(shop, join(modules, ".bin/tsc"), ...flags, "index.ts").catch((error) => error.stdout);
    assert.equal(await check(), "");
    workshop.write(
      "index.ts",
      workshop.read("index.ts").replace('"order_placed", { id }', '"order_placed", { id: 1 }'),
    );
    assert.match(await check(), /'number' is not assignable to type 'string'/);
  });
});

test("a feature that fails is named, and the others still run", async (t) => {
  const sandbox = new Sandbox(t);
  const extension = sandbox.write(
    "broken.ts",
    `import * as sdk from ${JSON.stringify(join(packageRoot, "js/sdk/index.ts"))};
    class Needy extends sdk.PipaBaseFeature { initialize() { new sdk.BacklogHub(this.pipa); } }
    export default (pi) => sdk.applyFeatures(pi, [Needy, sdk.DocsFeature]);`,
  );
  sandbox.configure({ packages: [] });
  const pi = sandbox.rpc(["-e", extension]);
  const { error } = await pi.waitFor((record) => record.type === "extension_error");
  assert.match(error, /^Needy: BacklogHub needs "backlog", which no feature has provided/);
  assert.equal(await pi.command("/docs"), "No documents found.");
});

test("misuse outside a session is a clear error", async () => {
  assert.throws(pipa, PipaException);
  await assert.rejects(
    applyFeatures({}, [PipaBaseFeature, undefined]),
    /takes classes, and was given undefined/,
  );
});
