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
    launcher: [process.execPath, join(root, "dist/cli/main.js")],
    // Pi answers no question about tools until the session has started.
    tools: bridge.context ? listTools(bridge) : [],
    isPlanning: findGate(bridge.main.pi) !== undefined,
    role: seat && { prompt: seat.prompt, tools: pi.getActiveTools() },
  });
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
