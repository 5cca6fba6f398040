import { readFile } from "node:fs/promises";
import type { BeforeAgentStartEvent } from "@earendil-works/pi-coding-agent";
import { isTrusted, projectFiles } from "../sdk/config.ts";
import { PipaBaseFeature, PipaEvent } from "../sdk/feature.ts";
import type { PipaApi } from "../sdk/types.ts";

/** Gives the main agent the project's profile or, while there is none, an interview that writes it. */
export class OnboardingFeature extends PipaBaseFeature {
  static override readonly id: string = "pi-bosun/onboarding";

  @PipaEvent("before_agent_start")
  async instruct(
    { systemPromptOptions: { sections } }: BeforeAgentStartEvent,
    pipa: PipaApi,
  ): Promise<void> {
    if (pipa.session.role !== "main") {
      return;
    }
    if (pipa.getAllTools().some((tool) => tool.name === "teammates")) {
      sections.team = await prompt("team-lead.md");
    }
    const { profile } = projectFiles(pipa);
    if (profile && (await isTrusted(pipa, profile, true))) {
      sections.profile = new TextDecoder().decode(await readFile(profile));
    } else if (!profile && pipa.context.hasUI) {
      sections.onboarding = await prompt("onboarding.md");
    }
  }
}

/** This file runs from js/ under Pi and from dist/ under Node, and the prompts are only in js/. */
function prompt(name: string): Promise<string> {
  return readFile(new URL(`../../js/prompts/${name}`, import.meta.url), "utf8");
}
