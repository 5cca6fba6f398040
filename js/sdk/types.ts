import type { Api, Model } from "@earendil-works/pi-ai";
import type {
  ExtensionAPI,
  ExtensionContext,
  ExtensionEvent,
} from "@earendil-works/pi-coding-agent";
import type {
  BacklogItem,
  BacklogRepository,
  DocItem,
  DocsRepository,
  TodoItem,
} from "../../index.d.ts";
import type { TaskRepository, TeammateRepository } from "../team/repositories.ts";
import type { Task, Teammate } from "./team-types.ts";
import type { ToastService } from "./toast.ts";

/** The payload of each domain event. Add your own by declaration merging. */
export interface DomainEventMap {
  doc_created: DocItem;
  doc_updated: DocItem;
  doc_removed: DocItem;
  doc_published: { path: string; url: string };
  backlog_created: BacklogItem;
  backlog_updated: BacklogItem;
  backlog_removed: BacklogItem;
  task_created: Task;
  task_updated: Task;
  task_completed: Task;
  task_removed: Task;
  teammate_created: Teammate;
  teammate_removed: {
    dismissed: { id: string; name: string };
    count: number;
    reason: string;
    removed: { id: string; name: string }[];
  };
  todo_created: TodoItem;
  todo_updated: TodoItem;
  todo_removed: TodoItem;
  todo_cleared: { sessionId: string };
}

/** The name of a domain event. */
export type DomainEventName = keyof DomainEventMap;

/** The name of one of Pi's own events. */
export type PiEvent = ExtensionEvent["type"];

/** What a handler of the event `Name` is given. */
export type PipaPayload<Name extends DomainEventName | PiEvent> = Name extends DomainEventName
  ? DomainEventMap[Name]
  : Extract<ExtensionEvent, { type: Name }>;

/** A handler of a domain event. */
export type DomainEventHandler<Name extends DomainEventName> = (
  payload: DomainEventMap[Name],
  pipa: PipaApi,
) => unknown;

/** The repository behind each token of the bundled features. Add your own by declaration merging. */
export interface RepositoryMap {
  docs: DocsRepository;
  backlog: BacklogRepository;
  task: TaskRepository;
  teammate: TeammateRepository;
}

/** The token of a repository. */
export type RepositoryKey = keyof RepositoryMap;

/** The repository behind a token. */
export type RepositoryOf<Key extends RepositoryKey> = RepositoryMap[Key];

/** What a feature provides, by token. Nested providers are registered first. */
export interface Dependencies {
  [token: string]: { retrieve: () => unknown; dependencies?: Dependencies };
}

/** Who a session is. */
export interface PipaSessionIdentity {
  id: string;
  role: "main" | "subagent";
  name: string;
  parentSessionId?: string;
  /** 0 for the main session. */
  depth: number;
  /** Whether the session is ending. */
  isStopping: boolean;
}

/** Pi's event bus, with the types of {@link DomainEventMap}. */
export interface DomainEvents {
  emit<Name extends DomainEventName>(name: Name, payload: DomainEventMap[Name]): void;
  /** Returns a function that unsubscribes. */
  on<Name extends DomainEventName>(name: Name, handler: DomainEventHandler<Name>): () => void;
}

/** A feature's way to its session. */
export interface PipaApi
  extends Pick<ExtensionAPI, "registerTool" | "sendMessage" | "appendEntry" | "getAllTools"> {
  readonly events: DomainEvents;
  readonly toast: ToastService;
  readonly context: ExtensionContext;
  readonly sessionId: string;
  /** Read anew each time. */
  readonly session: PipaSessionIdentity;
  /** Shows `message` to the user. Only `details` reach the model, as a hidden message that starts a turn. */
  nudge(action: string, message: string, details?: string): void;
  /** Moves this session to the next of `teammate.cycling.models`, if there is another. */
  cycleModel(): Promise<Model<Api> | undefined>;
  /** The first of `teammate.cycling.models` that is not in use, or else `fallback`. */
  getAvailableModel<Fallback>(fallback: Fallback): Promise<Model<Api> | Fallback>;
}
