// `/gadgets`, which stays when every gadget is off.

import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { notify } from "../pi/part.ts";
import { tell } from "../pi/tell.ts";
import { findComposition } from "../sdk/composition.ts";
import { configOf } from "./config.ts";

interface Answer {
  text: string;
  needsReload: boolean;
}

export function registerGadgetsCommand(pi: ExtensionAPI, running: () => string[]): void {
  pi.registerCommand("gadgets", {
    description: "List the gadgets, or switch one: /gadgets enable|disable [--global] NAME",
    getArgumentCompletions: (prefix) =>
      loadAddon()
        .completeGadgetsCommand(prefix)
        .map((value) => ({ value, label: value.trim() })),
    handler: (args, context) => tell(context, () => run(pi, running(), args, context)),
  });
}

async function run(
  pi: ExtensionAPI,
  running: string[],
  args: string,
  context: ExtensionCommandContext,
): Promise<string | undefined> {
  const { text, needsReload }: Answer = JSON.parse(
    await configOf(context).runCommand(args, running),
  );
  if (!needsReload) {
    return text;
  }
  if (await isBusy(pi, context)) {
    return `${text} A reload would stop the work in progress, so run /reload when it has finished.`;
  }
  // A reload wipes what was shown before it, and ends this context, though not its UI.
  const { ui, hasUI } = context;
  await context.reload();
  notify({ ui, hasUI }, loadAddon().printable(text), "info");
  return undefined;
}

/** Pi knows only of the main agent, but a reload also ends teammates and the steps of a plan. */
async function isBusy(pi: ExtensionAPI, context: ExtensionCommandContext): Promise<boolean> {
  const family = findComposition(pi, context.sessionManager.getSessionId())?.family;
  // A crew that failed to start has nobody at work.
  const crew = await family?.crew?.catch(() => undefined);
  return crew?.isBusy || !context.isIdle();
}
