/** What went wrong, for programs. New kinds may be added. */
export type ErrorKind =
  | "invalid_input"
  | "not_found"
  | "unreadable"
  | "spawn"
  | "exited"
  | "timeout"
  | "protocol"
  | "agent"
  | "auth_required"
  | "unsupported"
  | "limit"
  | "busy"
  | "cancelled"
  | "closed"
  | "io"
  | "internal"
  | "addon";

/** What this package throws, given arguments of the declared types. Its message names the cause. */
export interface BosunError extends Error {
  /** What a caller can branch on. */
  readonly kind: ErrorKind;
}

/** The version of this package. */
export declare const version: string;

/** A WSL distribution, as Windows sees it. */
export interface Wsl {
  /** Its name. Without one, only paths on a Windows drive can be converted. */
  distro?: string;
  /** The folder in which the drives are mounted. Default: `/mnt`. */
  automountRoot?: string;
}

/** Where paths are read from. */
export interface FileLinksOptions {
  /** What a relative path starts from. Default: the process's working directory. */
  cwd?: string;
  /** What `~` stands for. Default: the user's home. */
  home?: string;
  /** `null` for no WSL. Default: what the environment and `/etc/wsl.conf` say. */
  wsl?: Wsl | null;
}

/** A link to one file. */
export interface Citation {
  /** What the link shows. */
  label: string;
  /** What the link opens. */
  uri: string;
  /** `[label](uri)`, escaped. */
  markdown: string;
  /** Whether the file is there, or `null` where this machine cannot look. */
  exists: boolean | null;
}

/** Makes `file:` links that open from a terminal, under WSL too. */
export declare class FileLinks {
  /** Detects WSL, unless `wsl` is given. */
  constructor(options?: FileLinksOptions);
  /** Whether links are made for Windows to open from outside WSL. */
  readonly isWsl: boolean;
  /** The URI of a Linux, Windows or UNC path, less any `:line` suffix. It touches no file. */
  toUri(path: string): string;
  /** One link for each of 1 to 20 paths, each checked on disk. */
  cite(paths: string[]): Promise<Citation[]>;
  /**
   * The Linux paths that `markdown` links to in a way that Windows cannot open, each once, with any `:line`
   * suffix. Empty outside WSL.
   */
  findLeaks(markdown: string): string[];
  /** `markdown` with those links, and relative links to existing files, made to open. Unchanged outside WSL. */
  repair(markdown: string): string;
}

/** A gadget's key in the configuration. */
export type GadgetName = "pi-clear" | "pi-exit" | "pi-cite-wslpath";

/** Whether a gadget is on. */
export type GadgetStatus = "enabled" | "disabled";

/** Whose configuration to open. */
export interface GadgetConfigOptions {
  /** The project. Default: the process's working directory. */
  cwd?: string;
  /** Default: `PI_AGENT_DIR`, `PI_CODING_AGENT_DIR` or `~/.pi/agent`. */
  agentDir?: string;
  /** With `false`, the project's file is neither read nor written. Default: `true`. */
  isProjectTrusted?: boolean;
}

/** The three layers, merged. */
export interface GadgetSettings {
  /** Every gadget, with the file that decided its status, if one did. */
  gadgets: { name: GadgetName; status: GadgetStatus; file: string | null }[];
  /** Each file or value that was skipped, and why. */
  problems: string[];
}

/** Which gadgets are on: the package's, the user's and the project's `config.json`. */
export declare class GadgetConfig {
  /** Reads no file yet. */
  constructor(options?: GadgetConfigOptions);
  /** Reads the files as they are now. */
  read(): GadgetSettings;
  /**
   * Writes the project's file. With `global`, writes the user's, and the project's only if it exists.
   * Resolves to the files written. If one of them is broken, none is written.
   */
  set(name: GadgetName, status: GadgetStatus, options?: { global?: boolean }): Promise<string[]>;
}

