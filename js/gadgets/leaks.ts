// What becomes of a link that Windows cannot open. Outside WSL, none of it is hooked in.

import type { ExtensionAPI, MarkdownTransformer } from "@earendil-works/pi-coding-agent";
import type { NativeFileLinks } from "../addon/types.ts";
import { notify } from "../pi/part.ts";

interface Report {
  summary: string;
  markdown: string;
}

/** Repairs links on the screen. The session and the model keep the text as it was written. */
export function repairShownLinks(
  pi: ExtensionAPI,
  linksIfOn: () => NativeFileLinks | undefined,
): void {
  // The tools that ran before this message may have made the files that it links to.
  pi.on("message_start", () => linksIfOn()?.forgetMissing());
  const repair: MarkdownTransformer = (markdown, { isStreaming }) => {
    const links = linksIfOn();
    return (isStreaming ? links?.repairDraft(markdown) : links?.repairShown(markdown)) ?? markdown;
  };
  // Pi shows a user's backslashes, and would show those of an escaped label too.
  pi.registerMarkdownTransformer(repair, { messageTypes: ["assistant", "assistant-thinking"] });
}

/** Checks each reply, and posts working links once the run has settled. */
export function reportLeaks(pi: ExtensionAPI, links: NativeFileLinks): void {
  let replies: string[] = [];
  let report: Report | null = null;

  pi.on("agent_end", async ({ messages }) => {
    const texts = messages
      .flatMap((message) => (message.role === "assistant" ? message.content : []))
      .flatMap((block) => (block.type === "text" ? block.text.toWellFormed() : []));
    replies = replies.concat(texts);
    report = JSON.parse(await links.reportLeaks(JSON.stringify(replies)));
  });

  // A message that is sent any earlier steers the model.
  pi.on("agent_settled", (_event, context) => {
    replies = [];
    if (!report) {
      return;
    }
    const { summary, markdown } = report;
    report = null;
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
