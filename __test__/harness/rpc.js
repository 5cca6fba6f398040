import assert from "node:assert/strict";
import { once } from "node:events";
import { until } from "./wait.js";

const DIALOGS = ["select", "confirm", "input", "editor"];

/** Drives `pi --mode rpc`. */
export class RpcPi {
  /** Every record that Pi has written. */
  records = [];
  stderr = "";
  #lastId = 0;
  #shownDialogs = new Set();

  constructor(child) {
    this.child = child;
    this.exited = once(child, "exit");
    child.stderr.on("data", (data) => {
      this.stderr += data;
    });
    // Not readline, which also splits at U+2028.
    let pieces = [];
    child.stdout.setEncoding("utf8").on("data", (data) => {
      const [first, ...others] = data.split("\n");
      pieces.push(first);
      for (const next of others) {
        this.records.push(JSON.parse(pieces.join("")));
        pieces = [next];
      }
    });
  }

  /** Waits for a record that `matches`, at or after index `from`. */
  waitFor(matches, from = 0) {
    const describe = () =>
      `${matches}\n${JSON.stringify(this.records.slice(-5)).slice(-3000)}\n${this.stderr}`;
    return until(() => this.records.slice(from).find(matches), describe);
  }

  /** Sends a command that must succeed, and returns its data. */
  async send(type, fields = {}) {
    const id = `command-${++this.#lastId}`;
    this.#write({ id, type, ...fields });
    const response = await this.waitFor((record) => record.type === "response" && record.id === id);
    assert.ok(response.success, `${type} failed: ${response.error}`);
    return response.data;
  }

  /** Sends a prompt, waits until Pi is idle again, and returns the last reply. */
  async prompt(message, fields = {}) {
    const from = this.records.length;
    await this.send("prompt", { message, ...fields });
    await this.waitFor((record) => record.type === "agent_settled", from);
    return this.replies().at(-1);
  }

  /** Waits until neither the main agent nor any teammate is running. */
  idle() {
    return until(async () => {
      const { commands } = await this.send("get_commands");
      const team = commands.some(({ name }) => name === "team") ? await this.command("/team") : "";
      return !team.includes("[running]") && !(await this.send("get_state")).isStreaming;
    });
  }

  /** Has the model call a tool, and returns the result. The model's script must be `obeyPrompt`. */
  async callTool(tool, input) {
    const from = this.records.length;
    await this.prompt(JSON.stringify({ tool, input }));
    const { result, isError } = await this.waitFor(
      (record) => record.type === "tool_execution_end",
      from,
    );
    return {
      text: result.content.map((block) => block.text).join(""),
      details: result.details,
      isError,
    };
  }

  /** Runs a slash command, and returns what it showed. */
  async command(message) {
    const before = this.notifications().length;
    await this.send("prompt", { message });
    return this.notifications().slice(before).join("\n");
  }

  /** Every assistant message so far, with its `text` joined. */
  replies() {
    return this.records
      .filter((record) => record.type === "message_end" && record.message.role === "assistant")
      .map(({ message }) => ({
        ...message,
        text: message.content.map((block) => block.text ?? "").join(""),
      }));
  }

  notifications() {
    return this.records
      .filter((record) => record.method === "notify")
      .map((record) => record.message);
  }

  /** The data of each custom entry of one type. */
  entries(customType) {
    return this.records
      .filter(
        (record) => record.type === "entry_appended" && record.entry.customType === customType,
      )
      .map((record) => record.entry.data);
  }

  /** Waits for the next dialog. Its `answer` dismisses it when given nothing. */
  async dialog() {
    const dialog = await this.waitFor(
      (record) => DIALOGS.includes(record.method) && !this.#shownDialogs.has(record),
    );
    this.#shownDialogs.add(dialog);
    const answer = (value) =>
      this.#write({
        type: "extension_ui_response",
        id: dialog.id,
        [dialog.method === "confirm" ? "confirmed" : "value"]: value,
        cancelled: value === undefined,
      });
    return { ...dialog, answer };
  }

  async quit() {
    this.child.stdin.end();
    await this.exited;
  }

  #write(record) {
    this.child.stdin.write(`${JSON.stringify(record)}\n`);
  }
}
