// What every part of the package shares. Any part may be off, and sessions share these modules,
// so parts meet only on Pi's event bus.

import type {
  ExtensionAPI,
  ExtensionContext,
  ExtensionFactory,
} from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import type { Addon } from "../addon/types.ts";

const REPORT_CHANNEL = "bosun:report";
const ANNOUNCE_CHANNEL = "bosun:announce";

export type Severity = "info" | "warning" | "error";

/** What `/bosun` shows for one part. */
export interface PartReport {
  lines: string[];
  problems: string[];
}

export type Reporter = (context: ExtensionContext) => Promise<PartReport>;

type Audience = Pick<ExtensionContext, "hasUI" | "ui"> | undefined;

interface ReportRequest {
  context: ExtensionContext;
  reports: Map<string, Promise<PartReport>>;
}

/** Makes a part, whose `start` gives its report for `/bosun`. */
export function definePart(
  name: string,
  start: (pi: ExtensionAPI, addon: Addon) => Promise<Reporter>,
): ExtensionFactory {
  return async (pi) => {
    const addon = loadAddon();
    const report = await start(pi, addon);
    offerReport(pi, name, async (context) => {
      const { lines, problems } = await report(context);
      return { lines: lines.map(addon.printable), problems: problems.map(addon.printable) };
    });
  };
}

/** Says why a part does not run: now, and in `/bosun`. */
export function standAside(pi: ExtensionAPI, name: string, problem: string): void {
  announce(pi, problem, "error");
  offerReport(pi, name, async () => ({ lines: ["Not running."], problems: [problem] }));
}

function offerReport(pi: ExtensionAPI, name: string, report: Reporter): void {
  pi.events.on(REPORT_CHANNEL, (data) => {
    const request = data as ReportRequest;
    request.reports.set(name, report(request.context));
  });
}

/** Asks each part that is switched on for its report. */
export function collectReports(
  pi: ExtensionAPI,
  context: ExtensionContext,
): ReportRequest["reports"] {
  const request: ReportRequest = { context, reports: new Map() };
  pi.events.emit(REPORT_CHANNEL, request);
  return request.reports;
}

/** Tells the user something, less any terminal escapes, and on stderr where Pi has no UI. */
export function notify(context: Audience, message: string, severity: Severity): void {
  notifyAsItIs(context, loadAddon().printable(message), severity);
}

/** The same for text that is known to be plain. It works where the addon does not load. */
export function notifyAsItIs(context: Audience, message: string, severity: Severity): void {
  if (context?.hasUI) {
    context.ui.notify(message, severity);
  } else {
    process.stderr.write(`${message}\n`);
  }
}

/** Shows what is wrong with a part's settings. */
export function announceProblems(pi: ExtensionAPI, problems: string[]): void {
  for (const problem of problems) {
    announce(pi, `pi-bosun: ${loadAddon().printable(problem)}`, "warning");
  }
}

/** Shows a problem found while loading. Where several parts find the same, it shows once. */
function announce(pi: ExtensionAPI, message: string, severity: Severity): void {
  const announced: string[] = [];
  pi.events.emit(ANNOUNCE_CHANNEL, announced);
  if (announced.includes(message)) {
    return;
  }
  pi.events.on(ANNOUNCE_CHANNEL, (list) => (list as string[]).push(message));

  // The problem may be why Pi exits before a session starts, as with `--model acp/<key>`.
  const showAtExit = (): void => notifyAsItIs(undefined, message, severity);
  process.once("exit", showAtExit);
  pi.on("session_start", (_event, context) => {
    process.off("exit", showAtExit);
    notifyAsItIs(context, message, severity);
  });
}
