// How other parts find the plan gate, which keeps the project unchanged until a plan is approved.
// Each function takes the main session's `pi`.

import type {
  ExtensionAPI,
  ExtensionContext,
  ToolCallEvent,
  ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";

const INQUIRY_CHANNEL = "bosun:gate";
const CHANGE_CHANNEL = "bosun:gate-change";

/** A call as Pi's own tools spell it: `write` with `path`, `bash` with `command`. */
export interface GatedCall {
  tool: string;
  input: unknown;
  cwd: string;
  /** What the tool says of itself. */
  isReadOnly: boolean;
}

/** Resolves to why the call may not run, if so. */
export type Gate = (call: GatedCall) => Promise<string | undefined>;

/** The gate, while a plan is being written or reviewed. */
export function findGate(pi: ExtensionAPI): Gate | undefined {
  const inquiry: { gate?: Gate } = {};
  pi.events.emit(INQUIRY_CHANNEL, inquiry);
  return inquiry.gate;
}

/** A `tool_call` handler for the session of `pi`, which may be a teammate's. */
export async function judgeByGate(
  main: ExtensionAPI,
  pi: ExtensionAPI,
  { toolName, input }: ToolCallEvent,
  { cwd }: ExtensionContext,
): Promise<ToolCallEventResult | undefined> {
  const gate = findGate(main);
  const reason = await gate?.({ tool: toolName, input, cwd, isReadOnly: isReadOnly(pi, toolName) });
  return reason ? { block: true, reason } : undefined;
}

/** What a tool says of itself. */
export function isReadOnly(pi: ExtensionAPI, name: string): boolean {
  return pi.getAllTools().some((tool) => tool.name === name && tool.annotations?.readOnlyHint);
}

/** Calls `listener` each time that the gate goes up or comes down. */
export function onGateChange(pi: ExtensionAPI, listener: () => void): void {
  pi.events.on(CHANGE_CHANNEL, listener);
}

/** Puts a gate up, and returns the function that takes it down. */
export function raiseGate(pi: ExtensionAPI, gate: Gate): () => void {
  const unsubscribe = pi.events.on(INQUIRY_CHANNEL, (inquiry) => {
    Object(inquiry).gate = gate;
  });
  pi.events.emit(CHANGE_CHANNEL, undefined);
  return () => {
    unsubscribe();
    pi.events.emit(CHANGE_CHANNEL, undefined);
  };
}
