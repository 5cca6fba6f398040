import assert from "node:assert/strict";

import { once } from "node:events";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { withAgent } from "./acp/support/scripted.js";
import { pack, run } from "./harness/pack.js";
import { modules, packageRoot } from "./harness/sandbox.js";

async function installAndPrompt(sandbox, source, env) {
  sandbox.configure({ packages: [] });
  const installed = await sandbox.run(["install", source], {
    env: { ...env, PI_OFFLINE: undefined },
  });
  assert.equal(installed.code, 0, installed.stderr);
  const { stdout, stderr } = await sandbox.run(["-p", "Hello"]);
  assert.equal(stdout, "Heard: Hello\n", stderr + installed.stderr);
}

test("the tarball installs in Pi with no toolchain, under npm's strictest script policy", async (t) => {
  const { sandbox } = withAgent(t);
  // With an empty home, cargo has nothing to build from.
  const env = { npm_config_strict_allow_scripts: "true", CARGO_HOME: join(sandbox.root, "absent") };
  await installAndPrompt(sandbox, `npm:pi-bosun@file:${await pack(sandbox)}`, env);
});

test("the tarball imports and type-checks in a project that has no Pi", async (t) => {
  const { sandbox, agent } = withAgent(t);
  sandbox.write("package.json", { type: "module" });
  await run(sandbox.project, "npm", "install", "--offline", await pack(sandbox));
  assert.ok(!existsSync(join(sandbox.project, "node_modules/@earendil-works")));

  sandbox.write(
    "main.ts",
    `import { AcpClient } from "pi-bosun";
    await using client = await AcpClient.start(${JSON.stringify(agent.launch)});
    for await (const update of (await client.newSession()).prompt("Hello")) {
      if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
        console.log(update.content.text);
      }
    }`,
  );
  await run(
    sandbox.project,
    join(modules, ".bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "esnext",
    "main.ts",
  );
  assert.equal(await run(sandbox.project, process.execPath, "main.js"), "Heard: Hello\n");
  assert.match(await run(sandbox.project, "node_modules/.bin/pi-bosun", "--help"), /broker/);
});

test("a git URL installs in Pi with cargo and Node alone", async (t) => {
  const { sandbox } = withAgent(t);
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

  await installAndPrompt(sandbox, `http://127.0.0.1:${server.address().port}/owner/pi-bosun.git`, {
    CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    CARGO_NET_OFFLINE: "true",
    // Optimising would take minutes, and changes nothing that this test is about.
    CARGO_PROFILE_RELEASE_OPT_LEVEL: "0",
    CARGO_PROFILE_RELEASE_LTO: "off",
    CARGO_PROFILE_RELEASE_CODEGEN_UNITS: "16",
    // Kept between runs for its dependencies, and apart from the build that is under test.
    CARGO_TARGET_DIR: join(packageRoot, "target/git-install"),
  });
  const clone = join(sandbox.agentDir, "git/127.0.0.1/owner/pi-bosun");
  assert.match(readFileSync(join(clone, "package.json"), "utf8"), /"name": "pi-bosun"/);
  assert.ok(!existsSync(join(clone, "node_modules/typescript")));
});
