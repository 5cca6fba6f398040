import type * as Api from "../../index.d.ts";
import { throwIfCancelled } from "../addon/load.ts";
import type { NativeAcpSession } from "../addon/types.ts";
import { AcpTurn } from "./acp-turn.ts";

export class AcpSession implements Api.AcpSession {
  readonly id: string;
  readonly #native: NativeAcpSession;
  readonly #onClose: () => void;

  constructor(native: NativeAcpSession, onClose: () => void) {
    this.id = native.id();
    this.#native = native;
    this.#onClose = onClose;
  }

  get state(): Api.AcpSessionState {
    return JSON.parse(this.#native.state());
  }

  prompt(content: string | readonly Api.AcpContent[], options?: { signal?: AbortSignal }): AcpTurn {
    throwIfCancelled(options?.signal);
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    return new AcpTurn(this.#native.prompt(JSON.stringify(blocks ?? null)), options?.signal);
  }

  setModel(model: string): Promise<void> {
    return this.#native.select(JSON.stringify(["model", model]));
  }

  setMode(mode: string): Promise<void> {
    return this.#native.select(JSON.stringify(["mode", mode]));
  }

  setThoughtLevel(level: string): Promise<void> {
    return this.#native.select(JSON.stringify(["thought_level", level]));
  }

  close(): void {
    this.#native.close();
    this.#onClose();
  }

  takeIdleUpdates(): Api.AcpUpdate[] {
    return JSON.parse(this.#native.takeIdleUpdates());
  }
}
