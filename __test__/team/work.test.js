import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packageRoot } from "../harness/sandbox.js";
import {
  bash,
  chat,
  complete,
  HANG,
  onceSeen,
  REPORT,
  spawn,
  stage,
  task,
  taskIdIn,
  teammates,
} from "./support/team.js";

test("pi -p waits for a teammate, hears its result once, and exits", async (t) => {
  const { sandbox, requestsOf } = await stage(t, {
    main: [spawn("worker", "Make the file"), "Waiting.", ({ prompt }) => `Heard: ${prompt}`],
    "worker-1": [bash("echo made > made.txt"), complete, "All good."],
  });
  sandbox.write("AGENTS.md", "House rule seven.");
  const { stdout, stderr, code } = await sandbox.run(["-p", "Go"]);
  assert.deepEqual({ stderr, code }, { stderr: "", code: 0 });
  assert.match(
    stdout,
    /^Heard: \[worker-1] Completed .*checked it by running it.*\[worker-1] All good\.\n$/s,
  );
  assert.equal(sandbox.read("made.txt"), "made\n");
  assert.equal(requestsOf("main").length, 3);
  const [first] = requestsOf("worker-1");
  assert.match(first.history, /You make one change.*House rule seven.*Make the file/s);
  assert.doesNotMatch(first.history, /"Go"/);
});

test("a completed task wakes whoever it unblocks, who until then costs nothing", async (t) => {
  const order = [];
  const { sandbox, requestsOf } = await stage(t, {
    main: [
      spawn("scout", "Look"),
      ({ history }) =>
        spawn("worker", "Build", { blockedBy: [history.match(/the task (\w+)/)[1]] }),
    ],
    "scout-1": [
      (request) => task("get", { id: taskIdIn(request) }),
      teammates("online"),
      (request) => order.push("scout") && complete(request),
    ],
    "worker-1": [(request) => order.push("worker") && complete(request)],
  });
  await sandbox.run(["-p", "Go"]);
  assert.deepEqual(order, ["scout", "worker"]);
  assert.match(
    requestsOf("worker-1").at(-1).history,
    /Build.*The report of .* is in .*\[completed]/s,
  );
  assert.deepEqual(requestsOf("scout-1")[0].tools.toSorted(), [
    "find",
    "grep",
    "ls",
    "read",
    "task",
    "teammates",
    "todo",
  ]);
});

test("of racing claims one wins, and the others learn the owner", async (t) => {
  const start = Promise.withResolvers();
  const names = ["worker-1", "worker-2", "worker-3", "worker-4"];
  let arrived = 0;
  const claim = async () => {
    if (++arrived === names.length) {
      start.resolve();
    }
    await start.promise;
    return task("start", { id: "Prize" });
  };
  const { sandbox, resultsOf } = await stage(
    t,
    {
      main: [
        task("instantiate", { name: "Prize", description: "One of you" }),
        ...names.map(() => spawn("worker", "Claim it")),
      ],
      ...Object.fromEntries(names.map((name) => [name, [claim]])),
    },
    { teammate: { maxNudges: 0 } },
  );
  await sandbox.run(["-p", "Go"]);
  const winners = names.filter((name) => resultsOf(name)[0].includes("[in-progress]"));
  assert.equal(winners.length, 1);
  for (const loser of names.filter((name) => name !== winners[0])) {
    assert.ok(resultsOf(loser)[0].endsWith(`Its owner is ${winners[0]}.`), resultsOf(loser)[0]);
  }
});

test("with no task in progress a teammate can read, and change nothing", async (t) => {
  const { sandbox, resultsOf } = await stage(t, {
    main: [spawn("worker", "Work")],
    "worker-1": [
      complete,
      bash("touch late"),
      { tool: "backlog", input: { action: "instantiate", title: "Late" } },
      { tool: "backlog", input: { action: "list" } },
      { tool: "read", input: { path: "notes" } },
    ],
  });
  sandbox.write("notes", "Readable");
  await sandbox.run(["-p", "Go"]);
  const [, shell, write, list, read] = resultsOf("worker-1");
  assert.match(shell, /no task in progress/);
  assert.match(write, /no task in progress/);
  assert.deepEqual([list, read], ["No backlog items found.", "Readable"]);
  assert.ok(!existsSync(join(sandbox.project, "late")));
});

