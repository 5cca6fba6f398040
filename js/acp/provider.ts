import type { Model, Provider, RefreshModelsContext } from "@earendil-works/pi-ai";
import type { Bridge } from "./bridge.ts";
import { streamReply } from "./stream.ts";

export function createProvider(bridge: Bridge): Provider<"acp"> {
  const getModels = (): Model<"acp">[] => JSON.parse(bridge.native.models());

  async function refreshModels(refresh: RefreshModelsContext): Promise<void> {
    const saved = JSON.stringify(refresh.stored?.models ?? []);
    bridge.native.restoreModels(saved);
    if (refresh.allowNetwork) {
      await bridge.native.discover(bridge.cwd);
      bridge.refreshFooter();
    }
    const models = getModels();
    if (bridge.context && JSON.stringify(models) !== saved) {
      await refresh.publish({ persist: { models } });
    }
  }

  const stream: Provider<"acp">["streamSimple"] = (model, context, options) =>
    streamReply(bridge, model, context, options ?? {});

  return {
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
}
