// What the features of one session share. Pi gives each extension modules of its own, so they
// find it on the session's event bus.

import type { BuildSystemPromptOptions, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Crew } from "../team/crew.ts";
import type { PipaBaseFeatureConstructor } from "./feature.ts";
import type { PipaConfig } from "./team-types.ts";
import type { PipaApi, PipaSessionIdentity } from "./types.ts";

const CHANNEL = "bosun:composition";
export const COMPOSITION: symbol = Symbol.for("pi-bosun.composition");

/** The features of one session, from all extensions. */
export interface Composition {
  /** That of the extension that started it. */
  pi: ExtensionAPI;
  identity: PipaSessionIdentity;
  /** Those that have started, in order. */
  features: Slot[];
  /** What they provide, by token. */
  providers: Map<string, unknown>;
  family: Family;
}

/** A feature, and whether its handlers run at the moment. */
export interface Slot {
  Feature: PipaBaseFeatureConstructor;
  isOn: () => boolean;
}

/** What a main session shares with all its teammates. */
export interface Family {
  /** The main session's. */
  pi: ExtensionAPI;
  main?: PipaApi;
  config?: PipaConfig;
  /** What is wrong in the layers of `config`. */
  problems?: string[];
  /** Whether Pi asked a person about the project. */
  isVetted?: boolean;
  /** Whether the project is trusted, once that is known. */
  isTrusted?: boolean;
  trustQuestion?: Promise<boolean>;
  /** The files that were skipped for want of trust. */
  skipped?: Set<string>;
  /** Started on first use. */
  crew?: Promise<Crew>;
  /** The skills and context files that the main agent last ran with. */
  resources?: Pick<BuildSystemPromptOptions, "skills" | "contextFiles">;
}

interface Inquiry {
  sessionId: string;
  composition?: Composition;
}

/** The composition of a session, if any extension has started one. */
export function findComposition(pi: ExtensionAPI, sessionId: string): Composition | undefined {
  const inquiry: Inquiry = { sessionId };
  pi.events.emit(CHANNEL, inquiry);
  return inquiry.composition;
}

/** Starts the composition of the session that `identity` names. */
export function startComposition(
  pi: ExtensionAPI,
  identity: PipaSessionIdentity,
  family: Family,
): Composition {
  const composition: Composition = { pi, identity, features: [], providers: new Map(), family };
  pi.events.on(CHANNEL, (data) => {
    const inquiry = data as Inquiry;
    if (inquiry.sessionId === identity.id) {
      inquiry.composition = composition;
    }
  });
  pi.on("session_shutdown", () => {
    identity.isStopping = true;
  });
  return composition;
}

/** The composition behind a `PipaApi`. Any other value has none. */
export function compositionOf(value: PipaApi): Composition;
export function compositionOf(value: unknown): Composition | undefined;
export function compositionOf(value: unknown): Composition | undefined {
  return Reflect.get(Object(value), COMPOSITION);
}

/** The main session's folder, whose docs and backlog a teammate shares even from a worktree. */
export function projectDir(pipa: PipaApi): string {
  return (compositionOf(pipa).family.main ?? pipa).context.cwd;
}
