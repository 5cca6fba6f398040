import { join } from "node:path";
import {
  getAgentDir,
  ProjectTrustStore,
  SettingsManager,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { loadAddon, oldestPi, root } from "../addon/load.ts";
import { piOptions } from "./arguments.ts";

/** Why a part cannot run in this Pi, if it cannot. */
export function obstacleTo(part: string): string | undefined {
  const host = {
    version: VERSION,
    oldestVersion: oldestPi,
    agentDir: getAgentDir(),
    cwd: process.cwd(),
    options: piOptions(),
    guide: join(root, "docs/moving.md"),
  };
  const obstacle: { message: string; needsTrust: boolean } | null = JSON.parse(
    loadAddon().partObstacle(part, JSON.stringify(host)) ?? "null",
  );
  return obstacle?.needsTrust && !willTrustProject() ? undefined : obstacle?.message;
}

/** Pi decides only after it has loaded us. This is its answer where it does not have to ask. */
function willTrustProject(): boolean {
  const flag = piOptions().findLast((option) => /^(-n?a|--(no-)?approve)$/.test(option));
  if (flag) {
    return flag === "-a" || flag === "--approve";
  }
  const [cwd, agentDir] = [process.cwd(), getAgentDir()];
  return (
    new ProjectTrustStore(agentDir).get(cwd) ??
    SettingsManager.create(cwd, agentDir, { projectTrusted: false }).getDefaultProjectTrust() ===
      "always"
  );
}
