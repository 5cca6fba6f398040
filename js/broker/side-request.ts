import type { SimpleStreamOptions, TranscriptContext } from "@earendil-works/pi-ai";
import type { Addon } from "../addon/types.ts";
import type { MessageWriter } from "../pi/message-writer.ts";

/** Nothing can put a question to a chat, so a request from outside the session's loop never waits. */
export function answerSideRequest(
  addon: Addon,
  writer: MessageWriter,
  transcript: TranscriptContext,
  options: SimpleStreamOptions,
): void {
  // Pi turns caching off for its summaries alone.
  if (options.cacheRetention !== "none") {
    const errorMessage =
      "The chappie model serves only the user's own session. Use another model for this request.";
    writer.finish({ stopReason: "error", errorMessage });
    return;
  }
  const content = transcript.messages.findLast((message) => message.role === "user")?.content ?? "";
  const request =
    typeof content === "string"
      ? content
      : content.map((block) => (block.type === "text" ? block.text : "")).join("");
  writer.start();
  writer.append("text", addon.summaryExcerpt(request));
  writer.finish({ stopReason: "stop" });
}
