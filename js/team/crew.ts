// The host of one team: it tells the native crew what happens, and does what that decides.

import { homedir } from "node:os";
import { setImmediate } from "node:timers/promises";
import type { ExtensionAPI, SessionShutdownEvent } from "@earendil-works/pi-coding-agent";
import type { ToolOutcome } from "../../index.d.ts";
import { bosunError, loadAddon, messageOf } from "../addon/load.ts";
import { Replies } from "../addon/replies.ts";
import type { NativeCrew } from "../addon/types.ts";
import { findGate, onGateChange } from "../pi/gate.ts";
import { lazily } from "../pi/lazy.ts";
import { notify } from "../pi/part.ts";
import { isTrusted, projectFiles } from "../sdk/config.ts";
import { config } from "../sdk/session.ts";
import { PipaStore } from "../sdk/store.ts";
import type { PipaApi } from "../sdk/types.ts";
import { availableModels, modelName } from "./models.ts";
import type { Command, Effect, Mail, Reply, View, Worktree } from "./protocol.ts";
import { LEFT_AT_WORK } from "./repositories.ts";
import { Seat, USAGE_KIND } from "./seat.ts";
import { endProcessesOf, TeammateSession } from "./teammate-session.ts";
import { Worktrees } from "./worktree.ts";

/** The longest delay that `setTimeout` takes. */
const MAX_DELAY_MS = 2 ** 31 - 1;

export class Crew {
  /** The main session's. */
  readonly pi: ExtensionAPI;
  readonly main: PipaApi;
  readonly teammates: Map<string, TeammateSession> = new Map();
  readonly worktrees: Worktrees = new Worktrees();
  /** Fires `change` whenever anything may have changed. */
  readonly changes: EventTarget = new EventTarget();
  /** Whether any teammate is at work. */
  isBusy = false;
  isClosed = false;
  lastView: View | undefined;

  readonly #native: NativeCrew;
  readonly #mainSeat: Seat;
  /** By ticket. An answer may come before its `chat` has begun to wait. */
  readonly #answers = new Map<string, PromiseWithResolvers<Mail>>();
  readonly #endings = new Set<Promise<void>>();
  readonly #replies = new Replies<Reply>();
  #lastTurn: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  constructor(pi: ExtensionAPI, main: PipaApi) {
    const { context, sessionId } = main;
    const usage = context.sessionManager.getEntries().filter((entry) => entry.type === "usage");
    const spent = usage.reduce(
      (sum, entry) => sum + (entry.kind === USAGE_KIND ? entry.usage.cost.total : 0),
      0,
    );
    const options = {
      mainId: sessionId,
      cwd: context.cwd,
      home: homedir(),
      config: config(main),
      models: availableModels(context),
      spent,
      isGated: findGate(pi) !== undefined,
    };
    this.pi = pi;
    this.main = main;
    this.#native = new (loadAddon().NativeCrew)(JSON.stringify(options));
    this.#mainSeat = new Seat(this, sessionId);
    this.#mainSeat.attach(pi, context);
    onGateChange(
      pi,
      () => void this.report(sessionId, { type: "gate", isUp: findGate(pi) !== undefined }),
    );
    pi.on("session_shutdown", ({ reason }) => this.#close(reason));
    if (!context.isIdle()) {
      this.report(sessionId, { type: "started" });
    }
    if (context.hasUI) {
      void lazily(() => import("./panel.ts")).then(({ showPanel }) => showPanel(this));
    }
  }

  /** Sends a command as the session `id`, and gives its result once its effects are under way. */
  send<Result>(id: string, command: Command): Promise<Result> {
    if (this.isClosed) {
      return Promise.reject(bosunError("closed", "The session has ended."));
    }
    const pending = this.#native.handle(id, JSON.stringify(command));
    return this.#replies.take(pending, (reply) => this.#apply(command, reply));
  }

  /** Sends what needs no answer. A teammate that has just been dismissed has nothing to report. */
  report(id: string, command: Command): Promise<unknown> {
    return this.send(id, command).catch((error) => {
      if (error.kind !== "not_found" && !this.isClosed) {
        this.warn(messageOf(error));
      }
    });
  }

  async view(): Promise<View> {
    this.lastView = await this.send<View>(this.main.sessionId, { type: "view" });
    return this.lastView;
  }

  /** Resolves in a turn of the event loop of its own. Fifty teammates that woke in one would freeze Pi. */
  takeTurn(): Promise<void> {
    this.#lastTurn = this.#lastTurn.then(() => setImmediate());
    return this.#lastTurn;
  }

  warn(problem: string): void {
    if (!this.isClosed) {
      this.#show(problem);
    }
  }

  /** Runs the `teammates` tool as the session of `pipa`. */
  async callTeammates(pipa: PipaApi, args: object, signal?: AbortSignal): Promise<ToolOutcome> {
    const { sessionId } = pipa;
    const needsRoles = ["instantiate", "list"].includes(Reflect.get(args, "action"));
    const surroundings = await this.#surroundings(pipa, needsRoles);
    signal?.throwIfAborted();
    const outcome = await this.send<ToolOutcome>(sessionId, {
      type: "teammates",
      arguments: args,
      surroundings,
    });
    const { id, ticket, read, removed } = Object(outcome.data);
    // A new teammate gets under way before its parent does anything more.
    await this.teammates.get(id)?.caughtUp();
    if (removed) {
      await this.ended();
    }
    const mail = ticket
      ? await this.#answer(sessionId, ticket, signal)
      : { texts: [outcome.text], ids: read ?? [] };
    this.#seatOf(sessionId)?.markRead(mail.ids);
    return { text: mail.texts.join("\n\n"), data: ticket || read ? {} : outcome.data };
  }

