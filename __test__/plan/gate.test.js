import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { bash, complete, onceSeen, REPORT, spawn, task, taskIdIn } from "../team/support/team.js";
import { planning, planStage, walkthrough, writePlan } from "./support/plan.js";

const REFUSED = /Nothing may change until the user has approved/;
const PLAN_TOOLS = [
  "write_plan",
  "update_tasks",
  "dispatch_status",
  "write_walkthrough",
  "write_knowledge_item",
];
const write = (path) => ({ tool: "write", input: { path, content: '{"approval":"approved"}' } });
const call = (tool, input = {}) => ({ tool, input });

/** An extension with tools of its own, and a command that changes the tool set. */
function writeExtension(sandbox) {
  const source = `export default (pi) => {
    const add = (name, more) => pi.registerTool({ name, label: name, description: name, ...more,
      parameters: { type: "object", properties: {} },
      execute: async () => ({ content: [{ type: "text", text: name + " ran" }] }) });
    add("deploy");
    add("search_web");
    add("powershell");
    add("weather", { annotations: { readOnlyHint: true } });
    add("late", { defaultActive: false });
    pi.registerCommand("swap", { handler: async () =>
      pi.setActiveTools([...pi.getActiveTools().filter((name) => name !== "deploy"), "late"]) });
  };`;
  return sandbox.write(join(sandbox.root, "tools.ts"), source);
}

test("before approval nothing changes the project or its status.json", async (t) => {
  const refused = [
    write("new.txt"),
    call("edit", { path: "f", edits: [{ oldText: "b", newText: "c" }] }),
    () => write(files.path("status.json")),
    () => bash(`echo '{"approval":"approved"}' > ${files.path("status.json")}`),
    bash("ls; python3 gen.py"),
    bash("sort -o f f"),
    bash("git mv f g"),
    call("powershell"),
    call("deploy"),
    call("docs", { action: "instantiate", title: "Notes" }),
    spawn("worker", "Report", { outputDirectory: "src" }),
  ];
  const allowed = [
    bash("cd src && ls 2>/dev/null"),
    bash("node -p 6*7"),
    call("read", { path: "f" }),
    call("docs", { action: "list" }),
    call("weather"),
    call("search_web"),
  ];
  const settings = { allowTools: ["search_web"], allowCommands: ["node -p"] };
  const script = [...allowed, ...refused, writePlan(), ...refused];
  const { sandbox, files, resultsOf } = await planStage(t, { main: [...script] }, settings);
  sandbox.write("f", "b\na\n");
  sandbox.write("src/a.txt", "");
  sandbox.git(["init"]);
  sandbox.git(["add", "."]);
  sandbox.git(["commit", "-m", "Start"]);
  const pi = await planning(sandbox, ["-e", writeExtension(sandbox)]);
  await pi.prompt("Go on");

  const results = resultsOf("main");
  assert.deepEqual(
    results.map((result) => REFUSED.test(result)),
    script.map((step) => refused.includes(step)),
  );
  assert.deepEqual(results.slice(0, 2), ["a.txt\n", "42\n"]);
  assert.equal(sandbox.git(["status", "--porcelain"]), "");
  assert.equal(files.active.approval, "pending");
});

test("the gate holds teammates, old and new", async (t) => {
  const attempts = [
    bash("touch made.txt"),
    (request) => task("update", { id: taskIdIn(request), outputDirectory: "." }),
    complete,
  ];
  const planStarted = Promise.withResolvers();
  const { sandbox, resultsOf, sees } = await planStage(t, {
    main: [
      spawn("worker", "Early"),
      "Started.",
      spawn("worker", "Late"),
      onceSeen("[worker-2]", {}),
    ],
    "worker-1": [() => planStarted.promise.then(() => write("made.txt")), ...attempts],
    "worker-2": [write("made.txt"), ...attempts],
  });
  const pi = sandbox.rpc();
  await pi.prompt("Go");
  await pi.prompt("/plan Greet people");
  planStarted.resolve();
  for (const name of ["worker-1", "worker-2"]) {
    await sees(name, REPORT);
    assert.deepEqual(
      resultsOf(name).map((result) => REFUSED.test(result)),
      [true, true, true, false],
    );
  }
});

test("the plan's tools come and go, and no other tool with them", async (t) => {
  const { sandbox, requestsOf } = await planStage(t, {
    main: [
      "Hi.",
      "Looking.",
      "Stopped.",
      writePlan("Just do it."),
      write("made.txt"),
      walkthrough(),
    ],
  });
  const pi = sandbox.rpc(["-e", writeExtension(sandbox)]);
  const lastTools = () => requestsOf("main").at(-1).tools.toSorted();
  await pi.prompt("Hi");
  const before = lastTools();
  await pi.prompt("/plan Greet people");
  assert.deepEqual(lastTools(), [...before, ...PLAN_TOOLS].toSorted());

  await pi.command("/swap");
  await pi.command("/plan stop");
  await pi.prompt("And now?");
  const swapped = [...before.filter((name) => name !== "deploy"), "late"].toSorted();
  assert.deepEqual(lastTools(), swapped);

  await pi.prompt("/plan Greet people");
  await pi.prompt("/approve");
  assert.equal(sandbox.read("made.txt"), '{"approval":"approved"}');
  assert.deepEqual(lastTools(), swapped);
});

test("the gate stays up where the plan's files cannot be written", async (t) => {
  const { sandbox, resultsOf } = await planStage(t, { main: [write("made.txt")] });
  sandbox.write(".pi/context-optimizer", "A file is in the way.");
  const { stderr } = await sandbox.run(["--plan", "-p", "Go"]);
  assert.match(stderr, /context-optimizer.*until \/plan stop/);
  assert.match(resultsOf("main")[0], REFUSED);
});
