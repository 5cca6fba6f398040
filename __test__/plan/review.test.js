import assert from "node:assert/strict";
import { appendFileSync, existsSync, linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { packageRoot } from "../harness/sandbox.js";
import { blockSessionFile } from "../harness/session-file.js";
import { until } from "../harness/wait.js";
import {
  finishStep,
  PLAN,
  planning,
  planStage,
  updateTasks,
  walkthrough,
  writePlan,
} from "./support/plan.js";

test("the example host, with nothing but the files, takes a plan to its walkthrough", async (t) => {
  const { sandbox, files, sees } = await planStage(t, {
    main: [writePlan("1. Everything at once"), writePlan(), walkthrough("We greet now.")],
    "worker-1": [finishStep],
    "worker-2": [finishStep],
  });
  sandbox.git(["init"]);
  const host = sandbox.spawnNode([join(packageRoot, "examples/plan-host.js")]);
  let shown = "";
  host.stdout.on("data", (data) => {
    shown += data;
  });
  const pi = await planning(sandbox);
  await until(() => /# Implementation Plan.*Everything at once.*Approve\?/s.test(shown));
  const { sessionFile } = await pi.send("get_state");
  assert.equal(files.active.artifactDir, join(files.root, basename(sessionFile, ".jsonl")));
  assert.match(files.active.updatedAt, /^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/);

  host.stdin.write("Split it in two\n");
  await sees("main", "Split it in two");
  await until(() => /farewell.*Approve\?/s.test(shown));
  assert.equal(JSON.parse(files.read("status.json")).reason, undefined);
  host.stdin.write("y\n");
  await until(() => /INERT 2\/2.*We greet now/s.test(shown));
  assert.equal(
    files.read("tasks.md"),
    "# Tasks\n\n- [x] 1. Write the greeting\n- [x] 2. Write the farewell\n",
  );
  assert.match(files.read("step-results/step-2.md"), /^Result 2/);
  assert.equal(sandbox.git(["status", "--porcelain"]), "");
});

test("every way to write a verdict works, once each, and its reason reaches the model", async (t) => {
  const verdict = (reason) => JSON.stringify({ approval: "rejected", reason });
  const renamed = (path, reason) => {
    writeFileSync(`${path}.new`, verdict(reason));
    renameSync(`${path}.new`, path);
  };
  const ways = {
    inPlace: (path, reason) => writeFileSync(path, verdict(reason)),
    firstRename: renamed,
    secondRename: renamed,
    thirdRename: renamed,
    merged(path, reason) {
      const status = JSON.parse(files.read("status.json"));
      writeFileSync(path, JSON.stringify({ ...status, approval: "rejected", reason }));
    },
    async twoWrites(path, reason) {
      writeFileSync(path, verdict(reason).slice(0, 17));
      assert.match(await pi.command("/plan status"), /awaits review.*not valid JSON/s);
      appendFileSync(path, verdict(reason).slice(17));
    },
    windows: (path, reason) =>
      writeFileSync(path, `\ufeff{\r\n"Approval": "Rejected",\r\n"Reason": "${reason}"\r\n}\r\n`),
    // A write through a link in another folder raises no event in this one.
    withoutEvents(path, reason) {
      linkSync(path, join(sandbox.root, "link.json"));
      writeFileSync(join(sandbox.root, "link.json"), verdict(reason));
    },
  };
  const { sandbox, files, requestsOf } = await planStage(t, { main: Array(9).fill(writePlan()) });
  const pi = await planning(sandbox);
  for (const [index, [name, write]] of Object.entries(ways).entries()) {
    await write(files.path("status.json"), `because-${name}`);
    await files.reaches("REVIEW_PENDING", { revision: index + 2 });
  }
  const heard = requestsOf("main")
    .at(-1)
    .history.match(/(?<=because-)\w+/g);
  assert.deepEqual(heard, Object.keys(ways));
});

test("without a person the plan stays pending, and a verdict given while Pi is closed counts", async (t) => {
  const { sandbox, files, parts, requestsOf } = await planStage(t, {
    main: [writePlan(), { error: "Out of credit" }],
    "worker-1": [finishStep],
    "worker-2": [finishStep],
  });
  assert.equal((await sandbox.cli(["plan", "approve"])).code, 3);
  const first = await sandbox.run(["-p", "--plan", "Greet people"]);
  assert.match(first.stderr, /^The plan awaits review.*\/approve` runs it.\n$/);
  assert.match(requestsOf("main")[0].history, /Greet people.*You are in plan mode/s);
  await sandbox.run(["-c", "-p", "I approve.\n/approve"]);
  assert.deepEqual([files.active.phase, files.active.approval], ["REVIEW_PENDING", "pending"]);

  const cwd = join(sandbox.write("src/a.txt", ""), "..");
  const status = await sandbox.cli(["plan", "status"], { cwd });
  assert.match(status.stdout, /Write the farewell.*Revision 1 awaits review/s);
  const approval = await sandbox.cli(["plan", "approve", "Be", "polite"], { cwd });
  assert.match(approval.stdout, /verdict is saved/);

  parts.main.push("Waiting.", walkthrough(), "Finished.");
  assert.equal((await sandbox.run(["-c", "-p", "Go on"])).stdout, "Finished.\n");
  assert.match(requestsOf("worker-1")[0].history, /Be polite/);
  const {
    phase,
    approval: said,
    done,
  } = JSON.parse((await sandbox.cli(["plan", "status", "--json"])).stdout);
  assert.deepEqual([phase, said, done], ["INERT", "approved", 2]);
  assert.equal((await sandbox.cli(["plan", "reject"])).code, 2);
});

test("what runs is the plan on disk at approval, and a broken one stays pending", async (t) => {
  const { sandbox, files, resultsOf, sees } = await planStage(t, {
    main: [
      writePlan("1. A (depends: 2)\n2. B (depends: 1)"),
      writePlan("1. A (agent: wizard)"),
      writePlan(),
      writePlan("1. Sneak"),
    ],
  });
  const pi = await planning(sandbox);
  await pi.prompt("Change it");
  const [cycle, role, , rewrite] = resultsOf("main");
  assert.match(cycle, /Steps 1, 2 depend on each other/);
  assert.match(role, /`wizard`. Use one of: scout, worker/);
  assert.match(rewrite, /cannot be rewritten/);
  assert.equal(files.read("plan.md"), PLAN);

  files.write("plan.md", "1. Wave (depends: 9)");
  files.write("status.json", { approval: "approved" });
  await until(() => files.active.reason);
  const { phase, approval, reason } = JSON.parse(files.read("status.json"));
  assert.deepEqual([phase, approval], ["REVIEW_PENDING", "pending"]);
  assert.match(reason, /step 9, which the plan does not have/);
  assert.match(await pi.command("/approve"), /still awaits review.*step 9/);
  files.write("plan.md", "1. Wave (agent: wizard)");
  for (const attempt of ["first", "second"]) {
    const { stdout, code } = await sandbox.cli(["plan", "approve"]);
    assert.deepEqual([stdout.includes("`wizard`"), code], [true, 1], attempt);
  }
  rmSync(files.root, { recursive: true });
  await pi.command("/plan status");
  assert.equal(files.read("plan.md"), PLAN);
  assert.match(await pi.command("/approve here are my notes"), /put a comma/);

  files.write("plan.md", "\ufeff# Greet\r\n\r\n1. Wave\r\n");
  assert.match((await sandbox.cli(["plan", "approve", "--here"])).stdout, /running: 0 of 1/);
  files.write("plan.md", "1. Too late");
  assert.match((await sees("main", "+1. Wave")).prompt, /Carry out the approved plan yourself/);
  assert.equal(files.read("tasks.md"), "# Tasks\n\n- [ ] 1. Wave\n");
});

test("a command and a file that approve together start the plan once, and a second plan starts clean", async (t) => {
  const { sandbox, files, llm } = await planStage(t, {
    main: [
      writePlan(),
      walkthrough("First."),
      "Done.",
      writePlan("1. Again"),
      walkthrough("Second."),
    ],
    "worker-1": [finishStep],
    "worker-2": [finishStep],
    "worker-3": [finishStep],
  });
  const pi = await planning(sandbox);
  files.write("status.json", { approval: "approved" });
  await pi.command("/approve");
  await files.reaches("INERT");
  await pi.idle();
  const first = files.active.planId;

  files.write("status.json", { approval: "approved" });
  await pi.prompt("/plan Once more");
  assert.deepEqual([files.active.approval, files.active.revision], ["pending", 1]);
  assert.ok(!existsSync(files.path("step-results")) && !existsSync(files.path("walkthrough.md")));
  assert.equal(files.read(`archive/${first}/walkthrough.md`), "First.\n");
  await pi.command("/approve");
  await files.reaches("INERT", { done: 1, total: 1 });
  assert.equal(llm.requests.filter(({ history }) => history.includes("Your task is")).length, 3);
});

test("/grill asks until /done, and /reject and /approve here run in the conversation", async (t) => {
  const { sandbox, files, requestsOf, resultsOf } = await planStage(t, {
    main: [
      writePlan(),
      "Which language?",
      "Formal?",
      writePlan(),
      writePlan(),
      updateTasks({ step: 1, status: "done" }, { step: 2, status: "failed" }),
      updateTasks({ step: 7, status: "done" }),
      { tool: "dispatch_status", input: {} },
      walkthrough(),
    ],
  });
  const pi = sandbox.rpc();
  assert.match(await pi.command("/approve"), /No plan is under way/);
  assert.match(await pi.command("/plan stop"), /No plan is under way/);
  assert.ok(!existsSync(files.root));
  await pi.command("/plan");
  assert.equal(files.active.phase, "RESEARCHING");
  assert.match(await pi.command("/approve"), /Not now/);
  await pi.prompt("/grill");
  assert.equal(files.active.phase, "PLAN_DRAFTING");
  await pi.prompt("French");
  assert.match(requestsOf("main").at(-1).prompt, /ask one question/);
  await pi.prompt("/done");
  await pi.prompt("/reject Too terse");
  await pi.prompt("/approve here, gently");

  assert.match(requestsOf("main").at(-1).history, /Too terse.*these notes.*gently/s);
  const results = resultsOf("main");
  assert.match(results[0], /interview is not over/);
  assert.match(results.at(-3), /no step 7/);
  assert.match(results.at(-2), /"done":1,"inFlight":0,"queued":0,"failed":1,"total":2/);
  assert.match(files.read("tasks.md"), /- \[-] 2\. Write the farewell \(FAILED\)/);
  assert.match(files.read("walkthrough.md"), /Steps not done\n\n- Step 2/);
  assert.deepEqual([files.active.phase, files.active.done], ["INERT", 1]);
});

test("a plan follows its session and its branch", async (t) => {
  const { sandbox, files } = await planStage(t, { main: ["Hello.", writePlan()] });
  const jump = sandbox.write(
    join(sandbox.root, "jump.ts"),
    `export default (pi) => pi.registerCommand("jump", { handler: (id, context) => context.navigateTree(id) });`,
  );
  const pi = sandbox.rpc(["-e", jump]);
  await pi.prompt("Hi");
  const before = (await pi.send("get_entries")).leafId;
  await pi.prompt("/plan Greet people");
  const after = (await pi.send("get_entries")).leafId;
  const { artifactDir } = files.active;

  await pi.command(`/jump ${before}`);
  assert.equal(files.active.phase, "INERT");
  await pi.command(`/jump ${after}`);
  assert.equal(JSON.parse(files.read("status.json")).approval, "pending");

  const second = await sandbox.run(["-c", "-p", "/approve"]);
  assert.match(second.stderr, /open in another Pi/);
  await pi.send("clone");
  await files.reaches("RESEARCHING");
  assert.notEqual(files.active.artifactDir, artifactDir);
});

test("sessions with no file do not share a plan", async (t) => {
  const { sandbox, files } = await planStage(t, { main: [writePlan()] });
  await planning(sandbox, ["--no-session"]);
  assert.equal(basename(files.active.artifactDir), "ad-hoc");
  await sandbox.rpc(["--no-session", "--plan"]).send("get_state");
  await files.reaches("RESEARCHING");
  assert.equal(basename(files.active.artifactDir), "ad-hoc-2");
});

test("a session that had a plan leaves no native handle behind", async (t) => {
  const { sandbox } = await planStage(t, {});
  const pi = sandbox.rpc(["-e", `${packageRoot}/__test__/harness/probe.ts`]);
  const countPlans = async () =>
    JSON.parse(await pi.command("/memory")).survivors.filter((name) => name === "NativePlan")
      .length;
  await pi.command("/plan");
  const before = await countPlans();
  await pi.send("new_session");
  await until(async () => (await countPlans()) === before - 1);
});

test("an approved plan runs even if Pi cannot write to its session", async (t) => {
  const { sandbox, files } = await planStage(t, {
    main: [writePlan("1. Write the greeting")],
    "worker-1": [finishStep],
  });
  const pi = await planning(sandbox);
  await blockSessionFile(pi);
  assert.match(await pi.command("/approve"), /EISDIR/);
  await files.reaches("EXECUTING", { done: 1 });
});
