// What agents and files say stays text, in its folder, and private.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PlanWorkflow } from "pi-bosun";
import { askPermission, script, toolCall, withAgent } from "./acp/support/scripted.js";
import { Sandbox } from "./harness/sandbox.js";
import { finishStep, planning, planStage, writePlan } from "./plan/support/plan.js";
import { BACKLOG } from "./project/support/project.js";

/** A window title, a colour in its one-character form, and a delete. */
const ESCAPES = "\x1b]0;title\x07\x9b31m\x7f";
const CONTROL = /[^\P{Cc}\t\n]/u;

function assertPlain(value) {
  if (typeof value === "string") {
    assert.doesNotMatch(value, CONTROL);
  } else {
    Object.values(value ?? {}).forEach(assertPlain);
  }
}

/** Widgets are left out, since they hold the theme's colours. */
const shownBy = (pi) =>
  pi.records.filter(
    ({ type, method }) => type === "extension_ui_request" && method !== "setWidget",
  );

test("no command prints an escape from a file, its name or an argument", async (t) => {
  const sandbox = new Sandbox(t);
  const title = `Title${ESCAPES}`;
  sandbox.configure({ acp: { [ESCAPES]: 1 } });
  sandbox.write(`${BACKLOG}/a.json`, { title, body: title, tags: [title], type: title });
  sandbox.write(`${BACKLOG}/${ESCAPES}.json`, "{");
  sandbox.write(`.pi/docs/${ESCAPES}.md`, `# ${title}\n[link](gone${ESCAPES}.md)`);
  sandbox.write(`.pi/teammates/${ESCAPES}.md`, "");
  sandbox.write(".pi/context-optimizer/a/plan.md", `1. ${title}`);
  const active = { artifactDir: "a", phase: "REVIEW_PENDING", reason: title };
  sandbox.write(".pi/context-optimizer/active.json", active);
  const commands = [
    "backlog list",
    "backlog show a",
    "docs search title",
    "docs publish",
    "plan status",
    "doctor",
    `docs show ${ESCAPES}`,
    `docs list ${ESCAPES}`,
  ].map((command) => command.split(" "));
  for (const args of commands) {
    const options = { env: { CLICOLOR_FORCE: "1", PATH: "" } };
    const runs = await Promise.all(
      [args, [...args, "--json"]].map((args) => sandbox.cli(args, options)),
    );
    assertPlain(runs);
    assert.ok(runs.every(({ stdout, stderr }) => stdout || stderr));
  }
  const { stdout } = await sandbox.cli(["backlog", "show", "a", "--json"]);
  assert.equal(JSON.parse(stdout).body, title);

  sandbox.write(join(sandbox.root, ESCAPES, "chappie.state.json"), "{");
  const { stderr } = await sandbox.cli(["broker", "--agent-dir", join(sandbox.root, ESCAPES)]);
  assert.match(stderr, /was corrupt/);
  assertPlain(stderr);
});

test("Pi is given no escape from an agent, a feature or a file's name", async (t) => {
  const { sandbox } = withAgent(t, {}, { autoApproveTools: false });
  const text = `Text${ESCAPES}`;
  sandbox.write(`.pi/teammates/${ESCAPES}.md`, "");
  sandbox.write(`${BACKLOG}/${ESCAPES}.json`, "{");
  const feature = sandbox.writeFeature(
    `@sdk.PipaEvent("agent_end") warn(_event, pipa) { pipa.nudge("Nudge", ${JSON.stringify(text)}); }`,
  );
  const pi = sandbox.rpc(["--approve", "-e", feature]);
  const diff = { type: "diff", path: text, oldText: text, newText: "" };
  const call = { title: text, rawInput: { [text]: text }, locations: [{ path: text }] };
  const replied = pi.prompt(
    script(
      ["say", text],
      ["think", text],
      toolCall("1", { ...call, rawOutput: text, content: [diff] }),
      ["update", { sessionUpdate: "plan", entries: [{ content: text, status: "pending" }] }],
      ["update", { sessionUpdate: "notice", severity: "info", title: text }],
      ["update", { sessionUpdate: "current_mode_update", currentModeId: text }],
      askPermission(["allow_once", text], 1, call),
      ["stderr", text],
      ["fail", { code: 1, message: text, data: { [text]: text } }],
    ),
  );
  (await pi.dialog()).answer();
  const { content, errorMessage } = await replied;
  for (const command of ["/bosun", "/backlog", "/team"]) {
    await pi.command(command);
  }
  assert.match(pi.notifications().join(), /Nudge: Text/);
  assertPlain([content, errorMessage, pi.entries("acp-activity"), shownBy(pi), pi.stderr]);
});

test("a secret is hidden in whatever part of it an agent prints", async (t) => {
  const env = {
    A_KEY: "SECRET-1",
    B_KEY: "SECRET-1-and-SECRET",
    PRIVATE_KEY: "-----BEGIN-----\nSECRET-line\n-----END-----",
    AUTHORIZATION: "Bearer SECRET-bearer",
    DATABASE_URL: "postgres://me:SECRET-password@db/app",
  };
  const { sandbox } = withAgent(
    t,
    {
      scripts: {
        Go: [
          ["stderr", Object.values(env).join(" ")],
          ["stderr", "SECRET-bearer SECRET\x1b[0m-password"],
          ["exit", 1],
        ],
      },
    },
    { agent: { env } },
  );
  const { stderr } = await sandbox.run(["-p", "Go"], { env: { ACP_DEBUG: "1" } });
  assert.match(stderr, /Its last output:.*postgres:\/\/me:\[redacted]@db/s);
  assert.doesNotMatch(stderr, /SECRET/);
});

test("a plan is saved as it is shown, and what its teammates leave is private", async (t) => {
  const { sandbox, files, sees } = await planStage(t, {
    main: [writePlan(`1. Greet${ESCAPES}`)],
    "worker-1": [finishStep],
  });
  const pi = await planning(sandbox);
  assertPlain(files.read("plan.md"));
  await pi.command("/approve");
  await sees("main", "Result 1.");

  const kept = ["tasks", "sessions"].map((name) => join(sandbox.home, ".pi", name));
  for (const path of [...kept, files.path("step-results/step-1.md")]) {
    assert.equal(statSync(path).mode & 0o077, 0, path);
  }
});

test("a link in a cloned project leads no report out of it", async (t) => {
  const sandbox = new Sandbox(t);
  const outside = join(sandbox.root, "outside");
  const folder = join(sandbox.project, ".pi/context-optimizer/ad-hoc");
  mkdirSync(outside);
  sandbox.write(join(folder, "state.json"), { id: "old" });
  sandbox.write(join(folder, "plan.md"), "1. Old");
  mkdirSync(join(folder, "archive"));
  symlinkSync(outside, join(folder, "archive/old"));
  const workflow = new PlanWorkflow({ cwd: sandbox.project });
  sandbox.onClose(() => workflow.close());
  await workflow.begin("New");
  assert.deepEqual(readdirSync(outside), []);
});
