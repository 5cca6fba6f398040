// Runs before `npm start`, `test`, `lint` and `bench`, so that each works on a fresh clone.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { buildAddon, buildShim, npm, root, runScript } from "./steps.js";

/** @param {string} path */
function modifiedAt(path) {
  return statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

runScript(() => {
  if (modifiedAt("node_modules/.package-lock.json") < modifiedAt("package-lock.json")) {
    npm(["ci", "--include=dev", "--ignore-scripts", "--loglevel=error"]);
  }
  // Pi needs Node 22.19 or later. The pinned `node` package fetches its binary in a script.
  if (!existsSync(join(root, "node_modules/node/bin"))) {
    npm(["rebuild", "node", "--ignore-scripts=false"]);
  }
  buildAddon();
  buildShim();
});
