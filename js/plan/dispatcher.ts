// The plan's way to the team, which is another part and may be switched off.

import { once } from "node:events";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import type { Command } from "../api/plan-link.ts";
import { findComposition } from "../sdk/composition.ts";
import type { Crew } from "../team/crew.ts";
import { crewOf, type TeammateRepository } from "../team/repositories.ts";

/** `STANDING_EVENT` of src/team/crew/batch.rs. */
const STANDING_EVENT = "bosun:steps";

export class Dispatcher {
  readonly #teammates: TeammateRepository | undefined;
  readonly #report: (command: Command) => Promise<unknown>;
  #crew: Crew | undefined;
  #steps: Promise<unknown> = Promise.resolve();

  constructor(
    pi: ExtensionAPI,
    { sessionManager }: ExtensionContext,
    report: (command: Command) => Promise<unknown>,
  ) {
    const composition = findComposition(pi, sessionManager.getSessionId());
    this.#teammates = composition?.providers.get("teammate") as TeammateRepository | undefined;
    this.#report = report;
    pi.events.on(STANDING_EVENT, (standing) => void report({ type: "progress", standing }));
  }

  get hasTeam(): boolean {
    return this.#teammates !== undefined;
  }

  dispatch(batch: object): void {
    this.#step(async () => {
      this.#crew ??= this.#teammates && (await crewOf(this.#teammates.pipa));
      await this.#crew?.runBatch(batch);
    });
  }

  recall(): void {
    this.#step(() => this.#crew?.report(this.#crew.main.sessionId, { type: "dropBatch" }));
  }

  /** Resolves once the team has been told all that it was to be told. */
  async caughtUp(): Promise<void> {
    await this.#steps;
  }

  /** Resolves once no teammate is at work. */
  async idle(): Promise<void> {
    await this.#steps;
    while (this.#crew?.isBusy) {
      await once(this.#crew.changes, "change");
    }
  }

  #step(step: () => unknown): void {
    this.#steps = this.#steps
      .then(step)
      .catch((error) => this.#report({ type: "runHere", cause: messageOf(error) }));
  }
}
