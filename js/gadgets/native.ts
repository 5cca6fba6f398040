// The gadgets' native handles, with the defaults that only Node knows.

import { homedir } from "node:os";
import { resolve } from "node:path";
import type { FileLinksOptions, GadgetConfigOptions } from "../../index.d.ts";
import { loadAddon, root } from "../addon/load.ts";
import type { NativeFileLinks, NativeGadgetConfig } from "../addon/types.ts";

export function openLinks({ cwd = ".", home = homedir(), wsl }: FileLinksOptions): NativeFileLinks {
  const options = { cwd: resolve(cwd), home: resolve(home), wsl };
  return new (loadAddon().NativeFileLinks)(JSON.stringify(options));
}

export function openConfig({
  cwd = ".",
  agentDir = process.env.PI_AGENT_DIR || process.env.PI_CODING_AGENT_DIR || "~/.pi/agent",
  isProjectTrusted = true,
}: GadgetConfigOptions): NativeGadgetConfig {
  const options = { packageDir: root, agentDir, cwd: resolve(cwd), isProjectTrusted };
  return new (loadAddon().NativeGadgetConfig)(JSON.stringify(options));
}
