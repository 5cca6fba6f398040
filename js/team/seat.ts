// One Pi session's place in a crew: it reports the session's turns, and puts mail before its model.

import { once } from "node:events";
import type {
  ExtensionAPI,
  ExtensionContext,
  SessionEntry,
  TurnEndEvent,
  TurnEndEventResult,
} from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import { TEAM_MESSAGE } from "../pi/message-types.ts";
import type { Crew } from "./crew.ts";
import type { Ending, Mail } from "./protocol.ts";

export const USAGE_KIND = "teammate";
/** Pi tells no one when a compaction that it was busy with has failed or been cancelled. */
const RETRY_MS = 250;

interface Message {
  customType: string;
  content: string;
  display: boolean;
  details: { ids: string[] };
}

export class Seat {
  readonly #crew: Crew;
  readonly #id: string;
  #session: { pi: ExtensionAPI; context: ExtensionContext } | undefined;
  #pending: Mail[] = [];
  /** Mail that Pi has been given. On a full disk, it never gets into the history. */
  #handedOver: Mail[] = [];
  /** The letters that have gone into the history since the last turn. */
  #read: string[] = [];
  /** Those that were in it before a restart, which may not have been struck off. */
  #inHistory = new Set<string>();
  /** Whether pending mail has to wait for the next run, and not start one. */
  #isHeld = false;
  /** Whether the crew itself is cutting the run short, so that its end is no news. */
  #isInterrupted = false;
  #isRunning = false;
  #last: { ending: Ending; error?: string } | undefined;
  #retry: NodeJS.Timeout | undefined;

  constructor(crew: Crew, id: string) {
    this.#crew = crew;
    this.#id = id;
  }

