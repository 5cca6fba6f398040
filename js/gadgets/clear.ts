import { existsSync } from "node:fs";
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { notify } from "../pi/part.ts";

export function registerClear(pi: ExtensionAPI): void {
  pi.registerCommand("clear", {
    description: "Start a fresh session, and keep this one for /resume: /clear [name]",
    handler: (name, context) => clear(pi, loadAddon().printable(name).trim(), context),
  });
}

async function clear(
  pi: ExtensionAPI,
  name: string,
  context: ExtensionCommandContext,
): Promise<void> {
  const { sessionManager } = context;
  // A fresh session has entries too, for its model and thinking level.
  if (!sessionManager.getEntries().some((entry) => entry.type === "message")) {
    notify(context, "This session is empty already.", "info");
    return;
  }
  if (name) {
    pi.setSessionName(name);
  }
  const file = sessionManager.getSessionFile();
  const { cancelled } = await context.newSession({
    parentSession: file,
    withSession: async (fresh) => notify(fresh, `New session. ${whereabouts(file)}`, "info"),
  });
  if (cancelled) {
    notify(context, "An extension cancelled /clear.", "warning");
  }
}

function whereabouts(file: string | undefined): string {
  return file && existsSync(file)
    ? `/resume returns to the last one, which is in ${loadAddon().printable(file)}`
    : "The last one was in memory only, and cannot be resumed.";
}
