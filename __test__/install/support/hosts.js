// Other programs that the package runs in. They are installed on first use, under target/.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { installPeer } from "../../../bench/peers.js";
import { packageRoot } from "../../harness/sandbox.js";

const { engines } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));

export const OLDEST_PI = engines.pi.replace(">=", "");

/** Returns the `node_modules` that has this version of Pi. */
export function installPi(version) {
  return installPeer(`@earendil-works/pi-coding-agent@${version}`);
}

/** Returns the program. The `bun` package would only fetch this one, and then move it in a script. */
export function installBun() {
  const name = `@oven/bun-${process.platform}-${process.arch.replace("arm64", "aarch64")}`;
  return join(installPeer(`${name}@1.4.4`), name, "bin/bun");
}
