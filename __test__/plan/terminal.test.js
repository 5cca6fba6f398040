import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutTmux } from "../harness/terminal.js";
import { HANG } from "../team/support/team.js";
import { finishStep, PLAN, planStage, writePlan } from "./support/plan.js";

test("a plan is read, rejected, compared, edited and approved in the TUI", {
  skip: withoutTmux,
}, async (t) => {
  const { sandbox, files, sees } = await planStage(t, {
    main: [
      writePlan(`${PLAN}\x1b]0;owned\x07`),
      writePlan(`${PLAN}3. Bow`),
      writePlan(`${PLAN}3. Wave`),
    ],
    "worker-1": [finishStep],
    "worker-2": [HANG],
  });
  const pi = await sandbox.terminal(["--plan", "Greet people"]);
  const open = async (revision) => {
    await pi.waitFor(new RegExp(`Revision ${revision} of the plan awaits you`));
    pi.submit("/plan");
    await pi.waitFor(new RegExp(`Plan, revision ${revision}`));
  };
  await open(1);
  assert.match(pi.screen(), /Write the farewell.*a approve.*plan: awaiting review/s);
  assert.doesNotMatch(pi.screen(), /owned/);
  pi.type("a");
  await pi.waitFor(/add notes/);
  pi.press("Escape");
  await pi.waitFor(/Plan, revision 1/);
  assert.equal(files.active.approval, "pending");
  pi.type("r");
  await pi.waitFor(/what should change/);
  pi.submit("Add a bow");
  await sees("main", "Add a bow");

  // A verdict from elsewhere closes the screen.
  await open(2);
  files.write("status.json", { approval: "rejected", reason: "No, wave" });
  await open(3);
  pi.type("d");
  await pi.waitFor(/-3\. Bow.*\+3\. Wave/s);
  pi.type("e");
  await pi.waitFor(/Edit the plan/);
  pi.submit("4. Leave");
  await pi.waitFor(/It has 4 steps/);
  pi.type("a");
  await pi.waitFor(/add notes/);
  pi.submit("Be warm");
  await pi.waitFor(/\[x] 1\. Write the greeting.*\[>] 2\..*\[ ] 4\. Leave.*plan: 1\/4/s);
  await sees("worker-2", "Be warm");
});

test("a rejection that waited is delivered beside the prompt of the command line", {
  skip: withoutTmux,
}, async (t) => {
  const { sandbox, files, requestsOf, sees } = await planStage(t, { main: [writePlan()] });
  await sandbox.run(["-p", "/plan Greet people"]);
  files.write("status.json", { approval: "rejected", reason: "Too terse" });
  await sandbox.terminal(["-c", "And be quick"]);
  await sees("main", "And be quick");
  assert.match(requestsOf("main").at(-1).history, /Too terse/);
});
