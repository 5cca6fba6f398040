import type { MessageRenderer, Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { loadAddon } from "../addon/load.ts";

const COLLAPSED_LINES = 6;
/** The arguments that say what a call is about, in the order that they read best. */
const SUBJECTS = [
  "code",
  "id",
  "name",
  "mode",
  "field",
  "title",
  "query",
  "item",
  "status",
  "teammateId",
  "goal",
  "message",
];

/** How calls of one of our tools are drawn: `backlog select "login"`, then the result's first lines. */
export function toolRows(name: string): Pick<ToolDefinition, "renderCall" | "renderResult"> {
  const { printable } = loadAddon();
  return {
    renderCall(args, theme) {
      const given: Record<string, unknown> = Object(args);
      const subjects = SUBJECTS.map((key) => given[key]).filter(
        (value) => value && typeof value === "string",
      );
      const oneLine = (text: string): string => printable(text.slice(0, 500)).replace(/\s+/g, " ");
      const line = [
        theme.fg("toolTitle", theme.bold(name)),
        oneLine(String(given.action ?? "")),
        theme.fg("accent", oneLine(subjects.join(" "))),
      ].join(" ");
      return cached((width) => [truncateToWidth(line, width)]);
    },
    renderResult(result, { expanded }, theme, { isError, keyHint }) {
      const text = result.content
        .map((block) => (block.type === "text" ? block.text : ""))
        .join("");
      const paint = (line: string): string =>
        isError ? theme.fg("error", line) : colored(line, theme);
      return foldable(
        text,
        paint,
        expanded || isError ? undefined : keyHint("app.tools.expand", "to expand"),
      );
    },
  };
}

/** How a message from the team is drawn. */
export const teamMessageRows: MessageRenderer = ({ content }, { expanded, keyHint }, theme) => {
  const paint = (line: string): string =>
    ` ${line.replace(/^\[[^\]]+]/, (sender) => theme.fg("accent", sender))}`;
  return foldable(
    String(content),
    paint,
    expanded ? undefined : keyHint("app.tools.expand", "to expand"),
  );
};

/** All of `text`, or with a `hint` on how to see the rest, its first lines. */
function foldable(
  text: string,
  paint: (line: string) => string,
  hint: string | undefined,
): Component {
  const lines = loadAddon().printable(text).replaceAll("\t", "  ").split("\n");
  if (hint === undefined) {
    return cached((width) => lines.flatMap((line) => wrapTextWithAnsi(paint(line), width)));
  }
  const filled = lines.filter((line) => line.trim());
  const shown = filled.slice(0, COLLAPSED_LINES).map(paint);
  if (filled.length > shown.length) {
    shown.push(`${paint(`… ${filled.length - shown.length} more lines,`)} ${hint}`);
  }
  return cached((width) => shown.map((line) => truncateToWidth(line, width, "…")));
}

function colored(line: string, theme: Theme): string {
  if (line.startsWith("Warning: ")) {
    return theme.fg("warning", line);
  }
  return theme.fg(line.startsWith("    ") ? "dim" : "toolOutput", line);
}

/** A component that draws again only for another width. */
export function cached(draw: (width: number) => string[]): Component {
  let drawn: { width: number; lines: string[] } | undefined;
  return {
    render(width) {
      drawn = drawn?.width === width ? drawn : { width, lines: draw(width) };
      return drawn.lines;
    },
    invalidate() {
      drawn = undefined;
    },
  };
}
