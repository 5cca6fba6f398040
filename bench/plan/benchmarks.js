import assert from "node:assert/strict";
import { linkSync, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { Sandbox } from "../../__test__/harness/sandbox.js";
import {
  finishStep,
  PlanFiles,
  planning,
  planStage,
  writePlan,
} from "../../__test__/plan/support/plan.js";
import { raceVerdicts } from "../../__test__/plan/support/race.js";
import { nameIn } from "../../__test__/team/support/team.js";
import { cpuMs, format, percentile } from "../measure.js";

const IDLE_MS = 10_000;
/** A hosted model takes many seconds for a step, which would hide our share. */
const STEP_MS = 500;
const MAX_PARALLEL = 4;

/** From a host's write of `status.json` to the new phase in `active.json`, in real Pi. */
export async function* verdicts(context) {
  const { sandbox, files } = await planStage(context, { main: Array(200).fill(writePlan()) });
  const pi = await planning(sandbox);
  const link = join(sandbox.root, "link.json");
  const time = async (rounds, target) => {
    const times = [];
    for (let round = 0; round < rounds; round++) {
      await files.reaches("REVIEW_PENDING");
      await pi.idle();
      // A poll is then hit at any point of its period.
      await sleep((round * 37) % (rounds > 20 ? 20 : 400));
      const { promise, resolve } = Promise.withResolvers();
      const { revision } = files.active;
      const watcher = watch(files.root, (_, name) => name === "active.json" && resolve());
      const path = target();
      const start = performance.now();
      writeFileSync(path, '{"approval":"rejected","reason":"Again"}');
      await promise;
      times.push(performance.now() - start);
      watcher.close();
      await files.reaches("REVIEW_PENDING", { revision: revision + 1 });
    }
    return times;
  };

  const median = percentile(await time(50, () => files.path("status.json")), 0.5);
  yield {
    figure: "write to phase change, median",
    ours: format(median, "ms"),
    target: "20 ms",
    isMet: median <= 20,
  };
  const unreported = () => {
    rmSync(link, { force: true });
    linkSync(files.path("status.json"), link);
    return link;
  };
  const worst = Math.max(...(await time(20, unreported)));
  yield {
    figure: "the same with no file events, worst",
    ours: format(worst, "ms"),
    target: "1 s",
    isMet: worst <= 1000,
  };

  const bare = new Sandbox(context);
  await bare.scriptModel();
  const other = bare.rpc();
  await other.prompt("Hello");
  await sleep(IDLE_MS);
  const before = [pi, other].map(({ child }) => cpuMs(child.pid));
  await sleep(IDLE_MS);
  const [ours, peer] = [pi, other].map(({ child }, index) => cpuMs(child.pid) - before[index]);
  yield {
    figure: "CPU in 10 s of review, beside Pi with no plan",
    ours: format(ours, "ms"),
    peer: format(peer, "ms"),
    target: "+10 ms, one clock tick",
    isMet: ours - peer <= 10,
  };

  const heard = await raceVerdicts(new Sandbox(context), 1000);
  const distinct = new Set(heard).size;
  yield {
    figure: "1,000 verdicts racing our writes",
    ours: `${1000 - distinct} lost, ${heard.length - distinct} twice`,
    target: "none",
    isMet: distinct === 1000 && heard.length === 1000,
  };
}

/** From approval to the main agent hearing that all steps are done. */
export async function* steps(context) {
  // Four chains that each wait for their neighbour too, so that one late step delays all.
  const line = (index) => {
    const row = index - (index % MAX_PARALLEL) - MAX_PARALLEL;
    const after = [index, index + 1].map((other) => row + (other % MAX_PARALLEL) + 1);
    return `${index + 1}. Do part ${index + 1} (depends: ${row < 0 ? "none" : after.join(", ")})`;
  };
  const planOf = (count) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
  const sandbox = new Sandbox(context);
  sandbox.configure({ bosun: { plan: { maxParallel: MAX_PARALLEL, shareWorkTree: true } } });
  const { promise: summary, resolve } = Promise.withResolvers();
  await sandbox.scriptModel(async (request) => {
    if (nameIn(request) !== "main") {
      return sleep(STEP_MS, finishStep(request));
    }
    return request.history.includes('write_plan",')
      ? { text: String(resolve(request.prompt)) }
      : writePlan(planOf(100));
  });
  await planning(sandbox);
  const start = performance.now();
  new PlanFiles(sandbox.project).write("status.json", { approval: "approved" });
  assert.match(await summary, /100 of the plan's 100 steps/);
  const [ours, ideal] = [performance.now() - start, (100 / MAX_PARALLEL) * STEP_MS];
  yield {
    figure: `100 steps of ${STEP_MS} ms, ${MAX_PARALLEL} at once, beside the ideal`,
    ours: format(ours, "ms"),
    peer: format(ideal, "ms"),
    ratio: `${(ours / ideal).toFixed(2)}x`,
    target: "1.2x",
    isMet: ours <= 1.2 * ideal,
  };
}
