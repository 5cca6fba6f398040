import {
  getCurrentSystemPrompt,
  getCurrentTools,
  type Message,
  type SimpleStreamOptions,
  type TranscriptContext,
} from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Bridge } from "./bridge.ts";
import type { AcpModel } from "./types.ts";

export const CHECKPOINT_ENTRY = "acp-checkpoint";

/** One call of `streamSimple`. */
export interface Call {
  model: AcpModel;
  transcript: TranscriptContext;
  options: SimpleStreamOptions;
  /** The user's session, if its own agent loop made the call. */
  session: ExtensionContext | undefined;
}

/** The call as src/acp/provider/request.rs reads it. */
export function describeRequest(
  bridge: Bridge,
  { model, transcript, options, session }: Call,
): string {
  const command = session && bridge.pendingCommand;
  if (session) {
    bridge.pendingCommand = undefined;
  }
  return JSON.stringify({
    model: model.id,
    thinking: model.reasoning ? (options.reasoning ?? "off") : undefined,
    cwd: bridge.cwd,
    messages: withoutOldImages(transcript.messages.filter((message) => message.role !== "system")),
    systemPrompt: session ? "" : getCurrentSystemPrompt(transcript.messages),
    declaresTools: getCurrentTools(transcript.messages).length > 0,
    sessionId: options.sessionId,
    cacheRetention: options.cacheRetention,
    isMainLoop: session !== undefined,
    checkpoints: session ? savedCheckpoints(session) : [],
    command,
  });
}

/** History only ever goes as text, so its image data need not cross into Rust at each turn. */
function withoutOldImages(messages: Message[]): unknown[] {
  const lastReply = messages.findLastIndex((message) => message.role === "assistant");
  return messages.map((message, index) => {
    if (index > lastReply || !Array.isArray(message.content)) {
      return message;
    }
    const content = message.content.map((block) =>
      block.type === "image" ? { ...block, data: "" } : block,
    );
    return { ...message, content };
  });
}

function savedCheckpoints({ sessionManager }: ExtensionContext): unknown[] {
  const branch = sessionManager.getBranch();
  const lastCompaction = branch.findLastIndex((entry) => entry.type === "compaction");
  const current = new Set(branch.slice(lastCompaction + 1).map((entry) => entry.id));
  return sessionManager
    .getEntries()
    .flatMap((entry) =>
      entry.type === "custom" && entry.customType === CHECKPOINT_ENTRY
        ? [{ ...(entry.data as object), current: current.has(entry.id) }]
        : [],
    );
}
