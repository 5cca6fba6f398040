import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { packageRoot } from "./sandbox.js";

/** Runs a program in the developer's own environment, and returns its output. */
export async function run(cwd, command, ...args) {
  return (await promisify(execFile)(command, args, { cwd })).stdout;
}

/** Without scripts, since the tests run on the build that `prepack` would make again. */
export async function pack(sandbox) {
  const args = ["pack", "--json", "--ignore-scripts", "--pack-destination", sandbox.root];
  return join(sandbox.root, JSON.parse(await run(packageRoot, "npm", ...args))[0].filename);
}
