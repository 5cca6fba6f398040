import type {
  Api,
  AssistantMessage,
  AssistantMessageEventStream,
  Model,
  SimpleStreamOptions,
  ToolCall,
  ToolResultMessage,
  TranscriptContext,
  UserMessage,
} from "@earendil-works/pi-ai";
import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import { Host } from "../addon/host.ts";
import { messageOf } from "../addon/load.ts";
import type { Addon, NativeBrokerSession } from "../addon/types.ts";
import { isMainLoop } from "../pi/main-loop.ts";
import { PLAN_MESSAGE, TEAM_MESSAGE } from "../pi/message-types.ts";
import { type Ending, MessageWriter } from "../pi/message-writer.ts";
import { notify } from "../pi/part.ts";
import { answerSideRequest } from "./side-request.ts";
import { registerTransferTool, TRANSFER_TOOL } from "./transfer-tool.ts";

/** The messages of the plan and of the team, which a chat needs in order to lead them. */
const FOR_THE_LEAD = [PLAN_MESSAGE, TEAM_MESSAGE];
const ASK_AGAIN_MS = 50;
const ABORTED: Ending = { stopReason: "aborted", errorMessage: "Request was aborted" };

// The JSON of src/broker/session.
type Signal = { type: "step" | "footer" } | { type: "warning"; message: string };
type Step =
  | { type: "say"; text: string }
  | { type: "call"; calls: ToolCall[] }
  | { type: "yield" | "wake" | "askAgain" | "abort" };

/** A model request that waits for a chat to do something. */
interface OpenTurn {
  writer: MessageWriter;
  finish(ending: Ending): void;
}

/** Connects one Pi session to the broker: Pi's events go in, and steps come out. */
export class Link {
  readonly #pi: ExtensionAPI;
  readonly #addon: Addon;
  readonly #context: ExtensionContext;
  readonly #host = new Host<"tools", Signal>();
  readonly #native: NativeBrokerSession;
  #turn: OpenTurn | undefined;
  #retry: NodeJS.Timeout | undefined;
  #isClosed = false;
  /** A message that has ended. Later extensions may still replace its content, in place. */
  #ended: AssistantMessage | ToolResultMessage | undefined;

