import { join } from "node:path";
import { npm, root } from "../scripts/steps.js";

/** Installs a package that only a benchmark needs, and returns the `node_modules` that has it. */
export function installPeer(spec) {
  const folder = join(root, "target/bench-peers", spec);
  npm([
    "install",
    "--prefix",
    folder,
    "--ignore-scripts",
    "--legacy-peer-deps",
    "--loglevel=error",
    spec,
  ]);
  return join(folder, "node_modules");
}
