// The life of one teammate's Pi session, which runs inside this process.

import { setTimeout as sleep } from "node:timers/promises";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { loadAddon, messageOf } from "../addon/load.ts";
import { lazily } from "../pi/lazy.ts";
import type { PipaSessionIdentity } from "../sdk/types.ts";
import type { Crew } from "./crew.ts";
import { findModel } from "./models.ts";
import type { Launch, Mail } from "./protocol.ts";
import { Seat } from "./seat.ts";

/** How long each step of stopping may take. A provider or a tool may ignore its abort. */
const PATIENCE_MS = 1500;

/** Holds a teammate's id in its shell commands, which pass it on to whatever they leave running. */
export const PROCESS_MARK = "PI_BOSUN_TEAMMATE";

export class TeammateSession {
  readonly seat: Seat;
  readonly identity: PipaSessionIdentity;
  session: AgentSession | undefined;

  readonly #crew: Crew;
  readonly #launch: Launch;
  /** Each step waits for those before it, since opening takes a while. */
  #steps: Promise<unknown> = Promise.resolve();

  constructor(crew: Crew, id: string, launch: Launch) {
    const { name, parentSessionId, depth } = launch;
    this.#crew = crew;
    this.#launch = launch;
    this.identity = { id, role: "subagent", name, parentSessionId, depth, isStopping: false };
    this.seat = new Seat(crew, id);
  }

  deliver(mail: Mail): void {
    // Not a step, or it could miss the end of the turn that is waiting for it.
    this.seat.receive(mail);
    this.#step(async () => {
      await this.#crew.takeTurn();
      if (!this.session && !this.identity.isStopping) {
        await this.#crew.worktrees.open(this.#launch);
        const { openSession } = await lazily(() => import("./open-session.ts"));
        this.session = await openSession(this.#crew, this, this.#launch);
      }
      this.seat.flush();
    });
  }

  interrupt(): void {
    this.seat.interrupt();
    this.#step(async () => {
      await patiently(this.session?.abort());
      this.seat.endInterruption();
    });
  }

  setModel(name: string): void {
    this.#launch.model = name;
    this.#step(() => this.session?.setModel(findModel(this.#crew.main.context, name)));
  }

  compact(): void {
    // A history that is too short to compact is an error to Pi, and none to us.
    const compaction = this.session?.compact().catch(() => undefined);
    void Promise.resolve(compaction).then(() =>
      this.#crew.report(this.identity.id, { type: "compacted" }),
    );
  }

  /** Resolves once all that it was told to do so far is done, or has taken too long. */
  caughtUp(): Promise<void> {
    return patiently(this.#steps);
  }

  /** Closes the session, whatever state it is in, and ends the processes that it started. */
  async end(): Promise<void> {
    this.identity.isStopping = true;
    this.seat.interrupt();
    this.seat.detach();
    await this.caughtUp();
    const { session } = this;
    if (session) {
      await patiently(session.abort());
      await patiently(session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" }));
      session.dispose();
    }
    await endProcessesOf(this.identity.id);
  }

  fail(error: unknown): void {
    void this.#crew.report(this.identity.id, {
      type: "stopped",
      aborted: false,
      error: messageOf(error),
    });
  }

  #step(step: () => unknown): void {
    this.#steps = this.#steps.then(step).catch((error) => this.fail(error));
  }
}

export function endProcessesOf(id: string): Promise<void> {
  return loadAddon().endMarkedProcesses(`${PROCESS_MARK}=${id}`);
}

async function patiently(work: Promise<unknown> | undefined): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, sleep(PATIENCE_MS, undefined, timer)]).catch(() => undefined);
  timer.abort();
}
