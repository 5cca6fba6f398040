// The tools as classes, with a method for each action. Each takes the action's parameters.

import { Hub, type Result } from "../sdk/hub.ts";
import type { Intercom, Task, TaskChanges, Teammate } from "../sdk/team-types.ts";
import type { PipaApi } from "../sdk/types.ts";

type Id = { id: string };
type Letter = { teammateId: string; message: string };

/** The `task` tool, for code. It needs `TaskFeature` in the session. */
export class TaskHub extends Hub {
  constructor(pipa: PipaApi) {
    super(pipa, "task");
  }

  instantiate(parameters: {
    task: TaskChanges & { status?: "pending" | "in-progress" };
  }): Result<Task> {
    return this.run("instantiate", parameters);
  }

  get(parameters: Id): Result<Task> {
    return this.run("get", parameters);
  }

  setup(parameters: Id & { updates?: TaskChanges }): Result<Task> {
    return this.run("setup", parameters);
  }

  update(parameters: Id & { updates: TaskChanges }): Result<Task> {
    return this.run("update", parameters);
  }

  list(parameters?: { status?: Task["status"]; offset?: number }): Result<Task[]> {
    return this.run("list", parameters);
  }

  listBySquad(parameters: { squad: string }): Result<Task[]> {
    return this.run("list-by-squad", parameters);
  }

  squadStatus(parameters: { squad: string }): Result<Record<string, string | number>> {
    return this.run("squad-status", parameters);
  }

  start(parameters?: Partial<Id>): Result<Task> {
    return this.run("start", parameters);
  }

  complete(
    parameters: Id & {
      report: string;
      artifactName?: string;
      force?: boolean;
      overwrite?: boolean;
    },
  ): Result<Task> {
    return this.run("complete", parameters);
  }

  reopen(parameters: Id & { reason: string }): Result<Task> {
    return this.run("reopen", parameters);
  }

  pause(parameters: Id & { reason: string }): Result<Task> {
    return this.run("pause", parameters);
  }

  resume(parameters: Id): Result<Task> {
    return this.run("resume", parameters);
  }

  remove(parameters: Id & { force?: boolean }): Result<Task> {
    return this.run("remove", parameters);
  }
}

/** The `teammates` tool, for code. It needs `TeammateFeature` in the session. */
export class TeammateHub extends Hub implements Intercom {
  constructor(pipa: PipaApi) {
    super(pipa, "teammate");
  }

  instantiate(
    parameters: { name: string; goal: string; isolation?: "none" | "worktree" } & Pick<
      TaskChanges,
      "blockedBy" | "parentTaskId" | "squad" | "backlog" | "outputDirectory"
    >,
  ): Result<Teammate> {
    return this.run("instantiate", parameters);
  }

  list(): Result<{ name: string; description: string }[]> {
    return this.run("list");
  }

  online(): Result<Teammate[]> {
    return this.run("online");
  }

  chat(parameters: Letter): Result<unknown> {
    return this.run("chat", parameters);
  }

  sendInbox(parameters: Letter): Result<unknown> {
    return this.run("send-inbox", parameters);
  }

  readInbox(): Result<unknown> {
    return this.run("read-inbox");
  }

  dismiss(parameters: { teammateId: string; reason?: string; force?: boolean }): Result<unknown> {
    return this.run("dismiss", parameters);
  }

  async send(to: string, message: string): Promise<void> {
    await this.sendInbox({ teammateId: to, message });
  }
}
