import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { packageRoot, Sandbox } from "../../__test__/harness/sandbox.js";
import { until } from "../../__test__/harness/wait.js";
import {
  complete,
  nameIn,
  REPORT,
  spawn,
  task,
  teammates,
} from "../../__test__/team/support/team.js";
import { compare, format, percentile, speedRow } from "../measure.js";

import { installPeer } from "../peers.js";

const PROBE = join(import.meta.dirname, "probe.ts");
const ROOMY = { teammate: { maxDirectTeammates: 100, maxTeammates: 100, maxNudges: 0 } };
const GOAL = "Say the word kumquat";

/** From the tool call leaving the LLM to the new agent's first request reaching it. */
export async function* start(context) {
  const runner = (packages, call) => async () => {
    const sandbox = new Sandbox(context);
    sandbox.configure({ packages, bosun: { team: ROOMY } });
    const times = [];
    let calledAt;
    await sandbox.scriptModel(({ prompt, history, hasToolResult }) => {
      if (history.includes("Delegate")) {
        const isCall = prompt === "Delegate" && !hasToolResult;
        calledAt = isCall ? performance.now() : calledAt;
        return isCall ? call : { text: "Done." };
      }
      assert.ok(history.includes(GOAL));
      times.push(performance.now() - calledAt);
      return { text: "kumquat" };
    });
    const pi = sandbox.rpc(["--model", "scripted/one"]);
    for (let count = 1; count <= 8; count++) {
      await pi.prompt("Delegate");
      await until(
        () => times.length >= count,
        () => JSON.stringify(pi.records.slice(-8)),
      );
      await pi.idle();
    }
    await pi.quit();
    return { first: times[0], warm: percentile(times.slice(1), 0.5) };
  };
  const [ours, peer] = await compare(
    5,
    runner([packageRoot], spawn("scout", GOAL)),
    runner([join(installPeer("pi-subagents@0.88.1"), "pi-subagents")], {
      tool: "subagent",
      input: { agent: "scout", task: GOAL, async: false },
    }),
  );
  yield speedRow("to the first teammate's first request", ours.first, peer.first, 2);
  yield speedRow("to a later one's", ours.warm, peer.warm, 2);
}

/** The memory of teammates that have finished one task. */
export async function* idle(context) {
  const sandbox = new Sandbox(context);
  sandbox.configure({ bosun: { team: ROOMY } });
  let toStart = 0;
  let finished = 0;
  await sandbox.scriptModel((request) => {
    if (nameIn(request) === "main") {
      return toStart-- > 0 ? spawn("worker", GOAL) : { text: "Done." };
    }
    finished += Number(request.hasToolResult);
    return request.hasToolResult ? { text: "Done." } : complete(request);
  });
  const pi = sandbox.rpc(["-e", PROBE], { env: { NODE_OPTIONS: "--expose-gc" } });
  const memoryWith = async (count) => {
    toStart = count - finished;
    await pi.prompt("Go");
    await until(() => finished === count);
    await pi.idle();
    return JSON.parse(await pi.command("/probe"));
  };
  const [before, after] = [await memoryWith(10), await memoryWith(90)];
  for (const [figure, field] of Object.entries({ "live memory": "live", "resident size": "rss" })) {
    const megabytes = (after[field] - before[field]) / 80 / 1e6;
    yield {
      figure: `${figure} for each idle teammate`,
      ours: format(megabytes, "MB"),
      target: "1 MB",
      isMet: megabytes <= 1,
    };
  }
}

/** 50 teammates claim and complete 200 tasks, and write to each other as they go. */
export async function* graph(context) {
  const sandbox = new Sandbox(context);
  sandbox.configure({ bosun: { team: { teammate: { ...ROOMY.teammate, maxNudges: 3 } } } });
  const calls = Array.from({ length: 200 }, (_, index) => {
    const earlier =
      index < 50 ? [] : [index - 50, index - 50 - (index % 7)].filter((other) => other >= 0);
    return task("instantiate", {
      name: `Step ${index}`,
      role: "worker",
      blockedBy: ["Gate", ...earlier.map((other) => `Step ${other}`)],
    });
  });
  calls.unshift(task("instantiate", { name: "Gate" }));
  calls.push(...Array.from({ length: 50 }, () => spawn("worker", "Take tasks as they come")));
  calls.push(task("complete", { id: "Gate", report: REPORT, force: true }));

  const sent = [];
  const lastSeen = new Map();
  let startedAt;
  await sandbox.scriptModel((request) => {
    const name = nameIn(request);
    lastSeen.set(name, request.history);
    if (name === "main") {
      startedAt = calls.length === 1 ? performance.now() : startedAt;
      return calls.shift() ?? { text: "Done." };
    }
    const results = request.body.messages
      .filter(({ role }) => role === "tool")
      .map(({ content }) => content);
    const last = results.at(-1) ?? "";
    if (results.length === 0) {
      return complete(request);
    }
    if (/^\w+ \[in-progress]/.test(last)) {
      return task("complete", { id: last.split(" ")[0], report: REPORT });
    }
    if (/^\w+ \[completed] Step/.test(last)) {
      const letter = {
        teammateId: `worker-${(sent.length % 50) + 1}`,
        message: `<letter ${sent.length}>`,
      };
      sent.push(letter.teammateId === name ? { ...letter, teammateId: "main" } : letter);
      return teammates("send-inbox", sent.at(-1));
    }
    const isOffered = request.prompt.includes("is ready") && !request.hasToolResult;
    return isOffered || (last.startsWith("Sent to") && request.hasToolResult)
      ? task("start")
      : { text: "Done." };
  });

  const pi = sandbox.spawnPi(["-p", "-e", PROBE, "Go"]);
  pi.stdin.end();
  let stderr = "";
  pi.stderr.on("data", (data) => {
    stderr += data;
  });
  await once(pi, "close");
  const seconds = (performance.now() - startedAt) / 1000;
  const lost = sent.filter(
    ({ teammateId, message }) => lastSeen.get(teammateId).split(message).length !== 2,
  );
  yield {
    figure: `50 teammates, ${sent.length} of 200 tasks done in ${format(seconds, "s")}`,
    ours: `${lost.length} of ${sent.length} messages lost`,
    target: "none",
    isMet: sent.length === 200 && lost.length === 0,
  };
  const stall = Number(stderr.match(/stall ([\d.]+)/)[1]);
  yield {
    figure: "the longest stall of Pi's event loop, by any cause",
    ours: format(stall, "ms"),
    target: "50 ms",
    isMet: stall <= 50,
  };
}
