import { resolve } from "node:path";
import type * as Api from "../../index.d.ts";
import { Host } from "../addon/host.ts";
import { loadAddon, messageOf } from "../addon/load.ts";
import type { NativeAcpClient } from "../addon/types.ts";
import { AcpSession } from "./acp-session.ts";

type Question =
  | { type: "permission"; request: Api.AcpPermissionRequest }
  | { type: "elicitation"; request: Api.AcpElicitationRequest };

export class AcpClient implements Api.AcpClient {
  readonly #host = new Host<Question, string>();
  readonly #native: NativeAcpClient = new (loadAddon().NativeAcpClient)(this.#host.callback);
  readonly #sessions = new Map<string, AcpSession>();
  readonly #options: Api.AcpClientOptions;
  #started!: { pid: number; info: Api.AcpAgentInfo };

  private constructor(options: Api.AcpClientOptions) {
    this.#options = options;
    this.#host.connect(this.#native, {
      ask: (question, signal) => this.#answer(question, signal),
      tell: (sessionId) => this.#reportIdleUpdates(sessionId),
      fail: (error) => process.emitWarning(`An AcpClient handler threw: ${messageOf(error)}`),
    });
  }

  static async start(options: Api.AcpClientOptions): Promise<AcpClient> {
    const client = new AcpClient(options);
    try {
      // The handlers are functions, which JSON leaves out.
      const launch = JSON.stringify({ ...options, cwd: resolve(options?.cwd ?? ".") });
      client.#started = JSON.parse(await client.#native.start(launch));
      return client;
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  get pid(): number {
    return this.#started.pid;
  }

  get info(): Api.AcpAgentInfo {
    return this.#started.info;
  }

  newSession(): Promise<AcpSession> {
    return this.#open();
  }

  resumeSession(id: string): Promise<AcpSession> {
    return this.#open(String(id));
  }

  async close(): Promise<void> {
    await this.#native.close();
    this.#host.disconnect();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #open(id?: string): Promise<AcpSession> {
    const native = await this.#native.openSession(id);
    const session = new AcpSession(native, () => this.#sessions.delete(session.id));
    this.#sessions.set(session.id, session);
    this.#reportIdleUpdates(session.id);
    return session;
  }

  async #answer(question: Question, signal: AbortSignal): Promise<unknown> {
    if (question.type === "elicitation") {
      return this.#options.onElicitation?.(question.request, signal);
    }
    const option = await this.#options.onPermission?.(question.request, signal);
    return option?.optionId === undefined
      ? undefined
      : { outcome: { outcome: "selected", optionId: option.optionId } };
  }

  #reportIdleUpdates(sessionId: string): void {
    const session = this.#sessions.get(sessionId);
    if (session) {
      for (const update of session.takeIdleUpdates()) {
        this.#options.onIdleUpdate?.(update, session);
      }
    }
  }
}
