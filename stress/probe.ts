// Commands that Pi's RPC mode lacks.

import { setTimeout as sleep } from "node:timers/promises";
import { queryObjects } from "node:v8";
import { type ExtensionAPI, SessionManager } from "@earendil-works/pi-coding-agent";

export default function probe(pi: ExtensionAPI): void {
  pi.registerCommand("reload-now", { handler: (_, context) => context.reload() });
  pi.registerCommand("memory", {
    handler: async (_, context) => {
      // Native handles are freed after a collection, and what they held by the next.
      for (let pass = 0; pass < 3; pass++) {
        globalThis.gc?.();
        await sleep(50);
      }
      const usage = process.memoryUsage();
      const sessions = queryObjects(SessionManager, { format: "count" });
      context.ui.notify(JSON.stringify({ ...usage, sessions }));
    },
  });
}
