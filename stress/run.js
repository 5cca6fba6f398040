// `npm run stress`: every part at once in real Pi, under one fault after another.

import { randomInt } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { withCleanup } from "../__test__/harness/sandbox.js";
import { runCycles } from "./cycles.js";
import { Dice } from "./dice.js";
import { enterMountNamespace } from "./disk.js";
import { faults } from "./faults.js";
import { jobs } from "./jobs.js";
import { processesIn } from "./processes.js";
import { CHECKS, Report } from "./report.js";
import { audit, playCalmly, playRound, watching } from "./rounds.js";
import { Seat } from "./seat.js";
import { runStorms } from "./storms.js";
import { World } from "./world.js";

const STAGES = [...Object.keys(faults), "storms", "cycles"];
const GADGETS = ["pi-clear", "pi-exit", "pi-cite-wslpath"];
const USAGE = `npm run stress -- [--seed N] [--rounds N] [--cycles N] [--verbose] [--sabotage] [STAGE …]
The stages are ${STAGES.join(", ")}.`;

function readOptions() {
  const text = { type: "string" };
  const flag = { type: "boolean" };
  const { values, positionals } = parseArgs({
    options: { seed: text, rounds: text, cycles: text, verbose: flag, sabotage: flag },
    allowPositionals: true,
  });
  const numbers = {
    seed: Number(values.seed ?? randomInt(1_000_000)),
    rounds: Number(values.rounds ?? 3),
    cycles: Number(values.cycles ?? (values.sabotage ? 20 : 200)),
  };
  const isCount = (number) => Number.isSafeInteger(number) && number > 0;
  if (
    !Object.values(numbers).every(isCount) ||
    positionals.some((name) => !STAGES.includes(name))
  ) {
    throw new Error("A number is not a whole one above 0, or a stage is unknown.");
  }
  const defaultStages = values.sabotage ? ["cycles"] : STAGES;
  return { ...values, ...numbers, stages: positionals.length > 0 ? positionals : defaultStages };
}

async function runFaults(world, { stages, rounds }, diceFor) {
  const { report } = world;
  const chosen = Object.entries(faults).filter(([name]) => stages.includes(name));
  const seats = GADGETS.map((gadget, index) => {
    // A Pi that cannot write its session refuses each prompt, before any code of ours is reached.
    const sessionsParent = index === 0 ? world.sandbox.root : world.folder;
    return new Seat(world, `seat-${index + 1}`, { gadget, sessionsParent });
  });
  await report.during("None", async () => {
    const names = Object.keys(jobs);
    const shareOf = (seat) => names.filter((_, index) => index % seats.length === seat);
    await Promise.all(seats.map((seat, index) => playCalmly(world, seat, shareOf(index))));
    await audit(world);
    return `${names.length} jobs, which use every part, in ${seats.length} Pis`;
  });
  for (const [name, fault] of chosen) {
    if (fault.needsDisk && !world.disk) {
      report.skip(fault.title, "this user may not mount a tmpfs");
      continue;
    }
    await report.during(fault.title, async () => {
      let refused = 0;
      for (let round = 0; round < rounds; round++) {
        refused += await playRound(world, seats, fault, diceFor[name].fork());
      }
      // A full disk leaves half a line in Pi's own session file, and Pi cannot resume past that.
      if (name === "full") {
        await Promise.all(seats.map((seat) => seat.newSession()));
      }
      return `${rounds} rounds, in which ${refused} of ${rounds * Object.keys(jobs).length} jobs failed and were redone`;
    });
  }
  await Promise.all(seats.map((seat) => watching(world, seat, () => seat.quit())));
}

/** Once every Pi has quit, nothing may be left. */
async function checkProcesses(world) {
  await world.closeBroker();
  const deadline = Date.now() + 10_000;
  while (processesIn(world.folder).length > 0 && Date.now() < deadline) {
    await sleep(100);
  }
  const left = processesIn(world.folder);
  for (const { command } of left) {
    world.report.fail("processes", `left running: ${command}`);
  }
  world.report.figures.processes = `${left.length} left at the end`;
}

async function run(context, report, options) {
  const { seed, stages, cycles, sabotage } = options;
  // A stage makes the same choices when it is run alone.
  const dice = new Dice(seed);
  const diceFor = Object.fromEntries(STAGES.map((stage) => [stage, dice.fork()]));
  const extensions = sabotage ? [join(import.meta.dirname, "sabotage.ts")] : [];
  const world = await World.open(context, report, extensions);

  await runFaults(world, options, diceFor);
  if (stages.includes("storms")) {
    await report.during("kill -9 storm", () => runStorms(report, seed));
  }
  if (stages.includes("cycles")) {
    const bareWorld = await World.open(context, report);
    bareWorld.sandbox.configure({ packages: [] });
    await report.during("Cycles", () => runCycles(world, bareWorld, cycles, diceFor.cycles));
  }
  report.stage = "the end";
  await checkProcesses(world);

  const { acknowledged, marks } = world.ledger;
  Object.assign(report.figures, {
    lost: `${acknowledged.size} acknowledged writes`,
    twice: `${marks.size} writes asked for`,
    crash: `${world.piStarts} starts of Pi`,
    hang: "60 s for any answer",
    recovery: "each job that failed",
  });
}

let options;
try {
  options = readOptions();
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exit(2);
}
if (process.platform !== "linux") {
  console.error("SKIPPED: the run needs Linux, for /proc.");
  process.exit(2);
}
enterMountNamespace();
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(name, () => process.exit(1));
}

const report = new Report(options);
console.log(`Seed ${options.seed}`);
await withCleanup((context) => run(context, report, options));
report.print();

const passed = Object.keys(CHECKS).filter((check) => report.failuresOf(check) === 0);
if (options.sabotage) {
  console.log(`\nChecks that missed the sabotage: ${passed.join(", ") || "none"}.`);
  process.exitCode = passed.length === 0 ? 0 : 1;
} else {
  console.log(`\nTo repeat it: npm run stress -- --seed ${options.seed}`);
  process.exitCode = passed.length === Object.keys(CHECKS).length ? 0 : 1;
}
