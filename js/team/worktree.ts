import { loadAddon } from "../addon/load.ts";
import type { NativeWorktree } from "../addon/types.ts";

/** The native lease on a teammate's worktree, if it has one. */
export function leaseOn(worktree: object | null): NativeWorktree | undefined {
  return worktree ? new (loadAddon().NativeWorktree)(JSON.stringify(worktree)) : undefined;
}
