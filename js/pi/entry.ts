// Pi's loader takes about half a millisecond for each file, and compiles each after an update. So
// the entries are all that it sees, and Node loads the rest as one bundle.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
import type { PartName } from "./parts.ts";

type Parts = typeof import("./parts.ts");

const BUNDLE = fileURLToPath(new URL("../../dist/pi/parts.cjs", import.meta.url));

export function entry(name: PartName): ExtensionFactory {
  return async (pi) => {
    // This `require` is Pi's, which alone can find Pi's packages. A clone that was never built
    // has no bundle, and its source says how to build.
    const { startPart }: Parts = existsSync(BUNDLE)
      ? createRequire(import.meta.url)(BUNDLE)(require)
      : await import("./parts.ts");
    await startPart(pi, name);
  };
}
