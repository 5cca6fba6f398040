import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { GadgetName, GadgetSettings } from "../../index.d.ts";
import type { NativeFileLinks } from "../addon/types.ts";
import { definePart, notify } from "../pi/part.ts";
import { registerCiteRows, registerCiteTool } from "./cite-tool.ts";
import { registerClear } from "./clear.ts";
import { registerGadgetsCommand } from "./command.ts";
import { enabledIn, readSettings } from "./config.ts";
import { registerExit } from "./exit.ts";
import { repairShownLinks, reportLeaks } from "./leaks.ts";
import { openLinks } from "./native.ts";

const GADGETS: Record<GadgetName, (pi: ExtensionAPI, links: NativeFileLinks) => void> = {
  "pi-clear": registerClear,
  "pi-exit": registerExit,
  "pi-cite-wslpath": (pi, links) => {
    registerCiteTool(pi, links);
    if (links.isWsl()) {
      reportLeaks(pi, links);
    }
  },
};

export default definePart("gadgets", async (pi, { printable }) => {
  // Only a session knows its folder, and whether that is trusted.
  let started: GadgetSettings | undefined;
  let links = openLinks({});
  // After `/reload` and `/resume`, Pi draws the history before the session starts.
  let early: GadgetSettings | undefined;
  const running = (): GadgetName[] => {
    early ??= started ?? readSettings();
    return enabledIn(started ?? early);
  };

  registerGadgetsCommand(pi, running);
  registerCiteRows(pi);
  if (links.isWsl()) {
    repairShownLinks(pi, () => (running().includes("pi-cite-wslpath") ? links : undefined));
  }

  pi.on("session_start", (_event, context) => {
    if (started) {
      return;
    }
    started = readSettings(context);
    if (context.cwd !== process.cwd()) {
      links = openLinks({ cwd: context.cwd });
    }
    for (const name of running()) {
      GADGETS[name](pi, links);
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
