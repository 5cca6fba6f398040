import type { Asker, HostCallback } from "./types.ts";

/** What native code may ask of JavaScript. `signal` fires when a question is withdrawn. */
export interface HostHandlers<Question, Event> {
  ask?(question: Question, signal: AbortSignal): unknown;
  tell(event: Event): void;
  /** Receives what `ask` and `tell` throw. */
  fail(error: unknown): void;
}

type HostMessage<Question, Event> =
  | { type: "tell"; event: Event }
  | { type: "ask"; id: number; question: Question }
  | { type: "withdraw"; id: number };

/** The JavaScript end of src/sys/host.rs. */
export class Host<Question, Event> {
  #connection: { asker: Asker | undefined; handlers: HostHandlers<Question, Event> } | undefined;
  readonly #openQuestions = new Map<number, AbortController>();

  /** For the native object's constructor. */
  readonly callback: HostCallback = (message) => void this.#receive(JSON.parse(message));

  /** A native object that never asks needs no `asker`. */
  connect(asker: Asker | undefined, handlers: HostHandlers<Question, Event>): void {
    this.#connection = { asker, handlers };
  }

  /** The native object holds `callback`, so until this is called neither can be collected. */
  disconnect(): void {
    this.#connection = undefined;
    for (const question of this.#openQuestions.values()) {
      question.abort();
    }
  }

  async #receive(message: HostMessage<Question, Event>): Promise<void> {
    if (!this.#connection) {
      return;
    }
    const { asker, handlers } = this.#connection;
    if (message.type === "withdraw") {
      this.#openQuestions.get(message.id)?.abort();
      return;
    }
    if (message.type === "tell") {
      try {
        handlers.tell(message.event);
      } catch (error) {
        handlers.fail(error);
      }
      return;
    }

    const question = new AbortController();
    this.#openQuestions.set(message.id, question);
    let answer = "null";
    try {
      answer = JSON.stringify((await handlers.ask?.(message.question, question.signal)) ?? null);
    } catch (error) {
      if (!question.signal.aborted) {
        handlers.fail(error);
      }
    }
    this.#openQuestions.delete(message.id);
    asker?.answer(message.id, answer);
  }
}
