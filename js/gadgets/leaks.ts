// What becomes of a link that Windows cannot open. Outside WSL, none of it is hooked in.

import type { ExtensionAPI, MarkdownTransformer } from "@earendil-works/pi-coding-agent";
import type { NativeFileLinks } from "../addon/types.ts";
import { notify } from "../pi/part.ts";
import { isEnabled, readSettings } from "./config.ts";
import { openLinks } from "./native.ts";

interface Report {
  summary: string;
  markdown: string;
}

/** Repairs links on the screen. The session and the model keep the text as it was written. */
export function repairShownLinks(pi: ExtensionAPI): void {
  let links = openLinks({});
  if (!links.isWsl()) {
    return;
  }
  let isOn = isEnabled(readSettings(), "pi-cite-wslpath");
  pi.on("session_start", (_event, context) => {
    links = openLinks({ cwd: context.cwd });
    isOn = isEnabled(readSettings(context), "pi-cite-wslpath");
  });
  const repair: MarkdownTransformer = (markdown, { isStreaming }) => {
    if (!isOn) {
      return markdown;
    }
    return isStreaming ? links.repairDraft(markdown) : links.repair(markdown);
  };
  // Pi shows a user's backslashes, and would show those of an escaped label too.
  pi.registerMarkdownTransformer(repair, { messageTypes: ["assistant", "assistant-thinking"] });
}

/** Checks each reply, and posts working links once the run has settled. */
export function reportLeaks(pi: ExtensionAPI, links: NativeFileLinks): void {
  let leaks: string[] = [];
  let report: Report | undefined;

  pi.on("agent_end", async ({ messages }) => {
    const found = messages
      .flatMap((message) => (message.role === "assistant" ? message.content : []))
      .flatMap((block): string[] =>
        block.type === "text" ? JSON.parse(links.findLeaks(block.text)) : [],
      );
    if (found.length > 0) {
      leaks = leaks.concat(found);
      report = JSON.parse(await links.reportLeaks(JSON.stringify(leaks)));
    }
  });

  // A message that is sent any earlier steers the model.
  pi.on("agent_settled", (_event, context) => {
    if (!report) {
      return;
    }
    const { summary, markdown } = report;
    leaks = [];
    report = undefined;
    notify(context, summary, "info");
    if (context.mode === "print") {
      // `pi -p` prints the answer only if that is the last message.
      notify(context, markdown, "info");
    } else {
      const message = { customType: "pi-cite-wslpath", content: markdown, display: true };
      pi.sendMessage(message, { triggerTurn: false });
    }
  });
}
