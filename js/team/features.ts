// The `task` and `teammates` tools. All that they need beyond their definitions loads on first use.

import { homedir } from "node:os";
import type {
  BeforeAgentStartEvent,
  ExtensionAPI,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { lazily } from "../pi/lazy.ts";
import { NUDGE_MESSAGE } from "../pi/message-types.ts";
import { notify } from "../pi/part.ts";
import { compositionOf } from "../sdk/composition.ts";
import { PipaBaseFeature, type PipaBaseFeatureConstructor, PipaEvent } from "../sdk/feature.ts";
import { PipaStore } from "../sdk/store.ts";
import { registerNativeTool, registerOnce } from "../sdk/tool.ts";
import type { Dependencies, PipaApi } from "../sdk/types.ts";
import { crewOf, LEFT_AT_WORK, TaskRepository, TeammateRepository } from "./repositories.ts";

/** The `task` tool, the task guard and the panel. It provides `task`. */
export class TaskFeature extends PipaBaseFeature {
  static override readonly id: string = "pi-bosun/task";

  override async initialize(): Promise<Dependencies> {
    const tasks = new TaskRepository(this.pipa);
    await registerNativeTool(this.pipa, loadAddon().taskTool(), (args) => tasks.callTool(args));
    return { task: { retrieve: () => tasks } };
  }

  @PipaEvent("session_start")
  async restoreTeam({ reason }: SessionStartEvent, pipa: PipaApi): Promise<void> {
    if (pipa.session.role !== "main") {
      return;
    }
    if (PipaStore.get(LEFT_AT_WORK)) {
      PipaStore.set(LEFT_AT_WORK, false);
      notify(
        pipa.context,
        "The teammates of the last session are paused. /resume it to let them go on.",
        "info",
      );
      if (reason === "fork") {
        const content =
          "This session is a fork. Its teammates and tasks stayed with the original, so no result will come.";
        pipa.sendMessage(
          { customType: NUDGE_MESSAGE, content, display: false },
          { deliverAs: "nextTurn" },
        );
      }
    }
    if (loadAddon().hasCrew(homedir(), pipa.sessionId)) {
      await (await crewOf(pipa)).send(pipa.sessionId, { type: "tick" });
    }
  }
}

/** The `teammates` tool and `/team`. It provides `teammate`. */
export class TeammateFeature extends PipaBaseFeature {
  static override readonly id: string = "pi-bosun/teammate";
  static override readonly requires: readonly PipaBaseFeatureConstructor[] = [TaskFeature];

  override async initialize(pi: ExtensionAPI): Promise<Dependencies> {
    const teammates = new TeammateRepository(this.pipa);
    await registerNativeTool(this.pipa, loadAddon().teammatesTool(), (args, signal) =>
      teammates.callTool(args, signal),
    );
    registerOnce(pi, "team", {
      description: "Watch, steer or stop teammates, or switch team mode on or off",
      getArgumentCompletions: async (prefix) =>
        (await lazily(() => import("./command.ts"))).complete(this.pipa, prefix),
      handler: async (args, context) =>
        (await lazily(() => import("./command.ts"))).runTeamCommand(this.pipa, args, context),
    });
    return { teammate: { retrieve: () => teammates } };
  }

  /** Teammates get these as they are, which spares each a search of the disk. */
  @PipaEvent("before_agent_start")
  noteResources({ systemPromptOptions }: BeforeAgentStartEvent, pipa: PipaApi): void {
    if (pipa.session.role === "main") {
      const { skills, contextFiles } = systemPromptOptions;
      compositionOf(pipa).family.resources = { skills, contextFiles };
    }
  }
}
