import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import type { NativeAcpProvider } from "../addon/types.ts";
import { notify, type Severity } from "../pi/part.ts";
import { type TeammateSeat, type Toolbox, toolboxOf } from "../pi/toolbox.ts";
import { ActivityLog } from "./activity-log.ts";
import { Asides } from "./asides.ts";
import { describeAssignment } from "./assignment.ts";
import { CallOrder } from "./call-order.ts";
import type { AgentStatus, Answer, Dialog, ProviderStatus } from "./types.ts";

const PREFERENCES_ENTRY = "acp-preferences";

interface PreferencesEntry {
  agent: string;
  preferences: unknown;
}

/** The native provider and the Pi session that it serves. */
export class Bridge {
  readonly pi: ExtensionAPI;
  readonly native: NativeAcpProvider;
  readonly toolbox: Toolbox;
  /** That of the user's session, which has the UI and the plan gate. It may be this one. */
  readonly main: Bridge;
  /** Set if the session is a teammate's. */
  readonly seat: TeammateSeat | undefined;
  /** Those of the teammates that run on an agent, by session id. */
  readonly teammates: Map<string, Bridge> = new Map();
  readonly activity: ActivityLog;
  readonly asides: Asides;
  readonly callOrder: CallOrder = new CallOrder();
  /** Unset before the session starts, and after it ends, when Pi's objects throw on use. */
  context: ExtensionContext | undefined;
  /** What `/<key>` has just sent as a user message. */
  pendingCommand: string | undefined;
  #footer: string | undefined;
  #hasEnded = false;

  constructor(
    pi: ExtensionAPI,
    native: NativeAcpProvider,
    team?: { main: Bridge; seat: TeammateSeat },
  ) {
    this.pi = pi;
    this.native = native;
    this.toolbox = toolboxOf(pi);
    this.main = team?.main ?? this;
    this.seat = team?.seat;
    this.activity = new ActivityLog(pi);
    this.asides = new Asides(this);
  }

  get cwd(): string {
    return this.context?.cwd ?? process.cwd();
  }

  attach(context: ExtensionContext): void {
    if (!this.context) {
      this.activity.load(context.sessionManager.getEntries());
      this.#restorePreferences(context);
    }
    this.context = context;
  }

  detach(): void {
    this.asides.show();
    this.context = undefined;
    this.#hasEnded = true;
  }

  /** Call this before anything that may open an agent's session or prompt it. */
  assign(): void {
    this.native.assign(describeAssignment(this));
  }

  /** Restrains or frees the agents that run, as the plan gate goes up or comes down. */
  async followGate(): Promise<void> {
    if (this.context) {
      this.assign();
      await this.native.followAssignment(this.seat ? undefined : this.currentKey());
      this.refreshFooter();
    }
  }

  agents(): AgentStatus[] {
    const status: ProviderStatus = JSON.parse(this.native.status());
    return status.agents;
  }

  /** The key of the agent behind Pi's current model, if it is one of ours. */
  currentKey(): string | undefined {
    const model = this.context?.model;
    return model?.provider === "acp" ? agentKeyOf(model.id) : undefined;
  }

  agent(key: string | undefined): AgentStatus | undefined {
    return this.agents().find((agent) => agent.key === key);
  }

  notify(message: string, severity: Severity): void {
    if (!this.main.#hasEnded) {
      notify(this.main.context, this.#signed(message), severity);
    }
  }

  /** Runs a slash command. The TUI takes no input while it waits for one, so there it does not. */
  async runCommand(context: ExtensionContext, work: () => Promise<void>): Promise<void> {
    const done = work().catch((error) => this.notify(messageOf(error), "error"));
    if (context.mode !== "tui") {
      await done;
    }
  }

  /** An agent's commands and modes, for which it may first have to start. */
  async inspect(key: string): Promise<AgentStatus> {
    const agent = this.agent(key);
    if (agent && !agent.pid && this.context?.mode === "tui") {
      this.notify(`Starting ${agent.name}…`, "info");
    }
    this.assign();
    return JSON.parse(await this.native.inspect(key, this.cwd));
  }

  savePreferences(agent: string, preferences: unknown): void {
    this.pi.appendEntry<PreferencesEntry>(PREFERENCES_ENTRY, { agent, preferences });
  }

  refreshFooter(): void {
    const footer = this.native.footer(this.currentKey() ?? "") ?? undefined;
    if (footer !== this.#footer) {
      this.#footer = footer;
      this.context?.ui.setStatus("acp", footer);
    }
  }

  async showDialog(dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    if (!this.main.context?.hasUI) {
      return { type: "unavailable" };
    }
    const { ui } = this.main.context;
    const title = this.#signed(dialog.title);
    const value = await (dialog.type === "select"
      ? ui.select(title, dialog.options, { signal, blockedKind: dialog.purpose })
      : ui.input(title, undefined, { signal }));
    return value === undefined ? { type: "dismissed" } : { type: "given", value };
  }

  #signed(text: string): string {
    return this.seat ? `${this.seat.name}: ${text}` : text;
  }

  #restorePreferences(context: ExtensionContext): void {
    for (const entry of context.sessionManager.getBranch()) {
      if (entry.type === "custom" && entry.customType === PREFERENCES_ENTRY) {
        const { agent, preferences } = entry.data as PreferencesEntry;
        this.native.restorePreferences(agent, JSON.stringify(preferences));
      }
    }
  }
}

export function agentKeyOf(modelId: string): string {
  return modelId.replace(/\/.*/s, "");
}