test("a report goes where it was asked for, and replaces nothing unasked", async (t) => {
  const finish = (input) => (request) =>
    task("complete", { id: taskIdIn(request), report: REPORT, artifactName: "notes.md", ...input });
  const { sandbox, resultsOf } = await stage(t, {
    main: [
      spawn("worker", "Work", { outputDirectory: "out", squad: "Red" }),
      onceSeen("Completed", task("squad-status", { squad: "red" })),
    ],
    "worker-1": [
      (request) => task("setup", { id: taskIdIn(request), updates: { name: "Renamed" } }),
      finish(),
      finish({ overwrite: true }),
    ],
  });
  sandbox.write("out/notes.md", "Mine");
  await sandbox.run(["-p", "Go"]);
  assert.match(
    resultsOf("worker-1").join("\n"),
    /\[in-progress] Renamed.*\n.*exists.*\n.*\[completed]/,
  );
  assert.equal(sandbox.read("out/notes.md"), REPORT);
  assert.match(resultsOf("main").at(-1), /"total":1,"completed":1.*"100%"/);
});

test("a child asks its waiting parent, and two siblings ask each other, without deadlock", async (t) => {
  const bothStarted = Promise.withResolvers();
  const { sandbox, resultsOf } = await stage(t, {
    main: [
      spawn("worker", "One"),
      spawn("worker", "Two"),
      () => bothStarted.resolve() ?? "Waiting.",
    ],
    "worker-1": [
      () => bothStarted.promise.then(() => chat("worker-2", "Yours?")),
      complete,
      "Mine is one.",
    ],
    "worker-2": [
      () => bothStarted.promise.then(() => chat("worker-1", "And yours?")),
      complete,
      "Mine is two.",
    ],
  });
  await sandbox.run(["-p", "Go"]);
  assert.match(resultsOf("worker-1")[0], /^\[worker-2 asks] And yours\?/);
  assert.match(resultsOf("worker-2")[0], /^\[worker-1 asks] Yours\?/);

  const asked = await stage(t, {
    main: [
      spawn("worker", "Work"),
      chat("worker-1", "How far are you?"),
      chat("worker-1", "Use blue."),
    ],
    "worker-1": [
      onceSeen("How far", chat("parent", "Which colour?"), teammates("online")),
      complete,
      "It is blue.",
    ],
  });
  await asked.sandbox.run(["-p", "Go"]);
  assert.match(asked.resultsOf("main")[1], /^\[worker-1 asks] Which colour\?/);
  assert.equal(asked.resultsOf("main")[2], "[worker-1] It is blue.");
});

test("a chat that gets no answer in time says so, and the answer still arrives", async (t) => {
  const late = Promise.withResolvers();
  const { sandbox, resultsOf, requestsOf } = await stage(
    t,
    {
      main: [
        spawn("worker", "Work"),
        chat("worker-1", "Well?"),
        () => late.resolve() ?? "Waiting.",
      ],
      "worker-1": [(request) => late.promise.then(() => complete(request)), "Here at last."],
    },
    { teammate: { chatTimeoutMs: 50 } },
  );
  await sandbox.run(["-p", "Go"]);
  assert.match(resultsOf("main")[1], /has not answered yet/);
  assert.equal(requestsOf("main").at(-1).history.split("Here at last.").length, 2);
});

test("the deepest teammate reports upward and writes to anyone, but starts no one", async (t) => {
  const { sandbox, resultsOf, requestsOf } = await stage(t, {
    main: [spawn("worker", "Lead")],
    "worker-1": [
      spawn("planner", "Not allowed"),
      spawn("scout", "Look"),
      "Waiting.",
      complete,
      "Led.",
    ],
    "scout-1": [
      spawn("scout", "Deeper"),
      teammates("send-inbox", { teammateId: "main", message: "From below" }),
      complete,
      "Found it.",
    ],
  });
  await sandbox.run(["-p", "Go"]);
  assert.match(
    resultsOf("worker-1")[0],
    /not a role that you can start. Use one of: scout, worker, reviewer/,
  );
  assert.match(resultsOf("scout-1")[0], /2 levels deep at most/);
  assert.match(requestsOf("worker-1").at(-1).history, /Found it\./);
  assert.match(requestsOf("main").at(-1).history, /\[scout-1] From below.*\[worker-1] Led\./s);
});

