import type { ExtensionAPI, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import { PipaException } from "./exception.ts";
import {
  handlersOf,
  PI_EVENTS,
  type PipaBaseFeature,
  type PipaBaseFeatureConstructor,
} from "./feature.ts";
import { buildPipaApi, type Composition, compositionOf } from "./session.ts";
import type { Dependencies, PiEvent, PipaApi } from "./types.ts";

/** Composes features in each session that starts. One that fails does not stop the others. */
export async function applyFeatures(
  pi: ExtensionAPI,
  features: readonly PipaBaseFeatureConstructor[],
): Promise<void> {
  const all = new Set(features.flatMap(withMixins));
  const unsubscribe = pi.on("session_start", async (event, context) => {
    unsubscribe();
    const pipa = buildPipaApi(pi, context);
    const failures: string[] = [];
    const attempt = async (name: string, step: () => unknown): Promise<void> => {
      try {
        await step();
      } catch (error) {
        failures.push(`${name}: ${messageOf(error)}`);
      }
    };

    const started: PipaBaseFeature[] = [];
    for (const Feature of all) {
      await attempt(Feature.name, async () => started.push(...(await start(pi, pipa, Feature))));
    }
    // Pi is in the middle of this event, and would not call handlers that were added meanwhile.
    for (const feature of started) {
      await attempt(feature.constructor.name, () => announceStart(feature, event, pipa));
    }
    if (failures.length > 0) {
      throw new PipaException(failures.join("\n"));
    }
  });
}

function withMixins(Feature: PipaBaseFeatureConstructor): PipaBaseFeatureConstructor[] {
  if (typeof Feature !== "function") {
    throw new PipaException(`applyFeatures takes classes, and was given ${String(Feature)}.`);
  }
  return [Feature, ...(Feature.mixins ?? []).flatMap(withMixins)];
}

/** Returns the feature, or nothing if another extension has composed it already. */
async function start(
  pi: ExtensionAPI,
  pipa: PipaApi,
  Feature: PipaBaseFeatureConstructor,
): Promise<PipaBaseFeature[]> {
  const { featureIds, providers } = compositionOf(pipa) as Composition;
  // A subclass inherits the id, but has behaviour of its own to add.
  if (Feature.id && featureIds.has(Feature.id) && Object.hasOwn(Feature, "id")) {
    return [];
  }
  const feature = new Feature(pipa);
  await provide(providers, (await feature.initialize(pi)) ?? {});
  if (Feature.id) {
    featureIds.add(Feature.id);
  }

  for (const { event, method } of handlersOf(feature)) {
    const handle = (payload: unknown): unknown =>
      Reflect.get(feature, method).call(feature, payload, pipa);
    if (!PI_EVENTS.includes(event as PiEvent)) {
      pi.events.on(event, handle);
    } else if (event !== "session_start") {
      (pi.on as (event: string, handler: typeof handle) => void)(event, handle);
    }
  }
  return [feature];
}

async function provide(providers: Map<string, unknown>, dependencies: Dependencies): Promise<void> {
  for (const [token, provider] of Object.entries(dependencies)) {
    await provide(providers, provider.dependencies ?? {});
    if (!providers.has(token)) {
      providers.set(token, await provider.retrieve());
    }
  }
}

async function announceStart(
  feature: PipaBaseFeature,
  event: SessionStartEvent,
  pipa: PipaApi,
): Promise<void> {
  for (const { method } of handlersOf(feature).filter(({ event }) => event === "session_start")) {
    await Reflect.get(feature, method).call(feature, event, pipa);
  }
}
