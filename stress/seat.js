// One user's Pi, which is started again on the same session whenever it has died.

import { join } from "node:path";
import { RpcPi } from "../__test__/harness/rpc.js";
import { packageRoot, piCli } from "../__test__/harness/sandbox.js";
import { until } from "../__test__/harness/wait.js";

export const PI_MODEL = "scripted/one";

/** Pi's RPC mode, whose waits end when it dies. */
class MortalPi extends RpcPi {
  get isDead() {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  async waitFor(matches, from = 0) {
    const found = await until(
      () => this.records.slice(from).find(matches) ?? this.isDead,
      () => `${matches}\n${JSON.stringify(this.records.slice(-3)).slice(-1000)}`,
    );
    if (found === true) {
      throw new Error("Pi has died.");
    }
    return found;
  }
}

export class Seat {
  /** The teammates that it has started and is yet to hear from, each as `{ name, since }`. */
  awaited = [];
  #world;
  #args;

  /** `gadget` is the one that this seat alone switches. */
  constructor(world, name, { gadget, sessionsParent = world.folder }) {
    const extensions = [join(packageRoot, "__test__/harness/probe.ts"), ...world.extensions];
    this.name = name;
    this.gadget = gadget;
    this.#world = world;
    this.#args = [
      ...[piCli, "--mode", "rpc", "--approve", "--model", PI_MODEL],
      ...["--continue", "--session-dir", join(sessionsParent, name)],
      ...extensions.flatMap((path) => ["-e", path]),
    ];
  }

  /** Starts Pi unless it runs. */
  async revive() {
    if (this.pi?.isDead === false) {
      return;
    }
    const pi = new MortalPi(this.#world.sandbox.spawnNode(this.#args));
    // A write may race a kill.
    pi.child.stdin.on("error", () => {});
    pi.child.once("exit", (code, signal) => {
      if (!pi.child.killed && !(pi.isQuitting && code === 0)) {
        const detail = `${this.name} ended with ${signal ?? code}: ${pi.stderr.slice(-2000)}`;
        this.#world.report.fail("crash", detail);
      }
    });
    this.pi = pi;
    this.#world.piStarts++;
    await this.state();
  }

  state() {
    return this.pi.send("get_state");
  }

  async use(model) {
    const [provider, modelId] = model.split("/");
    await this.pi.send("set_model", { provider, modelId });
  }

  /** Has `model` make a tool call, whose answer must match `success`. */
  async call(model, call, success) {
    await this.use(model);
    const from = this.pi.records.length;
    const heard = await this.#world.brain.order(call, (order) => this.#prompt(order));
    // Pi does not run an ACP agent's calls, and the model is not told of one that ends the run.
    const ended = this.pi.records
      .slice(from)
      .find(({ type, toolName }) => type === "tool_execution_end" && toolName === call.tool);
    const answer = heard ?? ended?.result.content[0].text;
    if (!success.test(answer ?? "")) {
      const said = this.pi.replies().at(-1)?.errorMessage ?? this.pi.notifications().at(-1);
      throw new Error(answer ?? `No answer. ${said}`);
    }
    return answer;
  }

  /** A prompt that asks for nothing. It resumes a team that is paused. */
  async nudge() {
    await this.use(PI_MODEL);
    await this.#prompt("Go on.");
  }

  async newSession() {
    this.awaited = [];
    await this.pi.send("new_session");
  }

  async kill() {
    this.pi.child.kill("SIGKILL");
    await this.pi.exited;
  }

  async quit() {
    this.pi.isQuitting = true;
    this.pi.child.stdin.end();
    await until(() => this.pi.isDead);
  }

  async #prompt(message) {
    // A teammate's mail may start a turn at any moment.
    await this.pi.send("prompt", { message, streamingBehavior: "followUp" });
    await until(async () => !(await this.state()).isStreaming);
  }
}
