import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { root, version } from "../addon/load.ts";
import { collectReports, notifyAsItIs, type PartReport } from "./part.ts";

const PARTS = ["acp", "broker", "team", "plan", "gadgets"];
const SWITCHED_OFF: PartReport = {
  lines: ["Switched off. `pi config` switches it on."],
  problems: [],
};

export default function (pi: ExtensionAPI): void {
  pi.registerCommand("bosun", {
    description: "Show the state of each part of pi-bosun, and any configuration problem",
    handler: async (_args, context) => {
      const reports = collectReports(pi, context);
      const output = [`pi-bosun ${version}`];
      for (const part of PARTS) {
        const { lines, problems } = (await reports.get(part)) ?? SWITCHED_OFF;
        const body = [...lines, ...problems.map((problem) => `Problem: ${problem}`)].join("\n");
        output.push("", part, body.replace(/^/gm, "  "));
      }
      output.push(
        "",
        "To put the `pi-bosun` command on your PATH, run:",
        `  npm install --global --ignore-scripts "${root}"`,
      );
      notifyAsItIs(context, output.join("\n"), "info");
    },
  });
}
