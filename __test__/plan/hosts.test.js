import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { PlanHost, PlanWorkflow, parsePlan } from "pi-bosun";
import { Sandbox } from "../harness/sandbox.js";
import { until } from "../harness/wait.js";
import { PLAN, planning, planStage, walkthrough, writePlan } from "./support/plan.js";
import { raceVerdicts } from "./support/race.js";

/** A host's `/rpc` endpoint. One that is `stuck` never answers. */
async function serveBridge(sandbox, { stuck = false } = {}) {
  const calls = [];
  const server = createServer(async (request, response) => {
    calls.push({ url: request.url, headers: request.headers, ...(await json(request)) });
    if (!stuck) {
      response.end("{}");
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  sandbox.onClose(() => server.close().closeAllConnections());
  return { calls, url: `http://127.0.0.1:${server.address().port}` };
}

/** Puts a `code` on the PATH that notes what it opens. */
function installCode(sandbox) {
  const log = join(sandbox.root, "opened");
  const program = sandbox.write(join(sandbox.root, "bin/code"), `#!/bin/sh\necho "$1" >> ${log}\n`);
  chmodSync(program, 0o755);
  sandbox.env.PATH = dirname(program) + delimiter + sandbox.env.PATH;
  return () => (existsSync(log) ? sandbox.read(log) : "");
}

for (const [prefix, header] of [
  ["PI_CO_BRIDGE", "x-pi-bridge-authorization"],
  ["PI_VSCODE_BRIDGE", "x-pi-vscode-authorization"],
]) {
  test(`a host that sets ${prefix}_URL hears of each phase and file`, async (t) => {
    const { sandbox, files } = await planStage(t, { main: [writePlan(), walkthrough()] });
    const opened = installCode(sandbox);
    const { calls, url } = await serveBridge(sandbox);
    const env = {
      [`${prefix}_URL`]: `${url}/`,
      [`${prefix}_TOKEN`]: "secret",
      TERM_PROGRAM: "vscode",
    };
    await (await planning(sandbox, [], { env })).prompt("/approve here");
    await until(() => calls.length === 7);

    assert.ok(calls.every((call) => call.url === "/rpc" && call.headers[header] === "secret"));
    const paramsOf = (name) =>
      calls.filter(({ method }) => method === name).map(({ params }) => params);
    assert.deepEqual(paramsOf("setPlanStatus"), [
      { state: "RESEARCHING", approval: "none", done: 0, total: 0 },
      { state: "REVIEW_PENDING", approval: "pending", done: 0, total: 0 },
      { state: "EXECUTING", approval: "approved", done: 0, total: 2 },
      { state: "INERT", approval: "approved", done: 0, total: 2 },
    ]);
    assert.deepEqual(paramsOf("openFile"), [
      { filePath: files.path("plan.md"), preview: true },
      { filePath: files.path("tasks.md"), preview: false },
      { filePath: files.path("walkthrough.md"), preview: false },
    ]);
    assert.equal(opened(), "");
  });
}

test("a bridge that never answers holds nothing up, and `code` opens the plan in its place", async (t) => {
  const { sandbox, files } = await planStage(t, { main: [writePlan(), walkthrough()] });
  const opened = installCode(sandbox);
  const { calls, url } = await serveBridge(sandbox, { stuck: true });
  const env = { PI_CO_BRIDGE_URL: url, PI_CO_BRIDGE_TOKEN: "secret", TERM_PROGRAM: "vscode" };
  const pi = await planning(sandbox, [], { env });
  await pi.prompt("/approve here");
  assert.equal(files.active.phase, "INERT");
  assert.ok(calls.length < 7);
  await until(() => opened().startsWith(files.path("plan.md")));
  assert.deepEqual(pi.notifications(), []);
});

test("the API runs a plan with no Pi, from both sides", async (t) => {
  const sandbox = new Sandbox(t);
  const cwd = sandbox.project;
  const messages = [];
  const phases = [];
  const workflow = new PlanWorkflow({
    cwd,
    env: {},
    onMessage: (message) => messages.push(message),
  });
  const host = new PlanHost({ cwd });
  sandbox.onClose(() => workflow.close());
  sandbox.onClose(host.watch(({ phase }) => phases.push(phase)));
  assert.equal(await host.active(), undefined);

  await workflow.begin("Greet people");
  assert.match(await workflow.guidance("Greet people"), /plan mode/);
  assert.match(await workflow.objection("bash", { command: "make" }), /`make` is not known/);
  await assert.rejects(host.approve(), { kind: "invalid_input" });
  await assert.rejects(workflow.callTool("write_plan", {}), /missing field `content`/);
  await workflow.callTool("write_plan", { content: PLAN });
  await until(() => phases.includes("REVIEW_PENDING"));
  assert.equal((await host.active()).plan, PLAN);

  await assert.rejects(host.approve({ revision: 2 }), /revision 1 of the plan/);
  await assert.rejects(workflow.callTool("dispatch_status", {}, AbortSignal.abort()), {
    kind: "cancelled",
  });
  await host.approve({ ...(await host.active()), notes: "Be brief" });
  await until(() => messages.length > 0);
  assert.match(messages[0].text, /Be brief/);
  assert.deepEqual([workflow.state.phase, workflow.state.total], ["EXECUTING", 2]);
  assert.equal(await workflow.objection("bash", { command: "make" }), undefined);
  await workflow.close();
  await assert.rejects(workflow.stop(), { kind: "closed" });

  assert.equal(PlanWorkflow.tools.length, 5);
  assert.deepEqual(parsePlan(PLAN)[1].dependsOn, [1]);
  assert.throws(() => parsePlan("1. A (depends: 1)"), { kind: "invalid_input" });
});

test("verdicts that race our own writes are neither lost nor applied twice", async (t) => {
  const expected = Array.from({ length: 60 }, (_, index) => index + 1);
  assert.deepEqual(await raceVerdicts(new Sandbox(t), expected.length), expected);
});

test("a bad setting is named, and an untrusted project's check is not run", async (t) => {
  const { sandbox, files } = await planStage(
    t,
    { main: [writePlan("Do it."), walkthrough()] },
    { maxParallel: 0 },
  );
  sandbox.write(".pi/settings.json", { bosun: { plan: { check: "touch ran; false" } } });
  const pi = await planning(sandbox, ["--no-approve"]);
  await pi.prompt("/approve");
  assert.equal(pi.notifications().length, 1);
  assert.match(
    pi.notifications()[0],
    /settings.json: bosun.plan.maxParallel must be a whole number/,
  );
  assert.equal(files.active.phase, "INERT");
});

test("settings that reach a project after Pi has started are not trusted unasked", async (t) => {
  const { sandbox, files } = await planStage(t, { main: [writePlan("Do it."), walkthrough()] });
  const pi = sandbox.rpc();
  await pi.send("get_state");
  sandbox.write(".pi/settings.json", { bosun: { plan: { check: "false" } } });
  await pi.prompt("/plan Greet people");
  await pi.prompt("/approve");
  assert.equal(files.active.phase, "INERT");
});

test("a goal waits for a slow extension, and for a compaction", async (t) => {
  const isCompacting = Promise.withResolvers();
  const compacted = Promise.withResolvers();
  const compaction = () => isCompacting.resolve() ?? compacted.promise;
  const { sandbox, sees } = await planStage(t, { main: ["Looking.", "Hello.", compaction] });
  const slow = `export default (pi) => pi.on("input", () => new Promise((done) => setTimeout(done, 50)));`;
  const extension = sandbox.write(join(sandbox.root, "slow.ts"), slow);
  assert.equal((await sandbox.run(["-e", extension, "-p", "/plan Greet"])).stdout, "Looking.\n");

  sandbox.configure({ compaction: { keepRecentTokens: 1 } });
  const pi = sandbox.rpc();
  await pi.prompt("Hello");
  const done = pi.send("compact");
  await isCompacting.promise;
  await pi.command("/plan Wave at people");
  compacted.resolve("A summary.");
  await done;
  await sees("main", "Wave at people");
});
