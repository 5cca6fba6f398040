// An agent's calls of our tools, and the checks on what it does by itself.

import { randomUUID } from "node:crypto";
import { type ToolCall, validateToolArguments } from "@earendil-works/pi-ai";
import type { ExtensionToolContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import { findGate } from "../pi/gate.ts";
import type { Bridge } from "./bridge.ts";
import type { CallResult, Check } from "./types.ts";

/** Takes a call through the steps that Pi takes a model's through. */
export async function runCall(
  bridge: Bridge,
  name: string,
  input: object,
  withdrawn: AbortSignal,
): Promise<CallResult> {
  try {
    const { context, pi, toolbox } = bridge;
    const tool = toolbox.tools.get(name);
    if (!context || !tool || !pi.getActiveTools().includes(name)) {
      throw new Error(`The tool ${name} is not available now. A plan's tools need a plan.`);
    }
    const signal = context.signal ? AbortSignal.any([withdrawn, context.signal]) : withdrawn;
    const id = randomUUID();
    const prepared = (tool.prepareArguments?.(input) ?? input) as ToolCall["arguments"];
    const args = validateToolArguments(tool, { type: "toolCall", id, name, arguments: prepared });
    const isReadOnly = tool.annotations?.readOnlyHint ?? false;
    const objection = await findObjection(bridge, { tool: name, input: args, isReadOnly }, id);
    if (objection) {
      throw new Error(objection);
    }
    signal.throwIfAborted();
    // None of our tools calls another, which is all that a tool's context adds.
    const result = await tool.execute(id, args, signal, undefined, context as ExtensionToolContext);
    const texts = result.content.flatMap((block) => (block.type === "text" ? block.text : []));
    return { text: texts.join("\n"), isError: result.isError ?? false };
  } catch (error) {
    return { text: messageOf(error), isError: true };
  }
}

/** Why a call may not run, if so. The gate goes first, since a guard may ask a person. */
export async function findObjection(
  bridge: Bridge,
  { tool, input, isReadOnly, wasPermitted }: Check,
  toolCallId: string = randomUUID(),
): Promise<string | undefined> {
  const held = await findGate(bridge.main.pi)?.({ tool, input, isReadOnly, cwd: bridge.cwd });
  if (held || wasPermitted) {
    return held;
  }
  const event = { type: "tool_call", toolName: tool, toolCallId, input } as ToolCallEvent;
  for (const guard of bridge.toolbox.guards) {
    const verdict = await guard(event);
    if (verdict?.block) {
      return verdict.reason || "The call was blocked.";
    }
  }
  return undefined;
}
