// Each fault strikes, and returns its undoing. One that `sparesWork` is no excuse for a teammate
// to leave its work undone.

import { existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { processesIn, signal } from "./processes.js";

const PAGE_BYTES = 4096;

const OUR_FOLDERS = [
  "project/.pi/docs",
  "project/.pi/context-optimizer",
  "project/.pi/pi-gadget",
  "project/.context",
  "project/.git",
  "project/work",
  "home/.pi/tasks",
  "home/.pi/sessions",
  "home/.pi/worktrees",
  "home/.pi/agent/chappie.journal",
];

const OUR_FILES = [
  "project/.context/project/backlog/*.json",
  "project/.context/project/backlog/.bosun/journal",
  "project/.pi/docs/.bosun/journal",
  "project/.pi/pi-gadget/config.json",
  "project/.pi/context-optimizer/active.json",
  "project/.pi/context-optimizer/*/{state,status}.json",
  "home/.pi/tasks/*/tasks.json",
  "home/.pi/sessions/*/todo.json",
  "home/.pi/sessions/*/inbox.json",
  "home/.pi/sessions/*/teammates.json",
  "home/.pi/agent/chappie.journal/*.log",
  "project/.pi/docs/*.md",
];

const DAMAGES = [
  (content) => content.subarray(0, Math.ceil(content.length / 2)),
  (content) => Buffer.alloc(content.length),
  (content) => content.map((byte) => byte ^ 0xa5),
];

export const faults = {
  kill: {
    title: "kill -9",
    sparesWork: true,
    async strike(world, seats, dice) {
      for (const seat of dice.shuffle(seats).slice(1)) {
        await seat.kill();
        await sleep(dice.below(500));
      }
      signal((await world.broker()).pid, "SIGKILL");
      return () => {};
    },
  },

  full: {
    title: "Full disk",
    needsDisk: true,
    strike: ({ disk }, _, dice) => disk.fill(dice.below(8) * PAGE_BYTES),
  },

  readonly: {
    title: "Read-only folders",
    needsDisk: true,
    strike({ disk, sandbox }, _, dice) {
      const folders = dice.shuffle(OUR_FOLDERS).slice(OUR_FOLDERS.length / 2);
      const paths = folders.map((folder) => join(sandbox.root, folder)).filter(existsSync);
      return together(paths.map((path) => disk.freeze(path)));
    },
  },

  corrupt: {
    title: "Corrupt files",
    // Otherwise the damage itself could bury a write.
    strikesFirst: true,
    async strike(world, seats, dice) {
      const { root } = world.sandbox;
      const patterns = dice.shuffle(OUR_FILES).slice(OUR_FILES.length / 2);
      const paths = globSync(patterns, { cwd: root }).map((path) => join(root, path));
      const [restarted, reloaded] = dice.shuffle(seats);
      await Promise.all([restarted.kill(), world.closeBroker()]);
      const undo = together(paths.map((path) => damage(path, dice.pick(DAMAGES))));
      // What is in memory would hide the damage. A Pi that fails here fails its jobs too.
      await Promise.allSettled([restarted.revive(), reloaded.pi.command("/reload-now")]);
      return undo;
    },
  },

  stall: {
    title: "Stalled peers",
    async strike(world, seats, dice) {
      const [stopped, ...others] = dice.shuffle(seats);
      const peers = processesIn(world.folder).filter(({ command }) => /codex|broker/.test(command));
      const pids = [stopped.pi.child.pid, ...peers.map(({ pid }) => pid)];
      const llm = Promise.withResolvers();
      if (dice.below(2) === 0) {
        world.brain.awake = llm.promise;
      }
      for (const pid of pids) {
        signal(pid, "SIGSTOP");
      }
      return async () => {
        try {
          // The user must get Pi back while its peers still say nothing.
          await Promise.all(others.map(({ pi }) => pi.send("abort")));
        } finally {
          llm.resolve();
          for (const pid of pids) {
            signal(pid, "SIGCONT");
          }
        }
      };
    },
  },
};

/** The undoing puts the file back unless it was replaced, so what that destroyed shows as lost. */
function damage(path, change) {
  const original = readFileSync(path);
  const damaged = change(original);
  writeFileSync(path, damaged);
  return () => {
    if (existsSync(path) && readFileSync(path).equals(damaged)) {
      writeFileSync(path, original);
    }
  };
}

function together(undoings) {
  return () => {
    for (const undo of undoings) {
      undo();
    }
  };
}