/** One running agent that speaks the Agent Client Protocol (ACP) over stdio. */
export declare class AcpClient {
  /** Use {@link AcpClient.start}. */
  private constructor();
  /** Starts an agent and shakes hands with it. */
  static start(options: AcpClientOptions): Promise<AcpClient>;
  /** The id of the agent's process. */
  readonly pid: number;
  /** What the agent said about itself. */
  readonly info: AcpAgentInfo;
  /** Opens a session in the client's `cwd`. */
  newSession(): Promise<AcpSession>;
  /** Opens an earlier session by `session/resume` or `session/load`, dropping any replay. */
  resumeSession(id: string): Promise<AcpSession>;
  /** Ends the agent and every process that it started, and waits until they are gone. */
  close(): Promise<void>;
  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}

/** How to start an agent, and how to answer it. */
export interface AcpClientOptions {
  /** The program, run without a shell. */
  command: string;
  /** Its arguments. */
  args?: readonly string[];
  /** Laid over this process's environment. */
  env?: Readonly<Record<string, string>>;
  /** Where the agent works. Default: the current directory. */
  cwd?: string;
  /** What error messages call the agent. Default: the command. */
  name?: string;
  /** The method to sign in with, if the agent asks for a sign-in. */
  authMethod?: string;
  /** The limit on every request but a prompt and a sign-in. Default: 30000. */
  handshakeTimeoutMs?: number;
  /** Prints diagnostics and the agent's stderr to stderr. */
  debug?: boolean;
  /**
   * Picks one of `request.options`. Without a pick, or without this handler, the request is
   * answered `cancelled`. `signal` fires when the request no longer stands.
   */
  onPermission?(
    request: AcpPermissionRequest,
    signal: AbortSignal,
  ): AcpPermissionOption | undefined | Promise<AcpPermissionOption | undefined>;
  /** Answers a form or a link. Without an answer, the request is answered `cancel`. */
  onElicitation?(
    request: AcpElicitationRequest,
    signal: AbortSignal,
  ): AcpElicitationResponse | undefined | Promise<AcpElicitationResponse | undefined>;
  /** Receives updates that arrive outside any turn. */
  onIdleUpdate?(update: AcpUpdate, session: AcpSession): void;
}

/** A conversation that the agent keeps. It runs one turn at a time. */
export interface AcpSession {
  /** The agent's id for it, which {@link AcpClient.resumeSession} takes. */
  readonly id: string;
  /** A snapshot of what the agent has said about it so far. */
  readonly state: AcpSessionState;
  /** Sends a prompt. Read the turn, or await its `result()`: an unread turn holds the agent up. */
  prompt(content: string | readonly AcpContent[], options?: { signal?: AbortSignal }): AcpTurn;
  /** Picks one of `state.models` by id or name. */
  setModel(model: string): Promise<void>;
  /** Picks one of `state.modes` by id or name. */
  setMode(mode: string): Promise<void>;
  /** Picks one of `state.thoughtLevels` by id or name. */
  setThoughtLevel(level: string): Promise<void>;
  /** Stops listening to it, and lets the agent free it. */
  close(): void;
}

/** The answer to one prompt. Iterating gives each update; leaving the loop early cancels. */
export interface AcpTurn extends AsyncIterable<AcpUpdate> {
  /** Waits for the end. If no loop has begun to read the updates, they are dropped. */
  result(): Promise<AcpTurnResult>;
  /** Waits for the end, and joins the message text that was not yet read. */
  text(): Promise<string>;
  /** Tells the agent to stop, and ends the turn as `cancelled` at once. */
  cancel(): void;
}

/** How a turn ended. */
export interface AcpTurnResult {
  /** `end_turn`, `max_tokens`, `max_turn_requests`, `refusal`, `cancelled` or a newer reason. */
  stopReason: string;
  /** The turn's tokens, from agents that count them. */
  usage: {
    inputTokens: number;
    outputTokens: number;
    totalTokens: number;
    thoughtTokens: number | null;
    cachedReadTokens: number | null;
    cachedWriteTokens: number | null;
  } | null;
}

