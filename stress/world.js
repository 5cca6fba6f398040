// The project that a run works in, with its LLM, agents and broker.

import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BacklogRepository } from "pi-bosun";
import { installAgents } from "../__test__/acp/support/real-agents.js";
import { Broker } from "../__test__/broker/support/broker.js";
import { Sandbox } from "../__test__/harness/sandbox.js";
import { isAlive } from "../__test__/harness/wait.js";
import { Brain } from "./brain.js";
import { Disk } from "./disk.js";
import { Ledger } from "./ledger.js";
import { processesIn, signal } from "./processes.js";
import { PI_MODEL } from "./seat.js";

export class World {
  piStarts = 0;
  ledger = new Ledger(this);
  brain = new Brain((mark) => {
    if (this.ledger.reportedWork().includes(mark)) {
      this.report.fail("twice", `a teammate began ${mark}, which was handed in already`);
    }
  });
  #broker;

  /** Each Pi in it also loads `extensions`. */
  static async open(context, report, extensions = []) {
    const world = new World(context, report, extensions);
    await world.#furnish();
    return world;
  }

  constructor(context, report, extensions) {
    this.report = report;
    this.extensions = extensions;
    /** Holds the disk, and what no fault may touch. */
    this.folder = realpathSync(mkdtempSync(join(tmpdir(), "bosun-stress-")));
    const mountPoint = join(this.folder, "disk");
    mkdirSync(mountPoint);
    this.disk = Disk.mount(mountPoint);
    process.once("exit", () => this.#demolish());
    this.sandbox = new Sandbox(context, mountPoint);
    this.shellLog = this.sandbox.write(join(this.folder, "shell.log"), "");
  }

  /** The official client on a broker, which is started again if it has died. */
  async broker() {
    const current = this.#broker;
    const broker = await current?.catch(() => undefined);
    if (this.#broker === current && !(broker && isAlive(broker.pid))) {
      this.#broker = Broker.start(this.sandbox);
    }
    return this.#broker;
  }

  async closeBroker() {
    const broker = await this.#broker?.catch(() => undefined);
    await broker?.client.close();
  }

  /** Also after Ctrl+C, when processes may be stopped and folders frozen. */
  #demolish() {
    for (const { pid } of processesIn(this.folder)) {
      signal(pid, "SIGKILL");
    }
    this.disk?.unmount();
    rmSync(this.folder, { recursive: true, maxRetries: 5 });
  }

  async #furnish() {
    const { sandbox } = this;
    const llm = await sandbox.scriptModel((request) => {
      // Thousands of histories would slow the run down.
      llm.requests.fill(undefined);
      return this.brain.answer(request);
    });
    // How Codex takes faults in its own files is not ours to test.
    const codexHome = join(this.folder, "codex-home");
    mkdirSync(codexHome);
    symlinkSync(codexHome, join(sandbox.root, "codex-home"));
    installAgents(sandbox, llm);
    sandbox.env.TMPDIR = this.folder;
    sandbox.configure({
      retry: { enabled: false },
      bosun: {
        broker: { deadlineMs: 5000 },
        plan: { isolation: "worktree", retryDelayMs: 100 },
        team: { defaultModel: PI_MODEL },
      },
    });
    sandbox.write(".pi/teammates/codex.md", "---\ndescription: Codex\nmodel: acp/codex\n---\n");
    await using backlog = new BacklogRepository({ cwd: sandbox.project });
    /** The backlog item that every seat appends to. */
    this.sharedCode = (await backlog.add({ title: "Shared by all seats" })).code;
    sandbox.git(["init"]);
    sandbox.git(["add", "."]);
    sandbox.git(["commit", "-m", "Start"]);
  }
}
