// Describes a history to src/team/pruning, without its text.

import type { ImageContent, TextContent, ThinkingContent, ToolCall } from "@earendil-works/pi-ai";
import type { PipaPayload } from "../sdk/types.ts";

export type Message = PipaPayload<"context_with_system">["messages"][number];
type Block = TextContent | ImageContent | ThinkingContent | ToolCall;

/** In characters, as Pi estimates it. */
const IMAGE_SIZE = 4800;

/** One `Message` of outline.rs for each of Pi's. */
export function outlineOf(messages: Message[]): object[] {
  const wordings = new Map<string, number>();
  let calls: ToolCall[] = [];

  return messages.map((message, position) => {
    switch (message.role) {
      case "assistant":
        calls = message.content.filter((block) => block.type === "toolCall");
        // Pi leaves a broken reply out of the request.
        return message.stopReason === "error" || message.stopReason === "aborted"
          ? { kind: "aside" }
          : { kind: "reply", size: sizeOf(message.content) };
      case "toolResult": {
        const path = calls.find((call) => call.id === message.toolCallId)?.arguments?.path;
        return {
          kind: "result",
          size: sizeOf(message.content),
          textSize: sizeOf(message.content.filter((block) => block.type === "text")),
          callId: message.toolCallId,
          timestamp: message.timestamp,
          tool: message.toolName,
          path: typeof path === "string" ? path : undefined,
          isError: message.isError,
        };
      }
      case "custom": {
        if (message.display !== false) {
          return { kind: "prompt", size: sizeOf(message.content) };
        }
        const key = JSON.stringify([message.customType, message.content]);
        const wording = wordings.get(key) ?? position;
        wordings.set(key, wording);
        return { kind: "reminder", size: sizeOf(message.content), wording };
      }
      case "user":
        return { kind: "prompt", size: sizeOf(message.content) };
      case "bashExecution":
        return message.excludeFromContext
          ? { kind: "aside" }
          : { kind: "prompt", size: message.output.length };
      case "branchSummary":
      case "compactionSummary":
        return { kind: "prompt", size: message.summary.length };
      default:
        return { kind: "aside" };
    }
  });
}

function sizeOf(content: string | Block[]): number {
  return typeof content === "string"
    ? content.length
    : content.reduce((sum, block) => sum + sizeOfBlock(block), 0);
}

function sizeOfBlock(block: Block): number {
  switch (block.type) {
    case "text":
      return block.text.length;
    case "thinking":
      return block.thinking.length;
    case "toolCall":
      return JSON.stringify(block.arguments ?? {}).length;
    default:
      return IMAGE_SIZE;
  }
}
