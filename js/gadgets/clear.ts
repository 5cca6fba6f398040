import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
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
  // Pi writes no file until the first prompt, so shell output alone would be lost.
  const isUnsaved = file !== undefined && !existsSync(file);
  if (isUnsaved) {
    const entries = [sessionManager.getHeader(), ...sessionManager.getEntries()];
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  }
  const { cancelled } = await context.newSession({
    parentSession: file,
    withSession: async (fresh) => notify(fresh, `New session. ${whereabouts(file)}`, "info"),
  });
  if (cancelled) {
    // The session goes on, and Pi refuses to save it over a file that it did not write.
    if (isUnsaved) {
      rmSync(file, { force: true });
    }
    notify(context, "An extension cancelled /clear.", "warning");
  }
}

function whereabouts(file: string | undefined): string {
  return file
    ? `/resume returns to the last one, which is in ${loadAddon().printable(file)}`
    : "The last one was in memory only, and cannot be resumed.";
}
