import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { GadgetName, GadgetSettings } from "../../index.d.ts";
import { definePart, notify } from "../pi/part.ts";
import { registerCiteRows, registerCiteTool } from "./cite-tool.ts";
import { registerClear } from "./clear.ts";
import { registerGadgetsCommand } from "./command.ts";
import { isEnabled, readSettings } from "./config.ts";
import { registerExit } from "./exit.ts";
import { repairShownLinks, reportLeaks } from "./leaks.ts";
import { openLinks } from "./native.ts";

const GADGETS: Record<GadgetName, (pi: ExtensionAPI, context: ExtensionContext) => void> = {
  "pi-clear": registerClear,
  "pi-exit": registerExit,
  "pi-cite-wslpath": (pi, { cwd }) => {
    const links = openLinks({ cwd });
    registerCiteTool(pi, links);
    if (links.isWsl()) {
      reportLeaks(pi, links);
    }
  },
};

export default definePart("gadgets", async (pi, { printable }) => {
  registerGadgetsCommand(pi);
  // After `/reload` and `/resume`, Pi draws the history before the session starts.
  registerCiteRows(pi);
  repairShownLinks(pi);

  // Only a session knows its folder, and whether that is trusted.
  let started: GadgetSettings | undefined;
  pi.on("session_start", (_event, context) => {
    if (started) {
      return;
    }
    started = readSettings(context);
    for (const { name } of started.gadgets) {
      if (isEnabled(started, name)) {
        GADGETS[name](pi, context);
      }
    }
    for (const problem of started.problems) {
      notify(context, `pi-bosun: ${printable(problem)}`, "warning");
    }
  });

  return async (context) => ({
    lines: (started?.gadgets ?? []).map(({ name, status }) => `${name} is ${status}.`),
    problems: readSettings(context).problems.map(printable),
  });
});