/** An agent's reply to `initialize`. */
export interface AcpAgentInfo {
  /** The version of ACP that it speaks. */
  protocolVersion: number;
  /** Its name and version, if it gave them. */
  agentInfo: { name: string; title?: string; version: string } | null;
  /** What it offers, under ACP's names. */
  agentCapabilities: Record<string, unknown> | null;
  /** The ways to sign in to it. */
  authMethods: { id: string; name: string }[];
}

/** A session's choices and last reports. Each is `null` where the agent has given none. */
export interface AcpSessionState {
  /** The models that it can run on. */
  models: AcpChoices | null;
  /** Its modes, such as read-only. */
  modes: AcpChoices | null;
  /** How hard it can be told to think. */
  thoughtLevels: AcpChoices | null;
  /** Its slash commands. */
  commands: AcpCommand[] | null;
  /** How full its context is. */
  usage: AcpContextUsage | null;
}

/** The values that a setting can take, and the id of the one in force. */
export interface AcpChoices {
  /** The id of the one in use. */
  current: string;
  /** All that can be picked. */
  options: { id: string; name: string; description: string }[];
}

/** A slash command of the agent. To run it, send `/<name>` as a prompt. */
export interface AcpCommand {
  /** Without the slash. */
  name: string;
  /** What it does. */
  description: string;
  /** What to type after it, if it takes anything. */
  input?: { hint: string } | null;
}

/** The tokens in the agent's context, its size, and the cost of the session so far. */
export interface AcpContextUsage {
  /** The tokens in the context now. */
  used: number;
  /** The most that it holds. */
  size: number;
  /** What the session has cost so far. */
  cost?: { amount: number; currency: string } | null;
}

/** An ACP content block. Binary data is base64. */
export type AcpContent =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource_link"; uri: string; name: string }
  | { type: "resource"; resource: { uri: string; text?: string; blob?: string } };

/** A tool call, or the fields of it that changed. */
export interface AcpToolCall {
  /** The same in each update of one call. */
  toolCallId: string;
  /** The tool's own name, where the agent gives it. */
  name?: string;
  /** What the call does, for a person. */
  title?: string;
  /** Its class, such as `read`, `edit` or `execute`. */
  kind?: string;
  /** How far it has come. */
  status?: "pending" | "in_progress" | "completed" | "failed";
  /** What it has produced. Each update replaces the last. */
  content?: (
    | { type: "content"; content: AcpContent }
    | { type: "diff"; path: string; oldText?: string | null; newText: string }
    | { type: "terminal"; terminalId: string }
  )[];
  /** The files that it touches. */
  locations?: { path: string; line?: number | null }[];
  /** Its arguments, in the agent's own form. */
  rawInput?: unknown;
  /** Its result, in the agent's own form. */
  rawOutput?: unknown;
}

/** A `session/update`, exactly as the agent sent it. Kinds not listed here pass through too. */
export type AcpUpdate = { _meta?: Record<string, unknown> } & (
  | {
      sessionUpdate: "agent_message_chunk" | "agent_thought_chunk" | "user_message_chunk";
      content: AcpContent;
      messageId?: string;
    }
  | ({ sessionUpdate: "tool_call" | "tool_call_update" } & AcpToolCall)
  | { sessionUpdate: "plan"; entries: { content: string; priority: string; status: string }[] }
  | { sessionUpdate: "available_commands_update"; availableCommands: AcpCommand[] }
  | { sessionUpdate: "current_mode_update"; currentModeId: string }
  | { sessionUpdate: "config_option_update"; configOptions: unknown[] }
  | { sessionUpdate: "session_info_update"; title?: string | null }
  | ({ sessionUpdate: "usage_update" } & AcpContextUsage)
  | { sessionUpdate: "notice"; severity: string; title: string; description?: string | null }
);

/** An agent's request to run a tool. */
export interface AcpPermissionRequest {
  /** The session that asks. */
  sessionId: string;
  /** Its title, kind and input are filled in from earlier updates where the agent left them out. */
  toolCall: AcpToolCall;
  /** The answers that the agent offers. */
  options: AcpPermissionOption[];
}