  constructor(pi: ExtensionAPI, addon: Addon, context: ExtensionContext) {
    this.#pi = pi;
    this.#addon = addon;
    this.#context = context;
    const { sessionManager, cwd } = context;
    const info = {
      id: sessionManager.getSessionId(),
      cwd,
      name: pi.getSessionName(),
      sessionFile: sessionManager.getSessionFile(),
    };
    this.#native = new addon.NativeBrokerSession(
      getAgentDir(),
      JSON.stringify(info),
      this.#host.callback,
    );
    this.#host.connect(this.#native, {
      ask: () => this.#describeTools(),
      tell: (signal) => this.#onSignal(signal),
      fail: (error) => notify(context, `pi-bosun: ${messageOf(error)}`, "error"),
    });
    registerTransferTool(pi, this.#native);
    this.#forwardEvents();
  }

  /** The user picked our model, or another. */
  select(isOurs: boolean): void {
    const others = this.#pi.getActiveTools().filter((name) => name !== TRANSFER_TOOL);
    this.#pi.setActiveTools(isOurs ? [...others, TRANSFER_TOOL] : others);
    this.#observe({ type: "modelSelect", isOurs });
    this.#onSignal({ type: "footer" });
    this.#step();
  }

  footer(): string | undefined {
    return this.#native.footer() ?? undefined;
  }

  /** The provider's `streamSimple`. */
  stream(
    model: Model<Api>,
    transcript: TranscriptContext,
    options: SimpleStreamOptions = {},
  ): AssistantMessageEventStream {
    const writer = new MessageWriter(model);
    const { signal } = options;
    if (this.#isClosed || !signal || !isMainLoop(this.#context, options)) {
      answerSideRequest(this.#addon, writer, transcript, options);
      return writer.stream;
    }

    this.#passOnEnded();
    this.#observe({ type: "inputs", inputs: newUserMessages(this.#context) });
    if (signal.aborted) {
      writer.finish(ABORTED);
    } else {
      this.#openTurn(writer, signal);
    }
    return writer.stream;
  }

  #openTurn(writer: MessageWriter, signal: AbortSignal): void {
    // Nothing else keeps `pi -p` running while it waits.
    const keepAlive = setInterval(() => {}, 60_000);
    const onAbort = (): void => {
      this.#observe({ type: "turnAborted" });
      this.#turn?.finish(ABORTED);
    };
    const finish = (ending: Ending): void => {
      this.#turn = undefined;
      clearInterval(keepAlive);
      signal.removeEventListener("abort", onAbort);
      this.#context.ui.setWorkingMessage();
      writer.finish(ending);
    };
    signal.addEventListener("abort", onAbort);
    this.#turn = { writer, finish };
    this.#context.ui.setWorkingMessage("Waiting for the chat");
    this.#observe({ type: "turnOpened" });
    this.#step();
  }

  #step(): void {
    clearTimeout(this.#retry);
    const step: Step | null = JSON.parse(this.#native.nextStep(this.#context.isIdle()));
    switch (step?.type) {
      case "say":
        this.#turn?.writer.start();
        this.#turn?.writer.append("text", step.text);
        this.#turn?.finish({ stopReason: "stop" });
        break;
      case "call":
        this.#turn?.writer.start();
        for (const call of step.calls) {
          this.#turn?.writer.addToolCall(call);
        }
        this.#turn?.finish({ stopReason: "toolUse" });
        break;
      case "yield":
        this.#turn?.writer.start();
        this.#turn?.finish({ stopReason: "stop" });
        break;
      case "wake":
        // It has text, since another model may be sent this history, and some refuse an empty message.
        this.#pi.sendMessage(
          { customType: "chappie.request", content: "(The chat went on.)", display: false },
          { triggerTurn: true },
        );
        break;
      case "askAgain":
        this.#retry = setTimeout(() => this.#step(), ASK_AGAIN_MS).unref();
        break;
      case "abort":
        this.#abort();
        break;
    }
  }

  #abort(): void {
    const hadQueued = this.#context.hasPendingMessages();
    this.#context.abort();
    if (hadQueued && !this.#context.hasPendingMessages()) {
      notify(
        this.#context,
        "The chat cancelled its call. Your message is back in the editor, unsent.",
        "warning",
      );
    }
  }

  #passOnEnded(): void {
    const ended = this.#ended;
    this.#ended = undefined;
    if (ended) {
      // Another tool's details are of no use to a chat, and may be of any size or depth.
      const isForeign = ended.role === "toolResult" && ended.toolName !== TRANSFER_TOOL;
      this.#observe({
        type: "messageEnd",
        message: isForeign ? { ...ended, details: undefined } : ended,
      });
    }
  }

  /** Not `turn_end` or `context`: for a handler of either, Pi copies the whole history at each call. */
  #forwardEvents(): void {
    const pi = this.#pi;
    pi.on("message_end", ({ message }) => {
      if (
        message.role === "toolResult" ||
        (message.role === "assistant" && message.stopReason === "stop")
      ) {
        this.#ended = message;
      }
    });
    pi.on("message_start", () => this.#passOnEnded());
    pi.on("agent_settled", ({ aborted }) => {
      this.#passOnEnded();
      this.#observe({ type: "settled", aborted });
      this.#step();
    });
    pi.on("ui_prompt_start", ({ title, kind }) =>
      this.#observe({ type: "dialog", title: title ?? kind }),
    );
    pi.on("ui_prompt_end", () => this.#observe({ type: "dialog" }));
    pi.on("session_info_changed", ({ name }) => this.#observe({ type: "renamed", name }));
    pi.on("session_shutdown", async () => {
      this.#passOnEnded();
      this.#isClosed = true;
      this.#host.disconnect();
      clearTimeout(this.#retry);
      this.#turn?.finish(ABORTED);
      await this.#native.close();
    });
  }

  #onSignal(signal: Signal): void {
    if (signal.type === "warning") {
      notify(this.#context, `pi-bosun: ${signal.message}`, "warning");
    } else if (signal.type === "footer") {
      this.#context.ui.setStatus("chappie", this.footer());
    } else {
      this.#step();
    }
  }

  #describeTools(): unknown {
    const active = new Set(this.#pi.getActiveTools());
    return {
      tools: this.#pi.getAllTools().filter((tool) => active.has(tool.name)),
      skills: this.#pi.getCommands().filter((command) => command.source === "skill"),
    };
  }

  #observe(happening: { type: string; [field: string]: unknown }): void {
    this.#native.observe(JSON.stringify(happening));
  }
}

/** The messages for the chat since the model last spoke. It walks back no further, however long the session. */
function newUserMessages({ sessionManager }: ExtensionContext): unknown[] {
  const messages: unknown[] = [];
  for (
    let entry = sessionManager.getLeafEntry();
    entry;
    entry = sessionManager.getEntry(entry.parentId ?? "")
  ) {
    if (entry.type === "message" && entry.message.role === "assistant") {
      break;
    }
    const content = inputIn(entry);
    if (content !== undefined) {
      messages.unshift({
        id: entry.id,
        content: typeof content === "string" ? [{ type: "text", text: content }] : content,
      });
    }
  }
  return messages;
}

function inputIn(entry: SessionEntry): UserMessage["content"] | undefined {
  if (entry.type === "custom_message" && FOR_THE_LEAD.includes(entry.customType)) {
    return entry.content;
  }
  return entry.type === "message" && entry.message.role === "user"
    ? entry.message.content
    : undefined;
}
