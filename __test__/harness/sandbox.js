import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { RpcPi } from "./rpc.js";
import { ScriptedLlm } from "./scripted-llm.js";
import { TerminalPi } from "./terminal.js";

export const packageRoot = resolve(import.meta.dirname, "../..");
export const modules = join(packageRoot, "node_modules");
export const bosunCli = join(packageRoot, "dist/cli/main.js");
/** The `node_modules` that has the Pi under test. `npm run test:oldest-pi` names another. */
const piModules = process.env.TEST_PI_MODULES ?? modules;
export const piCli = piCliIn(piModules);

/** Without these, Windows starts no program and opens no socket. */
const WINDOWS_VARIABLES = ["ComSpec", "PATHEXT", "ProgramFiles", "SystemRoot", "TEMP"];

export function piCliIn(folder) {
  return join(folder, "@earendil-works/pi-coding-agent/dist/bundle/cli.js");
}

/** A scratch home and project in which real Pi runs with this package installed. */
export class Sandbox {
  /** The Pi that it runs, and what runs that. */
  piCli = piCli;
  runtime = process.execPath;
  #cleanups = [];
  #settings = {
    packages: [packageRoot],
    quietStartup: true,
    lastChangelogVersion: "999.0.0",
    // Pi 1.9 opens with an animation, which takes the first keys.
    radiusIntroShown: true,
  };

  /** `test` is a node:test context, or anything else with an `after` method. */
  constructor(test, parentFolder = tmpdir()) {
    this.root = realpathSync(mkdtempSync(join(parentFolder, "bosun-test-")));
    this.home = join(this.root, "home");
    this.agentDir = join(this.home, ".pi/agent");
    this.project = join(this.root, "project");
    mkdirSync(this.project);
    // Nothing is inherited, so that no key of the developer's can reach a real service.
    this.env = {
      HOME: this.home,
      PATH: [dirname(process.execPath), join(modules, ".bin"), process.env.PATH].join(delimiter),
      TMPDIR: tmpdir(),
      LANG: "C.UTF-8",
      PI_OFFLINE: "1",
      npm_config_offline: "true",
    };
    if (process.platform === "win32") {
      const needed = WINDOWS_VARIABLES.map((name) => [name, process.env[name]]);
      Object.assign(this.env, Object.fromEntries(needed), { USERPROFILE: this.home });
    }
    this.configure({});
    test.after(() => this.#close());
  }

  /** Adds top-level keys to the user's settings. */
  configure(settings) {
    Object.assign(this.#settings, settings);
    this.write(join(this.agentDir, "settings.json"), this.#settings);
  }

  /** Writes text, or anything else as JSON. A relative path is in the project. */
  write(path, content) {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content, null, 2));
    return file;
  }

  /** Writes an extension that composes one SDK feature, whose class has this `body`. */
  writeFeature(body) {
    const sdk = JSON.stringify(join(packageRoot, "js/sdk/index.ts"));
    const source = `import * as sdk from ${sdk};
      export default (pi) => sdk.applyFeatures(pi, [class extends sdk.PipaBaseFeature { ${body} }]);`;
    return this.write(join(this.root, "feature.ts"), source);
  }

  read(path) {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  /** Cleanups run last to first. */
  onClose(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  /** Runs `check` once everything has stopped, while the files are still there. */
  checkAtClose(check) {
    this.#cleanups.push(check);
  }

  /** Starts an LLM that answers with `script`, and gives it to Pi as `scripted/one` and `two`. */
  async scriptModel(script) {
    const llm = await ScriptedLlm.start(script);
    this.onClose(() => llm.close());
    this.write(join(this.agentDir, "models.json"), llm.piModels());
    return llm;
  }

  /** Runs git in the project, or in `cwd`, and returns its output. */
  git(args, cwd = this.project) {
    const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    return execFileSync("git", [...author, ...args], {
      cwd,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  /** Starts Pi with piped streams. */
  spawnPi(args, options) {
    return this.spawnNode([this.piCli, ...args], options);
  }

  spawnNode(args, { env, cwd = this.project } = {}) {
    const child = spawn(this.runtime, args, { cwd, env: { ...this.env, ...env } });
    const exited = once(child, "exit");
    this.onClose(async () => {
      child.kill();
      if (process.platform !== "win32") {
        // A test may have stopped it.
        child.kill("SIGCONT");
      }
      await exited;
    });
    return child;
  }

  /** Runs Pi to its end, as in `pi -p …` or `pi install …`. */
  run(args, options) {
    return this.runNode([this.piCli, ...args], options);
  }

  /** Runs the `pi-bosun` command to its end. */
  cli(args, options) {
    return this.runNode([bosunCli, ...args], options);
  }

  async runNode(args, options) {
    const child = this.spawnNode(args, options);
    child.stdin.end(options?.input);
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "exit"),
    ]);
    return { stdout, stderr, code };
  }

  rpc(args = [], options = {}) {
    return new RpcPi(this.spawnPi(["--mode", "rpc", ...args], options));
  }

  /** Starts Pi's TUI in a tmux server of its own. */
  async terminal(args = []) {
    const terminal = new TerminalPi(this, [this.runtime, this.piCli, ...args]);
    this.onClose(() => terminal.close());
    await terminal.waitFor(/%\/\d/);
    return terminal;
  }

  async #close() {
    try {
      for (const cleanup of this.#cleanups) {
        await cleanup();
      }
    } finally {
      rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}

/** Runs `work` with something like a test's context, and cleans up after it. */
export async function withCleanup(work) {
  const cleanups = [];
  try {
    await work({ after: (cleanup) => cleanups.push(cleanup) });
  } finally {
    await Promise.all(cleanups.map((cleanup) => cleanup()));
  }
}
