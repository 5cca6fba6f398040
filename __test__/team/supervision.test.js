import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Sandbox } from "../harness/sandbox.js";
import { blockSessionFile } from "../harness/session-file.js";
import { isAlive, until } from "../harness/wait.js";
import {
  bash,
  complete,
  HANG,
  nameIn,
  onceSeen,
  spawn,
  stage,
  task,
  teammates,
} from "./support/team.js";

/** Makes each request of the scripted models cost a dollar. */
function charge({ sandbox, llm }) {
  const models = llm.piModels();
  for (const model of models.providers.scripted.models) {
    model.cost = { input: 1e6 / 1200, output: 0, cacheRead: 0, cacheWrite: 0 };
  }
  sandbox.write(join(sandbox.agentDir, "models.json"), models);
}

test("a teammate that never completes is nudged three times, and its words reach its parent", async (t) => {
  const { sandbox, requestsOf } = await stage(t, {
    main: [spawn("scout", "Look")],
    "scout-1": ["It is in main.rs."],
  });
  await sandbox.run(["-p", "Go"]);
  assert.equal(requestsOf("scout-1").length, 4);
  assert.match(requestsOf("main").at(-1).prompt, /It is in main\.rs\./);
  assert.match(requestsOf("main").at(-1).history, /Paused .*stopped without completing/);
});

test("a failure reaches the parent, whose message tries again", async (t) => {
  const { sandbox, requestsOf } = await stage(t, {
    main: [
      spawn("worker", "Work"),
      onceSeen("Failed", teammates("send-inbox", { teammateId: "worker-1", message: "Retry" })),
    ],
    "worker-1": [{ error: "Bad request 17" }, complete],
  });
  await sandbox.run(["-p", "Go"]);
  assert.match(
    requestsOf("main").at(-1).history,
    /\[worker-1] Failed: .*Bad request 17.*Completed/s,
  );
});

test("three errors move a teammate to the next model, and the cycle ends", async (t) => {
  const failing = (count) => Array.from({ length: count }, () => ({ error: "Down" }));
  const cycling = { events: ["error"], models: ["absent/model", "scripted/one", "two"] };
  const { sandbox, requestsOf, parts } = await stage(
    t,
    { main: [spawn("worker", "Work")], "worker-1": [...failing(3), complete] },
    { teammate: { cycling } },
  );
  await sandbox.run(["-p", "Go"]);
  assert.deepEqual(
    requestsOf("worker-1").map(({ model }) => model),
    ["one", "one", "one", "two", "two"],
  );

  Object.assign(parts, { main: [spawn("scout", "Look")], "scout-1": failing(50) });
  await sandbox.run(["-p", "Go"]);
  assert.equal(requestsOf("scout-1").length, 6);
  assert.match(requestsOf("main").at(-1).prompt, /Failed: .*Down/);
});

test("teammates that run at once start on different models of the cycle", async (t) => {
  const { sandbox, sees } = await stage(
    t,
    { main: [spawn("worker", "One"), spawn("worker", "Two")], "worker-1": [HANG] },
    { teammate: { cycling: { models: ["two", "one"] } } },
  );
  await sandbox.rpc().prompt("Go");
  assert.deepEqual(
    [(await sees("worker-1", "One")).model, (await sees("worker-2", "Two")).model],
    ["two", "one"],
  );
});

test("cost shows in Pi's totals, and the budget, the turn limit and the head count hold", async (t) => {
  const forever = () => Array.from({ length: 50 }, () => task("list"));
  const staged = await stage(
    t,
    {
      main: [spawn("worker", "Work"), spawn("worker", "Too many")],
      "worker-1": forever(),
      "worker-2": forever(),
    },
    { teammate: { maxCost: 7.5, maxTurns: 5, maxDirectTeammates: 1 } },
  );
  const { sandbox, sees, parts, requestsOf } = staged;
  charge(staged);
  const pi = sandbox.rpc();
  await pi.prompt("Go");
  await sees("main", "can have 1 teammates at most");
  await sees("main", "has used its 5 turns");
  await pi.idle();

  parts.main.push(
    teammates("dismiss", { teammateId: "worker-1", force: true }),
    spawn("worker", "More"),
  );
  await pi.prompt("Again");
  await sees("main", "has spent $8.00 of its $7.50");
  await pi.idle();
  assert.equal(
    Math.round((await pi.send("get_session_stats")).cost),
    8 + requestsOf("main").length,
  );
});

