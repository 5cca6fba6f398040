// The live panel above the editor: who is at what, and the tasks that no one is at.

import { setTimeout as sleep } from "node:timers/promises";
import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { oneLine, showLines } from "../pi/screen.ts";
import { config } from "../sdk/session.ts";
import type { PipaConfig, Task, Teammate, TeammateStatus } from "../sdk/team-types.ts";
import type { Crew } from "./crew.ts";
import type { View } from "./protocol.ts";

const WIDGET = "bosun-team";
const REDRAW_MS = 100;
const STYLES: Record<TeammateStatus, { icon: string; color: ThemeColor }> = {
  running: { icon: "●", color: "accent" },
  idle: { icon: "○", color: "dim" },
  failed: { icon: "✗", color: "error" },
  compacting: { icon: "◐", color: "muted" },
  stopping: { icon: "◌", color: "dim" },
};
const TOKENS = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** Keeps the panel current for as long as the crew lasts. */
export function showPanel(crew: Crew): void {
  let isDue = false;
  let shown = "";
  async function redraw(): Promise<void> {
    await sleep(REDRAW_MS, undefined, { ref: false });
    isDue = false;
    const view = await crew.view();
    const { context } = crew.main;
    const lines = panelLines(view, config(crew.main), context.ui.theme);
    if (lines.join("\n") !== shown) {
      shown = lines.join("\n");
      showLines(context, WIDGET, lines);
    }
  }
  const schedule = (): void => {
    if (!isDue) {
      isDue = true;
      // Whatever fails here has failed the command that caused it too, or the session is over.
      redraw().catch(() => undefined);
    }
  };
  crew.changes.addEventListener("change", schedule);
  schedule();
}

/** `Team  2 running · 1 idle · tasks 3/7 · $0.42` */
export function summary({ teammates, tasks, isPaused, spent }: View): string {
  const counts = Object.keys(STYLES).map((status) => [
    teammates.filter((mate) => mate.status === status).length,
    status,
  ]);
  const completed = tasks.filter((task) => task.status === "completed").length;
  return [
    isPaused && teammates.length > 0 && "paused until your next prompt",
    ...counts.map(([count, status]) => count && `${count} ${status}`),
    `tasks ${completed}/${tasks.length}`,
    spent > 0 && `$${spent.toFixed(2)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function teammateLine(
  teammate: Teammate,
  view: View,
  settings: PipaConfig,
  theme: Theme,
): string {
  const { name, status, tool, model, depth } = teammate;
  const { icon, color } = STYLES[status];
  const task = view.tasks.find((task) => task.id === teammate.taskId);
  const isAtGoal = !task || task.name.startsWith(`${name}:`);
  const facts = [
    task && status === "idle" ? stateOf(task, view) : status,
    !settings.teammate.hideTools && tool,
    `↑${TOKENS.format(teammate.tokens_in)} ↓${TOKENS.format(teammate.tokens_out)}`,
    !settings.teammate.hideModelName && model.slice(model.indexOf("/") + 1),
  ];
  const who = theme.fg(color, `${"  ".repeat(depth - 1)}${icon} ${oneLine(name)}`);
  return `${who} ${theme.fg("dim", oneLine(facts.filter(Boolean).join(" · ")))}  ${oneLine(isAtGoal ? teammate.goal : task.name)}`;
}

export function taskLine(task: Task, view: View, theme: Theme): string {
  const facts = [stateOf(task, view), task.owner?.name ?? `for ${task.role}`].join(" · ");
  return `${theme.fg("dim", `· ${oneLine(facts)}`)}  ${oneLine(task.name)}`;
}

/** The open tasks that neither a teammate's line nor a plan's checklist shows. */
export function otherTasks({ tasks, teammates }: View): Task[] {
  return tasks.filter(
    (task) =>
      task.status !== "completed" &&
      !task.isStep &&
      !teammates.some((mate) => mate.taskId === task.id),
  );
}

/** Each teammate after its parent. */
export function inTreeOrder(teammates: Teammate[], parent?: Teammate): Teammate[] {
  const level = teammates.filter((mate) =>
    parent ? mate.parentSessionId === parent.id : mate.depth === 1,
  );
  return level.flatMap((mate) => [mate, ...inTreeOrder(teammates, mate)]);
}

function panelLines(view: View, settings: PipaConfig, theme: Theme): string[] {
  const { maxVisible } = settings.tasks;
  const hasWork = (mate: Teammate): boolean => mate.status !== "idle" || mate.taskId !== null;
  const teammates = inTreeOrder(view.teammates).filter(hasWork);
  const tasks = otherTasks(view);
  if (teammates.length + tasks.length === 0) {
    return [];
  }
  const hidden =
    Math.max(0, teammates.length - maxVisible) + Math.max(0, tasks.length - maxVisible);
  return [
    theme.fg("muted", `Team  ${summary(view)}`) +
      theme.fg("dim", hidden > 0 ? `  /team has ${hidden} more` : "  /team"),
    ...teammates
      .slice(0, maxVisible)
      .map((teammate) => teammateLine(teammate, view, settings, theme)),
    ...tasks.slice(0, maxVisible).map((task) => taskLine(task, view, theme)),
  ];
}

function stateOf(task: Task, view: View): string {
  if (view.blocked.includes(task.id)) {
    return "blocked";
  }
  return task.owner?.name !== "main" && /^(setup|in-progress)$/.test(task.status)
    ? "waiting"
    : task.status;
}
