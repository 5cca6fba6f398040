import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { seededRandom } from "../../harness/random.js";
import { until } from "../../harness/wait.js";
import { Broker, startPi, untilListed } from "./broker.js";

/**
 * Chats send commands, cancel some, and lose their broker to `kill -9` again and again.
 * Returns how many commands ran, ran twice, and ran without their chat ever hearing of it.
 */
export async function runChaos(
  sandbox,
  { chatCount, sessionCount, callsPerChat, killEveryMs, seed = 0 },
) {
  let broker = await Broker.start(sandbox);
  const sessions = [];
  while (sessions.length < sessionCount) {
    sessions.push(await startPi(sandbox));
    await untilListed(broker, sessions.at(-1));
  }
  const log = sandbox.write("ran.log", "");
  const heard = new Set();
  const note = (chat, reply) => {
    // A command that was cancelled as it ran is reported by its summary.
    for (const [name, owner] of JSON.stringify(reply.content).matchAll(/job-(\d+)-\d+/g)) {
      assert.equal(Number(owner), chat, "a result went to the wrong chat");
      heard.add(name);
    }
  };

  async function converse(chat) {
    const random = seededRandom(seed + chat + 1000);
    for (let index = 0; index < callsPerChat; index++) {
      const command = `echo job-${chat}-${index} | tee -a ${log}; sleep ${(random() * 0.05).toFixed(3)}`;
      const sessionId = sessions[Math.floor(random() * sessionCount)].id;
      const cancel = new AbortController();
      if (random() < 0.3) {
        setTimeout(
          () => cancel.abort(random() < 0.5 ? "Request ended" : "User cancelled"),
          random() * 40,
        );
      }
      const reply = await broker
        .chat(`chat-${chat}`)("bash", { command, sessionId }, { signal: cancel.signal })
        .catch(() => sleep(100));
      if (reply) {
        note(chat, reply);
      }
    }
  }

  let [isOver, kills] = [false, 0];
  const killing = (async () => {
    const random = seededRandom(seed + 7);
    while (!isOver) {
      await sleep(killEveryMs * (0.5 + random()));
      await broker.kill();
      broker = await Broker.start(sandbox);
      kills++;
    }
  })();
  const chats = Array.from({ length: chatCount }, (_, chat) => chat);
  await Promise.all(chats.map(converse)).finally(() => {
    isOver = true;
    return killing;
  });

  for (const chat of chats) {
    const call = broker.chat(`chat-${chat}`);
    await until(async () => {
      const reply = await call("operation");
      // Only what rides along counts, and not the list itself.
      note(chat, {
        content: reply.content.filter((block) => !block.text.startsWith('{"operations"')),
      });
      const isBusy = reply
        .find("operations")
        .operations.some(({ status }) => /running|queued/.test(status));
      return !isBusy && reply.deferred.length === 0;
    });
  }
  const ran = sandbox.read(log).split("\n").slice(0, -1);
  return {
    kills,
    ran: ran.length,
    twice: ran.length - new Set(ran).size,
    lost: ran.filter((name) => !heard.has(name)).length,
  };
}
