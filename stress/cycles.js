// `/reload` and `/new` over and over, and what that leaves behind.

import { setTimeout as sleep } from "node:timers/promises";
import { bash } from "../__test__/team/support/team.js";
import { jobs, settle } from "./jobs.js";
import { countDescriptors, countThreads, processesIn } from "./processes.js";
import { CHECKS } from "./report.js";
import { audit, watching } from "./rounds.js";
import { PI_MODEL, Seat } from "./seat.js";

const MEGABYTE = 2 ** 20;
/**
 * How much more than Pi alone it may grow. Pools of threads and connections vary by a few. Objects
 * are Pi's sessions and the addon's handles, and the last two are megabytes.
 */
const ALLOWED = { processes: 0, threads: 3, descriptors: 4, objects: 2, heap: 10, resident: 60 };
/** Idle threads of the addon end after ten seconds. */
const SETTLING_MS = 15_000;

/** Each cycle uses one part, and cuts short what that has left running. */
export async function runCycles(world, bareWorld, count, dice) {
  const names = [];
  while (names.length < count) {
    names.push(...dice.shuffle(Object.keys(jobs)));
  }
  const endings = names.slice(0, count).map(() => dice.pick(["reload", "new"]));
  const use = async (seat, index) => {
    const marks = await jobs[names[index]](world, seat);
    await end(seat, endings[index]);
    // After a reload, the team goes on. After `/new`, it stays paused in the old session.
    if (marks && endings[index] === "reload") {
      world.ledger.acknowledge(...marks);
      await settle(world, seat);
    }
  };
  const useBare = async (seat, index) => {
    await seat.call(PI_MODEL, bash("echo It ran"), /It ran/);
    await end(seat, endings[index]);
  };
  const [ours, bare] = await Promise.all([
    cycle(world, count, use),
    cycle(bareWorld, count, useBare),
  ]);

  const growth = async ({ seat, world, before }) => {
    const after = await measure(world, seat);
    return Object.fromEntries(Object.keys(after).map((key) => [key, after[key] - before[key]]));
  };
  const ofPi = await growth(bare);
  const isLeak = (grown, key) => grown[key] - Math.max(ofPi[key], 0) > ALLOWED[key];
  const deadline = Date.now() + SETTLING_MS;
  let grown = await growth(ours);
  while (Object.keys(ALLOWED).some((key) => isLeak(grown, key)) && Date.now() < deadline) {
    await sleep(1000);
    grown = await growth(ours);
  }

  const { report } = world;
  const describe = (key) => `${key} ${signed(grown[key], key)} (${signed(ofPi[key], key)})`;
  for (const key of Object.keys(ALLOWED).filter((key) => isLeak(grown, key))) {
    report.fail(key in CHECKS ? key : "memory", describe(key));
  }
  report.figures.threads = describe("threads");
  report.figures.descriptors = describe("descriptors");
  report.figures.memory = ["objects", "heap", "resident"].map(describe).join(", ");
  await Promise.all([ours.seat.quit(), bare.seat.quit()]);
  await audit(world);
  const reloads = endings.filter((ending) => ending === "reload").length;
  return `${reloads} /reload and ${count - reloads} /new, each after the use of a part`;
}

async function cycle(world, count, use) {
  const seat = new Seat(world, "cycler", { gadget: "pi-exit" });
  // By then each part has loaded what it loads once.
  const warmUp = Math.floor(count / 5);
  let before;
  for (let index = 0; index < count; index++) {
    const error = await watching(world, seat, async () => {
      await seat.revive();
      if (index === warmUp) {
        before = await measure(world, seat);
      }
      await use(seat, index);
      seat.pi.records.length = 0;
    });
    if (error) {
      world.report.fail("recovery", `cycle ${index}: ${error.message}`);
    }
  }
  return { seat, world, before };
}

function end(seat, ending) {
  return ending === "new" ? seat.newSession() : seat.pi.command("/reload-now");
}

/** In a new session, where nothing of ours should be running. */
async function measure(world, seat) {
  const { pi } = seat;
  await seat.newSession();
  await world.closeBroker();
  const { heapUsed, external, rss, survivors } = JSON.parse(await pi.command("/memory"));
  world.report.note(`Alive: ${survivors.filter((name) => name !== "Watched").sort()}`);
  return {
    processes: processesIn(world.folder).length,
    threads: countThreads(pi.child.pid),
    descriptors: countDescriptors(pi.child.pid),
    objects: survivors.length,
    heap: (heapUsed + external) / MEGABYTE,
    resident: rss / MEGABYTE,
  };
}

function signed(number, key) {
  const unit = ["heap", "resident"].includes(key) ? " MB" : "";
  return `${number > -0.5 ? "+" : "-"}${Math.abs(Math.round(number))}${unit}`;
}
