import { join } from "node:path";
import type { Model, Provider, RefreshModelsContext } from "@earendil-works/pi-ai";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { Bridge } from "./bridge.ts";
import { streamReply } from "./stream.ts";

/** Registers the `acp` provider, and keeps Pi's model list up to date. */
export function registerProvider(bridge: Bridge): void {
  const { pi, native } = bridge;
  let isUnsaved = false;
  const getModels = (): Model<"acp">[] => JSON.parse(native.models());

  async function refreshModels(refresh: RefreshModelsContext): Promise<void> {
    if (refresh.allowNetwork) {
      await native.discover(bridge.cwd);
      bridge.refreshFooter();
      if (native.takeModelsChanged()) {
        isUnsaved = true;
      }
    }
    if (isUnsaved) {
      isUnsaved = !(await refresh.publish({ persist: { models: getModels() } }));
    }
  }

  const stream: Provider<"acp">["streamSimple"] = (model, context, options) =>
    streamReply(bridge, model, context, options ?? {});

  const provider: Provider<"acp"> = {
    id: "acp",
    name: "ACP agents",
    // Each agent signs in by itself, so Pi must never hold a model back for want of a key.
    auth: {
      apiKey: { name: "ACP agents", resolve: async () => ({ auth: {}, source: "acp.agents" }) },
    },
    getModels,
    refreshModels,
    stream,
    streamSimple: stream,
  };

  // Pi may pick its first model before it has checked a new provider's auth or handed it its
  // saved models, and then quietly takes another provider's. So we read the saved list ourselves,
  // and first register a key, which Pi believes at once.
  native.restoreModels(join(getAgentDir(), "models-store.json"));
  pi.registerProvider(provider.id, { apiKey: "unused" });
  pi.registerProvider(provider);

  pi.on("agent_end", () => {
    if (native.takeModelsChanged()) {
      isUnsaved = true;
      // This makes Pi reread the current model, and call `refreshModels`.
      pi.registerProvider(provider);
    }
  });
}
