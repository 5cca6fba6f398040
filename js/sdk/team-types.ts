/** A piece of work that is handed out during one session. */
export interface Task {
  id: string;
  /** Unique in any letter case. It works wherever the id does. */
  name: string;
  description: string;
  status: "setup" | "pending" | "in-progress" | "stopped" | "completed";
  /** With none, whoever has its `role` may claim it. */
  owner?: { sessionId: string; name: string };
  /** A hard dependency blocks. A soft one warns. */
  blockedBy: { id: string; type: "hard" | "soft" }[];
  parentTaskId?: string;
  squad?: string;
  /** The role that it is meant for, or `*`. */
  role?: string;
  directory: string;
  /** Where its report goes. */
  outputDirectory: string;
  /** The path of its report. */
  artifactFile?: string;
  reopenReason?: string;
  pauseReason?: string;
  /** The code of the backlog item whose status follows it. */
  backlog?: string;
  /** Set for a step of a plan, which only its own teammate may complete or pause. */
  isStep?: true;
  creatorId: string;
  /** Milliseconds since 1970. */
  createdAt: number;
  completedAt?: number;
}

/** The fields of a task that a caller sets. */
export type TaskChanges = Partial<
  Pick<
    Task,
    "name" | "description" | "parentTaskId" | "squad" | "role" | "backlog" | "outputDirectory"
  >
> & {
  /** An id alone is a hard dependency. */
  blockedBy?: (string | Task["blockedBy"][number])[];
  /** A member's name or session id. */
  owner?: string;
};

/** What a teammate is doing. `stopping` is seen only in its own `session.isStopping`. */
export type TeammateStatus = "running" | "idle" | "failed" | "compacting" | "stopping";

/** An agent on the team. */
export interface Teammate {
  /** The same as `sessionId`. */
  id: string;
  sessionId: string;
  /** Unique on the team: `worker-2`. */
  name: string;
  /** The name of its definition: `worker`. */
  role: string;
  /** The first line of its goal. */
  goal: string;
  status: TeammateStatus;
  statusEmoji: string;
  parentSessionId: string;
  depth: number;
  /** `provider/id` */
  model: string;
  /** Where its transcript and inbox are. */
  folder: string;
  taskId: string | null;
  /** The tool that it last called in this run. */
  tool: string | null;
  tokens_in: number;
  tokens_out: number;
  /** In US dollars. */
  cost: number;
}

/** Teammates by session id. */
export type TeammatesStore = Record<string, Teammate>;

/** The front matter of a file in `.pi/teammates`. */
export interface TeammateFrontmatter {
  /** Default: the name of the file. */
  name?: string;
  description: string;
  model?: string;
  thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
  tools?: string[];
  /** The other roles that it may start, or `*`, each with a reason. */
  spawnableTeammates?: Record<string, string>;
}

/** A message in an `inbox.json`. */
export interface TeammateInboxMessage {
  /** `name <session id>` */
  from: string;
  content: string;
  timestamp: number;
}

/** Something that can write to a member of the team. */
export interface Intercom {
  /** `to` is a name or a session id. */
  send(to: string, message: string): Promise<void>;
}

/** Your additions to the command guard, for one program. */
export interface CommandPolicy {
  /** Arguments to refuse. `--tag` covers `--tag=x`, and `-f` covers `-rf`. */
  blockedFlags?: string[] | Set<string>;
  /** Refuses the program outright. */
  blocked?: boolean;
  /** Waives the built-in rules for the program. */
  allowed?: boolean;
}

/** How lists of tasks are drawn. */
export interface PipaTasksConfig {
  /** The most rows in each list above the editor. Default: 5. */
  maxVisible: number;
}

/** The limits and habits of teammates. */
export interface PipaTeammateConfig {
  /** How many teammates one agent may have. Default: 5. */
  maxDirectTeammates: number;
  /** How many the whole team may have. Default: 20. */
  maxTeammates: number;
  /** How many levels of teammates there may be. Default: 2. */
  maxDepth: number;
  /** How many model requests one teammate may make. Default: 300. */
  maxTurns: number;
  /** How often a teammate that stops or hangs is told to go on. Default: 3. */
  maxNudges: number;
  /** What all teammates of a session may cost, in US dollars. Default: no limit. */
  maxCost: number | null;
  /** How long `chat` waits. Default: 2 minutes. */
  chatTimeoutMs: number;
  /** How long a turn may take before it counts as hung. Default: 15 minutes. */
  stallTimeoutMs: number;
  /** How long a teammate with nothing to do is kept. Default: 5 minutes. */
  idleTimeoutMs: number;
  /** Whether a pressing message waits for the end of a turn, or aborts it. Default: `steer`. */
  nudgeMode: "steer" | "abort";
  /** Compacts a teammate's context after it has completed or paused a task. Default: false. */
  compactAfterTaskAction: boolean;
  /** Leaves the current tool out of the panel. Default: false. */
  hideTools: boolean;
  /** Leaves the model out of the panel. Default: false. */
  hideModelName: boolean;
  /** The models of the cycle that several teammates may use at once. */
  concurrentlyModels: string[];
  /** The models that teammates start on, and when they move to the next. */
  cycling: { events: ("error" | "concurrency")[]; models: string[] };
}

/** The settings under `bosun.team` and in `.pi/pipa.config.ts`, over their defaults. */
export interface PipaConfig {
  /** The language of teammates' messages and reports. Default: `en`. */
  locale: "en" | "pt-BR";
  /** Keeps each delivered message in the reader's `messages.json`. Default: false. */
  persistMessages: boolean;
  /** Whether the end of a run raises a toast in team mode. Default: true. */
  toasts: boolean;
  /** The model of a teammate whose role names none. Default: that of its parent. */
  defaultModel: string | null;
  /** A shell command that is run in each new worktree. */
  worktreeSetup: string | null;
  tasks: PipaTasksConfig;
  teammate: PipaTeammateConfig;
  permissions: {
    /** Whether the main agent's edits need the user's yes in team mode. Default: true. */
    confirm: boolean;
    /** By the name of the program. */
    commands: Record<string, CommandPolicy>;
  };
}
