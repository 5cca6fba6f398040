// What every Pi session that an agent serves needs, be it the user's or a teammate's.

import { getShellConfig } from "@earendil-works/pi-coding-agent";
import { Host } from "../addon/host.ts";
import { messageOf } from "../addon/load.ts";
import { lazily } from "../pi/lazy.ts";
import { Bridge } from "./bridge.ts";
import type { Question, Signal } from "./types.ts";

let calls: Promise<typeof import("./calls.ts")> | undefined;

/** Answers the native provider's questions until the session ends, and then ends its agents. */
export function connect(bridge: Bridge, host: Host<Question, Signal>): void {
  const { pi, native } = bridge;
  host.connect(native, {
    ask: (question, signal) => answer(bridge, question, signal),
    tell: (signal) =>
      signal.type === "asides"
        ? bridge.asides.showSoon()
        : bridge.notify(signal.message, "warning"),
    fail: (error) => bridge.notify(`pi-bosun: ${messageOf(error)}`, "error"),
  });

  // An agent manages its own context, of which Pi's history is a poor copy. Only `/compact`
  // may trade the agent's session for a summary of that copy.
  pi.on("session_before_compact", (event, context) => ({
    cancel: event.reason !== "manual" && context.model?.provider === "acp",
  }));

  pi.on("session_shutdown", async () => {
    // A teammate's session is given little time to end, and may be gone before its agent is.
    if (bridge.seat) {
      bridge.detach();
    }
    // Pi must not exit before those agents have.
    const teammates = [...bridge.teammates.values()].map((teammate) => teammate.native.close());
    await Promise.all([native.close(), ...teammates]);
    // First, as detaching writes to the session, which may throw.
    host.disconnect();
    bridge.detach();
  });
}

/** The bridge of the session `id`. A teammate gets its own at its first request. */
export function bridgeOf(main: Bridge, id = ""): Bridge {
  const seat = main.toolbox.teammates.get(id);
  if (!seat) {
    return main;
  }
  const known = main.teammates.get(id);
  if (known) {
    return known;
  }
  const host = new Host<Question, Signal>();
  const bridge = new Bridge(seat.pi, main.native.forTeammate(host.callback), { main, seat });
  bridge.attach(seat.context);
  connect(bridge, host);
  main.teammates.set(id, bridge);
  seat.pi.on("session_shutdown", () => void main.teammates.delete(id));
  return bridge;
}

async function answer(bridge: Bridge, question: Question, signal: AbortSignal): Promise<unknown> {
  if (question.type === "select" || question.type === "input") {
    return bridge.showDialog(question, signal);
  }
  if (question.type === "shell") {
    return getShellConfig(bridge.pi.getSettings().shellPath).shell;
  }
  calls ??= lazily(() => import("./calls.ts"));
  const { runCall, findObjection } = await calls;
  return question.type === "call"
    ? runCall(bridge, question.tool, question.input, signal)
    : { objection: await findObjection(bridge, question, signal) };
}
