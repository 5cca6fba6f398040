// One native plan workflow. src/plan/workflow/protocol.rs says what each part of the protocol means.

import type * as Api from "../../index.d.ts";
import { Host } from "../addon/host.ts";
import { loadAddon, throwIfCancelled } from "../addon/load.ts";
import { type Answered, Replies } from "../addon/replies.ts";
import type { NativePlan } from "../addon/types.ts";

export type Command =
  | { type: "begin"; goal: string }
  | { type: "judge"; verdict: Api.PlanVerdict }
  | { type: "edit"; base: string; text: string }
  | { type: "prompt"; text: string }
  | { type: "tool"; name: string; arguments: unknown }
  | { type: "progress"; standing: unknown }
  | { type: "runHere"; cause: string }
  | { type: "follow"; mark: Mark | undefined }
  | { type: "grill" | "endInterview"; remark: string }
  | { type: "approve"; words: string }
  | { type: "retry"; notes: string }
  | { type: "review" | "stop" | "resume" | "describe" | "refresh" };

export interface Mark {
  stage: "planning" | "executing" | "over";
}

export type Effect =
  | ({ type: "tell" } & Api.PlanMessage)
  | { type: "dispatch"; batch: object }
  | { type: "recall" }
  | { type: "mark"; mark: Mark }
  | { type: "emit"; event: { name: string; payload: unknown } }
  | { type: "warn"; message: string };

export interface View extends Api.PlanState {
  isInterview: boolean;
  isDispatched: boolean;
}

export interface Listener {
  /** Comes after each command, before its result. */
  update(view: View, effects: Effect[]): void;
  /** Receives what goes wrong while a verdict is taken from its file. */
  fail(error: unknown): void;
}

interface Reply extends Answered {
  effects: Effect[];
  view: View;
}

export class PlanLink {
  readonly native: NativePlan;
  readonly #host = new Host<never, null>();
  #listener: Listener | undefined;
  readonly #replies = new Replies<Reply>();

  constructor(options: object, listener: Listener) {
    this.#listener = listener;
    const refresh = (): void =>
      void this.send({ type: "refresh" }).catch((error) => this.#listener?.fail(error));
    const all = JSON.stringify({ env: process.env, ...options });
    this.native = new (loadAddon().NativePlan)(all, this.#host.callback);
    this.#host.connect(undefined, { tell: refresh, fail: listener.fail });
  }

  send<Result>(command: Command): Promise<Result> {
    const pending = this.native.handle(JSON.stringify(command));
    return this.#replies.take(pending, ({ view, effects }) =>
      this.#listener?.update(view, effects),
    );
  }

  async callTool<Data>(
    name: string,
    args: unknown,
    signal?: AbortSignal,
  ): Promise<Api.ToolOutcome<Data>> {
    const command: Command = { type: "tool", name, arguments: args };
    const stopCheck = (): void => this.native.stopCheck();
    throwIfCancelled(signal);
    signal?.addEventListener("abort", stopCheck);
    try {
      await this.native.checkBefore(JSON.stringify(command));
    } finally {
      signal?.removeEventListener("abort", stopCheck);
    }
    throwIfCancelled(signal);
    return this.send(command);
  }

  /** Resolves to why a call has to wait for approval, if it does. */
  async objection(call: object): Promise<string | undefined> {
    return (await this.native.objection(JSON.stringify(call))) ?? undefined;
  }

  async close(): Promise<void> {
    this.#listener = undefined;
    this.#host.disconnect();
    await this.native.close();
  }
}
