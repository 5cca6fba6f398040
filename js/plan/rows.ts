// How the plan's tool calls and messages are drawn in the transcript.

import {
  getMarkdownTheme,
  type MessageRenderer,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { Markdown, Text } from "@earendil-works/pi-tui";
import { loadAddon } from "../addon/load.ts";
import { toolRows } from "../sdk/tool-rows.ts";

/** Their `content` is written for the user, so it is shown whole. */
const DOCUMENT_TOOLS = ["write_plan", "write_walkthrough"];

export function planToolRows(name: string): Pick<ToolDefinition, "renderCall" | "renderResult"> {
  const rows = toolRows(name);
  if (!DOCUMENT_TOOLS.includes(name)) {
    return rows;
  }
  return {
    ...rows,
    renderCall(args) {
      const content = loadAddon().printable(String(Object(args).content ?? ""));
      return new Markdown(`\`${name}\`\n\n${content}`, 0, 0, getMarkdownTheme());
    },
  };
}

/** One line for the user, or once expanded all that the model was told. */
export const planMessageRows: MessageRenderer = ({ content, details }, { expanded }, theme) => {
  const text = expanded ? String(content) : String(Object(details).summary);
  return new Text(`${theme.fg("accent", "[plan]")} ${loadAddon().printable(text)}`, 1, 0);
};
