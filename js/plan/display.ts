// The status line, and the lines above the editor: what the plan waits for, or its live checklist.

import type { ExtensionContext, Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import type { PlanProgress } from "../../index.d.ts";
import type { View } from "../api/plan-link.ts";
import { oneLine, showLines } from "../pi/screen.ts";

const KEY = "bosun-plan";
const MAX_ROWS = 8;
/** In the order in which rows get a place when not all fit. */
const STYLES: Record<PlanProgress["status"], { box: string; color: ThemeColor }> = {
  in_progress: { box: "[>]", color: "accent" },
  failed: { box: "[!]", color: "error" },
  pending: { box: "[ ]", color: "text" },
  done: { box: "[x]", color: "dim" },
};

export function showPlan(context: ExtensionContext, view: View): void {
  if (context.hasUI) {
    context.ui.setStatus("plan", statusOf(view));
    showLines(context, KEY, linesOf(view, context.ui.theme));
  }
}

function statusOf({ phase, isInterview, done, total }: View): string | undefined {
  return {
    INERT: undefined,
    RESEARCHING: "plan: researching",
    PLAN_DRAFTING: isInterview ? "plan: interview, until /done" : "plan: drafting",
    REVIEW_PENDING: "plan: awaiting review",
    EXECUTING: `plan: ${done}/${total}`,
  }[phase];
}

function linesOf(view: View, theme: Theme): string[] {
  if (view.phase === "EXECUTING") {
    return checklist(view, theme);
  }
  if (view.phase !== "REVIEW_PENDING") {
    return [];
  }
  const problem = view.problem ?? view.reason;
  return [
    theme.fg("accent", `Revision ${view.revision} of the plan awaits you`) +
      theme.fg("dim", "  /plan to read or edit · /approve · /reject"),
    ...(problem ? [theme.fg("warning", oneLine(problem))] : []),
  ];
}

function checklist({ steps, done, total }: View, theme: Theme): string[] {
  const shown = Object.keys(STYLES)
    .flatMap((status) => steps.filter((step) => step.status === status))
    .slice(0, MAX_ROWS)
    .sort((one, other) => one.number - other.number);
  const rows = shown.map(({ number, title, status, reason }) => {
    const { box, color } = STYLES[status];
    const cause = reason ? theme.fg("dim", `  ${oneLine(reason)}`) : "";
    return theme.fg(color, `${box} ${number}. ${oneLine(title)}`) + cause;
  });
  const more = total > shown.length ? `  /plan status has ${total - shown.length} more` : "";
  return total > 0
    ? [theme.fg("muted", `Plan ${done}/${total}`) + theme.fg("dim", more), ...rows]
    : [];
}
