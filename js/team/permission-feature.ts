import type { ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { placeOf } from "../api/collections.ts";
import { compositionOf } from "../sdk/composition.ts";
import { projectFiles } from "../sdk/config.ts";
import { PipaBaseFeature, PipaEvent } from "../sdk/feature.ts";
import { config } from "../sdk/session.ts";
import type { PipaApi } from "../sdk/types.ts";

type Verdict =
  | { type: "allow" }
  | { type: "refuse"; reason: string; terminate: boolean }
  | { type: "confirm"; question: string; topic: string };

const ONCE = "Allow";
const ALWAYS = "Allow for this session";

/** The command guard, the main agent's confirmations, and what each kind of agent may not call. */
export class PermissionFeature extends PipaBaseFeature {
  static override readonly id: string = "pi-bosun/permission";

  readonly #allowed: string[] = [];

  @PipaEvent("tool_call")
  async judge(
    { toolName, input }: ToolCallEvent,
    pipa: PipaApi,
  ): Promise<ToolCallEventResult | undefined> {
    const { context, session } = pipa;
    const { action, command, path, code } = Object(input);
    const hasOnboarding = compositionOf(pipa).features.some(
      ({ Feature, isOn }) => Feature.id === "pi-bosun/onboarding" && isOn(),
    );
    const call = {
      tool: toolName,
      input: { action, command, path, code },
      place: JSON.parse(placeOf({ cwd: context.cwd })),
      permissions: config(pipa).permissions,
      caller: {
        isMain: session.role === "main",
        isStopping: session.isStopping,
        isOnboarding: hasOnboarding && session.role === "main" && !projectFiles(pipa).profile,
        canAsk: context.hasUI,
        allowed: this.#allowed,
      },
    };
    const verdict: Verdict = JSON.parse(await loadAddon().judgeCall(JSON.stringify(call)));
    if (verdict.type !== "confirm") {
      return verdict.type === "refuse"
        ? { block: true, reason: verdict.reason, terminate: verdict.terminate }
        : undefined;
    }

    const answer = await context.ui.select(verdict.question, [ONCE, ALWAYS, "Refuse"], {
      signal: context.signal,
    });
    if (answer === ALWAYS) {
      this.#allowed.push(verdict.topic);
    }
    return answer === ONCE || answer === ALWAYS
      ? undefined
      : { block: true, reason: "The user did not allow this." };
  }
}
