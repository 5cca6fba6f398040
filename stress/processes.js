// What /proc says of the processes that a run has started.

import { readdirSync, readFileSync } from "node:fs";

/** Those whose environment names `folder`, as that of all which start in a sandbox does. */
export function processesIn(folder) {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids
    .filter((pid) => pid !== process.pid && read(pid, "environ").includes(folder))
    .map((pid) => ({ pid, command: read(pid, "cmdline").replaceAll("\0", " ").slice(0, 200) }));
}

export function countThreads(pid) {
  return readdirSync(`/proc/${pid}/task`).length;
}

export function countDescriptors(pid) {
  return readdirSync(`/proc/${pid}/fd`).length;
}

/** Signals a process that may have ended already. */
export function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== "ESRCH") {
      throw error;
    }
  }
}

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}
