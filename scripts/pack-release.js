// Packs the binaries that the release workflow has put in native/ into one tarball.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { binaryName, PLATFORMS } from "../js/addon/platform.js";
import { buildShim, npm, root, runScript } from "./steps.js";

runScript(() => {
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const tag = process.env.RELEASE_TAG;
  if (tag && tag !== `v${version}`) {
    throw new Error(`the tag is ${tag}, but package.json has version ${version}.`);
  }
  const missing = PLATFORMS.filter((name) => !existsSync(join(root, "native", binaryName(name))));
  if (missing.length > 0) {
    throw new Error(`native/ has no binary for ${missing.join(", ")}.`);
  }
  buildShim();
  // `prepack` would build again for this machine, whose glibc is too new.
  process.stdout.write(npm(["pack", "--ignore-scripts", "--loglevel=warn"]));
});
