import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { BacklogRepository } from "pi-bosun";
import { seededRandom } from "../../harness/random.js";

/** Has several processes write at once, kills them at random, and counts what was lost. */
export async function crashWriters(sandbox, { processes, writes, killEvery, seed = 0 }) {
  await using backlog = new BacklogRepository({ cwd: sandbox.project });
  const shared = await backlog.add({ title: "Shared" });
  const acknowledged = [];
  let kills = 0;
  const random = seededRandom(seed);

  async function write(name) {
    for (let next = 0; next < writes; ) {
      const writer = join(import.meta.dirname, "writer.js");
      const child = sandbox.spawnNode([writer, name, shared.code, next, writes - 1].map(String));
      const ended = Promise.all([once(child, "close"), text(child.stderr)]);
      const doomed = next + Math.floor(random() * 2 * killEvery);
      for await (const line of createInterface(child.stdout)) {
        const write = JSON.parse(line);
        acknowledged.push(write);
        next = write.index + 1;
        if (write.index === doomed) {
          void sleep(random() * 4).then(() => child.kill("SIGKILL"));
        }
      }
      const [[code, signal], stderr] = await ended;
      assert.ok(code === 0 || signal === "SIGKILL", stderr);
      kills += Number(signal === "SIGKILL");
    }
  }
  await Promise.all(Array.from({ length: processes }, (_, index) => write(`writer${index}`)));

  const stored = new Map((await backlog.all()).map((item) => [item.code, JSON.stringify(item)]));
  const lost = acknowledged.filter(({ code, mark, isRemoval }) =>
    isRemoval ? stored.has(code) : !stored.get(code)?.includes(mark),
  );
  const { problems } = await backlog.check();
  return { acknowledged: acknowledged.length, lost: lost.length, kills, problems };
}
