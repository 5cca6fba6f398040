// Models by the names that the crew knows them by: `provider/id`.

import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { PipaApi } from "../sdk/types.ts";
import { crewOf } from "./repositories.ts";

export function modelName({ provider, id }: Model<Api>): string {
  return `${provider}/${id}`;
}

export function availableModels({ modelRegistry }: ExtensionContext): string[] {
  return modelRegistry.getAvailable().map(modelName);
}

export function findModel(context: ExtensionContext, name: string): Model<Api> {
  // A model that was named on the command line need not be in the registry.
  const model = [context.model, ...context.modelRegistry.getAll()].find(
    (model) => model && modelName(model) === name,
  );
  if (!model) {
    throw new Error(`Pi has no model ${name}.`);
  }
  return model;
}

export async function cycleModel(pi: ExtensionAPI, pipa: PipaApi): Promise<Model<Api> | undefined> {
  const { context, sessionId } = pipa;
  const current = context.model ? modelName(context.model) : "";
  const name = await (await crewOf(pipa)).send<string | null>(sessionId, {
    type: "nextModel",
    current,
  });
  const model = name ? findModel(context, name) : undefined;
  return model && (await pi.setModel(model)) ? model : undefined;
}

export async function freeModel(pipa: PipaApi): Promise<Model<Api> | undefined> {
  const name = await (await crewOf(pipa)).send<string | null>(pipa.sessionId, {
    type: "freeModel",
  });
  return name ? findModel(pipa.context, name) : undefined;
}
