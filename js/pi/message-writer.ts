import {
  type Api,
  type AssistantMessage,
  type AssistantMessageEvent,
  createAssistantMessageEventStream,
  type Model,
  type TextContent,
  type ThinkingContent,
  type ToolCall,
} from "@earendil-works/pi-ai";

/** What ends a message: its stop reason, and any other fields to set. */
export type Ending = Partial<AssistantMessage> & {
  stopReason: "stop" | "length" | "toolUse" | "error" | "aborted";
};

/** Builds an assistant message, and emits the balanced events that Pi expects of a provider. */
export class MessageWriter {
  readonly stream = createAssistantMessageEventStream();
  /** How many events have changed the content so far. */
  eventCount = 0;
  readonly #message: AssistantMessage;
  #openBlock: TextContent | ThinkingContent | undefined;

  constructor(model: Model<Api>) {
    const zero = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    this.#message = {
      role: "assistant",
      content: [],
      api: model.api,
      provider: model.provider,
      model: model.id,
      usage: { ...zero, totalTokens: 0, cost: { ...zero, total: 0 } },
      stopReason: "pending",
      timestamp: Date.now(),
    };
  }

  start(fields: Partial<AssistantMessage> = {}): void {
    Object.assign(this.#message, fields);
    this.stream.push({ type: "start", partial: this.#message });
  }

  append(type: "text" | "thinking", delta: string): void {
    const block = this.#openBlock?.type === type ? this.#openBlock : this.#open(type);
    if (block.type === "text") {
      block.text += delta;
    } else {
      block.thinking += delta;
    }
    this.#push({ type: `${type}_delta`, delta, ...this.#position() });
  }

  addToolCall(toolCall: ToolCall): void {
    this.#close();
    this.#message.content.push(toolCall);
    this.#push({ type: "toolcall_start", ...this.#position() });
    this.#push({ type: "toolcall_end", toolCall, ...this.#position() });
  }

  finish(ending: Ending): void {
    this.#close();
    const message = Object.assign(this.#message, ending);
    const reason = ending.stopReason;
    if (reason === "error" || reason === "aborted") {
      this.stream.push({ type: "error", reason, error: message });
    } else {
      this.stream.push({ type: "done", reason, message });
    }
    this.stream.end();
  }

  #open(type: "text" | "thinking"): TextContent | ThinkingContent {
    this.#close();
    this.#openBlock = type === "text" ? { type, text: "" } : { type, thinking: "" };
    this.#message.content.push(this.#openBlock);
    this.#push({ type: `${type}_start`, ...this.#position() });
    return this.#openBlock;
  }

  #close(): void {
    const block = this.#openBlock;
    if (block) {
      const content = block.type === "text" ? block.text : block.thinking;
      this.#push({ type: `${block.type}_end`, content, ...this.#position() });
      this.#openBlock = undefined;
    }
  }

  #position(): { contentIndex: number; partial: AssistantMessage } {
    return { contentIndex: this.#message.content.length - 1, partial: this.#message };
  }

  #push(event: AssistantMessageEvent): void {
    this.eventCount += 1;
    this.stream.push(event);
  }
}
