import type { EntryRenderOptions, Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { PlanEntry, Status, ToolRow } from "./types.ts";

/** What an agent did in one turn. */
export interface Activity {
  rows: Map<string, ToolRow>;
  plan: PlanEntry[];
  /** Grows with every change. */
  revision: number;
}

const STYLES: Record<Status, { icon: string; box: string; color: ThemeColor }> = {
  pending: { icon: "○", box: "[ ]", color: "muted" },
  in_progress: { icon: "⚙", box: "[>]", color: "accent" },
  completed: { icon: "✓", box: "[x]", color: "success" },
  failed: { icon: "✗", box: "[!]", color: "error" },
  unfinished: { icon: "⊘", box: "[-]", color: "warning" },
};
const DIFF_COLORS: Record<string, ThemeColor> = { "+": "toolDiffAdded", "-": "toolDiffRemoved" };
const LIVE_OUTPUT_LINES = 3;
const INDENT = "   ";

/** Draws an {@link Activity} as it is now: a line for each tool call, then the plan. */
export class ActivityView implements Component {
  readonly #activity: Activity;
  readonly #options: EntryRenderOptions;
  readonly #theme: Theme;
  #drawn: { revision: number; width: number; lines: string[] } | undefined;
  /** A row is replaced when it changes, so a long turn redraws only that one. */
  #rowLines = new WeakMap<ToolRow, string[]>();

  constructor(activity: Activity, options: EntryRenderOptions, theme: Theme) {
    this.#activity = activity;
    this.#options = options;
    this.#theme = theme;
  }

  render(width: number): string[] {
    if (this.#drawn?.width !== width) {
      this.invalidate();
    }
    const { revision } = this.#activity;
    if (this.#drawn?.revision !== revision) {
      this.#drawn = { revision, width, lines: this.#draw(width) };
    }
    return this.#drawn.lines;
  }

  invalidate(): void {
    this.#drawn = undefined;
    this.#rowLines = new WeakMap();
  }

  #draw(width: number): string[] {
    const rows = [...this.#activity.rows.values()];
    const lines = rows.flatMap((row) => {
      const rowLines = this.#rowLines.get(row) ?? this.#drawRow(row, width);
      this.#rowLines.set(row, rowLines);
      return rowLines;
    });
    const hasDetails = rows.some((row) => row.input || row.output || row.diffs.length > 0);
    if (hasDetails && !this.#options.expanded) {
      lines.push(fit(INDENT + this.#options.keyHint("app.tools.expand", "to expand"), width));
    }
    return [...lines, ...this.#drawPlan().map((line) => fit(line, width))];
  }

  #drawRow(row: ToolRow, width: number): string[] {
    const theme = this.#theme;
    const { icon, color } = STYLES[row.status];
    const heading = ` ${theme.fg(color, icon)} ${theme.fg("toolTitle", row.title)}${this.#facts(row)}`;
    if (this.#options.expanded) {
      const wrap = (line: string): string[] =>
        wrapTextWithAnsi(line.replaceAll("\t", INDENT), Math.max(1, width - INDENT.length));
      const details = this.#details(row).flatMap(wrap);
      return [...wrap(heading), ...details.map((line) => INDENT + line)].map((line) =>
        fit(line, width),
      );
    }
    if (row.status === "in_progress") {
      const live = linesOf(row.output).slice(-LIVE_OUTPUT_LINES);
      return [heading, ...live.map((line) => INDENT + theme.fg("toolOutput", line))].map((line) =>
        fit(line, width),
      );
    }
    return [fit(heading + (row.summary && theme.fg("muted", `: ${row.summary}`)), width)];
  }

  /** The size of the change, and an exit code that is not zero. */
  #facts({ diffs, exitCode }: ToolRow): string {
    const theme = this.#theme;
    const total = (field: "added" | "removed"): number =>
      diffs.reduce((sum, diff) => sum + diff[field], 0);
    const added = theme.fg("toolDiffAdded", `+${total("added")}`);
    const removed = theme.fg("toolDiffRemoved", `-${total("removed")}`);
    return (
      (diffs.length > 0 ? ` ${added} ${removed}` : "") +
      (exitCode ? theme.fg("error", ` (exit ${exitCode})`) : "")
    );
  }

  #details({ input, diffs, output }: ToolRow): string[] {
    const theme = this.#theme;
    const changes = diffs.flatMap(({ path, lines }) => [
      theme.fg("accent", path),
      ...lines.map((line) => theme.fg(DIFF_COLORS[line.charAt(0)] ?? "toolDiffContext", line)),
    ]);
    const cause =
      diffs.length > 0 ? changes : linesOf(input).map((line) => theme.fg("accent", line));
    return [...cause, ...linesOf(output).map((line) => theme.fg("toolOutput", line))];
  }

  #drawPlan(): string[] {
    const theme = this.#theme;
    const { plan } = this.#activity;
    if (plan.length === 0) {
      return [];
    }
    const done = plan.filter((entry) => entry.status === "completed").length;
    const items = plan.map(({ status, content }) => {
      const { box, color } = STYLES[status];
      return `${INDENT}${theme.fg(color, box)} ${theme.fg(status === "completed" ? "dim" : "text", content)}`;
    });
    return [` ${theme.bold("Plan")} ${theme.fg("muted", `${done}/${plan.length}`)}`, ...items];
  }
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.split("\n");
}

function fit(line: string, width: number): string {
  return truncateToWidth(line.replaceAll("\t", INDENT), width, "…");
}
