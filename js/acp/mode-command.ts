import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import type { Bridge } from "./bridge.ts";
import type { AgentStatus } from "./types.ts";

const MODE_ENTRY = "acp-mode";

interface ModeEntry {
  agent: string;
  mode: string;
}

/** Registers `/acp-mode`, whose choice holds for the rest of the Pi session. */
export function registerModeCommand(bridge: Bridge): void {
  const { pi, native } = bridge;
  pi.registerCommand("acp-mode", {
    description: "Switch the current ACP agent to one of its modes",
    getArgumentCompletions: (prefix) =>
      bridge
        .agent(bridge.currentKey())
        ?.modes?.options.filter(({ id }) => id.toLowerCase().startsWith(prefix.toLowerCase()))
        .map(({ id, name, description }) => ({
          value: id,
          label: id,
          description: description || name,
        })) ?? null,
    handler: async (args, context) => {
      try {
        await switchMode(bridge, context, args.trim());
      } catch (error) {
        bridge.notify(messageOf(error), "error");
      }
    },
  });

  pi.on("session_start", (_event, context) => {
    for (const entry of context.sessionManager.getBranch()) {
      if (entry.type === "custom" && entry.customType === MODE_ENTRY) {
        const { agent, mode } = entry.data as ModeEntry;
        native.restoreMode(agent, mode);
      }
    }
  });
}

async function switchMode(
  bridge: Bridge,
  context: ExtensionContext,
  wanted: string,
): Promise<void> {
  const agent = bridge.agent(bridge.currentKey());
  if (!agent) {
    throw new Error("The current model is not an ACP agent. Pick one with /model first.");
  }
  const choice = wanted || (await pickMode(bridge, context, agent.key));
  if (choice) {
    const mode = await bridge.native.selectMode(agent.key, bridge.cwd, choice);
    bridge.pi.appendEntry<ModeEntry>(MODE_ENTRY, { agent: agent.key, mode });
    bridge.refreshFooter();
    bridge.notify(`${agent.name} is now in mode ${mode}.`, "info");
  }
}

async function pickMode(
  bridge: Bridge,
  context: ExtensionContext,
  key: string,
): Promise<string | undefined> {
  const { name, modes }: AgentStatus = JSON.parse(await bridge.native.inspect(key, bridge.cwd));
  if (!modes) {
    throw new Error(`${name} offers no choice of mode.`);
  }
  const labels = modes.options.map(
    (mode) =>
      `${mode.id}${mode.id === modes.current ? " (current)" : ""}: ${mode.description || mode.name}`,
  );
  if (!context.hasUI) {
    bridge.notify([`Modes of ${name}:`, ...labels].join("\n  "), "info");
    return undefined;
  }
  const label = await context.ui.select(`Mode of ${name}`, labels);
  return modes.options[labels.indexOf(label ?? "")]?.id;
}
