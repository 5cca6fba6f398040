import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Only a failing test waits this long. */
const PATIENCE_MS = 60_000;

/** Polls until `check` gives something truthy, and returns it. `describe` explains a failure. */
export async function until(check, describe = () => String(check)) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const value = await check();
    if (value) {
      return value;
    }
    if (Date.now() > deadline) {
      throw new Error(`Gave up waiting for: ${describe()}`);
    }
    await sleep(10);
  }
}

/** Whether a process runs. A zombie does not: a container may never reap it. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
