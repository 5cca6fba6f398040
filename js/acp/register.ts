import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Host } from "../addon/host.ts";
import { messageOf } from "../addon/load.ts";
import type { NativeAcpProvider } from "../addon/types.ts";
import { registerAgentCommands } from "./agent-commands.ts";
import { Bridge } from "./bridge.ts";
import { registerModeCommand } from "./mode-command.ts";
import { registerProvider } from "./provider.ts";
import type { Dialog, Signal } from "./types.ts";

/** Connects the native provider to one Pi session. */
export function registerAcp(
  pi: ExtensionAPI,
  native: NativeAcpProvider,
  host: Host<Dialog, Signal>,
): void {
  const bridge = new Bridge(pi, native);
  host.connect(native, {
    ask: (dialog, signal) => bridge.showDialog(dialog, signal),
    tell: (signal) =>
      signal.type === "asides"
        ? bridge.asides.showSoon()
        : bridge.notify(signal.message, "warning"),
    fail: (error) => bridge.notify(`pi-bosun: ${messageOf(error)}`, "error"),
  });

  registerProvider(bridge);
  registerAgentCommands(bridge);
  registerModeCommand(bridge);

  pi.on("session_start", (_event, context) => bridge.attach(context));
  // A session that an SDK user never binds has no `session_start`.
  pi.on("agent_start", (_event, context) => bridge.attach(context));
  pi.on("model_select", () => bridge.refreshFooter());

  // An agent manages its own context, of which Pi's history is a poor copy. Only `/compact`
  // may trade the agent's session for a summary of that copy.
  pi.on("session_before_compact", (event, context) => ({
    cancel: event.reason !== "manual" && context.model?.provider === "acp",
  }));

  pi.on("session_shutdown", async () => {
    await native.close();
    bridge.detach();
    host.disconnect();
  });
}
