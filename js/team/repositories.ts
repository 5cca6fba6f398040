// Tasks and teammates for other features. Each call acts as the session of its `PipaApi`, by the
// same rules as the tools.

import type { Repository, ToolOutcome } from "../../index.d.ts";
import { Finder } from "../api/repository.ts";
import { lazily } from "../pi/lazy.ts";
import { compositionOf } from "../sdk/composition.ts";
import type { Task, TaskChanges, Teammate } from "../sdk/team-types.ts";
import type { PipaApi } from "../sdk/types.ts";
import type { Crew } from "./crew.ts";

/** In `PipaStore`: whether the user has just left a session whose teammates were at work. */
export const LEFT_AT_WORK = "pi-bosun/left-at-work";

/** The team that the session of `pipa` is on. */
export function crewOf(pipa: PipaApi): Promise<Crew> {
  const { family } = compositionOf(pipa);
  family.crew ??= lazily(() => import("./crew.ts")).then(
    ({ Crew }) => new Crew(family.pi, family.main ?? pipa),
  );
  return family.crew;
}

/** The tasks of the whole team. */
export class TaskRepository extends Finder<Task> implements Repository<Task, TaskChanges> {
  readonly pipa: PipaApi;

  constructor(pipa: PipaApi) {
    super();
    this.pipa = pipa;
  }

  async all(): Promise<Task[]> {
    return (await (await crewOf(this.pipa)).view()).tasks;
  }

  getOneById(id: string): Promise<Task | undefined> {
    return this.findOneBy((task) => task.id === id);
  }

  async add(task: TaskChanges): Promise<Task> {
    return (await this.callTool<Task>({ action: "instantiate", task })).data;
  }

  async update(id: string, updates: TaskChanges): Promise<Task> {
    return (await this.callTool<Task>({ action: "update", id, updates })).data;
  }

  async delete(id: string): Promise<Task> {
    return (await this.callTool<Task>({ action: "remove", id })).data;
  }

  /** Runs the `task` tool. */
  async callTool<Data>(args: object): Promise<ToolOutcome<Data>> {
    return (await crewOf(this.pipa)).send(this.pipa.sessionId, { type: "task", arguments: args });
  }
}

/** The teammates. `TeammateHub` starts and dismisses them. */
export class TeammateRepository extends Finder<Teammate> {
  readonly pipa: PipaApi;

  constructor(pipa: PipaApi) {
    super();
    this.pipa = pipa;
  }

  async all(): Promise<Teammate[]> {
    return (await (await crewOf(this.pipa)).view()).teammates;
  }

  getOneById(id: string): Promise<Teammate | undefined> {
    return this.findOneBy((teammate) => teammate.id === id);
  }

  /** Runs the `teammates` tool. */
  async callTool<Data>(args: object, signal?: AbortSignal): Promise<ToolOutcome<Data>> {
    return (await crewOf(this.pipa)).callTeammates(this.pipa, args, signal) as Promise<
      ToolOutcome<Data>
    >;
  }
}
