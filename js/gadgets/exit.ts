import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";

export function registerExit(pi: ExtensionAPI): void {
  pi.registerCommand("exit", {
    description: "Quit Pi",
    async handler(_args, context) {
      const wasBusy = !context.isIdle();
      quit(context);
      if (wasBusy) {
        // Pi remembers the request when a run ends, but not when a compaction does.
        await context.waitForIdle();
        context.shutdown();
      }
    },
  });
  pi.on("input", ({ text, source }, context) => {
    // What an extension sends may be a model's words.
    if (source === "extension" || !loadAddon().isExitRequest(text)) {
      return { action: "continue" };
    }
    quit(context);
    return { action: "handled" };
  });
}

function quit(context: ExtensionContext): void {
  const isBusy = !context.isIdle();
  context.shutdown();
  // Pi shuts down once it is idle, which a stuck model or a working team would put off for good.
  if (isBusy) {
    context.abort();
  }
}
