// Builds after `npm install` in a clone, which is all that Pi runs for a git URL.
//
// This is the `postprepare` script. With `prepare` or `postinstall`, npm's strict script policy
// would refuse the packed tarball, which needs no script at all.

import { homedir } from "node:os";
import { join } from "node:path";
import { buildAddon, buildShim, runScript } from "./steps.js";

// Pi wipes ignored files at each update, so cargo's work for it is kept outside the clone.
const isUserInstall = process.env.NODE_ENV === "production";
const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
const targetFolder = process.env.CARGO_TARGET_DIR ?? join(cache, "pi-bosun", "target");

// A failed build must not fail the install: the extension then says how to build.
runScript(() => {
  buildAddon(isUserInstall ? { CARGO_TARGET_DIR: targetFolder } : {});
  buildShim();
}, 0);
