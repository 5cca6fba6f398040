import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { AcpCommand } from "../../index.d.ts";
import type { Bridge } from "./bridge.ts";

/** Another extension may take the message, and then no run starts. */
const RUN_START_WAIT_MS = 5000;

/** Registers `/<key>` for each agent, to list and run the agent's own slash commands. */
export function registerAgentCommands(bridge: Bridge): void {
  for (const { key, name } of bridge.agents()) {
    bridge.pi.registerCommand(key, {
      description: `Run a slash command of ${name}`,
      getArgumentCompletions: (prefix) => complete(bridge, key, prefix),
      handler: (args, context) => {
        const command = args.trim().replace(/^\//, "");
        const work = () =>
          command === "" ? list(bridge, key) : run(bridge, context, key, `/${command}`);
        return bridge.runCommand(context, work);
      },
    });
  }
}

function complete(bridge: Bridge, key: string, prefix: string): AutocompleteItem[] | null {
  const commands = bridge.agent(key)?.commands ?? [];
  const items = commands
    .filter((command) => command.name.toLowerCase().startsWith(prefix.toLowerCase()))
    .map((command) => ({
      value: command.name,
      label: usage(command),
      description: command.description,
    }));
  return items.length > 0 ? items : null;
}

async function list(bridge: Bridge, key: string): Promise<void> {
  const { name, commands } = await bridge.inspect(key);
  const lines = (commands ?? []).map(
    (command) => `  /${key} ${usage(command)}  ${command.description}`,
  );
  const heading = lines.length > 0 ? `Commands of ${name}:` : `${name} has listed no commands.`;
  bridge.notify([heading, ...lines].join("\n"), "info");
}

async function run(
  bridge: Bridge,
  context: ExtensionCommandContext,
  key: string,
  command: string,
): Promise<void> {
  const { pi } = bridge;
  await context.waitForIdle();
  if (bridge.currentKey() !== key) {
    const model = context.modelRegistry.find("acp", key);
    if (!model || !(await pi.setModel(model))) {
      throw new Error(`Pi could not switch to acp/${key}.`);
    }
  }

  const { promise: started, resolve } = Promise.withResolvers<void>();
  const unsubscribe = pi.on("agent_start", () => resolve());
  const timer = setTimeout(resolve, RUN_START_WAIT_MS);
  bridge.pendingCommand = command;
  pi.sendUserMessage(command, { deliverAs: "followUp" });
  await started;
  clearTimeout(timer);
  unsubscribe();
  // With no UI, Pi exits as soon as this handler returns.
  if (!context.hasUI) {
    await context.waitForIdle();
  }
}

function usage({ name, input }: AcpCommand): string {
  return input ? `${name} <${input.hint}>` : name;
}
