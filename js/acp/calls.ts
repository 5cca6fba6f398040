// An agent's calls of our tools, and the checks on what it does by itself.

import { randomUUID } from "node:crypto";
import { type ToolCall, validateToolArguments } from "@earendil-works/pi-ai";
import type { ExtensionToolContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import { findGate } from "../pi/gate.ts";
import type { Bridge } from "./bridge.ts";
import type { CallResult, Check } from "./types.ts";

const NO_SESSION = "Pi's session is not running.";

/** None of our tools calls another, which is all that a tool's context adds to the session's. */
type CallContext = ExtensionToolContext & { signal: AbortSignal };

/** Takes a call through the steps that Pi takes a model's through. */
export async function runCall(
  bridge: Bridge,
  name: string,
  input: object,
  withdrawn: AbortSignal,
): Promise<CallResult> {
  try {
    const context = contextFor(bridge, withdrawn);
    const mode = bridge.toolbox.tools.get(name)?.executionMode;
    return await bridge.callOrder.run(mode, () => execute(bridge, name, input, context));
  } catch (error) {
    return { text: messageOf(error), isError: true };
  }
}

/** Why the agent may not do something by itself, if so. */
export async function findObjection(
  bridge: Bridge,
  check: Check,
  withdrawn: AbortSignal,
): Promise<string | undefined> {
  return bridge.context
    ? judge(bridge, check, randomUUID(), contextFor(bridge, withdrawn))
    : NO_SESSION;
}

/** The session's context, with a signal that also fires when the agent withdraws its request. */
function contextFor({ context }: Bridge, withdrawn: AbortSignal): CallContext {
  if (!context) {
    throw new Error(NO_SESSION);
  }
  const signal = context.signal ? AbortSignal.any([withdrawn, context.signal]) : withdrawn;
  return Object.create(context, { signal: { value: signal } });
}

async function execute(
  bridge: Bridge,
  name: string,
  input: object,
  context: CallContext,
): Promise<CallResult> {
  const { signal } = context;
  signal.throwIfAborted();
  const tool = bridge.toolbox.tools.get(name);
  if (!tool || !bridge.pi.getActiveTools().includes(name)) {
    throw new Error(`The tool ${name} is not available now. A plan's tools need a plan.`);
  }
  const id = randomUUID();
  const prepared = (tool.prepareArguments?.(input) ?? input) as ToolCall["arguments"];
  const args = validateToolArguments(tool, { type: "toolCall", id, name, arguments: prepared });
  const isReadOnly = tool.annotations?.readOnlyHint ?? false;
  const objection = await judge(bridge, { tool: name, input: args, isReadOnly }, id, context);
  if (objection) {
    throw new Error(objection);
  }
  signal.throwIfAborted();
  const result = await tool.execute(id, args, signal, undefined, context);
  const texts = result.content.flatMap((block) => (block.type === "text" ? block.text : []));
  return { text: texts.join("\n"), isError: result.isError ?? false };
}

/** Why a call may not run, if so. The gate goes first, since a guard may ask a person. */
async function judge(
  bridge: Bridge,
  { tool, input, isReadOnly, wasPermitted }: Check,
  toolCallId: string,
  context: CallContext,
): Promise<string | undefined> {
  const held = await findGate(bridge.main.pi)?.({ tool, input, isReadOnly, cwd: bridge.cwd });
  if (held || wasPermitted) {
    return held;
  }
  const event = { type: "tool_call", toolName: tool, toolCallId, input } as ToolCallEvent;
  for (const guard of [...bridge.toolbox.guards]) {
    const verdict = await guard(event, context);
    if (verdict?.block) {
      return verdict.reason || "The call was blocked.";
    }
  }
  return undefined;
}
