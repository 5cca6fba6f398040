// Putting the plan's messages before the model, in order, and at a moment when Pi can take them.

import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { PlanMessage } from "../../index.d.ts";
import { PLAN_MESSAGE } from "../pi/message-types.ts";

/** Pi refuses the prompt of its command line if a run has begun before it gets to that. */
const FIRST_PROMPT_MS = 250;
/** Pi tells no one when a compaction has been cancelled. */
const RETRY_MS = 100;
/** Other extensions see a prompt first, and may take their time or keep it. */
const START_PATIENCE_MS = 10_000;

export class Messenger {
  /** Whether the session has yet to start, so that Pi may have a prompt of its own to send. */
  isStarting = false;

  readonly #pi: ExtensionAPI;
  readonly #context: ExtensionContext;
  #sent: Promise<unknown> | undefined;
  #isClosed = false;

  constructor(pi: ExtensionAPI, context: ExtensionContext) {
    this.#pi = pi;
    this.#context = context;
    pi.on("session_shutdown", () => {
      this.#isClosed = true;
    });
  }

  tell({ text, summary, wake }: PlanMessage): void {
    const message = {
      customType: PLAN_MESSAGE,
      content: text,
      display: true,
      details: { summary },
    };
    // A chat may be waiting, and hears only what starts a run.
    const wakes = wake || this.#context.model?.provider === "chappie";
    const triggerTurn = wakes && (this.#context.hasUI || !this.isStarting) ? true : undefined;
    const delay = triggerTurn && this.isStarting ? FIRST_PROMPT_MS : 0;
    this.#enqueue(() => this.#pi.sendMessage(message, { triggerTurn }), delay);
  }

  /** Sends `prompt` as the user's. `guidance` is for a run that is under way, and has had none. */
  ask(prompt: string, guidance: () => Promise<string | undefined>): void {
    this.#enqueue(async () => {
      const wasIdle = this.#context.isIdle();
      const content = wasIdle ? undefined : await guidance();
      if (content) {
        this.#pi.sendMessage({ customType: PLAN_MESSAGE, content, display: false });
      }
      if (prompt) {
        const { model, modelRegistry } = this.#context;
        const canStart = wasIdle && model !== undefined && modelRegistry.hasConfiguredAuth(model);
        const started = canStart && this.#next("agent_start", START_PATIENCE_MS);
        this.#pi.sendUserMessage(prompt, { deliverAs: "steer" });
        await started;
      }
    });
  }

  /** Resolves once all is sent, and the model has no more to do. */
  async settled(): Promise<void> {
    do {
      await this.#sent;
      await setImmediate();
      if (!this.#context.isIdle()) {
        await this.#next("agent_settled", RETRY_MS);
      }
    } while (this.#sent || !this.#context.isIdle());
  }

  #enqueue(send: () => unknown, delay = 0): void {
    const sendInTurn = async (earlier: Promise<unknown> | undefined): Promise<void> => {
      if (earlier || delay > 0) {
        await Promise.all([earlier, sleep(delay)]);
      }
      // Busy with no run is a compaction, beside which no run may start.
      while (!this.#isClosed && !this.#context.isIdle() && !this.#context.signal) {
        await sleep(RETRY_MS);
      }
      if (!this.#isClosed) {
        await send();
      }
    };
    // It fails only once the session has ended.
    const sent: Promise<unknown> = sendInTurn(this.#sent)
      .catch(() => undefined)
      .finally(() => {
        this.#sent = this.#sent === sent ? undefined : this.#sent;
      });
    this.#sent = sent;
  }

  /** Resolves at the next `event`, or after `limitMs`. */
  #next(event: "agent_start" | "agent_settled", limitMs: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, limitMs);
    const unsubscribe = this.#pi.on(event as "agent_start", () => resolve());
    return promise.finally(() => {
      clearTimeout(timer);
      if (!this.#isClosed) {
        unsubscribe();
      }
    });
  }
}
