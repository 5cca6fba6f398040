import type { AgentSettledEvent } from "@earendil-works/pi-coding-agent";
import { compositionOf } from "../sdk/composition.ts";
import { PipaBaseFeature, type PipaBaseFeatureConstructor, PipaEvent } from "../sdk/feature.ts";
import { config } from "../sdk/session.ts";
import type { PipaApi } from "../sdk/types.ts";
import { ReminderCleanerFeature, ToolResultCompactorFeature } from "./hygiene.ts";
import { OnboardingFeature } from "./onboarding-feature.ts";
import { PermissionFeature } from "./permission-feature.ts";

/** Calls back a user who has looked away, once the main agent and the team have both stopped. */
class ChimeFeature extends PipaBaseFeature {
  @PipaEvent("agent_settled")
  async chime({ aborted }: AgentSettledEvent, pipa: PipaApi): Promise<void> {
    const isWanted = config(pipa).toasts && pipa.context.mode === "tui" && !aborted;
    if (isWanted && !(await compositionOf(pipa).family.crew)?.isBusy) {
      void pipa.toast.show("Pi is waiting for you.");
    }
  }
}

/** What team mode adds. */
export const OPINIONS: PipaBaseFeatureConstructor[] = [
  OnboardingFeature,
  PermissionFeature,
  ReminderCleanerFeature,
  ToolResultCompactorFeature,
  ChimeFeature,
];
