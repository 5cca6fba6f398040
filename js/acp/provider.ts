import { join } from "node:path";
import { lazyStream, type RefreshModelsContext } from "@earendil-works/pi-ai";
import { getAgentDir, type ProviderConfig } from "@earendil-works/pi-coding-agent";
import type { Bridge } from "./bridge.ts";
import { bridgeOf } from "./connect.ts";
import type { AcpModel } from "./types.ts";

/**
 * Registers the `acp` provider, and keeps Pi's model list up to date.
 *
 * Pi may pick its first model before it has checked a new provider's auth or handed it its saved
 * models, and then quietly takes another provider's. So we read the saved list ourselves, and
 * register a config with a key, which Pi believes at once, and not a `Provider` object.
 */
export function registerProvider(bridge: Bridge): void {
  const { pi, native } = bridge;
  native.restoreModels(join(getAgentDir(), "models-store.json"));
  // Changed in place, since each refresh starts again from the list that was registered.
  const models: AcpModel[] = JSON.parse(native.models());
  let isUnsaved = false;
  // Loaded at the first prompt, since every file adds to Pi's start.
  let streaming: Promise<typeof import("./stream.ts")> | undefined;

  function updateModels(): void {
    if (native.takeModelsChanged()) {
      models.splice(0, models.length, ...JSON.parse(native.models()));
      isUnsaved = true;
    }
  }

  async function refreshModels(refresh: RefreshModelsContext): Promise<AcpModel[]> {
    if (refresh.allowNetwork) {
      bridge.assign();
      await native.discover(bridge.cwd);
      bridge.refreshFooter();
      updateModels();
    }
    if (isUnsaved) {
      isUnsaved = !(await refresh.publish({ persist: { models } }));
    }
    return models;
  }

  const config: ProviderConfig = {
    name: "ACP agents",
    api: "acp",
    apiKey: "Each agent signs in by itself",
    models,
    refreshModels,
    streamSimple: (model, transcript, options = {}) =>
      lazyStream(model, async () => {
        streaming ??= import("./stream.ts");
        const { streamReply } = await streaming;
        return streamReply(bridgeOf(bridge, options.sessionId), model, transcript, options);
      }),
  };
  pi.registerProvider("acp", config);

  pi.on("agent_end", () => {
    updateModels();
    // Registering again makes Pi reread the current model, and call `refreshModels`.
    if (isUnsaved) {
      pi.registerProvider("acp", config);
    }
  });
}
