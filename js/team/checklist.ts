import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import type { TodoItem } from "../../index.d.ts";
import { oneLine, showLines } from "../pi/screen.ts";

const WIDGET = "bosun-todo";
const STYLES: Record<TodoItem["status"], { box: string; color: ThemeColor }> = {
  pending: { box: "[ ]", color: "text" },
  in_progress: { box: "[>]", color: "accent" },
  completed: { box: "[x]", color: "dim" },
};

/** Shows the steps around the first that is open. A list with none open takes no room. */
export function showChecklist(context: ExtensionContext, todos: TodoItem[], maxRows: number): void {
  const firstOpen = todos.findIndex((todo) => todo.status !== "completed");
  if (firstOpen === -1) {
    showLines(context, WIDGET, []);
    return;
  }
  const { theme } = context.ui;
  const start = Math.max(0, Math.min(firstOpen - (maxRows > 1 ? 1 : 0), todos.length - maxRows));
  const rows = todos.slice(start, start + maxRows).map(({ status, text }) => {
    const { box, color } = STYLES[status];
    return theme.fg(color, `${box} ${oneLine(text)}`);
  });
  const done = todos.filter((todo) => todo.status === "completed").length;
  const later = todos.length - start - rows.length;
  const heading = `Todo ${done}/${todos.length}${later > 0 ? ` · ${later} more below` : ""}`;
  showLines(context, WIDGET, [theme.fg("muted", heading), ...rows]);
}