/** One answer to an {@link AcpPermissionRequest}. */
export interface AcpPermissionOption {
  /** What the agent knows it by. */
  optionId: string;
  /** Its label. */
  name: string;
  /** What picking it means. */
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always";
}

/** An agent's request that the user fill in a form or open a link. */
export type AcpElicitationRequest = { message: string; sessionId?: string } & (
  | { mode: "form"; requestedSchema: Record<string, unknown> }
  | { mode: "url"; url: string; elicitationId: string }
);

/** The answer to an {@link AcpElicitationRequest}. */
export type AcpElicitationResponse =
  | { action: "accept"; content?: Record<string, string | number | boolean | string[]> }
  | { action: "decline" | "cancel" };

/** What every store of items can do. All work happens off the JavaScript thread, in call order. */
export interface Repository<Item, Draft = Item> {
  /** Every item, oldest first. */
  all(): Promise<Item[]>;
  /** The items that pass a test. */
  findBy(predicate: (item: Item) => boolean): Promise<Item[]>;
  /** The first item that passes a test. */
  findOneBy(predicate: (item: Item) => boolean): Promise<Item | undefined>;
  /** The item with this id or code. */
  getOneById(id: string): Promise<Item | undefined>;
  /** The same, but a missing item is an error of the kind `not_found`. */
  getOneByIdOrFail(id: string): Promise<Item>;
  /** Stores a new item. Once this resolves, the item survives a crash. */
  add(item: Draft): Promise<Item>;
  /** Replaces the fields that `patch` has, and keeps the others. */
  update(id: string, patch: Partial<Draft>): Promise<Item>;
  /** Removes an item, and returns it. */
  delete(id: string): Promise<Item>;
}

/** Is told of each change that a repository makes, such as `doc_created`, once it is stored. */
export type DomainEventListener = (name: string, payload: unknown) => void;

/** Which project to open. */
export interface ProjectOptions {
  /** The project is the nearest folder from here that has docs or a backlog. Default: `.`. */
  cwd?: string;
  /** The backlog's folder. Default: `BACKLOG_BASE_DIR`, or `.context/project/backlog`. */
  backlogDir?: string;
  /** Hears of this repository's changes. */
  onEvent?: DomainEventListener;
}

/** What documents and backlog items have in common. A field with no value is left out. */
export interface ProjectItem {
  /** What names it. */
  code: string;
  /** One line, of 3 to 300 characters. */
  title: string;
  /** Markdown. */
  body: string;
  /** Free words. */
  tags?: string[];
  /** The code of its parent. */
  parentCode?: string;
  /** Anything that you want to keep with it. */
  metadata?: Record<string, unknown>;
  /** An ISO date. */
  createdAt: string;
  /** An ISO date. */
  updatedAt: string;
}

/** A document. */
export interface DocItem extends ProjectItem {
  /** One line, of at most 200 characters. */
  summary: string;
}

/** A piece of work. A file that was imported or edited may hold other text in the enumerations. */
export interface BacklogItem extends ProjectItem {
  /** Default: `task`. */
  type: "epic" | "story" | "task" | "bugfix";
  /** Starts as `triage`. A parent's follows its children's. */
  status: "triage" | "in_progress" | "blocked" | "done" | "cancelled";
  /** Default: `medium`. */
  priority: "low" | "medium" | "high" | "critical";
  /** The parts of the system that it touches. */
  domain?: ("api" | "ui" | "integration")[];
  /** The codes of the items that have to be closed before it is ready. */
  dependsOn?: string[];
  /** Those of its dependencies, and of its ancestors', that are still open. Read only. */
  blockedBy?: string[];
  /** Among equal priorities, lower comes first. */
  order?: number;
}

/** The fields of a new document. Without a `code`, it gets a random one. */
export type NewDoc = Pick<DocItem, "title"> & Partial<DocItem>;

