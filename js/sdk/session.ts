import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazily } from "../pi/lazy.ts";
import { NUDGE_MESSAGE } from "../pi/message-types.ts";
import { COMPOSITION, compositionOf, findComposition, startComposition } from "./composition.ts";
import { readUserConfig } from "./config.ts";
import { PipaException } from "./exception.ts";
import type { PipaConfig } from "./team-types.ts";
import type { PipaApi } from "./types.ts";

const MAIN_SESSION = Symbol.for("pi-bosun.main");

/** The API of the session that `context` belongs to. `applyFeatures` calls this for you. */
export function buildPipaApi(pi: ExtensionAPI, context: ExtensionContext): PipaApi {
  const id = context.sessionManager.getSessionId();
  const found = findComposition(pi, id);
  const composition =
    found ??
    startComposition(pi, { id, role: "main", name: "main", depth: 0, isStopping: false }, { pi });
  const api: PipaApi = {
    registerTool: (tool) => pi.registerTool(tool),
    sendMessage: (message, options) => pi.sendMessage(message, options),
    appendEntry: (type, data) => pi.appendEntry(type, data),
    getAllTools: () => pi.getAllTools(),
    events: {
      emit: (name, payload) => pi.events.emit(name, payload),
      on: (name, handler) => pi.events.on(name, (payload) => handler(payload as never, api)),
    },
    toast: {
      async show(message, options) {
        const loaded = await lazily(() => import("./toast.ts")).catch(() => undefined);
        await loaded?.showToast(message, options, { ...api.session });
      },
    },
    // Its members are getters, so that it stays current for the whole session.
    context,
    sessionId: id,
    get session() {
      return { ...composition.identity };
    },
    nudge(action, message, details) {
      context.ui.notify(`${action}: ${message}`.replace(/^(.{250}).+$/gm, "$1…"));
      if (config(api).toasts && context.hasUI) {
        void api.toast.show(message);
      }
      if (details) {
        const reminder = { customType: NUDGE_MESSAGE, content: details, display: false };
        pi.sendMessage(reminder, { triggerTurn: true, deliverAs: "steer" });
      }
    },
    cycleModel: async () => (await lazily(() => import("../team/models.ts"))).cycleModel(pi, api),
    getAvailableModel: async (fallback) =>
      (await (await lazily(() => import("../team/models.ts"))).freeModel(api)) ?? fallback,
  };
  Reflect.set(api, COMPOSITION, composition);
  if (!found) {
    composition.family.main = api;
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

/** The team's settings: those of the session behind `api`, or else of the main session. */
export function config(api?: PipaApi): PipaConfig {
  const session: unknown = api ?? Reflect.get(globalThis, MAIN_SESSION);
  return compositionOf(session)?.family.config ?? readUserConfig().config;
}
