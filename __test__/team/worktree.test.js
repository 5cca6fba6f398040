import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DocsRepository } from "pi-bosun";
import { until } from "../harness/wait.js";
import { finishStep, planning, planStage, writePlan } from "../plan/support/plan.js";
import {
  bash,
  complete,
  HANG,
  onceSeen,
  REPORT,
  spawn,
  stage,
  task,
  teammates,
} from "./support/team.js";

const ISOLATED = { isolation: "worktree" };
const write = (path, content) => ({ tool: "write", input: { path, content } });

/** Makes the project a repository with one commit, and uncommitted work on top. */
function startWork(sandbox) {
  sandbox.write("shared.txt", "committed\n");
  sandbox.write(".gitignore", ".env\n");
  sandbox.git(["init"]);
  sandbox.git(["add", "."]);
  sandbox.git(["commit", "-m", "Start"]);
  sandbox.write("shared.txt", "staged\n");
  sandbox.git(["add", "shared.txt"]);
  sandbox.write("shared.txt", "unstaged\n");
  sandbox.write(".env", "KEY=1\n");
}

const branchesOf = (sandbox) =>
  sandbox.git(["branch", "--list", "bosun/*"]).match(/bosun\S+/g) ?? [];
const worktreesOf = (sandbox) => readdirSync(join(sandbox.home, ".pi/worktrees"));

test("an isolated teammate starts from the user's files, shares the docs, and its work comes back", async (t) => {
  const { sandbox, resultsOf } = await stage(
    t,
    {
      main: [spawn("builder", "Build")],
      "builder-1": [
        bash("cat shared.txt .env"),
        () => write(join(sandbox.project, "made.txt"), "astray"),
        bash("git stash pop"),
        write(".env", "KEY=2"),
        write("made.txt", "made"),
        { tool: "docs", input: { action: "instantiate", title: "From the worktree" } },
        async () => {
          seen = [existsSync(join(sandbox.project, "made.txt")), (await docs.all()).length];
          return spawn("scout", "Check");
        },
        onceSeen("[scout-1]", { text: "Good." }),
        complete,
      ],
      "scout-1": [{ tool: "read", input: { path: "made.txt" } }, complete],
    },
    { worktreeSetup: 'cp "$PI_BOSUN_ORIGIN/.env" .' },
  );
  let seen;
  const docs = new DocsRepository({ cwd: sandbox.project });
  const role = "description: Builds\nisolation: Worktree\nspawnableTeammates: scout";
  sandbox.write(".pi/teammates/builder.md", `---\n${role}\n---\nBuild.`);
  startWork(sandbox);
  const { stderr } = await sandbox.run(["--approve", "-p", "Go"]);

  assert.equal(stderr, "");
  assert.equal(resultsOf("builder-1")[0], "unstaged\nKEY=1\n");
  assert.match(resultsOf("builder-1")[1], /worktree of your own. Change .*worktrees.*made.txt/);
  assert.match(
    resultsOf("builder-1").slice(2, 4).join(),
    /stash is the user's.*Git ignores that file/,
  );
  assert.deepEqual(worktreesOf(sandbox), []);
  assert.deepEqual([seen, resultsOf("scout-1")[0]], [[false, 1], "made"]);
  assert.equal(sandbox.read("made.txt"), "made");
  assert.equal(
    sandbox.git(["status", "--porcelain"]),
    "MM shared.txt\n?? .pi/docs/\n?? made.txt\n",
  );
});

test("on a conflict the user's files stay, and the branch with the work is reported", async (t) => {
  const { sandbox, sees, parts } = await stage(t, {
    main: [spawn("worker", "Edit", ISOLATED)],
    "worker-1": [
      bash("echo teammate > shared.txt; echo more > other.txt"),
      (request) => sandbox.write("shared.txt", "user\n") && complete(request),
    ],
  });
  startWork(sandbox);
  const pi = sandbox.rpc();
  await pi.prompt("Go");
  const { history } = await sees("main", "conflicts in shared.txt");
  const [branch] = branchesOf(sandbox);
  assert.match(history, new RegExp(`Paused .*on the branch ${branch}.*checked it by running it`));
  assert.deepEqual(
    [sandbox.read("shared.txt"), existsSync(join(sandbox.project, "other.txt"))],
    ["user\n", false],
  );

  await pi.idle();
  const forced = { id: "worker-1: Edit", report: REPORT, force: true };
  parts.main.push(task("complete", forced), teammates("dismiss", { teammateId: "worker-1" }));
  await pi.prompt("Let it go");
  await until(() =>
    pi.notifications().some((text) => text.includes(`kept on the branch ${branch}`)),
  );
  assert.equal(sandbox.git(["show", `${branch}:other.txt`]), "more\n");
  assert.deepEqual(worktreesOf(sandbox), []);
});