test("a message to someone who is gone fails, and an unread one comes back", async (t) => {
  const { sandbox, resultsOf, requestsOf } = await stage(t, {
    main: [
      spawn("worker", "Work"),
      teammates("send-inbox", { teammateId: "worker-1", message: "Later, please" }),
      teammates("dismiss", { teammateId: "worker-1", reason: "Enough" }),
      teammates("dismiss", { teammateId: "worker-1", reason: "Enough", force: true }),
      chat("worker-1", "Hello?"),
      teammates("read-inbox"),
      spawn("worker", "Again"),
    ],
    "worker-1": [HANG],
    "worker-2": [complete],
  });
  await sandbox.run(["-p", "Go"]);
  const [, , refused, dismissed, failed, inbox, again] = resultsOf("main");
  assert.match(refused, /still open.*Set `force`/);
  assert.equal(dismissed, "Dismissed worker-1.");
  assert.match(failed, /not on the team, or has been dismissed/);
  assert.match(inbox, /dismissed before reading this: Later, please/);
  assert.match(again, /^Started worker-2/);
  assert.equal(requestsOf("main").at(-1).history.split("Later, please").length, 3);
});

test("all our tools together add at most 6,500 bytes to a request", async (t) => {
  const { sandbox, llm } = await stage(t, {});
  await sandbox.run(["-p", "Hello"]);
  sandbox.configure({ packages: [] });
  await sandbox.run(["-p", "Hello"]);
  const [ours, bare] = llm.requests.map(({ body }) => Buffer.byteLength(JSON.stringify(body)));
  assert.ok(ours - bare <= 6500, `${ours - bare} bytes`);
});

test("teammates that are freed together all start, through the SDK alone too, and none goes unheard", async (t) => {
  const after = (role) => spawn(role, "Check", { blockedBy: ["Gate"] });
  const { sandbox, requestsOf } = await stage(t, {
    main: [
      task("instantiate", { name: "Gate" }),
      after("reviewer"),
      after("scout"),
      task("complete", { id: "Gate", report: REPORT, force: true }),
    ],
    "reviewer-1": ["A verdict, and no call.", { error: "Down" }],
    "scout-1": [complete],
  });
  sandbox.configure({ packages: [] });
  const sdk = JSON.stringify(join(packageRoot, "js/sdk/index.ts"));
  const source = `import * as sdk from ${sdk};
    export default (pi) => sdk.applyFeatures(pi, [sdk.TaskFeature, sdk.TeammateFeature]);`;
  await sandbox.run(["-p", "-e", sandbox.write("own.ts", source), "Go"]);
  const { history } = requestsOf("main").at(-1);
  assert.match(history, /\[scout-1] Completed/);
  assert.match(history, /\[reviewer-1] Failed: .*Earlier it said: A verdict/s);
});

test("a dismissal keeps every task that a kept task waits for", async (t) => {
  const made = Promise.withResolvers();
  const deploy = task("instantiate", { name: "Deploy", owner: "worker-1", blockedBy: ["Migrate"] });
  const { sandbox, resultsOf } = await stage(t, {
    main: [
      spawn("worker", "Work"),
      () => made.promise.then(() => deploy),
      teammates("dismiss", { teammateId: "worker-1", force: true }),
      task("start", { id: "Deploy" }),
    ],
    "worker-1": [task("instantiate", { name: "Migrate" }), () => made.resolve() ?? HANG],
  });
  await sandbox.run(["-p", "Go"]);
  assert.match(resultsOf("main").at(-1), /is blocked by \w+ "Migrate"/);
});
