import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { until } from "../../harness/wait.js";

const PROGRAMS = "Xvfb dbus-daemon dbus-send dunst notify-send openbox xprop xterm".split(" ");

export const missingPrograms = PROGRAMS.filter(
  (program) => spawnSync("sh", ["-c", `command -v ${program}`]).status !== 0,
);

/** An X display and a session bus of a test's own. */
export class Desktop {
  #sandbox;
  #dunstOutput = "";

  /** The variables that lead a program here. */
  env = {};

  static async start(sandbox) {
    const desktop = new Desktop();
    desktop.#sandbox = sandbox;
    // It lists no services, so that the bus starts no daemon by itself.
    const busConfig = sandbox.write(
      "bus.conf",
      `<busconfig>
        <listen>unix:path=${join(sandbox.root, "bus")}</listen>
        <policy context="default">
          <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
        </policy>
      </busconfig>`,
    );
    const [display, bus] = await Promise.all([
      firstLine(desktop.#spawn("Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp")),
      firstLine(desktop.#spawn("dbus-daemon", `--config-file=${busConfig}`, "--print-address")),
    ]);
    desktop.env = { DISPLAY: `:${display}`, DBUS_SESSION_BUS_ADDRESS: bus };
    return desktop;
  }

  async startDunst() {
    const config = this.#sandbox.write("dunstrc", "[global]\nmarkup = full\n");
    const dunst = this.#spawn("dunst", "-print", "-config", config);
    dunst.stdout.setEncoding("utf8").on("data", (data) => {
      this.#dunstOutput += data;
    });
    const listNames = [
      "--print-reply",
      "--dest=org.freedesktop.DBus",
      "/",
      "org.freedesktop.DBus.ListNames",
    ];
    await until(async () => /Notifications/.test(await this.#run("dbus-send", ...listNames)));
    return dunst;
  }

  async startWindowManager() {
    const ready = join(this.#sandbox.root, "openbox-is-ready");
    this.#spawn("openbox", "--startup", `touch ${ready}`);
    await until(() => existsSync(ready));
  }

  /** Opens a window of the class `name`, and waits until it has focus. */
  async focus(name) {
    const window = join(this.#sandbox.root, `${name}.id`);
    this.#spawn("xterm", "-class", name, "-e", "sh", "-c", `echo $WINDOWID >${window}; exec cat`);
    await until(async () => {
      const active = await this.#run("xprop", "-root", "_NET_ACTIVE_WINDOW");
      const id = Number(active.match(/0x\w+/)?.[0]);
      return id > 0 && existsSync(window) && id === Number(this.#sandbox.read(window));
    });
  }

  /** What dunst has received since the last call. A marker of our own shows that nothing is late. */
  async takeToasts() {
    await this.#run("notify-send", "marker");
    await until(
      () => /summary: 'marker'.*\n}\n/s.test(this.#dunstOutput),
      () => this.#dunstOutput,
    );
    const records = this.#dunstOutput.split(/^}\n/m).slice(0, -2);
    this.#dunstOutput = "";
    return records.map((record) => {
      const fields = record.matchAll(/^\t(\w+): (?:'(.*?)'|(.*?))$/gms);
      return Object.fromEntries(Array.from(fields, ([, key, text, word]) => [key, text ?? word]));
    });
  }

  async takeBodies() {
    return (await this.takeToasts()).map((toast) => toast.body);
  }

  async #run(program, ...args) {
    const env = { ...this.#sandbox.env, ...this.env };
    return (await promisify(execFile)(program, args, { env })).stdout;
  }

  #spawn(program, ...args) {
    const env = { ...this.#sandbox.env, ...this.env };
    const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "ignore"] });
    const exited = once(child, "exit");
    this.#sandbox.onClose(async () => {
      child.kill();
      // A test may have stopped it.
      child.kill("SIGCONT");
      await exited;
    });
    return child;
  }
}

async function firstLine(child) {
  let output = "";
  child.stdout.on("data", (data) => {
    output += data;
  });
  await until(
    () => output.includes("\n"),
    () => `${child.spawnfile} to start`,
  );
  return output.trim();
}
