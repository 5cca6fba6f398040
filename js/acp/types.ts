// The JSON that src/acp/provider writes.

import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import type { AcpChoices, AcpCommand, AcpUpdate } from "../../index.d.ts";
import type { Severity } from "../pi/part.ts";

export type AcpModel = Model<Api>;

export interface ProviderStatus {
  agents: AgentStatus[];
  autoApprove: boolean;
  problems: string[];
}

export interface AgentStatus {
  key: string;
  name: string;
  pid: number | null;
  failure: string | null;
  modes: AcpChoices | null;
  commands: AcpCommand[] | null;
}

export type Dialog =
  | { type: "select"; title: string; options: string[]; purpose: "permission" | "question" }
  | { type: "input"; title: string };

/** A call to judge, spelled as one of Pi's own tools. */
export interface Check {
  tool: string;
  input: unknown;
  isReadOnly: boolean;
  wasPermitted?: boolean;
}

export type Question =
  | Dialog
  | ({ type: "check" } & Check)
  | { type: "call"; tool: string; input: object }
  | { type: "shell" };

export interface CallResult {
  text: string;
  isError: boolean;
}

export type Answer = { type: "given"; value: string } | { type: "dismissed" | "unavailable" };

export type Signal = { type: "asides" } | { type: "warning"; message: string };

export interface Prepared {
  payload: unknown;
  /** Opaque here, but for the id of its turn. */
  checkpoint: { sent: { turn: string } };
}

export interface Progress {
  updates: AcpUpdate[];
  events: ReplyEvent[];
  outcome: Outcome | null;
  /** Opaque here. */
  preferences: unknown;
}

export interface Outcome {
  stopReason: "stop" | "length" | "error" | "aborted";
  errorMessage?: string;
  usage?: Usage;
  separateUsage?: Usage;
  /** Notes that Rust reads back from the message in later turns. */
  acp?: unknown;
}

export interface Aside {
  agent: string;
  turn: string | null;
  events: ReplyEvent[];
}

export type ReplyEvent = SpeechEvent | ActivityEvent | NoticeEvent;
export type SpeechEvent = { type: "text"; delta: string } | { type: "thinking"; delta: string };
export type ActivityEvent = { type: "tool"; row: ToolRow } | { type: "plan"; entries: PlanEntry[] };
export type NoticeEvent = { type: "notice"; severity: Severity; message: string };

export type Status = "pending" | "in_progress" | "completed" | "failed" | "unfinished";

export interface ToolRow {
  id: string;
  title: string;
  status: Status;
  summary: string;
  input: string;
  output: string;
  diffs: { path: string; added: number; removed: number; lines: string[] }[];
  exitCode: number | null;
}

export interface PlanEntry {
  content: string;
  status: Status;
}
