import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { PlanTool } from "../../index.d.ts";
import { loadAddon } from "../addon/load.ts";
import type { PlanLink } from "../api/plan-link.ts";
import { shared } from "../pi/toolbox.ts";
import { toolResult } from "../sdk/tool.ts";
import { planToolRows } from "./rows.ts";

const TOOLS: PlanTool[] = JSON.parse(loadAddon().planTools());
const NAMES = TOOLS.map((tool) => tool.name);

export function registerTools(pi: ExtensionAPI, link: PlanLink): void {
  for (const tool of TOOLS) {
    pi.registerTool(
      shared(pi, {
        ...tool,
        ...planToolRows(tool.name),
        label: tool.name,
        defaultActive: false,
        // The check before a walkthrough has to see what the other calls of its turn have changed.
        executionMode: "sequential",
        execute: async (_callId, args, signal) => ({
          ...toolResult(await link.callTool(tool.name, args, signal)),
          terminate: tool.name === "write_plan",
        }),
      }),
    );
  }
}

/** Switches our tools on or off, and no others. Returns whether Pi let that happen. */
export function offerTools(pi: ExtensionAPI, isOffered: boolean): boolean {
  const others = pi.getActiveTools().filter((name) => !NAMES.includes(name));
  pi.setActiveTools(isOffered ? [...others, ...NAMES] : others);
  return pi.getActiveTools().includes("write_plan") === isOffered;
}
