import assert from "node:assert/strict";
import { test } from "node:test";
import { BacklogRepository } from "pi-bosun";
import { Sandbox } from "../harness/sandbox.js";
import { obeyPrompt } from "../harness/scripted-llm.js";
import { until } from "../harness/wait.js";
import { PLAN, planning, planStage, updateTasks, walkthrough } from "../plan/support/plan.js";
import { REPORT } from "./support/team.js";

async function addItem(sandbox) {
  const backlog = new BacklogRepository({ cwd: sandbox.project });
  const { code } = await backlog.add({ title: "Greet people", body: "Be kind." });
  const item = () => backlog.getOneByIdOrFail(code);
  return { code, item, status: async () => (await item()).status };
}

test("a backlog item follows the tasks that name it, once no plan awaits approval", async (t) => {
  const sandbox = new Sandbox(t);
  await sandbox.scriptModel((request) =>
    request.hasToolResult
      ? { text: "Done." }
      : obeyPrompt({
          prompt: request.body.messages.findLast(({ content }) =>
            content?.[0]?.text?.startsWith("{"),
          ).content[0].text,
        }),
  );
  const { code, status } = await addItem(sandbox);
  const listener = sandbox.writeFeature(`initialize() {
    this.pipa.events.on("backlog_updated", (item) => this.pipa.context.ui.notify(item.status));
  }`);
  const pi = sandbox.rpc(["-e", listener]);
  const after = async (action, input) => {
    const { text, isError } = await pi.callTool("task", { action, ...input });
    return isError ? text : status();
  };

  assert.match(await after("instantiate", { name: "Lost", backlog: "nothing" }), /nothing/);
  assert.equal(await after("instantiate", { name: "One", backlog: code }), "triage");
  assert.equal(await after("start", { id: "One" }), "in_progress");
  assert.equal(await after("pause", { id: "One", reason: "Lunch" }), "blocked");
  assert.equal(await after("remove", { id: "One" }), "triage");
  await after("instantiate", { name: "Two", backlog: code, status: "in-progress" });
  await after("instantiate", { name: "Three", backlog: code, status: "in-progress" });
  assert.equal(await after("complete", { id: "Two", report: REPORT }), "in_progress");
  assert.deepEqual(pi.notifications(), ["in_progress", "blocked", "triage", "in_progress"]);

  assert.equal(await after("remove", { id: "Three", force: true }), "triage");
  await after("instantiate", { name: "Three", backlog: code, status: "in-progress" });
  await pi.command("/plan");
  assert.equal(await after("complete", { id: "Three", report: REPORT }), "in_progress");
  await pi.command("/plan stop");
  await until(async () => (await status()) === "done");
});

test("a backlog item follows its plan, and links to the walkthrough", async (t) => {
  const { sandbox, parts, resultsOf } = await planStage(t, { main: [] });
  const { code, item, status } = await addItem(sandbox);
  const writePlan = (backlog) => ({ tool: "write_plan", input: { content: PLAN, backlog } });
  const finish = (second) => [
    updateTasks({ step: 1, status: "done" }, { step: 2, status: second }),
    walkthrough(`The second step is ${second}.`),
  ];
  parts.main.push(writePlan("nothing"), writePlan(code));
  const pi = await planning(sandbox);
  assert.match(resultsOf("main")[0], /nothing/);
  assert.equal(await status(), "triage");
  await pi.prompt("/approve here");
  assert.equal(await status(), "in_progress");
  await pi.command("/plan stop");
  assert.equal(await status(), "triage");

  for (const [second, expected] of [
    ["failed", "blocked"],
    ["done", "done"],
  ]) {
    parts.main.push(writePlan(code), ...finish(second));
    await pi.prompt("/plan Again");
    await pi.prompt("/approve here");
    const { status, body } = await item();
    assert.equal(status, expected);
    const link = body.match(/^Be kind\..*\[Walkthrough]\(<(.*)>\)$/s)[1];
    assert.match(
      sandbox.read(link),
      new RegExp(`Walkthrough: Greet people.*step is ${second}`, "s"),
    );
  }
});
