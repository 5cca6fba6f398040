import { type ExtensionAPI, getMarkdownTheme } from "@earendil-works/pi-coding-agent";
import { Markdown, Text } from "@earendil-works/pi-tui";
import { loadAddon } from "../addon/load.ts";
import type { NativeFileLinks, Outcome } from "../addon/types.ts";

const CITE_TOOL = "pi-cite-wslpath";

export function registerCiteTool(pi: ExtensionAPI, links: NativeFileLinks): void {
  pi.registerTool({
    ...JSON.parse(loadAddon().citeTool()),
    label: "Cite paths",
    annotations: { readOnlyHint: true },
    async execute(_callId, args) {
      const { text, data }: Outcome<object> = JSON.parse(
        await links.callTool(JSON.stringify(args)),
      );
      return { content: [{ type: "text", text }], details: data };
    },
  });
}

/** Draws the tool's result as Markdown, so that its links can be clicked there too. */
export function registerCiteRows(pi: ExtensionAPI): void {
  pi.registerToolRenderer((name, next) => {
    if (name !== CITE_TOOL) {
      return next();
    }
    return {
      renderCall: (_args, theme) => new Text(theme.fg("toolTitle", theme.bold(name)), 0, 0),
      renderResult({ content }, _options, theme, { isError }) {
        const blocks = content.map((block) => (block.type === "text" ? block.text : ""));
        const text = loadAddon().printable(blocks.join(""));
        return isError
          ? new Text(theme.fg("error", text), 0, 0)
          : new Markdown(text, 0, 0, getMarkdownTheme());
      },
    };
  });
}