  /** Has teammates work through the steps of a plan. */
  async runBatch(batch: object): Promise<void> {
    const surroundings = await this.#surroundings(this.main, true);
    await this.send(this.main.sessionId, { type: "runBatch", batch, surroundings });
  }

  /** Resolves once the teammates that were dismissed are gone, which takes seconds at most. */
  async ended(): Promise<void> {
    await Promise.all(this.#endings);
  }

  async #surroundings(pipa: PipaApi, needsRoles: boolean): Promise<object> {
    const { context } = pipa;
    const files = needsRoles ? projectFiles(pipa) : undefined;
    return {
      isTrusted: await isTrusted(pipa, files?.teammates ?? files?.rules ?? null, true),
      model: context.model && modelName(context.model),
      thinking: context.thinkingLevel,
      models: availableModels(context),
      activeTools: this.pi.getActiveTools(),
      allTools: this.pi.getAllTools().map((tool) => tool.name),
    };
  }

  async #answer(id: string, ticket: string, signal?: AbortSignal): Promise<Mail> {
    const answer = this.#answerFor(ticket);
    // An answer that is already on its way still arrives first.
    const giveUp = (): void =>
      void this.report(id, { type: "stopWaiting", ticket }).then(() =>
        answer.reject(new Error("Aborted.")),
      );
    signal?.addEventListener("abort", giveUp);
    if (signal?.aborted) {
      giveUp();
    }
    try {
      return await answer.promise;
    } finally {
      signal?.removeEventListener("abort", giveUp);
      this.#answers.delete(ticket);
    }
  }

  #answerFor(ticket: string): PromiseWithResolvers<Mail> {
    const answer = this.#answers.get(ticket) ?? Promise.withResolvers<Mail>();
    this.#answers.set(ticket, answer);
    return answer;
  }

  #apply(command: Command, { effects, events, isBusy, tickInMs }: Reply): void {
    if (this.isClosed) {
      return;
    }
    this.isBusy = isBusy;
    clearTimeout(this.#timer);
    if (tickInMs !== null) {
      const tick = (): unknown => this.report(this.main.sessionId, { type: "tick" });
      this.#timer = setTimeout(tick, Math.min(tickInMs + 1, MAX_DELAY_MS));
    }
    for (const effect of effects) {
      this.#bringAbout(effect);
    }
    for (const { name, payload } of events) {
      this.pi.events.emit(name, payload);
    }
    if (command.type !== "view" || effects.length > 0) {
      this.changes.dispatchEvent(new Event("change"));
    }
  }

  #bringAbout(effect: Effect): void {
    const { id } = effect;
    const teammate = this.teammates.get(id);
    if (effect.type === "open") {
      this.teammates.set(id, new TeammateSession(this, id, effect.launch));
    } else if (effect.type === "deliver" && teammate) {
      teammate.deliver(effect.mail);
    } else if (effect.type === "deliver") {
      this.#mainSeat.receive(effect.mail);
      this.#mainSeat.flush();
    } else if (effect.type === "answer") {
      this.#answerFor(effect.ticket).resolve(effect.mail);
    } else if (effect.type === "setModel") {
      teammate?.setModel(effect.model);
    } else if (effect.type === "end") {
      this.#end(id, effect.worktree);
    } else if (effect.type === "warn") {
      this.warn(effect.message);
    } else {
      teammate?.[effect.type]();
    }
  }

  #seatOf(id: string): Seat | undefined {
    return id === this.main.sessionId ? this.#mainSeat : this.teammates.get(id)?.seat;
  }

  #end(id: string, worktree: Worktree | null): void {
    // One that has no session here may have left processes behind in a Pi that was killed.
    const gone = this.teammates.get(id)?.end() ?? endProcessesOf(id);
    this.teammates.delete(id);
    const end = async (): Promise<void> => {
      const leftovers = worktree && (await this.worktrees.close(worktree, gone));
      await gone;
      if (leftovers && this.isClosed) {
        this.#show(leftovers);
      }
      await this.report(this.main.sessionId, { type: "ended", teammate: id, leftovers });
    };
    const ending: Promise<void> = end().finally(() => this.#endings.delete(ending));
    this.#endings.add(ending);
  }

  /** What is on disk stays, so that the session can be resumed. */
  async #close(reason: SessionShutdownEvent["reason"]): Promise<void> {
    if (this.isBusy && reason === "quit") {
      this.warn("Teammates were still at work. Resume this session to let them go on.");
    }
    PipaStore.set(LEFT_AT_WORK, this.isBusy && reason !== "quit" && reason !== "reload");
    this.isClosed = true;
    this.isBusy = false;
    clearTimeout(this.#timer);
    this.changes.dispatchEvent(new Event("change"));
    for (const id of this.teammates.keys()) {
      this.#end(id, null);
    }
    const gone = Promise.allSettled([this.#replies.last, this.ended()]);
    for (const leftovers of await this.worktrees.parkAll(gone)) {
      this.#show(leftovers);
    }
  }

  #show(problem: string): void {
    notify(this.main.context, `pi-bosun: ${loadAddon().printable(problem)}`, "warning");
  }
}
