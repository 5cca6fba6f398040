import { join } from "node:path";
import { Sandbox } from "../../harness/sandbox.js";

export const BOTH = ["ReminderCleanerFeature", "ToolResultCompactorFeature"];

/** Real Pi with the pruning `features`, and a model that makes the calls it is handed. */
export class PrunedSession {
  #calls = [];

  static async start(context, features = BOTH) {
    const session = new PrunedSession();
    session.features = features;
    session.sandbox = new Sandbox(context);
    session.sandbox.configure({ packages: [], compaction: { enabled: false } });
    session.llm = await session.sandbox.scriptModel(
      () => session.#calls.shift() ?? { text: "Done." },
    );
    session.open();
    return session;
  }

  open(...args) {
    const extension = join(import.meta.dirname, "hygiene-extension.ts");
    const env = { FEATURES: this.features.join() };
    this.pi = this.sandbox.rpc(["-e", extension, "--model", "scripted/one", ...args], { env });
  }

  /** One run: a turn for each call, and one for the answer. Returns the last request's messages. */
  async run(calls = []) {
    this.#calls = [...calls];
    await this.pi.prompt("Go on.");
    return this.llm.requests.at(-1).body.messages;
  }

  /** Adds a custom message, which is hidden unless `fields` say otherwise. */
  send(content, fields) {
    const message = { customType: "nudge", content, display: false, ...fields };
    return this.pi.command(`/send ${JSON.stringify(message)}`);
  }

  /** Each request as a cache sees it: the tools, and then the messages. */
  prompts() {
    return this.llm.requests.map(({ body }) =>
      [body.tools, ...body.messages].map((part) => JSON.stringify(part)).join("\n"),
    );
  }

  /** The numbers of the requests that do not extend the one before, byte for byte. */
  breaks() {
    return this.prompts().flatMap((prompt, number, all) =>
      prompt.startsWith(all[number - 1] ?? "") ? [] : number,
    );
  }
}

/** A call whose result has `size` characters, and starts with `<label>`. */
export function emit(label, size, fields) {
  return { tool: "emit", input: { label, size, ...fields } };
}
