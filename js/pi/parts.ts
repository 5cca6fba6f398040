// Everything that runs inside Pi. `npm run build` makes one file of it, dist/pi/parts.cjs.

export const parts = {
  bosun: () => import("./bosun-command.ts"),
  acp: () => import("../acp/part.ts"),
  broker: () => import("../broker/part.ts"),
  plan: () => import("../plan/part.ts"),
  team: () => import("../team/part.ts"),
  gadgets: () => import("../gadgets/part.ts"),
};
