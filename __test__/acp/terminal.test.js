import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutTmux } from "../harness/terminal.js";
import { isAlive, until } from "../harness/wait.js";
import { askPermission, toolCall, withAgent } from "./support/scripted.js";

const options = { skip: withoutTmux };

const plan = (...statuses) => [
  "update",
  {
    sessionUpdate: "plan",
    entries: statuses.map((status, index) => ({ content: `Step ${index + 1}`, status })),
  },
];

const work = [
  plan("in_progress", "pending"),
  toolCall("2", { title: "cargo test", status: "in_progress" }),
  toolCall("2", { _meta: { terminal_output: { data: "compiling\n\u001b[2Jtesting\n" } } }),
  toolCall("1", {
    title: "Edit main.rs",
    content: [{ type: "diff", path: "main.rs", oldText: "old line\n", newText: "new line\n" }],
  }),
  askPermission(),
  toolCall("1", { status: "completed" }),
  toolCall("2", { status: "failed", _meta: { terminal_exit: { exit_code: 101 } } }),
  plan("completed", "in_progress"),
  [
    "update",
    {
      sessionUpdate: "usage_update",
      used: 12_000,
      size: 200_000,
      cost: { amount: 0.12, currency: "USD" },
    },
  ],
];

test(
  "rows, the plan, the dialog and the footer are drawn live, and again on resume",
  options,
  async (t) => {
    const { sandbox, agent } = withAgent(t, { scripts: { work } }, { autoApproveTools: false });
    const pi = await sandbox.terminal();
    pi.submit("work");
    await pi.waitFor(/Scripted asks for permission: Edit main\.rs\s+→ allow once/);
    await pi.waitFor(/⚙ cargo test\n +compiling\n +testing\n ○ Edit main\.rs \+1 -1\n/);

    pi.press("Enter");
    const finished =
      /✗ cargo test \(exit 101\): compiling\n ✓ Edit main\.rs \+1 -1\n.*to expand\n Plan 1\/2\n +\[x\] Step 1\n +\[>\] Step 2/;
    await pi.waitFor(finished);
    assert.doesNotMatch(await pi.waitFor(/\$0\.120 6\.0%\/200k/), /old line/);
    pi.press("C-o");
    await pi.waitFor(/testing\n.*\n +main\.rs\n +-old line\n +\+new line/);

    pi.submit("/quit");
    await until(() => !isAlive(pi.pid));
    assert.deepEqual(agent.pids().filter(isAlive), []);
    await (await sandbox.terminal(["--continue"])).waitFor(finished);
  },
);

test("Pi takes input while /<key> waits for a slow agent", options, async (t) => {
  const pi = await withAgent(
    t,
    { neverAnswers: "initialize" },
    { handshakeTimeoutMs: 600_000 },
  ).sandbox.terminal();
  pi.submit("/bot");
  await pi.waitFor(/Starting Scripted…/);
  pi.submit("/bosun");
  await pi.waitFor(/Permissions: approved/);
});

test("Esc stops a turn, and the agent's commands complete", options, async (t) => {
  const slow = [toolCall("1", { title: "sleep 600", status: "in_progress" }), ["awaitCancel"]];
  const { sandbox } = withAgent(t, { scripts: { slow } });
  const pi = await sandbox.terminal();
  pi.submit("slow");
  await pi.waitFor(/⚙ sleep 600/);
  pi.press("Escape");
  await pi.waitFor(/⊘ sleep 600.*Operation aborted/s);
  pi.type("/bot se");
  await pi.waitFor(/→ session <action> +Manage the session/);
});
