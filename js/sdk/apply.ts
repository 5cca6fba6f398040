import type {
  ExtensionAPI,
  ExtensionContext,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import { type Guard, guardCalls, withSharedGuards } from "../pi/toolbox.ts";
import { compositionOf, type Slot } from "./composition.ts";
import { loadConfig } from "./config.ts";
import { PipaException } from "./exception.ts";
import {
  handlersOf,
  PI_EVENTS,
  type PipaBaseFeature,
  type PipaBaseFeatureConstructor,
} from "./feature.ts";
import { buildPipaApi } from "./session.ts";
import type { Dependencies, PiEvent, PipaApi } from "./types.ts";

type Features = readonly PipaBaseFeatureConstructor[];

/** Composes features in each session that starts. One that fails does not stop the others. */
export async function applyFeatures(pi: ExtensionAPI, features: Features): Promise<void> {
  const all = [...new Set(features.flatMap(withMixins))];
  for (const { name, requires = [] } of all) {
    const missing = requires.find((needed) => !all.some((other) => isKindOf(other, needed)));
    if (missing) {
      throw new PipaException(
        `${name} needs ${missing.name}. Pass both to the same applyFeatures call.`,
      );
    }
  }
  const unsubscribe = pi.on("session_start", async (event, context) => {
    unsubscribe();
    const pipa = buildPipaApi(pi, context);
    if (!compositionOf(pipa).family.config) {
      await loadConfig(pipa);
    }
    await startFeatures(
      pi,
      pipa,
      event,
      all.map((Feature) => ({ Feature, isOn: () => true })),
    );
  });
}

/** Starts features in a session that has started. */
export async function startFeatures(
  pi: ExtensionAPI,
  pipa: PipaApi,
  event: SessionStartEvent,
  slots: Slot[],
): Promise<void> {
  const failures: string[] = [];
  const attempt = async (name: string, step: () => unknown): Promise<void> => {
    try {
      await step();
    } catch (error) {
      failures.push(`${name}: ${messageOf(error)}`);
    }
  };

  const started: PipaBaseFeature[] = [];
  for (const slot of slots) {
    await attempt(slot.Feature.name, async () => started.push(...(await start(pi, pipa, slot))));
  }
  // Pi is in the middle of this event, and would not call handlers that were added meanwhile.
  for (const feature of started) {
    for (const { method } of handlersOf(feature).filter(({ event }) => event === "session_start")) {
      await attempt(feature.constructor.name, () =>
        Reflect.get(feature, method).call(feature, event, pipa),
      );
    }
  }
  if (failures.length > 0) {
    throw new PipaException(failures.join("\n"));
  }
}

function withMixins(Feature: PipaBaseFeatureConstructor): PipaBaseFeatureConstructor[] {
  if (typeof Feature !== "function") {
    throw new PipaException(`applyFeatures takes classes, and was given ${String(Feature)}.`);
  }
  return [Feature, ...(Feature.mixins ?? []).flatMap(withMixins)];
}

function isKindOf(Feature: PipaBaseFeatureConstructor, Other: PipaBaseFeatureConstructor): boolean {
  return Feature === Other || (Feature.id !== undefined && Feature.id === Other.id);
}

/** Returns the feature, or nothing if another extension has composed it already. */
async function start(pi: ExtensionAPI, pipa: PipaApi, slot: Slot): Promise<PipaBaseFeature[]> {
  const { features, providers } = compositionOf(pipa);
  const { Feature, isOn } = slot;
  // A subclass inherits the id, but has behaviour of its own to add.
  const twin = features.find(
    (other) =>
      other.Feature === Feature ||
      (Object.hasOwn(Feature, "id") && isKindOf(other.Feature, Feature)),
  );
  if (twin) {
    const wasOn = twin.isOn;
    twin.isOn = () => wasOn() || isOn();
    return [];
  }
  const feature = new Feature(pipa);
  await provide(providers, (await feature.initialize(withSharedGuards(pi))) ?? {});
  features.push(slot);

  for (const { event, method } of handlersOf(feature)) {
    const run = (payload: unknown, api: PipaApi): unknown =>
      slot.isOn() ? Reflect.get(feature, method).call(feature, payload, api) : undefined;
    const handle = (payload: unknown): unknown => run(payload, pipa);
    if (!PI_EVENTS.includes(event as PiEvent)) {
      pi.events.on(event, handle);
    } else if (event === "tool_call") {
      guardCalls(pi, (call, context) => run(call, apiFor(pipa, context)) as ReturnType<Guard>);
    } else if (event !== "session_start") {
      (pi.on as (event: string, handler: typeof handle) => void)(event, handle);
    }
  }
  return [feature];
}

/** An ACP agent can cancel one call, which therefore comes with a signal of its own. */
function apiFor(pipa: PipaApi, context: ExtensionContext): PipaApi {
  const isOwnSignal = context.signal !== pipa.context.signal;
  return isOwnSignal ? Object.create(pipa, { context: { value: context } }) : pipa;
}

async function provide(providers: Map<string, unknown>, dependencies: Dependencies): Promise<void> {
  for (const [token, provider] of Object.entries(dependencies)) {
    await provide(providers, provider.dependencies ?? {});
    if (!providers.has(token)) {
      providers.set(token, await provider.retrieve());
    }
  }
}
