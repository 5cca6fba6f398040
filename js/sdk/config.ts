// Gathering the layers of `PipaConfig`. Rust merges and checks them.

import { homedir } from "node:os";
import { join } from "node:path";
import { loadAddon, messageOf } from "../addon/load.ts";
import { lazily } from "../pi/lazy.ts";
import { notify } from "../pi/part.ts";
import { compositionOf, projectDir } from "./composition.ts";
import type { PipaConfig } from "./team-types.ts";
import type { PipaApi } from "./types.ts";

type Layer = { settings: string } | { module: [string, unknown] };

interface Settings {
  config: PipaConfig;
  problems: string[];
}

/** The files of a project that count only once it is trusted. */
export type ProjectFiles = Record<"profile" | "config" | "teammates" | "rules", string | null>;

export function agentDir(): string {
  return process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent");
}

export function projectFiles(pipa: PipaApi): ProjectFiles {
  return JSON.parse(loadAddon().projectFiles(projectDir(pipa), homedir()));
}

export function readUserConfig(): Settings {
  return merge([]);
}

/** Whether `file` may be used. If the user has not said, it asks when `mayAsk` is set. */
export async function isTrusted(
  pipa: PipaApi,
  file: string | null,
  mayAsk: boolean,
): Promise<boolean> {
  const { family } = compositionOf(pipa);
  if (!file || family.isTrusted) {
    return Boolean(file);
  }
  const { askForTrust, knownTrust, reportUntrusted } = await lazily(() => import("../pi/trust.ts"));
  const { context } = family.main ?? pipa;
  family.isTrusted ??= knownTrust(context, family.isVetted ?? false);
  if (family.isTrusted === undefined && mayAsk) {
    family.trustQuestion ??= askForTrust(context, file);
    family.isTrusted = await family.trustQuestion;
  }
  family.skipped ??= new Set();
  if (family.isTrusted === false && !family.skipped.has(file)) {
    family.skipped.add(file);
    reportUntrusted(context, file);
  }
  return family.isTrusted ?? false;
}

/** Reads the settings of a main session. An unknown project is asked about at the first prompt. */
export async function loadConfig(pipa: PipaApi, mayAsk = false): Promise<void> {
  const { family } = compositionOf(pipa);
  const { context } = pipa;
  // Where Node and not Pi has loaded the SDK, Pi's packages may be out of reach.
  family.isVetted ??= await lazily(() => import("../pi/trust.ts")).then(
    ({ wasVetted }) => wasVetted(context),
    () => false,
  );
  const layers: Layer[] = context.isProjectTrusted()
    ? [{ settings: join(context.cwd, ".pi", "settings.json") }]
    : [];
  const problems: string[] = [];
  const file = projectFiles(pipa).config;
  if (file && (await isTrusted(pipa, file, mayAsk))) {
    try {
      layers.push({ module: [file, (await import(file)).default] });
    } catch (error) {
      problems.push(`${file} could not be loaded: ${messageOf(error)}`);
    }
  } else if (file && !mayAsk) {
    const unsubscribe = family.pi.on("input", async () => {
      unsubscribe();
      await loadConfig(pipa, true);
    });
  }

  const settings = merge(layers);
  family.config = settings.config;
  await family.crew?.then((crew) =>
    crew.send(pipa.sessionId, { type: "configure", config: settings.config }),
  );
  // The user's own settings are reported as the package loads.
  const known = family.problems ?? (settings.problems.length > 0 ? readUserConfig().problems : []);
  family.problems = [...problems, ...settings.problems];
  for (const problem of family.problems.filter((problem) => !known.includes(problem))) {
    notify(context, `pi-bosun: ${problem}`, "warning");
  }
}

function merge(projectLayers: Layer[]): Settings {
  const layers = [{ settings: join(agentDir(), "settings.json") }, ...projectLayers];
  const asJson = (_key: string, value: unknown): unknown =>
    value instanceof Set ? [...value] : (value ?? null);
  return JSON.parse(loadAddon().teamConfig(JSON.stringify(layers, asJson)));
}