test("dismissing a hung teammate ends it, its own teammates and their processes", {
  skip: process.platform !== "linux",
}, async (t) => {
  const { sandbox, parts, resultsOf } = await stage(t, {
    main: [spawn("worker", "Lead")],
    "worker-1": [spawn("worker", "Help"), { tool: "stuck", input: {} }],
    "worker-2": [
      bash("nohup sleep 600 >/dev/null 2>&1 & echo $! > left"),
      bash("echo $$ > running; exec sleep 600"),
    ],
  });
  const pi = sandbox.rpc([
    "-e",
    sandbox.writeFeature(`
      initialize(pi) {
        const parameters = { type: "object", properties: {} };
        pi.registerTool({ name: "stuck", description: "Never ends", parameters, execute: () => new Promise(() => {}) });
      }`),
  ]);
  await pi.prompt("Go");
  await until(() => existsSync(join(sandbox.project, "running")) && sandbox.read("running"));
  const pids = ["left", "running"].map((file) => Number(sandbox.read(file)));
  assert.ok(pids.every(isAlive));

  parts.main.push(teammates("dismiss", { teammateId: "worker-1", force: true }), task("list"));
  await pi.prompt("Stop them");
  assert.deepEqual(resultsOf("main").slice(1), [
    "Dismissed worker-1, worker-2.",
    "No tasks found.",
  ]);
  await until(() => !pids.some(isAlive));
});

test("a teammate that shows no sign of life is interrupted, and told to go on", async (t) => {
  const { sandbox, requestsOf } = await stage(
    t,
    { main: [spawn("worker", "Work")], "worker-1": [HANG, complete] },
    { teammate: { stallTimeoutMs: 3000 } },
  );
  await sandbox.run(["-p", "Go"]);
  assert.match(requestsOf("worker-1")[1].prompt, /no sign of life/);
  assert.match(requestsOf("main").at(-1).history, /Completed/);
});

