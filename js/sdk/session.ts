// What the features of one session share. Pi gives each extension modules of its own, so they
// find it on the session's event bus.

import { homedir } from "node:os";
import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { PipaException } from "./exception.ts";
import type { PipaApi, PipaConfig, PipaSessionIdentity } from "./types.ts";

const CHANNEL = "bosun:composition";
const COMPOSITION = Symbol.for("pi-bosun.composition");
const MAIN_SESSION = Symbol.for("pi-bosun.main");

/** The features of one session, from all extensions. */
export interface Composition {
  identity: PipaSessionIdentity;
  /** The ids of those that have one. */
  featureIds: Set<string>;
  /** What they provide, by token. */
  providers: Map<string, unknown>;
  /** Read on first use. */
  config?: PipaConfig;
}

interface Inquiry {
  sessionId: string;
  composition?: Composition;
}

/** The API of the session that `context` belongs to. `applyFeatures` calls this for you. */
export function buildPipaApi(pi: ExtensionAPI, context: ExtensionContext): PipaApi {
  const inquiry: Inquiry = { sessionId: context.sessionManager.getSessionId() };
  pi.events.emit(CHANNEL, inquiry);
  const composition = inquiry.composition ?? startComposition(pi, inquiry.sessionId);
  const api: PipaApi = {
    registerTool: (tool) => pi.registerTool(tool),
    sendMessage: (message, options) => pi.sendMessage(message, options),
    appendEntry: (type, data) => pi.appendEntry(type, data),
    getAllTools: () => pi.getAllTools(),
    events: {
      emit: (name, payload) => pi.events.emit(name, payload),
      on: (name, handler) => pi.events.on(name, (payload) => handler(payload as never, api)),
    },
    // Its members are getters, so that it stays current for the whole session.
    context,
    sessionId: inquiry.sessionId,
    get session() {
      return { ...composition.identity };
    },
  };
  Reflect.set(api, COMPOSITION, composition);
  if (!inquiry.composition && composition.identity.role === "main") {
    Reflect.set(globalThis, MAIN_SESSION, api);
  }
  return api;
}

/** The API of the main session. */
export function pipa(): PipaApi {
  const main: PipaApi | undefined = Reflect.get(globalThis, MAIN_SESSION);
  if (!main) {
    throw new PipaException("No session has started. Use this in `initialize` or in a handler.");
  }
  return main;
}

/** The settings under `bosun.team`, as they were when the main session first asked for them. */
export function config(): PipaConfig {
  const composition = compositionOf(Reflect.get(globalThis, MAIN_SESSION));
  if (!composition) {
    return readSettings().config;
  }
  composition.config ??= readSettings().config;
  return composition.config;
}

export function readSettings(): { config: PipaConfig; problems: string[] } {
  const agentDir = process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent");
  return JSON.parse(loadAddon().teamSettings(join(agentDir, "settings.json")));
}

/** The composition behind `value`, if that is a `PipaApi`. */
export function compositionOf(value: unknown): Composition | undefined {
  return Reflect.get(Object(value), COMPOSITION);
}

function startComposition(pi: ExtensionAPI, sessionId: string): Composition {
  const composition: Composition = {
    identity: { id: sessionId, role: "main", name: "main", depth: 0, isStopping: false },
    featureIds: new Set(),
    providers: new Map(),
  };
  pi.events.on(CHANNEL, (data) => {
    const inquiry = data as Inquiry;
    if (inquiry.sessionId === sessionId) {
      inquiry.composition = composition;
    }
  });
  pi.on("session_shutdown", () => {
    composition.identity.isStopping = true;
  });
  return composition;
}
