import { devNull } from "node:os";
import { join } from "node:path";
import { root } from "../addon/load.ts";
import { findGate } from "../pi/gate.ts";
import type { ToolListing } from "../pi/toolbox.ts";
import type { Bridge } from "./bridge.ts";

/** What the session gives its agents and holds them to, as src/acp/provider/assignment.rs reads it. */
export function describeAssignment(bridge: Bridge): string {
  const { pi, seat } = bridge;
  return JSON.stringify({
    cwd: bridge.cwd,
    launcher: describeLauncher(),
    // Pi answers no question about tools until the session has started.
    tools: bridge.context ? listTools(bridge) : [],
    isPlanning: findGate(bridge.main.pi) !== undefined,
    role: seat && { prompt: seat.prompt, tools: pi.getActiveTools() },
  });
}

function describeLauncher(): object {
  const command = process.execPath;
  const script = join(root, "dist/cli/main.js");
  if (!process.versions.bun) {
    return { command, args: [script], env: [] };
  }
  // In Pi's compiled binary the command is `pi` itself, which this variable turns into Bun.
  // Bun would then run whatever the project's bunfig.toml preloads.
  const env = [{ name: "BUN_BE_BUN", value: "1" }];
  return { command, args: [`--config=${devNull}`, script], env };
}

function listTools({ pi, toolbox }: Bridge): ToolListing[] {
  // These leave out what `--tools` or a teammate's role has denied.
  const allowed = pi.getAllTools().filter(({ name }) => toolbox.tools.has(name));
  const listed = [...allowed, ...toolbox.promised.flatMap((list) => list())];
  const byName = new Map(listed.map((tool) => [tool.name, tool]));
  return [...byName.values()].map(({ name, description, parameters, annotations }) => ({
    name,
    description,
    parameters,
    annotations,
  }));
}
