// One use of each part. A job throws unless it was acknowledged. One that leaves work to
// teammates returns the marks that they are to write.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { until } from "../__test__/harness/wait.js";
import { writePlan } from "../__test__/plan/support/plan.js";
import { spawn, task } from "../__test__/team/support/team.js";
import { PI_MODEL } from "./seat.js";

export const jobs = {
  docs: writing("docs", PI_MODEL, /^Created/, (body) => ({
    tool: "docs",
    input: { action: "instantiate", title: "A note", body },
  })),
  backlog: writing("backlog", PI_MODEL, /^Updated/, appendToBacklog),
  todo: writing("todo", PI_MODEL, /^Added/, (item) => ({
    tool: "todo",
    input: { action: "instantiate", item },
  })),
  task: writing("tasks", PI_MODEL, /^\w+ \[pending]/, (description, { ledger }) =>
    task("instantiate", { name: `Chore ${ledger.marks.size}`, description }),
  ),
  acp: writing("backlog", "acp/codex", /^Updated/, appendToBacklog),
  teammate: delegating("worker"),
  acpTeammate: delegating("codex"),
  plan,
  broker,
  gadgets,
};

/** Lets a seat's team and plan come to their end, as after any interruption, and clears them away. */
export async function settle({ sandbox, report }, seat) {
  await seat.revive();
  await seat.nudge();
  const { pi } = seat;
  const statusFile = await statusFileOf(sandbox, seat);
  const phase = () => existsSync(statusFile) && JSON.parse(sandbox.read(statusFile)).phase;
  let [team, state] = [];
  await until(
    async () => {
      team = await pi.command("/team");
      state = await seat.state();
      const hasSteps = phase() === "EXECUTING" && /\[\/]/.test(await pi.command("/plan status"));
      return !team.includes("[running]") && !hasSteps && !state.isStreaming;
    },
    () => `the team to finish: ${team}\nPi is ${state.isStreaming ? "working" : "idle"}.`,
  );
  await checkMail(report, seat, team);
  await pi.command("/plan stop");
  await pi.command("/team stop");
  pi.records.length = 0;
}

/** Whatever has become of a teammate, its parent must have been told, and of a result only once. */
async function checkMail(report, seat, team) {
  const { messages } = await seat.pi.send("get_messages");
  for (const { name, since } of seat.awaited.splice(0)) {
    const mail = messages
      .filter(({ role, timestamp }) => role === "custom" && timestamp >= since)
      .map(({ content }) => content)
      .join();
    if (!mail.includes(`[${name}]`)) {
      report.fail("lost", `${seat.name} never heard from ${name}. Its team:\n${team}`);
    } else if (mail.split(`[${name}] Completed`).length > 2) {
      report.fail("twice", `${seat.name} was given the result of ${name} twice`);
    }
  }
}

function writing(store, model, success, callFor) {
  return async (world, seat) => {
    const mark = world.ledger.newMark(store);
    await seat.call(model, callFor(mark, world), success);
    world.ledger.acknowledge(mark);
  };
}

function appendToBacklog(value, { sharedCode: code }) {
  return { tool: "backlog", input: { action: "update-body", code, mode: "append", value } };
}

function delegating(role) {
  return async ({ ledger }, seat) => {
    const mark = ledger.newMark("work");
    const since = Date.now();
    const call = spawn(role, `Write ${mark}`, { isolation: "worktree" });
    const answer = await seat.call(PI_MODEL, call, /^Started/);
    seat.awaited.push({ name: answer.match(/^Started (\S+),/)[1], since });
    return [mark];
  };
}

async function plan({ ledger, sandbox }, seat) {
  const marks = [ledger.newMark("work"), ledger.newMark("work")];
  const steps = marks.map((mark, index) => `${index + 1}. Write ${mark} (depends: none)`);
  await seat.pi.idle();
  await seat.pi.command("/plan");
  await seat.call(PI_MODEL, writePlan(steps.join("\n")), /review/);
  const said = await seat.pi.command("/approve");
  const { approval } = JSON.parse(sandbox.read(await statusFileOf(sandbox, seat)));
  assert.equal(approval, "approved", said);
  return marks;
}

async function statusFileOf(sandbox, seat) {
  const session = basename((await seat.state()).sessionFile, ".jsonl");
  return join(sandbox.project, ".pi/context-optimizer", session, "status.json");
}

async function broker(world, seat) {
  const mark = world.ledger.newMark("shell");
  const chat = (await world.broker()).chat(seat.name);
  const { sessionId } = await seat.state();
  await seat.use("chappie/chatgpt");
  try {
    const command = `echo ${mark} >> ${world.shellLog}; echo It ran`;
    const { text, content } = await chat("bash", { command, sessionId });
    assert.match(text, /^It ran/, JSON.stringify(content));
    world.ledger.acknowledge(mark);
  } finally {
    // Pi's turn waits for the chat's next call.
    await seat.use(PI_MODEL);
    await seat.pi.send("abort");
  }
}

async function gadgets({ ledger }, { pi, gadget }) {
  const verb = ledger.gadgets.get(gadget) === "disabled" ? "enable" : "disable";
  ledger.gadgets.delete(gadget);
  const said = await pi.command(`/gadgets ${verb} ${gadget}`);
  assert.ok(said.includes(`${gadget} is ${verb}d in`), said);
  ledger.gadgets.set(gadget, `${verb}d`);
}
