// The classes of src/bindings. Structured arguments and results are JSON text.

export type HostCallback = (message: string) => void;

export interface Addon {
  VERSION: string;
  brokerSettings(agentDir: string): string;
  isBrokerUp(agentDir: string): Promise<boolean>;
  summaryExcerpt(request: string): string;
  printable(text: string): string;
  collectionTool(kind: string): string;
  guardBacklog(place: string, tool: string, path: string): Promise<string | null>;
  teamConfig(layers: string): string;
  projectFiles(cwd: string, home: string): string;
  recallTeamMode(agentDir: string, cwd: string): boolean | null;
  rememberTeamMode(agentDir: string, cwd: string, isOn: boolean): Promise<void>;
  hasCrew(home: string, sessionId: string): boolean;
  judgeCall(call: string): Promise<string>;
  endMarkedProcesses(mark: string): Promise<void>;
  taskTool(): string;
  teammatesTool(): string;
  parsePlan(text: string): string;
  planTools(): string;
  planProblems(settingsPath: string): string[];
  NativePlan: new (options: string, onChange: HostCallback) => NativePlan;
  NativePlanHost: new (cwd: string, home: string) => NativePlanHost;
  NativeWorktree: new (worktree: string) => NativeWorktree;
  NativeCrew: new (options: string) => NativeCrew;
  showToast(message: string, options: string, fields: string): Promise<string[]>;
  todoTool(): string;
  NativeCollection: new (kind: string, place: string) => NativeCollection;
  NativeTodos: new (home: string, session: string) => NativeTodos;
  NativeRecords: new (path: string, idKey: string) => NativeRecords;
  NativePruner: new (home: string, sessionId: string) => NativePruner;
  isExitRequest(prompt: string): boolean;
  citeTool(): string;
  completeGadgetsCommand(prefix: string): string[];
  NativeFileLinks: new (options: string) => NativeFileLinks;
  NativeGadgetConfig: new (options: string) => NativeGadgetConfig;
  NativeCli: new () => { run(args: string[]): Promise<number>; stop(): void };
  NativeBrokerSession: new (
    agentDir: string,
    info: string,
    callback: HostCallback,
  ) => NativeBrokerSession;
  NativeAcpClient: new (callback: HostCallback) => NativeAcpClient;
  NativeAcpProvider: new (settingsPath: string, callback: HostCallback) => NativeAcpProvider;
}

/** A native object that asks its host questions. */
export interface Asker {
  answer(id: number, answer: string): void;
}

export interface NativeAcpClient extends Asker {
  start(options: string): Promise<string>;
  openSession(id?: string): Promise<NativeAcpSession>;
  close(): Promise<void>;
}

export interface NativeAcpSession {
  id(): string;
  state(): string;
  takeIdleUpdates(): string;
  select(choice: string): Promise<void>;
  prompt(blocks: string): Promise<NativeAcpTurn>;
  close(): void;
}

export interface NativeAcpTurn {
  next(): Promise<string>;
  cancel(): void;
}

export interface NativeAcpProvider extends Asker {
  forTeammate(callback: HostCallback): NativeAcpProvider;
  assign(assignment: string): void;
  followAssignment(current: string | undefined): Promise<void>;
  status(): string;
  projectProblem(settingsPath: string): Promise<string | null>;
  footer(key: string): string | null;
  models(): string;
  takeModelsChanged(): boolean;
  restoreModels(storePath: string): void;
  discover(cwd: string): Promise<void>;
  inspect(key: string, cwd: string): Promise<string>;
  selectMode(key: string, cwd: string, mode: string): Promise<string>;
  restorePreferences(key: string, saved: string): void;
  takeAside(key: string): string;
  exchange(): NativeAcpExchange;
  close(): Promise<void>;
}

export interface NativeAcpExchange {
  prepare(request: string): Promise<string>;
  send(payload: string): void;
  next(): Promise<string>;
  abort(): void;
  close(): void;
}

export interface NativeBrokerSession extends Asker {
  transferTool(): string;
  observe(happening: string): void;
  nextStep(isPiIdle: boolean): string;
  footer(): string | null;
  transfer(callId: string, args: string): NativeTransfer;
  close(): Promise<void>;
}

export interface NativeTransfer {
  destinations(): string[];
  download(index: number): Promise<void>;
  abort(): void;
  finish(): Promise<string>;
}

export interface NativeFileLinks {
  isWsl(): boolean;
  toUri(path: string): string;
  cite(paths: string): Promise<string>;
  callTool(args: string): Promise<string>;
  findLeaks(markdown: string): string;
  reportLeaks(replies: string): Promise<string>;
  repair(markdown: string): string;
  repairShown(markdown: string): string;
  forgetMissing(): void;
  repairDraft(markdown: string): string;
}

export interface NativeGadgetConfig {
  read(): string;
  set(change: string): Promise<string>;
  runCommand(args: string, running: string[]): Promise<string>;
}

export type CollectionKind = "docs" | "backlog";

/** What a tool call or a request resolves to, once parsed. */
export interface Outcome<Data> {
  text: string;
  data: Data;
  events: { name: string; payload: unknown }[];
}

export interface NativeCollection {
  callTool(args: string): Promise<string>;
  ask(request: string, detail: string): Promise<string>;
  check(): Promise<string>;
  stopPublishing(): void;
  close(): Promise<void>;
}

export interface NativeTodos {
  callTool(args: string): Promise<string>;
}

export interface NativeRecords {
  ask(request: string): Promise<string>;
}

export interface NativeCrew {
  handle(id: string, command: string): Promise<string>;
}

export interface NativeWorktree {
  open(setup: string | null): Promise<void>;
  stop(): void;
  park(): Promise<string | null>;
  close(): Promise<string | null>;
}

export interface NativePlan {
  problems(): string[];
  handle(command: string): Promise<string>;
  checkBefore(command: string): Promise<void>;
  stopCheck(): void;
  objection(call: string): Promise<string | null>;
  close(): Promise<void>;
}

export interface NativePlanHost {
  active(): Promise<string>;
  judge(verdict: string): Promise<void>;
  watch(onChange: HostCallback): Promise<void>;
  stop(): void;
}

export interface NativePruner {
  prune(request: string): Promise<string>;
}
