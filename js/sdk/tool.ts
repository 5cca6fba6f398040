// Registering with Pi: a tool that Rust defines, and a command.

import type {
  AgentToolResult,
  ExtensionAPI,
  RegisteredCommand,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { DomainEventListener, ToolOutcome } from "../../index.d.ts";
import { lazily } from "../pi/lazy.ts";
import { shared } from "../pi/toolbox.ts";
import { compositionOf } from "./composition.ts";
import type { DomainEventName, PipaApi } from "./types.ts";

/** Runs one call of a tool. */
export type ToolRunner = (args: object, signal?: AbortSignal) => Promise<ToolOutcome>;

/** Registers the tool that `definition`, its JSON, describes, for Pi's models and for ACP agents. */
export async function registerNativeTool(
  pipa: PipaApi,
  definition: string,
  run: ToolRunner,
): Promise<void> {
  const tool = JSON.parse(definition);
  const rows =
    pipa.context.mode === "tui" ? await lazily(() => import("./tool-rows.ts")) : undefined;
  const whole: ToolDefinition = {
    ...tool,
    ...rows?.toolRows(tool.name),
    label: tool.name,
    // Completing a task hands in its work, so the other calls of that turn must have ended.
    executionMode: tool.name === "task" ? "sequential" : undefined,
    prepareArguments: (args) => withDependencyObjects(tool.name, withValueAsText(args)),
    execute: async (_callId, args, signal) => toolResult(await run(args as object, signal)),
  };
  pipa.registerTool(shared(compositionOf(pipa).pi, whole));
}

/** An outcome as Pi wants it. */
export function toolResult<Data>({ text, data }: ToolOutcome<Data>): AgentToolResult<Data> {
  return { content: [{ type: "text", text }], details: data };
}

/** A listener that puts a repository's events on the session's bus. */
export function forwardEvents(pipa: PipaApi): DomainEventListener {
  return (name, payload) => pipa.events.emit(name as DomainEventName, payload as never);
}

/** `value` is a string, as not every provider takes a union. Models send lists and nulls anyway. */
function withValueAsText(args: unknown): unknown {
  const { action, field, value } = Object(args);
  if (
    action !== "update-frontmatter" ||
    !field ||
    value === undefined ||
    typeof value === "string"
  ) {
    return args;
  }
  return { ...Object(args), value: value === null ? "" : JSON.stringify(value) };
}

/** Likewise, `task` declares a dependency as an object, and models send a bare id. */
function withDependencyObjects(tool: string, args: unknown): unknown {
  const { blockedBy } = Object(args);
  if (tool !== "task" || !Array.isArray(blockedBy)) {
    return args;
  }
  return {
    ...Object(args),
    blockedBy: blockedBy.map((id) => (typeof id === "string" ? { id } : id)),
  };
}

/** A subclass of a feature runs beside it, and Pi would number their commands `/docs:1` and `/docs:2`. */
export function registerOnce(
  pi: ExtensionAPI,
  name: string,
  command: Omit<RegisteredCommand, "name" | "sourceInfo">,
): void {
  const isOurs = (other: { name: string; description?: string }): boolean =>
    other.name === name && other.description === command.description;
  if (!pi.getCommands().some(isOurs)) {
    pi.registerCommand(name, command);
  }
}
