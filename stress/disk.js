// A small disk in memory, which can be filled or made read-only. Modes would not stop root.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, openSync, rmSync, statfsSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";

const UNSHARE = ["--map-root-user", "--mount"];
const NAMESPACE_MARK = "PI_BOSUN_STRESS_NAMESPACE";

/**
 * Runs this program again in a mount namespace of its own, if the system allows one. Any user may
 * mount there, no other process sees the mounts, and they go with the run however it ends.
 */
export function enterMountNamespace() {
  if (!(NAMESPACE_MARK in process.env) && spawnSync("unshare", [...UNSHARE, "true"]).status === 0) {
    const env = { ...process.env, [NAMESPACE_MARK]: "1" };
    const { status } = spawnSync("unshare", [...UNSHARE, ...process.argv], {
      env,
      stdio: "inherit",
    });
    process.exit(status ?? 1);
  }
}

export class Disk {
  #folder;

  /** Mounts one on `folder`, or gives nothing where that is not allowed. */
  static mount(folder) {
    const args = ["-t", "tmpfs", "-o", "size=128m", "tmpfs", folder];
    const isMounted = NAMESPACE_MARK in process.env && spawnSync("mount", args).status === 0;
    return isMounted ? new Disk(folder) : undefined;
  }

  constructor(folder) {
    this.#folder = folder;
  }

  /** Takes all but `spareBytes`, so that a write may fail half way. Returns the undoing. */
  fill(spareBytes) {
    const ballast = join(this.#folder, "ballast");
    const { bavail, bsize } = statfsSync(this.#folder);
    const file = openSync(ballast, "w");
    writeSync(file, Buffer.alloc(bavail * bsize - spareBytes));
    closeSync(file);
    return () => rmSync(ballast);
  }

  /** Makes a folder read-only. Returns the undoing. */
  freeze(folder) {
    execFileSync("mount", ["--bind", "-o", "ro", folder, folder]);
    assert.throws(() => writeFileSync(join(folder, "probe"), ""), { code: "EROFS" });
    return () => execFileSync("umount", ["--lazy", folder]);
  }

  unmount() {
    execFileSync("umount", ["--lazy", this.#folder]);
  }
}
