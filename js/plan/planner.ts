// The host of one session's plan: it tells the native workflow what happens, and does what that decides.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import { type Command, type Effect, type Mark, PlanLink, type View } from "../api/plan-link.ts";
import { raiseGate } from "../pi/gate.ts";
import { PLAN_MESSAGE } from "../pi/message-types.ts";
import { notify } from "../pi/part.ts";
import { projectSettingsFile, userSettingsFile } from "../pi/settings.ts";
import { knownTrust } from "../pi/trust.ts";
import { Dispatcher } from "./dispatcher.ts";
import { showPlan } from "./display.ts";
import { Messenger } from "./messenger.ts";
import { offerTools, registerTools } from "./tools.ts";

const AWAITS_REVIEW =
  "The plan awaits review. `pi-bosun plan status` shows it, and `pi -c -p /approve` runs it.";

export class Planner {
  readonly link: PlanLink;
  /** Fires `change` whenever {@link view} has changed. */
  readonly changes: EventTarget = new EventTarget();
  view: View | undefined;

  readonly #pi: ExtensionAPI;
  readonly #context: ExtensionContext;
  readonly #dispatcher: Dispatcher;
  readonly #messenger: Messenger;
  #lowerGate: (() => void) | undefined;
  #isClosed = false;

  /** `known` holds the problems with settings that the user has been told of. */
  constructor(pi: ExtensionAPI, context: ExtensionContext, known: string[], isVetted: boolean) {
    const { cwd, sessionManager } = context;
    // The settings name programs to run.
    const settingsFiles = knownTrust(context, isVetted)
      ? [userSettingsFile(), projectSettingsFile(cwd)]
      : [userSettingsFile()];
    this.#pi = pi;
    this.#context = context;
    this.#messenger = new Messenger(pi, context);
    this.#dispatcher = new Dispatcher(pi, context, (command) => this.#report(command));
    this.link = new PlanLink(
      {
        cwd,
        sessionFile: sessionManager.getSessionFile(),
        settingsFiles,
        hasTeam: this.#dispatcher.hasTeam,
      },
      {
        update: (view, effects) => this.#update(view, effects),
        fail: (error) => this.#warn(messageOf(error)),
      },
    );
    for (const problem of this.link.native.problems().filter((found) => !known.includes(found))) {
      this.#warn(problem);
    }
    registerTools(pi, this.link);
    pi.on("before_agent_start", async (event) => {
      const content = event.messageType === "user" && (await this.#guidance(event.prompt));
      return content
        ? { message: { customType: PLAN_MESSAGE, content, display: false } }
        : undefined;
    });
    pi.on("session_shutdown", () => {
      if (!context.hasUI && this.view?.phase === "REVIEW_PENDING") {
        notify(context, AWAITS_REVIEW, "info");
      }
      this.#isClosed = true;
      return this.link.close();
    });
  }

  get isUnderWay(): boolean {
    return this.view !== undefined && this.view.phase !== "INERT";
  }

  /** Resumes the plan of `mark` as the session starts, or with none begins one. */
  async start(mark: Mark | undefined): Promise<void> {
    this.#messenger.isStarting = true;
    await (mark ? this.follow(mark) : this.#enter({ type: "begin", goal: "" }, true));
    await this.#dispatcher.caughtUp();
    this.#messenger.isStarting = false;
  }

  follow(mark: Mark | undefined): Promise<void> {
    return this.#enter({ type: "follow", mark }, mark?.stage === "planning");
  }

  describe(): Promise<string> {
    return this.link.send({ type: "describe" });
  }

  /** Gives the model `goal`, as a prompt of the user's. */
  ask(goal: string): void {
    this.#messenger.ask(goal, () => this.#guidance(goal));
  }

  /** Resolves once neither the model nor the team has more to do. */
  async settled(): Promise<void> {
    await this.#dispatcher.idle();
    await this.#messenger.settled();
  }

  /** Where the user expects the gate, it goes up even if the plan's files cannot be used. */
  async #enter(command: Command, expectsGate: boolean): Promise<void> {
    try {
      await this.link.send(command);
    } catch (error) {
      this.#setGate(expectsGate);
      const consequence = expectsGate ? " Nothing may change here until /plan stop." : "";
      this.#warn(messageOf(error) + consequence);
    }
  }

  /** Takes down a gate that has no plan behind it, and returns whether there was one. */
  dropLoneGate(): boolean {
    const isLone = !this.isUnderWay && this.#lowerGate !== undefined;
    if (isLone) {
      this.#setGate(false);
    }
    return isLone;
  }

  async #guidance(text: string): Promise<string | undefined> {
    const guidance =
      this.isUnderWay && (await this.link.send<string | null>({ type: "prompt", text }));
    return guidance || undefined;
  }

  #report(command: Command): Promise<unknown> {
    return this.link.send(command).catch((error) => this.#warn(messageOf(error)));
  }

  #update(view: View, effects: Effect[]): void {
    const wasUnderWay = this.isUnderWay;
    const hasChanged = JSON.stringify(view) !== JSON.stringify(this.view);
    this.view = view;
    if (wasUnderWay || this.isUnderWay) {
      this.#setGate(view.isGated);
    }
    if (wasUnderWay !== this.isUnderWay && !offerTools(this.#pi, this.isUnderWay)) {
      this.#warn("The model cannot submit a plan, as Pi's tool options leave out `write_plan`.");
    }
    for (const effect of effects) {
      // Pi throws if it cannot write its session, which must not keep the steps from starting.
      try {
        this.#bringAbout(effect);
      } catch (error) {
        this.#warn(messageOf(error));
      }
    }
    if (hasChanged) {
      showPlan(this.#context, view);
      this.changes.dispatchEvent(new Event("change"));
    }
  }

  #setGate(isUp: boolean): void {
    if (isUp) {
      this.#lowerGate ??= raiseGate(this.#pi, (call) => this.link.objection(call));
    } else {
      this.#lowerGate?.();
      this.#lowerGate = undefined;
    }
  }

  #bringAbout(effect: Effect): void {
    if (effect.type === "tell") {
      this.#messenger.tell(effect);
    } else if (effect.type === "dispatch") {
      this.#dispatcher.dispatch(effect.batch);
    } else if (effect.type === "recall") {
      this.#dispatcher.recall();
    } else if (effect.type === "mark") {
      this.#pi.appendEntry(PLAN_MESSAGE, effect.mark);
    } else if (effect.type === "emit") {
      this.#pi.events.emit(effect.event.name, effect.event.payload);
    } else {
      this.#warn(effect.message);
    }
  }

  #warn(problem: string): void {
    if (!this.#isClosed) {
      notify(this.#context, problem, "warning");
    }
  }
}
