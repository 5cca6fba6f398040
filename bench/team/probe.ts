// Reports Pi's memory on `/probe`, and at exit the longest stall since the first teammate started.

import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI): void {
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  pi.events.on("teammate_created", () => stalls.enable());
  pi.on("session_shutdown", () => console.error(`stall ${stalls.max / 1e6}`));
  pi.registerCommand("probe", {
    handler: async (_args, context) => {
      // The last resort also gives unused pages back.
      globalThis.gc?.({ type: "major", execution: "sync", flavor: "last-resort" });
      await sleep(500);
      const { heapUsed, external, rss } = process.memoryUsage();
      context.ui.notify(JSON.stringify({ live: heapUsed + external, rss }));
    },
  });
}
