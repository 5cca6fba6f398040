// Where Pi keeps its settings files, which Rust reads for itself.

import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";

export function userSettingsFile(): string {
  return join(getAgentDir(), "settings.json");
}

export function projectSettingsFile(cwd: string): string {
  return join(cwd, CONFIG_DIR_NAME, "settings.json");
}
