import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Host } from "../addon/host.ts";
import { messageOf } from "../addon/load.ts";
import type { NativeAcpProvider } from "../addon/types.ts";
import { onGateChange } from "../pi/gate.ts";
import { registerAgentCommands } from "./agent-commands.ts";
import { Bridge } from "./bridge.ts";
import { connect } from "./connect.ts";
import { registerModeCommand } from "./mode-command.ts";
import { registerProvider } from "./provider.ts";
import type { Question, Signal } from "./types.ts";

/** Connects the native provider to one Pi session. */
export function registerAcp(
  pi: ExtensionAPI,
  native: NativeAcpProvider,
  host: Host<Question, Signal>,
): void {
  const bridge = new Bridge(pi, native);
  connect(bridge, host);
  registerProvider(bridge);
  registerAgentCommands(bridge);
  registerModeCommand(bridge);

  pi.on("session_start", (_event, context) => bridge.attach(context));
  // A session that an SDK user never binds has no `session_start`.
  pi.on("agent_start", (_event, context) => bridge.attach(context));
  pi.on("model_select", () => bridge.refreshFooter());
  onGateChange(pi, () => {
    for (const each of [bridge, ...bridge.teammates.values()]) {
      each.followGate().catch((error) => each.notify(messageOf(error), "error"));
    }
  });
}