  attach(pi: ExtensionAPI, context: ExtensionContext): void {
    this.#session = { pi, context };
    this.#isRunning = !context.isIdle();
    this.#inHistory = lettersInHistory(context);
    pi.on("before_agent_start", async () => {
      this.#isRunning = true;
      this.#last = undefined;
      // A teammate is woken by the crew, which need not hear of it first.
      const started = this.#isInterrupted
        ? undefined
        : this.#crew.report(this.#id, { type: "started" });
      await (this.#isMain ? started : undefined);
      return { message: this.#takePending() };
    });
    pi.on("turn_start", () => {
      // The run goes on after all, as it does for a message that the user has queued.
      if (this.#last?.ending === "reply") {
        this.#last = undefined;
        void this.#crew.report(this.#id, { type: "started" });
      }
    });
    pi.on("turn_end", (event, context) => this.#endTurn(event, context));
    pi.on("agent_settled", ({ aborted }, context) => this.#settle(aborted, context));
  }

  /** Keeps mail for the end of the running turn, or for {@link flush}. */
  receive(mail: Mail): void {
    this.#pending.push(mail);
    this.#isHeld = false;
  }

  markRead(ids: string[]): void {
    this.#read.push(...ids);
  }

  /** Starts a run with the pending mail, unless a running one will take it. */
  flush(): void {
    clearTimeout(this.#retry);
    const isKept = this.#isHeld || this.#isInterrupted || this.#isRunning || this.#crew.isClosed;
    if (!this.#session || isKept || this.#pending.length === 0) {
      return;
    }
    if (!this.#session.context.isIdle()) {
      this.#retry = setTimeout(() => this.flush(), RETRY_MS).unref();
      return;
    }
    const message = this.#takePending();
    if (message) {
      this.#session.pi.sendMessage(message, { triggerTurn: true });
    } else {
      void this.#crew.report(this.#id, { type: "stopped", aborted: false });
    }
  }

  /** The crew is cutting the run short. Mail waits until more is delivered. */
  interrupt(): void {
    this.#isInterrupted = true;
    this.#isHeld = true;
  }

  endInterruption(): void {
    this.#isInterrupted = false;
    this.flush();
  }

  /** Nothing more is put before its model. */
  detach(): void {
    this.#session = undefined;
  }

  get #isMain(): boolean {
    return this.#id === this.#crew.main.sessionId;
  }

  async #endTurn(
    event: TurnEndEvent,
    context: ExtensionContext,
  ): Promise<TurnEndEventResult | undefined> {
    const { message, outcome, toolResults } = event;
    if (message.role !== "assistant") {
      return undefined;
    }
    const { usage, provider, model } = message;
    if (!this.#isMain && !this.#crew.isClosed && usage.totalTokens > 0) {
      try {
        this.#crew.pi.appendUsage({ kind: USAGE_KIND, provider, model, usage });
      } catch (error) {
        this.#crew.warn(`A teammate's cost was not recorded: ${messageOf(error)}`);
      }
    }
    this.#confirmHandedOver(context);
    const completion = toolResults.length > 0 ? "tools" : "reply";
    const ending = this.#isInterrupted ? "aborted" : outcome === "completed" ? completion : outcome;
    this.#last = { ending, error: message.errorMessage };
    await this.#crew.report(this.#id, {
      type: "turnEnded",
      ending,
      text: message.content.map((block) => (block.type === "text" ? block.text : "")).join(""),
      read: this.#read.splice(0),
      reportStart: Object(message).acp?.reportStart,
      tokensIn: usage.input + usage.cacheRead + usage.cacheWrite,
      tokensOut: usage.output,
      cost: usage.cost.total,
    });

    if (ending === "reply") {
      await this.#awaitNews(context);
    }
    const canGoOn =
      ending === completion && !this.#isInterrupted && this.#session && !context.signal?.aborted;
    const mail = canGoOn ? this.#takePending() : undefined;
    return (
      mail && { entries: [...event.entries, { type: "custom_message", ...mail }], continue: true }
    );
  }

  /** Resolves once there is mail for the run to go on with, or the run may end. */
  async #awaitNews({ hasUI, signal }: ExtensionContext): Promise<void> {
    for (;;) {
      const ids = this.#pending.flatMap((mail) => mail.ids);
      if (ids.length > 0 && ids.every((id) => this.#inHistory.has(id))) {
        // The crew takes it that the run goes on with them.
        this.#takePending();
        await this.#crew.report(this.#id, { type: "stopped", aborted: false });
      } else if (this.#isMain && !hasUI && this.#isAwaitingTeam(signal)) {
        // `pi -p` would exit now. With a UI the run ends, and the next result starts another.
        await once(this.#crew.changes, "change", { signal }).catch(() => undefined);
      } else {
        return;
      }
    }
  }

  #isAwaitingTeam(signal: AbortSignal | undefined): boolean {
    return this.#crew.isBusy && this.#pending.length === 0 && !signal?.aborted;
  }

  #settle(aborted: boolean, context: ExtensionContext): void {
    const error =
      this.#last?.ending === "error" ? (this.#last.error ?? "The request failed.") : undefined;
    const hasReplied = this.#last?.ending === "reply";
    this.#isRunning = false;
    this.#confirmHandedOver(context);
    const undelivered = this.#handedOver.splice(0);
    this.#pending.unshift(...undelivered);
    if (this.#isInterrupted) {
      return;
    }
    // Another try at once would fail in the same way.
    this.#isHeld = undelivered.length > 0 || (this.#isMain ? aborted : error !== undefined);
    if (aborted || !hasReplied || undelivered.length > 0) {
      void this.#crew.report(this.#id, { type: "stopped", aborted, error });
    }
    this.flush();
  }

  #confirmHandedOver(context: ExtensionContext): void {
    if (this.#handedOver.length > 0) {
      const written = lettersInHistory(context);
      const isWritten = ({ ids }: Mail): boolean => ids.every((id) => written.has(id));
      this.markRead(this.#handedOver.filter(isWritten).flatMap(({ ids }) => ids));
      this.#handedOver = this.#handedOver.filter((mail) => !isWritten(mail));
    }
  }

  #takePending(): Message | undefined {
    this.#handedOver.push(...this.#pending);
    const letters = this.#pending
      .splice(0)
      .flatMap(({ ids, texts }) => ids.map((id, index) => ({ id, text: texts[index] })));
    const ids = letters.map(({ id }) => id);
    const texts = letters.filter(({ id }) => !this.#inHistory.has(id)).map(({ text }) => text);
    return texts.length > 0
      ? { customType: TEAM_MESSAGE, content: texts.join("\n\n"), display: true, details: { ids } }
      : undefined;
  }
}

function lettersInHistory({ sessionManager }: ExtensionContext): Set<string> {
  const idsIn = (entry: SessionEntry): string[] =>
    entry.type === "custom_message" && entry.customType === TEAM_MESSAGE
      ? (Object(entry.details).ids ?? [])
      : [];
  return new Set(sessionManager.getBranch().flatMap(idsIn));
}
