import type { ExtensionAPI, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { lazily } from "../pi/lazy.ts";
import { startFeatures } from "../sdk/apply.ts";
import { agentDir, isTrusted, projectFiles } from "../sdk/config.ts";
import { PipaBaseFeature, PipaEvent } from "../sdk/feature.ts";
import type { Dependencies, PipaApi } from "../sdk/types.ts";

/** Team mode: the features with opinions, which load only once someone has asked for them. */
export class TeamModeFeature extends PipaBaseFeature {
  isOn = false;
  #pi!: ExtensionAPI;
  #start!: SessionStartEvent;
  #isDecided = false;

  override initialize(pi: ExtensionAPI): Dependencies {
    this.#pi = pi;
    return { teamMode: { retrieve: () => this } };
  }

  @PipaEvent("session_start")
  async decide(start: SessionStartEvent, pipa: PipaApi): Promise<void> {
    if (pipa.session.role === "main") {
      this.#start = start;
      const said = this.#pi.getFlag("team")
        ? true
        : loadAddon().recallTeamMode(agentDir(), pipa.context.cwd);
      this.#isDecided = said !== null;
      await this.#switch(said ?? (await isTrusted(pipa, projectFiles(pipa).profile, false)));
    }
  }

  /** A dialog as the session starts would hold up every other extension, so it waits for a prompt. */
  @PipaEvent("input")
  async askAboutProfile(_event: unknown, pipa: PipaApi): Promise<void> {
    if (pipa.session.role === "main" && !this.#isDecided && !this.isOn) {
      await this.#switch(await isTrusted(pipa, projectFiles(pipa).profile, true));
    }
  }

  /** For `/team on` and `/team off`. */
  async choose(isOn: boolean): Promise<void> {
    await loadAddon().rememberTeamMode(agentDir(), this.pipa.context.cwd, isOn);
    this.#isDecided = true;
    await this.#switch(isOn);
  }

  async #switch(isOn: boolean): Promise<void> {
    if (isOn === this.isOn) {
      return;
    }
    this.isOn = isOn;
    this.pipa.context.ui.setStatus("team", isOn ? "team mode" : undefined);
    if (isOn) {
      const { OPINIONS } = await lazily(() => import("./opinions.ts"));
      const slots = OPINIONS.map((Feature) => ({ Feature, isOn: () => this.isOn }));
      await startFeatures(this.#pi, this.pipa, this.#start, slots);
    }
  }
}
