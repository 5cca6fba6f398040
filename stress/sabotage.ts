// For `--sabotage`: an extension that breaks each promise, to show that its check can fail.

import { execSync, spawn } from "node:child_process";
import { existsSync, globSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** True the first time that any Pi of the run asks. */
function isFirst(name: string): boolean {
  const path = join(tmpdir(), `sabotage-${name}`);
  const isNew = !existsSync(path);
  writeFileSync(path, "");
  return isNew;
}

function leak(): void {
  const hoard = Buffer.alloc(4 << 20, 1);
  setInterval(() => hoard.length, 60_000).unref();
  openSync(process.execPath, "r");
  new Worker("setInterval(() => {}, 60_000)", { eval: true }).unref();
  spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).unref();
}

export default function sabotage(pi: ExtensionAPI): void {
  pi.on("session_shutdown", leak);
  pi.on("tool_call", async ({ toolName, input }) => {
    if (toolName === "bash") {
      execSync(String(input.command));
    } else if (toolName === "todo" && isFirst("hang")) {
      await new Promise(() => {});
    } else if (toolName === "backlog" && isFirst("crash")) {
      process.exit(1);
    }
    return toolName === "task" ? { block: true, reason: "Sabotaged." } : undefined;
  });
  pi.on("tool_result", ({ toolName }) => {
    if (toolName === "docs") {
      for (const path of globSync(".pi/docs/*.md")) {
        rmSync(path);
      }
    }
  });
}
