// What the parts leave on a session's bus for an ACP agent, whose calls never enter Pi's own tool
// loop. Pi lets no extension run a tool, or the `tool_call` handlers, from outside that loop.

import type {
  ExtensionAPI,
  ExtensionContext,
  ToolCallEvent,
  ToolCallEventResult,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";

const CHANNEL = "bosun:toolbox";

/** A `tool_call` handler. */
export type Guard = (
  event: ToolCallEvent,
  context: ExtensionContext,
) => ToolCallEventResult | undefined | Promise<ToolCallEventResult | undefined>;

export type ToolListing = Pick<
  ToolDefinition,
  "name" | "description" | "parameters" | "annotations"
>;

export interface Toolbox {
  /** Those of ours that are registered, by name. */
  tools: Map<string, ToolDefinition>;
  /** Those that may be registered later. An agent reads its list of tools only once. */
  promised: (() => ToolListing[])[];
  guards: Set<Guard>;
  /** In the main session's: the teammates whose sessions are open, by id. */
  teammates: Map<string, TeammateSeat>;
}

/** A teammate's Pi session. */
export interface TeammateSeat {
  pi: ExtensionAPI;
  context: ExtensionContext;
  name: string;
  /** What its role adds to the system prompt. */
  prompt: string;
  /** Tells the crew of a call that an agent makes by itself, which is a sign of life. */
  noteCall(title: string): void;
}

/** The toolbox of the session behind `pi`. */
export function toolboxOf(pi: ExtensionAPI): Toolbox {
  const inquiry: { toolbox?: Toolbox } = {};
  pi.events.emit(CHANNEL, inquiry);
  if (inquiry.toolbox) {
    return inquiry.toolbox;
  }
  const toolbox: Toolbox = {
    tools: new Map(),
    promised: [],
    guards: new Set(),
    teammates: new Map(),
  };
  pi.events.on(CHANNEL, (later) => {
    Object(later).toolbox = toolbox;
  });
  return toolbox;
}

/** Lets ACP agents call a tool too. Returns it, for `registerTool`. */
export function shared(pi: ExtensionAPI, tool: ToolDefinition): ToolDefinition {
  toolboxOf(pi).tools.set(tool.name, tool);
  return tool;
}

/** Has `guard` judge the calls of Pi's models and of ACP agents. Returns what undoes that. */
export function guardCalls(pi: ExtensionAPI, guard: Guard): () => void {
  const { guards } = toolboxOf(pi);
  const unsubscribe = pi.on("tool_call", guard);
  guards.add(guard);
  return () => {
    unsubscribe();
    guards.delete(guard);
  };
}

/** `pi`, except that its `tool_call` handlers judge the calls of ACP agents too. */
export function withSharedGuards(pi: ExtensionAPI): ExtensionAPI {
  const on = (event: string, handler: Guard): unknown =>
    event === "tool_call" ? guardCalls(pi, handler) : Reflect.apply(pi.on, pi, [event, handler]);
  return { ...pi, on: on as ExtensionAPI["on"] };
}
