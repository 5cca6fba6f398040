import { loadAddon } from "../addon/load.ts";
import type { NativeWorktree } from "../addon/types.ts";
import type { Launch, Worktree } from "./protocol.ts";

/** The worktrees that a team has opened. A teammate shares its own with those under it. */
export class Worktrees {
  /** By path, each after the one that it was made from. */
  readonly #leases = new Map<string, NativeWorktree>();

  /** Resolves once the folder of a teammate is there and set up. */
  async open({ worktrees, setup }: Launch): Promise<void> {
    for (const lease of worktrees.map((worktree) => this.#leaseOn(worktree))) {
      await lease.open(setup);
    }
  }

  /** Removes a worktree after `teammateGone`, and resolves to what is kept of it. */
  async close(worktree: Worktree, teammateGone: Promise<void>): Promise<string | null> {
    const lease = this.#leaseOn(worktree);
    this.#leases.delete(worktree.path);
    lease.stop();
    await teammateGone;
    return lease.close();
  }

  /** The same for all, as the session ends. Those with work in hand stay, for when it is resumed. */
  async parkAll(teammatesGone: Promise<unknown>): Promise<string[]> {
    const leases = [...this.#leases.values()].reverse();
    for (const lease of leases) {
      lease.stop();
    }
    await teammatesGone;
    const leftovers: (string | null)[] = [];
    for (const lease of leases) {
      leftovers.push(await lease.park());
    }
    return leftovers.filter((sentence) => sentence !== null);
  }

  #leaseOn(worktree: Worktree): NativeWorktree {
    const lease =
      this.#leases.get(worktree.path) ?? new (loadAddon().NativeWorktree)(JSON.stringify(worktree));
    this.#leases.set(worktree.path, lease);
    return lease;
  }
}
