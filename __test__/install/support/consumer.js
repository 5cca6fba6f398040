// What someone outside this checkout does with the package.

import assert from "node:assert/strict";
import { exec } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { ScriptedAgent } from "../../acp/support/scripted.js";
import { modules } from "../../harness/sandbox.js";

/** Makes `source` the one package of the sandbox's Pi. */
export async function install(sandbox, source, env) {
  sandbox.configure({ packages: [] });
  const { code, stderr } = await sandbox.run(["install", source], {
    env: { ...env, PI_OFFLINE: undefined },
  });
  assert.equal(code, 0, stderr);
  // A build that fails does not fail the install.
  assert.doesNotMatch(stderr, /^pi-bosun: /m);
  sandbox.configure(JSON.parse(sandbox.read(join(sandbox.agentDir, "settings.json"))));
}

/** Runs a line in the system's shell, and returns its output. */
export async function shell(sandbox, line, env) {
  const options = { cwd: sandbox.project, env: { ...sandbox.env, ...env } };
  return (await promisify(exec)(line, options)).stdout;
}

/** Takes Rust off the sandbox's PATH, and leaves whatever shares a folder with it. */
export function hideRust(sandbox) {
  const isRust = (name) => /^(cargo|rust)/.test(name);
  const withoutRust = (folder) => {
    const names = readdirSync(folder);
    if (!names.some(isRust)) {
      return folder;
    }
    const copy = mkdtempSync(join(sandbox.root, "bin-"));
    for (const name of names.filter((name) => !isRust(name))) {
      symlinkSync(join(folder, name), join(copy, name));
    }
    return copy;
  };
  const folders = sandbox.env.PATH.split(delimiter).filter(existsSync);
  sandbox.env.PATH = folders.map(withoutRust).join(delimiter);
}

/** Gets the `pi-bosun` command in the way that `/bosun` tells, and uses it. */
export async function checkCommand(sandbox) {
  const pi = sandbox.rpc();
  const [advice] = (await pi.command("/bosun")).match(/npm install .*/);
  await pi.quit();

  const prefix = join(sandbox.root, "global");
  const bin = process.platform === "win32" ? prefix : join(prefix, "bin");
  const env = { npm_config_prefix: prefix, PATH: [bin, sandbox.env.PATH].join(delimiter) };
  await shell(sandbox, advice, env);
  await shell(sandbox, 'pi-bosun backlog add "From the shell"', env);
  assert.match(await shell(sandbox, "pi-bosun backlog list", env), /From the shell/);
}

/** Compiles and runs a program against the pi-bosun in the project's `node_modules`. */
export async function checkLibrary(sandbox) {
  sandbox.write("package.json", { type: "module" });
  sandbox.write(
    "api.ts",
    `import { AcpClient } from "pi-bosun";
    await using client = await AcpClient.start(${JSON.stringify(new ScriptedAgent(sandbox).launch)});
    for await (const update of (await client.newSession()).prompt("Hello")) {
      if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
        console.log(update.content.text);
      }
    }`,
  );
  sandbox.write(
    "sdk.ts",
    `import { PipaBaseFeature, PipaEvent, type PipaPayload } from "pi-bosun/sdk";
    class Audit extends PipaBaseFeature {
      @PipaEvent("doc_created")
      record(doc: PipaPayload<"doc_created">): number {
        // @ts-expect-error A title is text.
        return doc.title;
      }
    }
    console.log(Object.getPrototypeOf(Audit).name);`,
  );
  const compile = (...args) =>
    sandbox.runNode([
      join(modules, "typescript/bin/tsc"),
      ...["--strict", "--module", "nodenext", "--target", "esnext", ...args],
    ]);
  const clean = { stdout: "", stderr: "", code: 0 };
  assert.deepEqual(await compile("api.ts"), clean);
  // The SDK's types mention Pi's, which this project does not have.
  assert.deepEqual(await compile("--skipLibCheck", "--experimentalDecorators", "sdk.ts"), clean);

  assert.deepEqual(await sandbox.runNode(["api.js"]), { ...clean, stdout: "Heard: Hello\n" });
  assert.deepEqual(await sandbox.runNode(["sdk.js"]), { ...clean, stdout: "PipaBaseFeature\n" });
}
