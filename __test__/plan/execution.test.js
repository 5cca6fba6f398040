import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packageRoot, Sandbox } from "../harness/sandbox.js";
import { isAlive, until } from "../harness/wait.js";
import { bash, HANG, nameIn, task } from "../team/support/team.js";
import {
  finishStep,
  PlanFiles,
  planning,
  planStage,
  stepIn,
  updateTasks,
  walkthrough,
  writePlan,
} from "./support/plan.js";

/** A sandbox whose main agent writes `plan`, and whose steps are played by `playStep`. */
async function stagePlan(t, plan, playStep, settings = {}) {
  const sandbox = new Sandbox(t);
  sandbox.configure({
    retry: { enabled: false },
    bosun: { plan: { retryDelayMs: 1, ...settings } },
  });
  const main = [writePlan(plan)];
  const llm = await sandbox.scriptModel((request) =>
    nameIn(request) === "main"
      ? (main.shift() ?? { text: "Noted." })
      : playStep(stepIn(request), request),
  );
  const summaries = () =>
    llm.requests.filter(({ prompt }) => /of the plan's \d+ steps/.test(prompt));
  return {
    sandbox,
    main,
    files: new PlanFiles(sandbox.project),
    requestsFor: (step) => llm.requests.filter((request) => stepIn(request) === step),
    /** Waits for what the main agent is told when the team is through. */
    summary: async (index = 0) => (await until(() => summaries()[index])).prompt,
  };
}

/** Holds each step until the test lets it finish. */
function holding() {
  const held = new Map();
  return {
    play: (step, request) =>
      new Promise((resolve) => held.set(step, () => resolve(finishStep(request)))),
    /** Waits until just these steps are running. */
    async areRunning(files, steps) {
      const running = () => [...files.read("tasks.md").matchAll(/\[\/] (\d+)/g)].map(([, n]) => n);
      await until(
        () => running().join() === steps.join() && steps.every((step) => held.has(step)),
        () => `${steps} in ${files.read("tasks.md")}`,
      );
    },
    finish: (step) => held.get(step)(),
  };
}

test("each step gets the plan, its own text and its prerequisites' results, and nothing else", async (t) => {
  const plan = `Greet everyone.
1. Look (agent: scout; depends: none)
2. Aside (depends: none)
3. Build (depends: 1)
   - in \`greet.js\`
   - with a test`;
  const { sandbox, requestsFor, summary } = await stagePlan(t, plan, (_, request) =>
    finishStep(request),
  );
  const pi = await planning(sandbox);
  await pi.command("/approve");
  assert.match(await summary(), /3 of the plan's 3 steps are done.*Result 1.*Result 2.*Result 3/s);

  assert.deepEqual(
    [1, 2, 3].map((step) => requestsFor(step).length),
    [1, 1, 1],
  );
  assert.ok(!requestsFor(1)[0].tools.includes("write"));
  const [{ history, prompt, tools }] = requestsFor(3);
  assert.match(history, /<plan>.*Greet everyone.*<\/plan>.*Result 1/s);
  assert.doesNotMatch(history, /Result 2|Greet people/);
  assert.match(prompt, /3\. Build.*in `greet.js`.*with a test/s);
  assert.ok(tools.includes("write") && !tools.includes("write_walkthrough"));
});

test("readers run side by side up to the limit, and writers one at a time", async (t) => {
  const plan =
    "1. A (depends: none)\n2. B\n3. C (agent: scout)\n4. D (agent: scout)\n5. E (agent: scout)";
  const steps = holding();
  const { sandbox, files, main, summary } = await stagePlan(t, plan, steps.play, {
    maxParallel: 3,
  });
  const pi = await planning(sandbox);
  await pi.command("/approve");
  await steps.areRunning(files, [1, 3, 4]);

  main.push(
    walkthrough(),
    updateTasks({ step: 2, status: "done" }),
    task("remove", { id: "step-2" }),
  );
  const from = pi.records.length;
  await pi.prompt("Hurry");
  const calls = pi.records.slice(from).filter(({ type }) => type === "tool_execution_end");
  assert.deepEqual(
    calls.map(({ isError }) => isError),
    [true, true, true],
  );

  steps.finish(3);
  await steps.areRunning(files, [1, 4, 5]);
  steps.finish(4);
  steps.finish(5);
  await steps.areRunning(files, [1]);
  steps.finish(1);
  await steps.areRunning(files, [2]);
  steps.finish(2);
  assert.match(await summary(), /5 of the plan's 5/);
});

test("a setting lets writers share the work tree, and /plan stop ends them", async (t) => {
  const steps = holding();
  const plan = "1. A (depends: none)\n2. B";
  const { sandbox, files } = await stagePlan(t, plan, steps.play, { shareWorkTree: true });
  const pi = await planning(sandbox);
  await pi.command("/approve");
  await steps.areRunning(files, [1, 2]);
  await pi.command("/plan stop");
  await pi.idle();
  assert.deepEqual(
    [files.active.phase, files.active.approval, files.active.done],
    ["INERT", "none", 0],
  );
});

test("a failed or cancelled step is not done, blocks only its dependants, and can be retried", async (t) => {
  const plan = "1. A (depends: none)\n2. B (depends: 1)\n3. C\n4. D (depends: 3)\n5. E\n6. F";
  let isMended = false;
  const troubles = {
    1: { error: "The model is down" },
    3: HANG,
    5: task("pause", { id: "step-5", reason: "No such file" }),
  };
  const play = (step, request) => (!isMended && troubles[step]) || finishStep(request);
  const { sandbox, files, main, requestsFor, summary } = await stagePlan(t, plan, play, {
    maxAttempts: 2,
  });
  const pi = await planning(sandbox);
  await pi.command("/approve");
  await pi.command(`/team stop ${nameIn(await until(() => requestsFor(3)[0]))}`);

  assert.match(await summary(), /1 of the plan's 6.*model is down.*cancelled.*No such file/s);
  await until(() => !files.read("tasks.md").includes("[/]"));
  assert.deepEqual(files.read("tasks.md").match(/(?<=\[)./g), ["-", " ", "-", " ", "-", "x"]);
  assert.deepEqual(
    [1, 2, 3, 5].map((step) => requestsFor(step).length),
    [2, 0, 1, 1],
  );
  assert.match(requestsFor(1)[1].history, /earlier attempt.*model is down/s);
  assert.ok(!existsSync(files.path("step-results/step-3.md")));

  isMended = true;
  await pi.command("/plan retry The file is in lib");
  assert.match(await summary(1), /6 of the plan's 6/);
  assert.equal(requestsFor(6).length, 1);
  assert.match(requestsFor(5)[1].history, /The file is in lib/);

  await pi.idle();
  main.push(updateTasks({ step: 6, status: "failed" }));
  await pi.prompt("Step 6 is wrong");
  await pi.command("/plan retry");
  await until(() => requestsFor(6).length === 2);
});

test("an attempt that runs out of time is gone, with its processes, before the next starts", async (t) => {
  const wasAlive = [];
  const { sandbox, summary } = await stagePlan(
    t,
    "1. Wait",
    (_, request) => {
      if (!existsSync(join(sandbox.project, "pid"))) {
        return bash("echo $$ > pid; sleep 600");
      }
      wasAlive.push(isAlive(Number(sandbox.read("pid"))));
      return finishStep(request);
    },
    { stepTimeoutMs: 1000, maxAttempts: 20 },
  );
  await (await planning(sandbox)).command("/approve");
  assert.match(await summary(), /1 of the plan's 1/);
  assert.deepEqual([...new Set(wasAlive)], [false]);
});

test("after kill -9, resuming skips the finished steps, and a finished plan runs nothing", async (t) => {
  let isKilled = false;
  const play = (step, request) =>
    step === 2 && !isKilled ? bash("echo $$ > pid; sleep 600") : finishStep(request);
  const { sandbox, files, main, requestsFor } = await stagePlan(t, "1. A\n2. B\n3. C", play);
  const first = await planning(sandbox);
  await first.command("/approve");
  const orphan = await until(
    () => existsSync(join(sandbox.project, "pid")) && Number(sandbox.read("pid")),
  );
  sandbox.onClose(() => isAlive(orphan) && process.kill(-orphan));
  first.child.kill("SIGKILL");
  await first.exited;
  isKilled = true;
  rmSync(join(files.root, "active.json"));

  main.push(walkthrough());
  const second = sandbox.rpc(["-c"]);
  await files.reaches("INERT", { done: 3 });
  await second.idle();
  await second.quit();
  assert.match(requestsFor(2)[1].history, /Result 1/);
  assert.ok(process.platform !== "linux" || !isAlive(orphan));

  await sandbox.run(["-c", "-p", "Thanks"]);
  assert.deepEqual(
    [1, 2, 3].map((step) => requestsFor(step).length),
    [1, 2, 1],
  );
});

test("pi -p /approve waits for the whole plan", async (t) => {
  const { sandbox, main, files } = await stagePlan(t, "1. A\n2. B", (_, request) =>
    finishStep(request),
  );
  await sandbox.run(["-p", "/plan Greet people"]);
  main.push(walkthrough());
  const { stdout, stderr } = await sandbox.run(["-c", "-p", "/approve"]);
  assert.deepEqual([stdout, stderr, files.active.phase], ["Noted.\n", "", "INERT"]);
});

test("with the team switched off, or no model for it, the plan runs in the conversation", async (t) => {
  const setups = [
    [{ packages: [{ source: packageRoot, extensions: ["js/extensions/plan.ts"] }] }, /approved/],
    [{ bosun: { team: { defaultModel: "gone/away" } } }, /without teammates.*gone\/away/],
  ];
  for (const [settings, cause] of setups) {
    const { sandbox, files, sees } = await planStage(t, {
      main: [writePlan(), updateTasks({ step: 1, status: "done" })],
    });
    sandbox.configure(settings);
    await (await planning(sandbox)).command("/approve");
    assert.match((await sees("main", "Carry out the approved plan yourself")).prompt, cause);
    await files.reaches("EXECUTING", { done: 1, total: 2 });
  }
});

test("the check has to pass before the walkthrough, and Esc ends it", async (t) => {
  const check = "test -f slow && { echo $$ > pid; sleep 600; }; cat fixed";
  const { sandbox, files, resultsOf } = await planStage(
    t,
    {
      main: [
        writePlan("Just do it."),
        walkthrough(),
        bash("touch slow"),
        walkthrough(),
        bash("mv slow fixed"),
        walkthrough(),
      ],
    },
    { check },
  );
  const pi = await planning(sandbox);
  await pi.command("/approve");
  const pid = await until(
    () => existsSync(join(sandbox.project, "pid")) && Number(sandbox.read("pid")),
  );
  await pi.send("abort");
  await until(() => !isAlive(pid));
  assert.match(resultsOf("main")[1], /The check .* failed.*fixed: No such file/s);
  assert.equal(files.active.phase, "EXECUTING");
  assert.ok(!existsSync(files.path("walkthrough.md")));
  await pi.prompt("Try again");
  assert.equal(files.active.phase, "INERT");
});

test("later planning, in any session, is shown the knowledge that bears on it", async (t) => {
  const keep = (title, body) => ({
    tool: "write_knowledge_item",
    input: { title, body, tags: ["lesson"] },
  });
  const { sandbox, files, requestsOf } = await planStage(t, {
    main: [
      keep("../Login cookies", "They need SameSite."),
      keep("Login cookies", "And a short life."),
      keep("Invoice rounding", "Round the sum, and not the lines."),
    ],
  });
  await sandbox.run(["-p", "/plan Greet people"]);
  assert.match(
    files.read("knowledge/login-cookies.md"),
    /^---\ntitle: Login cookies\n.*SameSite.\n\nAnd a/s,
  );
  await sandbox.run(["-p", "/plan Fix the expiry of the cookie"]);
  const { history } = requestsOf("main").at(-1);
  assert.match(history, /They need SameSite.*a short life/s);
  assert.doesNotMatch(history, /Invoice/);
});
