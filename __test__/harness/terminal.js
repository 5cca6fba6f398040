import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { isAlive, until } from "./wait.js";

/** For the `skip` option of tests that need a terminal. */
export const withoutTmux = spawnSync("tmux", ["-V"]).error ? "tmux is not installed" : false;

/** Drives Pi's TUI in tmux. */
export class TerminalPi {
  #sandbox;

  constructor(sandbox, command) {
    this.#sandbox = sandbox;
    this.#tmux("new-session", "-d", "-x", "100", "-y", "50", "-c", sandbox.project, ...command);
    this.pid = Number(this.#tmux("display-message", "-p", "#{pane_pid}"));
  }

  /** The text on the screen. With `-e`, its escape sequences too. */
  screen(...flags) {
    return this.#tmux("capture-pane", "-p", ...flags);
  }

  /** Waits until the screen matches, and returns it. */
  waitFor(pattern) {
    const matching = () => [this.screen()].find((screen) => pattern.test(screen));
    return until(matching, () => `${pattern} on\n${this.screen()}`);
  }

  /** Presses keys by their tmux names, such as `Escape` and `C-o`. */
  press(...keys) {
    this.#tmux("send-keys", ...keys);
  }

  type(text) {
    this.#tmux("send-keys", "-l", "--", text);
  }

  /** Pastes, which opens no completion list, and presses Enter. */
  submit(text) {
    this.#tmux("set-buffer", "--", text);
    this.#tmux("paste-buffer", "-p");
    this.press("Enter");
  }

  async close() {
    if (isAlive(this.pid)) {
      this.#tmux("kill-server");
    }
    await until(() => !isAlive(this.pid));
  }

  #tmux(...args) {
    const { root, env } = this.#sandbox;
    const server = ["-S", join(root, "tmux"), "-f", "/dev/null", "-u"];
    return execFileSync("tmux", [...server, ...args], { env, encoding: "utf8" });
  }
}
