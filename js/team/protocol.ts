// What a crew and its host say to each other. src/team/crew/protocol.rs says what each part means.

import type { Answered } from "../addon/replies.ts";
import type { Task, Teammate } from "../sdk/team-types.ts";

export type Ending = "tools" | "reply" | "error" | "aborted";

export type Command =
  | { type: "task"; arguments: object }
  | { type: "teammates"; arguments: object; surroundings: object }
  | {
      type: "toolCall";
      tool: string;
      action?: string;
      path?: string;
      command?: string;
      isReadOnly: boolean;
    }
  | ({
      type: "turnEnded";
      ending: Ending;
      text: string;
      read: string[];
      reportStart?: number;
    } & Spending)
  | { type: "stopped"; aborted: boolean; error?: string }
  | { type: "stopWaiting"; ticket: string }
  | { type: "steer"; teammate: string; text: string }
  | { type: "stop"; teammate?: string }
  | { type: "nextModel"; current: string }
  | { type: "configure"; config: object }
  | { type: "runBatch"; batch: object; surroundings: object }
  | { type: "ended"; teammate: string; leftovers?: string | null }
  | { type: "gate"; isUp: boolean }
  | { type: "started" | "dropBatch" | "compacted" | "freeModel" | "view" | "tick" };

export interface Spending {
  tokensIn: number;
  tokensOut: number;
  cost: number;
}

export type Effect = { id: string } & (
  | { type: "open"; launch: Launch }
  | { type: "deliver"; mail: Mail }
  | { type: "answer"; ticket: string; mail: Mail }
  | { type: "setModel"; model: string }
  | { type: "end"; worktree: Worktree | null }
  | { type: "warn"; message: string }
  | { type: "interrupt" | "compact" }
);

export interface Reply extends Answered {
  effects: Effect[];
  events: { name: string; payload: unknown }[];
  isBusy: boolean;
  tickInMs: number | null;
}

export interface Mail {
  texts: string[];
  ids: string[];
}

export interface Worktree {
  path: string;
}

export interface Launch {
  name: string;
  parentSessionId: string;
  depth: number;
  folder: string;
  cwd: string;
  worktrees: Worktree[];
  setup: string | null;
  model: string;
  prompt: string;
  thinking: string | null;
  tools: string[];
}

export interface View {
  teammates: Teammate[];
  tasks: Task[];
  /** The ids of the tasks that a hard dependency holds back. */
  blocked: string[];
  isPaused: boolean;
  spent: number;
}
