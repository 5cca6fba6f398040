/** What went wrong, for programs. New kinds may be added. */
export type ErrorKind =
  | "invalid_input"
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

/** Every error that this package throws. Its message names the cause. */
export interface BosunError extends Error {
  readonly kind: ErrorKind;
}

/** The version of this package. */
export declare const version: string;

/** One running agent that speaks the Agent Client Protocol (ACP) over stdio. */
export declare class AcpClient {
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
  protocolVersion: number;
  agentInfo: { name: string; title?: string; version: string } | null;
  agentCapabilities: Record<string, unknown> | null;
  authMethods: { id: string; name: string }[];
}

/** A session's choices and last reports. Each is `null` where the agent has given none. */
export interface AcpSessionState {
  models: AcpChoices | null;
  modes: AcpChoices | null;
  thoughtLevels: AcpChoices | null;
  commands: AcpCommand[] | null;
  usage: AcpContextUsage | null;
}

/** The values that a setting can take, and the id of the one in force. */
export interface AcpChoices {
  current: string;
  options: { id: string; name: string; description: string }[];
}

/** A slash command of the agent. To run it, send `/<name>` as a prompt. */
export interface AcpCommand {
  name: string;
  description: string;
  input?: { hint: string } | null;
}

/** The tokens in the agent's context, its size, and the cost of the session so far. */
export interface AcpContextUsage {
  used: number;
  size: number;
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
  toolCallId: string;
  title?: string;
  kind?: string;
  status?: "pending" | "in_progress" | "completed" | "failed";
  content?: (
    | { type: "content"; content: AcpContent }
    | { type: "diff"; path: string; oldText?: string | null; newText: string }
    | { type: "terminal"; terminalId: string }
  )[];
  locations?: { path: string; line?: number | null }[];
  rawInput?: unknown;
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
  sessionId: string;
  /** Its title, kind and input are filled in from earlier updates where the agent left them out. */
  toolCall: AcpToolCall;
  options: AcpPermissionOption[];
}

/** One answer to an {@link AcpPermissionRequest}. */
export interface AcpPermissionOption {
  optionId: string;
  name: string;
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