/** The fields of a new backlog item. Without a `code`, it gets a random one. */
export type NewBacklogItem = Pick<BacklogItem, "title"> & Partial<BacklogItem>;

/** Fields to replace. `null` or `undefined` clears one. */
export type Patch<Draft> = { [Key in keyof Draft]?: Draft[Key] | null };

/** An item without its body and metadata. */
export type Brief<Item> = Omit<Item, "body" | "metadata">;

/** An item that a search found. */
export type Hit<Item> = Brief<Item> & {
  /** One line of its body, around the match. */
  snippet?: string;
};

/** A part of a list. */
export interface Page<Item> {
  /** The items that were asked for. */
  items: Item[];
  /** How many there are without `offset` and `limit`. */
  total: number;
  /** A sentence for each file that could not be read, and for each odd value in `items`. */
  problems: string[];
}

/** Which documents to list. */
export interface DocQuery {
  /** Only those with any of these tags. */
  tags?: string[];
  /** Only the children of this item. */
  parentCode?: string;
  /** The order. Its direction is `ASC` by default. */
  sort?: {
    field: "title" | "createdAt" | "updatedAt" | "priority" | "order";
    order?: "ASC" | "DESC";
  };
  /** How many to skip. */
  offset?: number;
  /** How many to give. Default: all, or 10 for a search. */
  limit?: number;
}

/** Which backlog items to list. */
export type BacklogQuery = DocQuery & Partial<Pick<BacklogItem, "status" | "type" | "priority">>;

/** A change to a body. All text is literal, and the `value` of a `replace` must occur once. */
export type BodyEdit =
  | { mode: "set" | "append"; value: string }
  | { mode: "replace"; value: string; replacement: string };

/** The state of a collection. */
export interface Health {
  /** What is there, and where. */
  summary: string;
  /** The files that cannot be read, each with its cause. */
  problems: string[];
  /** Values that are served, but that the tools would have refused. */
  warnings: string[];
}

/** What a call of a tool gave. */
export interface ToolOutcome<Data = unknown> {
  /** What a model is told. */
  text: string;
  /** The same, for a program. */
  data: Data;
}

/** What the docs and the backlog can both do. */
export interface ProjectRepository<Item, Draft, Query> extends Repository<Item, Draft> {
  /** Replaces the fields that `patch` has, and keeps the others. */
  update(code: string, patch: Patch<Draft>): Promise<Item>;
  /** Filters, sorts and pages. */
  listBy(query?: Query): Promise<Page<Brief<Item>>>;
  /** Ranks titles, tags and bodies. It ignores case and accents, and allows for a typo. */
  search(words: string, query?: Query): Promise<Page<Hit<Item>>>;
  /** Changes a body. */
  updateBody(code: string, edit: BodyEdit): Promise<Item>;
  /** Merges into the metadata, at every depth. `null` removes a key. */
  updateMetadata(code: string, metadata: Record<string, unknown>): Promise<Item>;
  /** Reads every file, and says what is wrong. */
  check(): Promise<Health>;
  /** Runs the tool that Pi's models use, with the arguments that they would send. */
  callTool<Data = unknown>(args: object, signal?: AbortSignal): Promise<ToolOutcome<Data>>;
  /** Frees the cache. An open repository does not keep Node running. */
  close(): Promise<void>;
  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}

/** A site that was built. */
export interface PublishedSite {
  /** Its folder. */
  path: string;
  /** The `file://` URL of its home page. */
  url: string;
  /** The folder of the Markdown that it was built from. */
  source: string;
  /** What built it. */
  renderer: "retype" | "built-in";
  /** How many documents it has. */
  pages: number;
  /** Dead links, files that were left out, and why Retype was not used. */
  notes: string[];
}

/** A project's documents. */
export interface DocsRepository extends ProjectRepository<DocItem, NewDoc, DocQuery> {
  /** Exports the documents as a Markdown tree, and builds a static site of it. */
  publish(signal?: AbortSignal): Promise<PublishedSite>;
}

