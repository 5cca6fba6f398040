import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { GadgetName, GadgetSettings } from "../../index.d.ts";
import type { NativeGadgetConfig } from "../addon/types.ts";
import { openConfig } from "./native.ts";

/** The configuration of a session, or before there is one, of the folder that Pi runs in. */
export function configOf(context?: ExtensionContext): NativeGadgetConfig {
  return openConfig({ cwd: context?.cwd, isProjectTrusted: context?.isProjectTrusted() });
}

export function readSettings(context?: ExtensionContext): GadgetSettings {
  return JSON.parse(configOf(context).read());
}

export function enabledIn({ gadgets }: GadgetSettings): GadgetName[] {
  return gadgets.filter(({ status }) => status === "enabled").map(({ name }) => name);
}
