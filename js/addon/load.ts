import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { BosunError, ErrorKind } from "../../index.d.ts";
import type { Addon } from "./types.ts";

export const root = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
const platform = `${process.platform}-${process.arch}`;

export const version: string = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).version;

export function bosunError(kind: ErrorKind, message: string): BosunError {
  return Object.assign(new Error(message), { kind });
}

/** As `signal.throwIfAborted()`, with an error that has a `kind`. */
export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (signal?.aborted) {
    const error = bosunError("cancelled", "A signal stopped the work.");
    throw Object.assign(error, { name: "AbortError", cause: signal.reason });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

let loaded: Addon | undefined;

/** Loads the native addon, or throws an error that says how to get one that works. */
export function loadAddon(): Addon {
  loaded ??= openAddon();
  return loaded;
}

function openAddon(): Addon {
  const binary = join(root, "native", `pi-bosun.${platform}.node`);
  if (!existsSync(binary)) {
    throw unusable(`has no native addon for ${platform}`);
  }
  let addon: Addon;
  try {
    addon = createRequire(import.meta.url)(binary);
  } catch (error) {
    throw unusable(`could not load its native addon (${messageOf(error).split("\n")[0]})`);
  }
  if (addon.VERSION !== version) {
    // A process keeps the first binary that it loaded, so the file itself may be right by now.
    const cause = `${version} found the native addon of version ${addon.VERSION}`;
    throw unusable(cause, "After an update, restart. Otherwise run");
  }
  return addon;
}

function unusable(cause: string, advice = "Run"): BosunError {
  const fix = `${advice} \`npm run build\` in ${root} (it needs Rust), then restart.`;
  return bosunError("addon", `pi-bosun ${cause}. ${fix}`);
}