test("aborting the main agent pauses the team, the next prompt resumes it, and /team stop ends it", async (t) => {
  const { sandbox, sees, requestsOf } = await stage(t, {
    main: [spawn("worker", "Work"), HANG],
    "worker-1": [HANG, HANG],
  });
  const pi = sandbox.rpc();
  await pi.send("prompt", { message: "Go" });
  await Promise.all([sees("worker-1", "Work"), sees("main", "Started worker-1")]);
  await pi.send("abort");
  await until(async () => (await pi.command("/team")).includes("worker-1 [idle]"));
  assert.equal(requestsOf("worker-1").length, 1);

  await pi.prompt("Go on");
  await sees("worker-1", "You were interrupted");
  assert.equal(await pi.command("/team stop"), "Dismissed worker-1.");
  assert.match(await pi.command("/team"), /^No teammate is at work/);
  await pi.prompt("What now?");
  assert.match(requestsOf("main").at(-1).history, /By the user's order: Dismissed worker-1/);
  assert.equal(requestsOf("main").length, 4);
});

for (const nudgeMode of ["steer", "abort"]) {
  test(`the user steers a busy teammate, with nudgeMode ${nudgeMode}`, async (t) => {
    const turn = Promise.withResolvers();
    const first = nudgeMode === "abort" ? HANG : () => turn.promise.then(() => task("list"));
    const { sandbox, sees } = await stage(
      t,
      { main: [spawn("worker", "Work")], "worker-1": [first, complete] },
      { teammate: { nudgeMode }, persistMessages: true },
    );
    const pi = sandbox.rpc();
    await pi.prompt("Go");
    await sees("worker-1", "Work");
    assert.equal(await pi.command("/team steer worker-1 Use tabs"), "Sent to worker-1.");
    turn.resolve();
    await sees("worker-1", "[user] Use tabs");
    await sees("main", "Completed");
    assert.match(await pi.command("/team show worker-1"), /> \[user] Use tabs.*\*\*task\*\*/s);
    const { sessionId } = await pi.send("get_state");
    assert.match(
      sandbox.read(join(sandbox.home, ".pi/sessions", sessionId, "messages.json")),
      /Completed/,
    );
  });
}

test("after kill -9, a resumed session has its tasks, inboxes and teammates' histories", async (t) => {
  const { sandbox, sees, parts, tasksOf } = await stage(t, {
    main: [
      spawn("worker", "Long work"),
      teammates("send-inbox", { teammateId: "worker-1", message: "Read me later" }),
    ],
    "worker-1": [bash("echo half-done"), HANG],
  });
  const first = sandbox.rpc();
  await first.prompt("Go");
  await sees("worker-1", "half-done\\n");
  const { sessionId } = await first.send("get_state");
  first.child.kill("SIGKILL");
  await first.exited;

  parts["worker-1"].push(complete, "Finished after all.");
  const { stderr } = await sandbox.run(["-p", "--continue", "Carry on"]);
  assert.equal(stderr, "");
  assert.match(
    (await sees("worker-1", "Read me later")).history,
    /Long work.*half-done.*You were interrupted/s,
  );
  await sees("main", "Finished after all.");
  assert.deepEqual(
    tasksOf(sessionId).map(({ status }) => status),
    ["completed"],
  );
});

test("a result that was being read at kill -9 is not read again, and holds up no later one", async (t) => {
  const { sandbox, sees, parts, requestsOf } = await stage(t, {
    main: [spawn("worker", "Quick"), spawn("worker", "Slow"), "Waiting."],
    "worker-1": [(request) => waiting.promise.then(() => complete(request))],
    "worker-2": [HANG],
  });
  const waiting = Promise.withResolvers();
  const first = sandbox.rpc();
  await first.prompt("Go");
  await sees("worker-2", "Slow");
  parts.main.push(HANG);
  waiting.resolve();
  await sees("main", "[worker-1]");
  first.child.kill("SIGKILL");
  await first.exited;

  const replied = Promise.withResolvers();
  parts.main.push(() => {
    setTimeout(replied.resolve, 300);
    return "Waiting.";
  });
  parts["worker-2"].push((request) => replied.promise.then(() => complete(request)));
  await sandbox.run(["-p", "--continue", "Carry on"]);
  assert.deepEqual(
    requestsOf("main")
      .at(-1)
      .history.match(/\[worker-\d](?= Completed)/g),
    ["[worker-1]", "[worker-2]"],
  );
});

test("a result that Pi could not write to its session comes with the next prompt", async (t) => {
  const blocked = Promise.withResolvers();
  const { sandbox, requestsOf } = await stage(t, {
    main: [spawn("worker", "Work"), "Waiting."],
    "worker-1": [(request) => blocked.promise.then(() => complete(request)), "All is well."],
  });
  const pi = sandbox.rpc();
  await pi.prompt("Go");
  const unblock = await blockSessionFile(pi);
  const from = pi.records.length;
  blocked.resolve();
  await pi.waitFor(({ type }) => type === "agent_settled", from);
  await pi.idle();
  unblock();

  await pi.prompt("Any news?");
  const news = requestsOf("main")
    .at(-1)
    .history.match(/\[worker-1] (Completed|All is well)/g);
  assert.deepEqual(news, ["[worker-1] Completed", "[worker-1] All is well"]);
});

test("compactAfterTaskAction compacts a teammate that has finished", async (t) => {
  const { sandbox, llm } = await stage(
    t,
    { main: [spawn("worker", "Work")], "worker-1": [bash("seq 2000"), complete] },
    { teammate: { compactAfterTaskAction: true } },
  );
  sandbox.configure({ compaction: { keepRecentTokens: 1 } });
  await sandbox.run(["-p", "Go"]);
  assert.ok(
    llm.requests.some(({ prompt, tools }) => tools.length === 0 && prompt.includes("seq 2000")),
  );
});

test("a compaction that hangs is given up", async (t) => {
  const parts = { main: [spawn("worker", "Work")], "worker-1": [bash("seq 2000"), complete] };
  const sandbox = new Sandbox(t);
  const teammate = { compactAfterTaskAction: true, stallTimeoutMs: 3000 };
  sandbox.configure({ bosun: { team: { teammate } }, compaction: { keepRecentTokens: 1 } });
  await sandbox.scriptModel((request) => {
    const step =
      request.tools.length === 0 ? HANG : (parts[nameIn(request)].shift() ?? { text: "Done." });
    return typeof step === "function" ? step(request) : step;
  });
  assert.equal((await sandbox.run(["-p", "Go"])).stdout, "Done.\n");
});

test("leaving a session pauses its team, and a follow-up goes on from there, read once", async (t) => {
  const { sandbox, sees, parts, requestsOf } = await stage(t, {
    main: [
      spawn("scout", "Find X"),
      onceSeen(
        "Found X",
        teammates("send-inbox", { teammateId: "scout-1", message: "Also find Y" }),
      ),
    ],
    "scout-1": [complete, "Found X.", HANG],
  });
  const pi = sandbox.rpc();
  await pi.prompt("Go");
  await Promise.all([sees("scout-1", "Also find Y"), sees("main", "Sent to scout-1")]);
  const { sessionFile } = await pi.send("get_state");
  await pi.send("new_session");
  assert.match(pi.notifications().at(-1), /teammates of the last session are paused/);

  parts["scout-1"].push("Found Y.");
  await pi.send("switch_session", { sessionPath: sessionFile });
  assert.match(await pi.command("/team"), /scout-1 \[idle] under main, 2400 tokens in/);
  await pi.prompt("Go on");
  await sees("main", "Found Y.");
  assert.equal(requestsOf("scout-1").at(-1).history.split("Also find Y").length, 2);
});
