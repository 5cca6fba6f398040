// An extension with commands that Pi's RPC mode lacks.

import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { queryObjects } from "node:v8";
import { type ExtensionAPI, SessionManager } from "@earendil-works/pi-coding-agent";

/** Made the base of each class that is counted, so that one walk of the heap finds them all. */
class Watched {}

/** Collects garbage, and names the class of each session, native handle and prototype of those. */
function survivors(): string[] {
  const modules = Object.entries(createRequire(import.meta.url).cache);
  const addon = modules.find(([path]) => /pi-bosun\.[\w-]+\.node$/.test(path))?.[1]?.exports ?? {};
  const handles = Object.keys(addon).filter((name) => name.startsWith("Native"));
  for (const kind of [SessionManager, ...handles.map((name) => addon[name])]) {
    Object.setPrototypeOf(kind.prototype, Watched.prototype);
  }
  return queryObjects(Watched, { format: "summary" }).map((summary) => summary.split(" ")[0] ?? "");
}

export default function probe(pi: ExtensionAPI): void {
  pi.registerCommand("reload-now", { handler: (_, context) => context.reload() });
  pi.registerCommand("memory", {
    handler: async (_, context) => {
      // A handle is freed after one collection, and what it held by the next.
      survivors();
      await sleep(50);
      context.ui.notify(JSON.stringify({ survivors: survivors(), ...process.memoryUsage() }));
    },
  });
}