/** Opens a project's documents. Nothing is created before the first write. */
export declare const DocsRepository: new (options?: ProjectOptions) => DocsRepository;

/** A project's backlog. */
export interface BacklogRepository
  extends ProjectRepository<BacklogItem, NewBacklogItem, BacklogQuery> {
  /** The open items that wait for nothing, most urgent first. */
  ready(query?: BacklogQuery): Promise<Page<Brief<BacklogItem>>>;
}

/** Opens a project's backlog. Nothing is created before the first write. */
export declare const BacklogRepository: new (options?: ProjectOptions) => BacklogRepository;

/** One step of a checklist. */
export interface TodoItem {
  /** What names it. */
  id: string;
  /** The session that it belongs to. */
  sessionId: string;
  /** One line, of at most 500 characters. */
  text: string;
  /** Starts as `pending`. */
  status: "pending" | "in_progress" | "completed";
}

/** The fields of a new step. */
export type NewTodo = Pick<TodoItem, "text"> & Partial<Pick<TodoItem, "status">>;

/** Which checklist to open. */
export interface TodoOptions {
  /** The Pi session. */
  sessionId: string;
  /** The session that started it, for a subagent. */
  parentSessionId?: string;
  /** The folder that holds `.pi/sessions`. Default: the user's home. */
  home?: string;
  /** Hears of this repository's changes. */
  onEvent?: DomainEventListener;
}

/** One session's checklist. */
export interface TodoRepository extends Repository<TodoItem, NewTodo> {
  /** Removes every step. */
  clear(): Promise<void>;
  /** Runs the tool that Pi's models use, with the arguments that they would send. */
  callTool<Data = unknown>(args: object): Promise<ToolOutcome<Data>>;
}

/** Opens a session's checklist. Nothing is created before the first write. */
export declare const TodoRepository: new (options: TodoOptions) => TodoRepository;

/**
 * The steps of a plan, by number. Throws where they could not all be run, as for a cycle or an
 * unknown dependency.
 */
export declare function parsePlan(markdown: string): PlanStep[];

/** One step of a plan. */
export interface PlanStep {
  /** As the plan numbers it. */
  number: number;
  /** Its first line, without markup or annotations. */
  title: string;
  /** All of it, with its sub-bullets and code. */
  text: string;
  /** The steps that must be done before it. */
  dependsOn: number[];
  /** The role of the teammate that is to do it. */
  role: string;
  /** Whether its box is ticked. */
  isDone: boolean;
}

/** What `status.json` and `active.json` say of a plan. */
export interface PlanStatus {
  /** The folder that holds its files. */
  artifactDir: string;
  /** Where it is. `INERT` means that none is under way. */
  phase: "INERT" | "RESEARCHING" | "PLAN_DRAFTING" | "REVIEW_PENDING" | "EXECUTING";
  /** What has been said of it. */
  approval: "none" | "pending" | "approved" | "rejected";
  /** Why it was rejected, or why an approval could not be followed. */
  reason?: string;
  /** How many steps are done. */
  done: number;
  /** How many it has, once it is approved. */
  total: number;
  /** Differs for each plan. */
  planId: string;
  /** How often it has been put up for review. */
  revision: number;
}

/** A plan as a host sees it. */
export interface ActivePlan extends PlanStatus {
  /** The text of `plan.md`. */
  plan: string | null;
  /** The text of `tasks.md`. */
  tasks: string | null;
  /** The text of `walkthrough.md`. */
  walkthrough: string | null;
}

/** What may come with an approval. */
export interface PlanApproval {
  /** For whoever runs the plan. */
  notes?: string;
  /** Runs it in the conversation, without teammates. */
  here?: boolean;
}

/** The plan that a reviewer has read. With it, a verdict is refused if another is under review. */
export type PlanSeen = Partial<Pick<PlanStatus, "planId" | "revision">>;

/** What a person has decided. */
export type PlanVerdict =
  ({ approval: "approved" } & PlanApproval) | { approval: "rejected"; reason?: string };

