import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Bridge } from "./bridge.ts";

/** Registers `/acp-mode`, whose choice holds for the rest of the Pi session. */
export function registerModeCommand(bridge: Bridge): void {
  bridge.pi.registerCommand("acp-mode", {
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
    handler: (args, context) =>
      bridge.runCommand(context, () => switchMode(bridge, context, args.trim())),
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
    bridge.assign();
    const preferences = JSON.parse(await bridge.native.selectMode(agent.key, bridge.cwd, choice));
    bridge.savePreferences(agent.key, preferences);
    bridge.refreshFooter();
    bridge.notify(`${agent.name} is now in mode ${choice}.`, "info");
  }
}

async function pickMode(
  bridge: Bridge,
  context: ExtensionContext,
  key: string,
): Promise<string | undefined> {
  const { name, modes } = await bridge.inspect(key);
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
