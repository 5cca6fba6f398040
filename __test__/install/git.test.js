import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { run } from "../harness/pack.js";
import { packageRoot, Sandbox } from "../harness/sandbox.js";
import { checkCommand, checkLibrary, install, shell } from "./support/consumer.js";
import { checkEveryPart } from "./support/every-part.js";

/**
 * A release build takes minutes, and optimising is not what this test is about. This environment's
 * cargo builds for debugging, on the dependencies that `cargo test` has compiled.
 */
async function quickCargo(sandbox) {
  const cargo = (await shell(sandbox, "command -v cargo")).trim();
  const wrapper = sandbox.write(
    join(sandbox.root, "bin/cargo"),
    `#!/bin/sh\n[ "$1 $2" = "build --release" ] && shift 2 && exec "${cargo}" build "$@"`,
  );
  chmodSync(wrapper, 0o755);
  return {
    PATH: [dirname(wrapper), sandbox.env.PATH].join(delimiter),
    CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    CARGO_NET_OFFLINE: "true",
    CARGO_TARGET_DIR: join(packageRoot, "target"),
  };
}

/** The install fetches the bundler and the compiler, so it gets the developer's registry and cache. */
async function onlineNpm() {
  const setting = async (key) => (await run(packageRoot, "npm", "config", "get", key)).trim();
  return {
    npm_config_offline: undefined,
    npm_config_prefer_offline: "true",
    npm_config_registry: await setting("registry"),
    npm_config_cache: await setting("cache"),
    npm_config_userconfig: await setting("userconfig"),
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  };
}

test("a git URL installs in Pi with cargo and Node alone", async (t) => {
  const sandbox = new Sandbox(t);
  const repository = join(sandbox.root, "repository");
  const files = await run(
    packageRoot,
    "git",
    "ls-files",
    "--cached",
    "--others",
    "--exclude-standard",
  );
  for (const file of files
    .split("\n")
    .filter((file) => file && existsSync(join(packageRoot, file)))) {
    cpSync(join(packageRoot, file), join(repository, file));
  }
  const git = (...args) =>
    run(repository, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args);
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "--message", "Snapshot");
  await git("update-server-info");

  // Git's plain HTTP protocol needs only the files.
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname.replace(
      "/owner/pi-bosun.git",
      ".git",
    );
    const content = await readFile(join(repository, path)).catch(() => undefined);
    response.writeHead(content ? 200 : 404).end(content);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  sandbox.onClose(() => server.close());

  await install(sandbox, `http://127.0.0.1:${server.address().port}/owner/pi-bosun.git`, {
    ...(await quickCargo(sandbox)),
    ...(await onlineNpm()),
  });
  const clone = join(sandbox.agentDir, "git/127.0.0.1/owner/pi-bosun");
  assert.ok(!existsSync(join(clone, "node_modules/typescript")));

  await t.test("every part runs", () => checkEveryPart(sandbox));
  await t.test("the command runs", () => checkCommand(sandbox));
  await t.test("the library imports and type-checks", async (t) => {
    // As `npm install <folder>` would, less its second build.
    const consumer = new Sandbox(t);
    mkdirSync(join(consumer.project, "node_modules"));
    symlinkSync(clone, join(consumer.project, "node_modules/pi-bosun"));
    await checkLibrary(consumer);
  });
});