/** The reviewer's side of a project's plans. It uses only their files, so Pi need not be running. */
export declare class PlanHost {
  /** Takes the nearest folder, from `cwd` up, that has had a plan. Default: the current directory. */
  constructor(options?: { cwd?: string });
  /** The plan that changed last, if there has been one. */
  active(): Promise<ActivePlan | undefined>;
  /** Approves it. Rejects if it is not under review, or its steps could not be run. */
  approve(options?: PlanApproval & PlanSeen): Promise<void>;
  /** Sends it back. */
  reject(reason?: string, seen?: PlanSeen): Promise<void>;
  /** Calls `listener` now and after each change. Node keeps running until the returned function is called. */
  watch(listener: (plan: ActivePlan) => void): () => void;
}

/** One row of a plan's checklist. */
export interface PlanProgress {
  /** The step's number. */
  number: number;
  /** One line. */
  title: string;
  /** One that waits for a failed step stays pending. */
  status: "pending" | "in_progress" | "done" | "failed";
  /** Why it failed. */
  reason?: string;
}

/** A plan as its workflow knows it. */
export interface PlanState extends PlanStatus {
  /** Whether the project must be left as it is. */
  isGated: boolean;
  /** Its checklist, once it is approved. */
  steps: PlanProgress[];
  /** What is wrong with `status.json`, while a verdict is awaited. */
  problem: string | null;
}

/** News for the model, such as a verdict. */
export interface PlanMessage {
  /** What the model is to be told. */
  text: string;
  /** The same in one line, for the user. */
  summary: string;
  /** Whether the model has work to do now. */
  wake: boolean;
}

/** A tool that a model needs while a plan is under way. */
export interface PlanTool {
  /** What the model calls it by. */
  name: string;
  /** What it is for. */
  description: string;
  /** Its JSON Schema. */
  parameters: object;
}

/** Where a workflow keeps its files, and who hears of it. */
export interface PlanWorkflowOptions {
  /** The project. Default: the current directory. */
  cwd?: string;
  /** Names its folder. Default: `ad-hoc`. */
  session?: string;
  /** Files with a `bosun.plan` section, each over those before it. */
  settingsFiles?: readonly string[];
  /** Where the bridge's variables are read from. Default: this process's environment. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Called after each change. */
  onChange?(state: PlanState): void;
  /** Called with each piece of news for the model. */
  onMessage?(message: PlanMessage): void;
  /** Called for a bad setting, a verdict that could not be followed, or a file that was not written. Default: a process warning. */
  onWarning?(message: string): void;
}

/**
 * The plan workflow for an agent of your own: its phases, files, watcher and bridge. Your agent runs
 * the steps, and records them with `update_tasks`.
 */
export declare class PlanWorkflow {
  /** The tools to give the model. */
  static readonly tools: PlanTool[];
  /** Reads the settings. No file is made until the first call. */
  constructor(options?: PlanWorkflowOptions);
  /** The plan, as of the last call or verdict. */
  readonly state: PlanState | undefined;
  /** Starts a plan. */
  begin(goal?: string): Promise<void>;
  /** Goes on with the plan in its folder, and takes a verdict that was written meanwhile. */
  resume(): Promise<void>;
  /** What to tell the model along with a prompt: the rules of the phase, and relevant knowledge. */
  guidance(prompt: string): Promise<string | undefined>;
  /** Why a call of one of Pi's tools has to wait for approval, if it does. */
  objection(tool: string, input: object): Promise<string | undefined>;
  /** Runs one of {@link tools}. `signal` stops the check before a walkthrough. */
  callTool<Data = unknown>(
    name: string,
    args: object,
    signal?: AbortSignal,
  ): Promise<ToolOutcome<Data>>;
  /** Applies a person's verdict, as writing it to `status.json` would. */
  judge(verdict: PlanVerdict): Promise<void>;
  /** Ends the plan, and keeps its files. */
  stop(): Promise<void>;
  /** Stops watching, and lets go of the folder. The plan can be resumed. */
  close(): Promise<void>;
}
