// Reports Pi's memory on `/probe`, and at exit the longest stall since the first teammate started.

import { monitorEventLoopDelay } from "node:perf_hooks";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI): void {
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  pi.events.on("teammate_created", () => stalls.enable());
  pi.on("session_shutdown", () => console.error(`stall ${stalls.max / 1e6}`));
  pi.registerCommand("probe", {
    handler: async (_args, context) => {
      globalThis.gc?.();
      const { heapUsed, external, rss } = process.memoryUsage();
      context.ui.notify(JSON.stringify({ live: heapUsed + external, rss }));
    },
  });
}
