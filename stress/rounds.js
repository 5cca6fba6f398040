// Several Pis share out the jobs, a fault strikes while they work, and the outcome is audited.

import { setTimeout as sleep } from "node:timers/promises";
import { jobs, settle } from "./jobs.js";

/** About as many as the jobs and their teammates make. Unlike time, it is the same on any machine. */
const REQUESTS_IN_A_ROUND = 20;
const MAX_DELAY_MS = 100;
const FAULT_MS = 1500;
const LULL_MS = 1000;

/** Returns how many jobs the fault refused or cut short. */
export async function playRound(world, seats, fault, dice) {
  const deck = dice.shuffle(Object.keys(jobs));
  const hands = seats.map((_, seat) => deck.filter((_, card) => card % seats.length === seat));
  const moment = world.brain.requestCount + dice.below(REQUESTS_IN_A_ROUND);
  const delay = dice.below(MAX_DELAY_MS);
  const strike = () => fault.strike(world, seats, dice);

  const earlyUndo = fault.strikesFirst && (await strike());
  const playing = seats.map((seat, index) => playHand(world, seat, hands[index], fault));
  let isOver = false;
  const over = Promise.all(playing).then(async () => {
    await sleep(LULL_MS);
    isOver = true;
  });
  while (!isOver && world.brain.requestCount < moment) {
    await sleep(5);
  }
  await sleep(delay);
  const undo = earlyUndo || (await strike());
  await Promise.race([over, sleep(FAULT_MS)]);
  await watching(world, seats[0], undo);
  const refused = await Promise.all(playing);

  await Promise.all(seats.map((seat, index) => playCalmly(world, seat, refused[index])));
  await audit(world);
  return refused.flat().length;
}

/** With no fault about, every job must succeed, and its teammates must finish. */
export async function playCalmly(world, seat, names) {
  const steps = [undefined, ...names];
  for (const name of steps) {
    const error = await watching(world, seat, async () => {
      const marks = await jobs[name]?.(world, seat);
      world.ledger.acknowledge(...(marks ?? []));
      await settle(world, seat);
    });
    if (error) {
      world.report.fail("recovery", `${name ?? "resuming"} in ${seat.name}: ${error.message}`);
      await watching(world, seat, () => seat.revive());
    }
  }
}

export async function audit({ ledger }) {
  ledger.acknowledge(...ledger.reportedWork());
  await ledger.audit();
}

/** Runs `work`, and returns its error, if any. A Pi that hangs is reported and killed. */
export async function watching({ report }, seat, work) {
  try {
    await work();
    return undefined;
  } catch (error) {
    if (error.message.startsWith("Gave up waiting")) {
      report.fail("hang", `${seat.name}: ${error.message}`);
      await seat.kill();
    }
    return error;
  }
}

/** Returns the jobs that were not acknowledged. */
async function playHand(world, seat, names, fault) {
  const refused = [];
  for (const name of names) {
    const error = await watching(world, seat, async () => {
      const marks = await jobs[name](world, seat);
      world.ledger.acknowledge(...((fault.sparesWork && marks) || []));
    });
    if (error) {
      refused.push(name);
      world.report.note(`${name} in ${seat.name}: ${error.message}`);
    }
  }
  return refused;
}