test("unfinished work outlasts Pi, and a worktree with none is cleared away", async (t) => {
  const { sandbox, requestsOf, parts } = await stage(t, {
    main: [spawn("worker", "Edit", ISOLATED), spawn("scout", "Look", ISOLATED)],
    "worker-1": [write("made.txt", "made"), HANG],
    "scout-1": [complete],
  });
  startWork(sandbox);
  const pi = sandbox.rpc();
  await pi.prompt("Go");
  await until(() => requestsOf("worker-1").length === 2 && requestsOf("scout-1").length === 2);
  await pi.quit();
  assert.match(pi.notifications().join(), /not applied is in .*worker-1/);
  assert.match(worktreesOf(sandbox).join(), /^worker-1-\w+$/);

  parts["worker-1"].push(complete);
  await sandbox.run(["-c", "-p", "Go on"]);
  assert.equal(sandbox.read("made.txt"), "made");
  assert.deepEqual([worktreesOf(sandbox), branchesOf(sandbox)], [[], []]);
});

test("a missing repository and a failed set-up are named", async (t) => {
  const { sandbox, resultsOf, sees } = await stage(
    t,
    { main: [spawn("worker", "Edit", ISOLATED), "No.", spawn("worker", "Edit", ISOLATED)] },
    { worktreeSetup: "echo no network >&2; false" },
  );
  const pi = sandbox.rpc();
  await pi.prompt("Go");
  assert.match(resultsOf("main")[0], /No worktree can be made.*not a git repository/);
  startWork(sandbox);
  await pi.prompt("Again");
  assert.match((await sees("main", "Failed")).history, /worktreeSetup failed.*no network/);
});

test("with isolation a plan's writing steps run side by side, and one that conflicts is not done", async (t) => {
  const allThere = Promise.withResolvers();
  let arrived = 0;
  const together = (reply) => () => {
    if (++arrived === 3) {
      allThere.resolve();
    }
    return allThere.promise.then(() => reply);
  };
  const afterFirst = (request) =>
    until(() => files.active.done > 1).then(() => finishStep(request));
  const { sandbox, files, sees } = await planStage(
    t,
    {
      main: [writePlan("1. A\n2. B\n3. C\n4. D (depends: 1, 2)")],
      "worker-1": [together(write("a", "A")), finishStep],
      "worker-2": [together(write("b", "B")), finishStep],
      "worker-3": [together(write("a", "C")), afterFirst],
      "worker-4": [bash("cat a b > both"), finishStep],
    },
    ISOLATED,
  );
  startWork(sandbox);
  await (await planning(sandbox)).command("/approve");
  const { history } = await sees("main", "3 of the plan's 4 steps");
  assert.match(
    history,
    /Step 3: C\\nFailed: The work is on the branch bosun\/worker-3.*conflicts in a/,
  );
  assert.equal(sandbox.read("both"), "AB");
  assert.ok(!existsSync(files.path("step-results/step-3.md")));
  assert.match(branchesOf(sandbox).join(), /^bosun\/worker-3-\w+$/);
});

test("finished work waits while a plan awaits approval", async (t) => {
  const planStarted = Promise.withResolvers();
  const { sandbox, sees, requestsOf } = await stage(t, {
    main: [spawn("worker", "Edit", ISOLATED)],
    "worker-1": [
      write("made.txt", "made"),
      (request) => planStarted.promise.then(() => complete(request)),
    ],
  });
  startWork(sandbox);
  const pi = sandbox.rpc();
  await pi.prompt("Go");
  await until(() => requestsOf("worker-1").length === 2);
  await pi.command("/plan");
  planStarted.resolve();
  await sees("main", "as a plan awaits approval");
  assert.ok(!existsSync(join(sandbox.project, "made.txt")));
});
