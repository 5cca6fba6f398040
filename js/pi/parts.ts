// Everything that runs inside Pi. `npm run build` makes one file of it, dist/pi/parts.cjs.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import { obstacleTo } from "./fitness.ts";
import { standAside } from "./part.ts";

export type PartName = keyof typeof parts;

const parts = {
  bosun: () => import("./bosun-command.ts"),
  acp: () => import("../acp/part.ts"),
  broker: () => import("../broker/part.ts"),
  plan: () => import("../plan/part.ts"),
  team: () => import("../team/part.ts"),
  gadgets: () => import("../gadgets/part.ts"),
};

/** Pi exits when an entry throws, so a part that cannot start only says so. */
export async function startPart(pi: ExtensionAPI, name: PartName): Promise<void> {
  try {
    // `/bosun` is where the others' obstacles show.
    const obstacle = name === "bosun" ? undefined : obstacleTo(name);
    if (obstacle) {
      standAside(pi, name, obstacle);
    } else {
      await (await parts[name]()).default(pi);
    }
  } catch (error) {
    standAside(pi, name, messageOf(error));
  }
}
