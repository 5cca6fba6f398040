// `/gadgets`, which stays when every gadget is off.

import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { notify } from "../pi/part.ts";
import { tell } from "../pi/tell.ts";
import { configOf } from "./config.ts";

interface Answer {
  text: string;
  needsReload: boolean;
}

export function registerGadgetsCommand(pi: ExtensionAPI): void {
  pi.registerCommand("gadgets", {
    description: "List the gadgets, or switch one: /gadgets enable|disable [--global] NAME",
    getArgumentCompletions: (prefix) =>
      loadAddon()
        .completeGadgetsCommand(prefix)
        .map((value) => ({ value, label: value.trim() })),
    handler: (args, context) => tell(context, () => run(args, context)),
  });
}

async function run(args: string, context: ExtensionCommandContext): Promise<string | undefined> {
  const { text, needsReload }: Answer = JSON.parse(await configOf(context).runCommand(args));
  if (!needsReload) {
    return text;
  }
  if (!context.isIdle()) {
    return `${text} Pi cannot reload while it works, so run /reload when it has finished.`;
  }
  // A reload wipes what was shown before it, and ends this context, though not its UI.
  const { ui, hasUI } = context;
  await context.reload();
  notify({ ui, hasUI }, loadAddon().printable(text), "info");
  return undefined;
}
