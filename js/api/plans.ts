import { homedir } from "node:os";
import { resolve } from "node:path";
import type * as Api from "../../index.d.ts";
import { loadAddon, messageOf } from "../addon/load.ts";
import type { NativePlanHost } from "../addon/types.ts";
import { type Effect, PlanLink, type View } from "./plan-link.ts";

export function parsePlan(markdown: string): Api.PlanStep[] {
  return JSON.parse(loadAddon().parsePlan(markdown));
}

export class PlanHost implements Api.PlanHost {
  readonly #cwd: string;
  readonly #native: NativePlanHost;

  constructor({ cwd = "." }: { cwd?: string } = {}) {
    this.#cwd = resolve(cwd);
    this.#native = this.#open();
  }

  async active(): Promise<Api.ActivePlan | undefined> {
    return JSON.parse(await this.#native.active()) ?? undefined;
  }

  approve({ notes, here, planId, revision }: Api.PlanApproval & Api.PlanSeen = {}): Promise<void> {
    return this.#native.judge(
      JSON.stringify({ planId, revision, approval: "approved", notes, here }),
    );
  }

  reject(reason?: string, seen?: Api.PlanSeen): Promise<void> {
    return this.#native.judge(
      JSON.stringify({
        planId: seen?.planId,
        revision: seen?.revision,
        approval: "rejected",
        reason,
      }),
    );
  }

  watch(listener: (plan: Api.ActivePlan) => void): () => void {
    const watcher = this.#open();
    let isWatching = true;
    let last = Promise.resolve();
    const tell = async (): Promise<void> => {
      const plan = await this.active();
      if (plan && isWatching) {
        listener(plan);
      }
    };
    void watcher.watch(() => {
      last = last.then(tell).catch(warn);
    });
    return () => {
      isWatching = false;
      watcher.stop();
    };
  }

  #open(): NativePlanHost {
    return new (loadAddon().NativePlanHost)(this.#cwd, homedir());
  }
}

export class PlanWorkflow implements Api.PlanWorkflow {
  static get tools(): Api.PlanTool[] {
    return JSON.parse(loadAddon().planTools());
  }

  state: Api.PlanState | undefined;
  readonly #cwd: string;
  readonly #options: Api.PlanWorkflowOptions;
  readonly #link: PlanLink;

  constructor(options: Api.PlanWorkflowOptions = {}) {
    const { cwd = ".", session, settingsFiles, env = process.env } = options;
    this.#cwd = resolve(cwd);
    this.#options = options;
    const fail = (problem: unknown): void => (options.onWarning ?? warn)(messageOf(problem));
    this.#link = new PlanLink(
      { cwd: this.#cwd, sessionFile: session?.replace(/[/\\]/g, "_"), settingsFiles, env },
      { update: (view, effects) => this.#update(view, effects), fail },
    );
    this.#link.native.problems().forEach(fail);
  }

  begin(goal = ""): Promise<void> {
    return this.#link.send({ type: "begin", goal });
  }

  resume(): Promise<void> {
    return this.#link.send({ type: "resume" });
  }

  async guidance(prompt: string): Promise<string | undefined> {
    return (await this.#link.send<string | null>({ type: "prompt", text: prompt })) ?? undefined;
  }

  async objection(tool: string, input: object): Promise<string | undefined> {
    return this.state?.isGated ? this.#link.objection({ tool, input, cwd: this.#cwd }) : undefined;
  }

  callTool<Data>(name: string, args: object, signal?: AbortSignal): Promise<Api.ToolOutcome<Data>> {
    return this.#link.callTool(name, args, signal);
  }

  judge(verdict: Api.PlanVerdict): Promise<void> {
    return this.#link.send({ type: "judge", verdict });
  }

  stop(): Promise<void> {
    return this.#link.send({ type: "stop" });
  }

  close(): Promise<void> {
    return this.#link.close();
  }

  #update({ isInterview: _, isDispatched: __, ...state }: View, effects: Effect[]): void {
    const hasChanged = JSON.stringify(state) !== JSON.stringify(this.state);
    this.state = state;
    try {
      if (hasChanged) {
        this.#options.onChange?.(state);
      }
      for (const effect of effects) {
        if (effect.type === "tell") {
          const { text, summary, wake } = effect;
          this.#options.onMessage?.({ text, summary, wake });
        } else if (effect.type === "warn") {
          (this.#options.onWarning ?? warn)(effect.message);
        }
      }
    } catch (error) {
      // The change is made, so the caller must not be told that it failed.
      warn(error);
    }
  }
}

function warn(problem: unknown): void {
  process.emitWarning(messageOf(problem));
}
