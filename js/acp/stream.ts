import type {
  AssistantMessageEventStream,
  SimpleStreamOptions,
  TranscriptContext,
} from "@earendil-works/pi-ai";
import { messageOf } from "../addon/load.ts";
import type { NativeAcpExchange } from "../addon/types.ts";
import { isMainLoop } from "../pi/main-loop.ts";
import { MessageWriter } from "../pi/message-writer.ts";
import { agentKeyOf, type Bridge } from "./bridge.ts";
import { type Call, CHECKPOINT_ENTRY, describeRequest } from "./request.ts";
import type { AcpModel, Outcome, Prepared, Progress, ReplyEvent } from "./types.ts";

const MAX_WAIT_FOR_PI_MS = 1000;

/** The provider's `streamSimple`. */
export function streamReply(
  bridge: Bridge,
  model: AcpModel,
  transcript: TranscriptContext,
  options: SimpleStreamOptions,
): AssistantMessageEventStream {
  const call = {
    model,
    transcript,
    options,
    session: isMainLoop(bridge.context, options) ? bridge.context : undefined,
  };
  const reply = new StreamedReply(bridge, call);
  void reply.run();
  return reply.writer.stream;
}

class StreamedReply {
  readonly writer: MessageWriter;
  readonly #bridge: Bridge;
  readonly #call: Call;
  readonly #exchange: NativeAcpExchange;
  #stopWaitingForPi: (() => void) | undefined;

  constructor(bridge: Bridge, call: Call) {
    this.writer = new MessageWriter(call.model);
    this.#bridge = bridge;
    this.#call = call;
    this.#exchange = bridge.native.exchange();
  }

  /** Whether rows and checkpoints belong in the user's session, and it is still there. */
  get #isInSession(): boolean {
    return this.#call.session !== undefined && this.#bridge.context !== undefined;
  }

  async run(): Promise<void> {
    const { signal } = this.#call.options;
    const abort = (): void => {
      this.#exchange.abort();
      this.#stopWaitingForPi?.();
    };
    signal?.addEventListener("abort", abort);
    let outcome: Outcome;
    try {
      signal?.throwIfAborted();
      outcome = await this.#receive(await this.#send());
    } catch (error) {
      outcome = {
        stopReason: signal?.aborted ? "aborted" : "error",
        errorMessage: messageOf(error),
      };
    }
    signal?.removeEventListener("abort", abort);
    this.#exchange.close();
    const { separateUsage: _, ...fields } = outcome;
    this.writer.finish(fields);
  }

  /** Returns the id of the turn. */
  async #send(): Promise<string> {
    const { model, options } = this.#call;
    this.#showAsides();
    this.#bridge.assign();
    const request = describeRequest(this.#bridge, this.#call);
    const { payload, checkpoint }: Prepared = JSON.parse(await this.#exchange.prepare(request));
    const replacement = await options.onPayload?.(payload, model);
    this.#showAsides();

    this.#exchange.send(JSON.stringify(replacement ?? payload));
    if (this.#isInSession) {
      this.#bridge.pi.appendEntry(CHECKPOINT_ENTRY, checkpoint);
    }
    this.writer.start({ responseId: checkpoint.sent.turn });
    return checkpoint.sent.turn;
  }

  async #receive(turn: string): Promise<Outcome> {
    const { model, options } = this.#call;
    for (;;) {
      const { updates, events, outcome, preferences }: Progress = JSON.parse(
        await this.#exchange.next(),
      );
      for (const update of updates) {
        await options.onProviderStreamEvent?.(update, model);
      }
      const eventsBefore = this.writer.eventCount;
      for (const event of events) {
        this.#show(turn, event);
      }
      if (this.#isInSession) {
        this.#refreshStatus(turn, events);
      }
      if (preferences && this.#isInSession) {
        this.#bridge.savePreferences(agentKeyOf(model.id), preferences);
      }
      if (outcome) {
        this.#recordSeparateUsage(outcome);
        return outcome;
      }
      await this.#waitForPi(this.writer.eventCount - eventsBefore);
    }
  }

  #show(turn: string, event: ReplyEvent): void {
    if (event.type === "text" || event.type === "thinking") {
      this.writer.append(event.type, event.delta);
    } else if (!this.#isInSession) {
      return;
    } else if (event.type === "notice") {
      this.#bridge.notify(event.message, event.severity);
    } else {
      this.#bridge.activity.record(turn, event);
    }
  }

  #refreshStatus(turn: string, events: ReplyEvent[]): void {
    this.#bridge.refreshFooter();
    const changed = events.findLast((event) => event.type === "tool");
    if (changed) {
      // The rows stand above the reply, and a long one pushes them off the screen.
      this.#bridge.context?.ui.setWorkingMessage(this.#bridge.activity.currentCall(turn));
      this.#bridge.seat?.noteCall(changed.row.title);
    }
  }

  /**
   * Pi's stream queues without limit. Waiting until Pi has taken what we pushed lets chunks merge
   * in Rust instead, and in the end slows the agent down.
   */
  async #waitForPi(eventCount: number): Promise<void> {
    if (eventCount === 0 || !this.#isInSession || this.#call.options.signal?.aborted) {
      return;
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    let remaining = eventCount;
    this.#stopWaitingForPi = resolve;
    const unsubscribe = this.#bridge.pi.on("message_update", () => {
      remaining -= 1;
      if (remaining === 0) {
        resolve();
      }
    });
    // An extension that wraps this stream may hold events back until the end.
    const timer = setTimeout(resolve, MAX_WAIT_FOR_PI_MS);
    await promise;
    clearTimeout(timer);
    unsubscribe();
  }

  #showAsides(): void {
    if (this.#isInSession) {
      this.#bridge.asides.follow(agentKeyOf(this.#call.model.id));
    }
  }

  #recordSeparateUsage({ separateUsage: usage }: Outcome): void {
    if (usage && this.#isInSession) {
      const { provider, id } = this.#call.model;
      this.#bridge.main.pi.appendUsage({ kind: "acp", provider, model: id, usage });
    }
  }
}
