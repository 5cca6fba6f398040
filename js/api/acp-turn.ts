import type * as Api from "../../index.d.ts";
import { bosunError } from "../addon/load.ts";
import type { NativeAcpTurn } from "../addon/types.ts";

type End = { result: Api.AcpTurnResult } | { error: { kind: Api.ErrorKind; message: string } };

/** Updates cross from Rust in batches, so that most steps of the iterator wait for nothing. */
export class AcpTurn implements Api.AcpTurn, AsyncIterator<Api.AcpUpdate> {
  readonly #native: Promise<NativeAcpTurn>;
  readonly #signal: AbortSignal | undefined;
  #updates: Api.AcpUpdate[] = [];
  #position = 0;
  #hasIterator = false;
  #hasDropped = false;
  #end: End | null = null;
  #reading: Promise<void> | undefined;

  constructor(native: Promise<NativeAcpTurn>, signal: AbortSignal | undefined) {
    this.#native = native;
    this.#signal = signal;
    signal?.addEventListener("abort", this.cancel);
    // The failure is thrown to whoever reads the turn, which may be later.
    native.catch(() => signal?.removeEventListener("abort", this.cancel));
  }

  readonly cancel = (): void => {
    this.#native.then((turn) => turn.cancel()).catch(() => {});
  };

  [Symbol.asyncIterator](): AsyncIterator<Api.AcpUpdate> {
    if (this.#hasDropped) {
      throw bosunError(
        "invalid_input",
        "result() has dropped this turn's updates. Read them first.",
      );
    }
    this.#hasIterator = true;
    return this;
  }

  async next(): Promise<IteratorResult<Api.AcpUpdate>> {
    while (this.#position === this.#updates.length) {
      if (this.#end) {
        await this.result();
        return { done: true, value: undefined };
      }
      await this.#read();
    }
    return { done: false, value: this.#updates[this.#position++] as Api.AcpUpdate };
  }

  async return(): Promise<IteratorResult<Api.AcpUpdate>> {
    (await this.#native).cancel();
    return { done: true, value: undefined };
  }

  async result(): Promise<Api.AcpTurnResult> {
    while (!this.#end) {
      await this.#read();
    }
    if ("error" in this.#end) {
      throw bosunError(this.#end.error.kind, this.#end.error.message);
    }
    return this.#end.result;
  }

  async text(): Promise<string> {
    let text = "";
    for await (const update of this) {
      if (update.sessionUpdate === "agent_message_chunk" && update.content?.type === "text") {
        text += update.content.text;
      }
    }
    return text;
  }

  /** Readers share one native read, so that a loop loses nothing to a waiting `result()`. */
  #read(): Promise<void> {
    this.#reading ??= this.#native.then(async (turn) => {
      const batch: { updates: Api.AcpUpdate[]; end: End | null } = JSON.parse(await turn.next());
      this.#hasDropped = !this.#hasIterator;
      const unread = this.#hasIterator ? this.#updates.slice(this.#position) : [];
      this.#updates = unread.length > 0 ? unread.concat(batch.updates) : batch.updates;
      this.#position = 0;
      this.#end = batch.end;
      this.#reading = undefined;
      if (batch.end) {
        this.#signal?.removeEventListener("abort", this.cancel);
      }
    });
    return this.#reading;
  }
}
