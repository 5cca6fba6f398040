// The release workflow runs this file on each platform, with TEST_TARBALL set.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pack } from "../harness/pack.js";
import { Sandbox } from "../harness/sandbox.js";
import { checkCommand, checkLibrary, hideRust, install, shell } from "./support/consumer.js";
import { checkEveryPart } from "./support/every-part.js";

test("the tarball, with no Rust", async (t) => {
  const sandbox = new Sandbox(t);
  const tarball = resolve(process.env.TEST_TARBALL ?? (await pack(sandbox)));
  hideRust(sandbox);
  await assert.rejects(shell(sandbox, "cargo --version"));
  await install(sandbox, `npm:pi-bosun@file:${tarball}`, { npm_config_ignore_scripts: "true" });

  await t.test("every part runs in Pi", () => checkEveryPart(sandbox));
  await t.test("the command runs", () => checkCommand(sandbox));
  await t.test("it is a library for a project that has no Pi, and forbids scripts", async (t) => {
    const consumer = new Sandbox(t);
    hideRust(consumer);
    consumer.write("package.json", {});
    await shell(consumer, `npm install "${tarball}"`, { npm_config_strict_allow_scripts: "true" });
    assert.ok(!existsSync(join(consumer.project, "node_modules/@earendil-works")));
    await checkLibrary(consumer);
    assert.match(await shell(consumer, "npx pi-bosun --help"), /broker/);
  });
});
