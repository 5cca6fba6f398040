// The steps that installing and building are made of. They run on any Node from 20 on, with no
// packages, since they are what installs the packages.

import { spawnSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { binaryName, currentPlatform } from "../js/addon/platform.js";

export const root = fileURLToPath(new URL("..", import.meta.url));

/**
 * Builds the release addon into native/.
 * @param {NodeJS.ProcessEnv} [env]
 */
export function buildAddon(env = {}) {
  const args = ["build", "--release", "--locked", "--message-format=json-render-diagnostics"];
  const messages = run("cargo", args, env).trim().split("\n");
  const artifact = messages
    .map((line) => JSON.parse(line))
    .findLast((message) => message.target?.kind.includes("cdylib"));

  const binary = join(root, "native", binaryName(currentPlatform()));
  // Writing over a library in place would crash any Pi that has it loaded.
  const staged = `${binary}.${process.pid}`;
  mkdirSync(join(root, "native"), { recursive: true });
  copyFileSync(artifact.filenames[0], staged);
  renameSync(staged, binary);
}

/** Compiles the TypeScript: as one bundle for Pi, and as modules for plain Node. */
export function buildShim() {
  const options = ["--bundle", "--platform=node", "--packages=external", "--keep-names"];
  // With these, `import()` and `import.meta.url` use what the function below provides.
  options.push("--supported:dynamic-import=false", "--define:import.meta.url=bundleUrl");
  const code = runTool("esbuild", "esbuild", ["js/pi/parts.ts", ...options]);
  const bundle = `"use strict";
const bundleUrl = require("node:url").pathToFileURL(__filename).href;
module.exports = (require) => {\nconst module = {};\n${code}return module.exports;\n};\n`;
  mkdirSync(join(root, "dist/pi"), { recursive: true });
  writeFileSync(join(root, "dist/pi/parts.cjs"), bundle);

  runTool("typescript", "tsc", ["--project", "tsconfig.build.json"]);
  chmodSync(join(root, "dist/cli/main.js"), 0o755);
}

/**
 * Returns npm's stdout.
 * @param {string[]} args
 */
export function npm(args) {
  // npm is a .cmd file on Windows, which only a shell starts. No argument here needs quoting.
  return process.platform === "win32" ? run("cmd", ["/c", "npm", ...args]) : run("npm", args);
}

/**
 * Runs the program of a devDependency. npm fetches it where those are not installed.
 * @param {string} name
 * @param {string} program
 * @param {string[]} args
 */
function runTool(name, program, args) {
  const { devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return npm([
    "exec",
    "--yes",
    `--package=${name}@${devDependencies[name]}`,
    "--",
    program,
    ...args,
  ]);
}

/**
 * Runs `steps`, and ends the script with one plain message if they fail.
 * @param {() => void} steps
 * @param {number} [failureCode]
 */
export function runScript(steps, failureCode = 1) {
  try {
    steps();
  } catch (error) {
    console.error(`pi-bosun: ${error instanceof Error ? error.message : error}`);
    process.exit(failureCode);
  }
}

/**
 * Returns a program's stdout. Ours stays clean, for `npm start -- -p` and `npm pack --json`.
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
function run(command, args, env = {}) {
  const { error, status, stdout } = spawnSync(command, args, {
    cwd: root,
    env: { ...process.env, ...env },
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (error) {
    const hint = command === "cargo" ? " Install Rust from https://rustup.rs." : "";
    throw new Error(`could not run ${command} (${error.message}).${hint}`);
  }
  if (status !== 0) {
    throw new Error(`${command} ${args[0]} failed.${command === "cargo" ? "" : `\n${stdout}`}`);
  }
  return stdout;
}
