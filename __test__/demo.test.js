import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openShop, PLAN, WALKTHROUGH } from "../demo/scenario.js";
import { Broker, startPi, untilListed } from "./broker/support/broker.js";
import { packageRoot, Sandbox } from "./harness/sandbox.js";

test("the demo runs, and says what is scripted", async (t) => {
  const { stdout, stderr, code } = await new Sandbox(t).runNode([join(packageRoot, "demo/run.js")]);
  assert.deepEqual({ stderr, code }, { stderr: "", code: 0 });
  assert.match(
    stdout,
    /Only the LLM is scripted.*worker-1 \[running].*codex-1 \[running].*item is done/s,
  );
});

test("the official MCP client leads the same flow through the broker", async (t) => {
  const { sandbox, files, code, item, testsPass, requestsOf } = await openShop(t);
  const [broker, pi] = await Promise.all([Broker.start(sandbox), startPi(sandbox, ["--approve"])]);
  await pi.command("/plan Take the next item of the backlog");
  await untilListed(broker, pi, "ready");
  const chat = broker.chat("lead");
  const call = (name, args) => chat("call", { calls: [{ name, arguments: args }] });

  const { first, inputs } = await chat("init");
  assert.ok(first.tools.some(({ name }) => name === "write_plan"));
  assert.match(inputs.join(), /Take the next item.*You are in plan mode/s);
  assert.match((await call("backlog", { action: "ready" })).text, new RegExp(code));
  assert.match((await chat("write", { path: "money.js", content: "" })).text, /Nothing may change/);
  assert.match((await call("write_plan", { content: PLAN, backlog: code })).text, /awaits review/);

  let heard = "";
  files.write("status.json", { approval: "approved" });
  while (!heard.includes("steps are done")) {
    const reply = await chat("wait");
    assert.deepEqual(reply.first, { timedOut: false });
    heard += reply.inputs.join();
  }
  assert.match(
    heard,
    /approved the plan.*2 of the plan's 2 steps are done.*rounds to a cent.*two decimals/s,
  );
  assert.match((await call("write_walkthrough", { content: WALKTHROUGH })).text, /finished/);
  assert.ok(testsPass());
  assert.equal((await item()).status, "done");
  assert.deepEqual(requestsOf("main"), []);
});
