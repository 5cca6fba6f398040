// `kill -9` far more often than a Pi can start: on the backlog's writers, and on the broker.

import { runChaos } from "../__test__/broker/support/chaos.js";
import { Sandbox, withCleanup } from "../__test__/harness/sandbox.js";
import { crashWriters } from "../__test__/project/support/crash-writers.js";

export async function runStorms(report, seed) {
  let summary;
  await withCleanup(async (context) => {
    const writers = { processes: 3, writes: 100, killEvery: 15, seed };
    const chats = { chatCount: 4, sessionCount: 2, callsPerChat: 30, killEveryMs: 400, seed };
    const [store, broker] = await Promise.all([
      crashWriters(new Sandbox(context), writers),
      runChaos(new Sandbox(context), chats),
    ]);
    const counts = [
      ["lost", store.lost, "writes to the backlog"],
      ["lost", store.problems.length, `files of the backlog: ${store.problems}`],
      ["lost", broker.lost, "results of the broker"],
      ["twice", broker.twice, "calls of the broker"],
    ];
    for (const [check, count, what] of counts.filter(([, count]) => count > 0)) {
      report.fail(check, `${count} ${what}`);
    }
    summary = `${store.kills} kills in ${store.acknowledged} writes, ${broker.kills} in ${broker.ran} broker calls`;
  });
  return summary;
}
