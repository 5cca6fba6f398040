import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { BACKLOG, openProject, titles } from "./support/project.js";

test("the backlog can be worked from a shell", async (t) => {
  const { sandbox } = openProject(t);
  const json = async (args, options) => {
    const { stdout, stderr, code } = await sandbox.cli(["backlog", ...args, "--json"], options);
    assert.deepEqual({ stderr, code }, { stderr: "", code: 0 });
    return JSON.parse(stdout);
  };
  const first = await json(
    ["add", "Fix login", "--priority", "high", "--tag", "a,b", "--body-file", "-"],
    { input: "- one\r\n" },
  );
  assert.deepEqual([first.tags, first.body], [["a", "b"], "- one\n"]);
  const second = await json([
    "add",
    "Release",
    "--depends-on",
    first.code,
    "--metadata",
    '{"v":1}',
  ]);
  assert.deepEqual(titles(await json(["ready"])), ["Fix login"]);

  await json([
    "edit",
    first.code,
    "--status",
    "done",
    "--tag",
    "",
    "--replace",
    "- one",
    "--with",
    "- $&",
  ]);
  const { status, tags, body } = await json(["show", first.code]);
  assert.deepEqual([status, tags, body], ["done", undefined, "- $&\n"]);
  assert.deepEqual(titles(await json(["list", "--sort", "title", "--desc"])), [
    "Release",
    "Fix login",
  ]);
  assert.deepEqual(titles(await json(["search", "fix", "lgoin", "--status", "done"])), [
    "Fix login",
  ]);
  await json(["remove", first.code]);
  assert.equal(
    (await sandbox.cli(["backlog", "list"])).stdout,
    `${second.code} [triage, medium, task] Release\n`,
  );
});

test("docs can be written and published from a shell, and their text stays text", async (t) => {
  const { sandbox } = openProject(t);
  const added = await sandbox.cli([
    "docs",
    "add",
    "Red \x1b[31mtitle",
    "--body",
    "\x1b]0;x\x07Body",
  ]);
  const [, code] = added.stdout.match(/^Created (\w+) Red title\n$/);
  assert.match((await sandbox.cli(["docs", "show", code])).stdout, /\n\nBody\n$/);
  assert.equal(JSON.parse((await sandbox.cli(["docs", "publish", "--json"])).stdout).pages, 1);
});

test("exit codes tell a mistake from a missing item and a failure", async (t) => {
  const { sandbox } = openProject(t);
  sandbox.write(`${BACKLOG}/broken.json`, "{");
  const expectations = [
    [["backlog", "--help"], 0, /ready/],
    [["backlog", "list"], 0, /warning: Could not read .*broken\.json/],
    [["backlog", "show", "broken"], 1, /not valid JSON/],
    [["backlog", "add"], 2, /<TITLE>/],
    [["backlog", "add", "Item", "--type", "chore"], 2, /Use one of: epic/],
    [["backlog", "edit", "broken"], 2, /Say what to change/],
    [["docs", "ready"], 2, /unrecognized subcommand/],
    [["docs", "remove", "none"], 3, /No document has the code/],
  ];
  for (const [args, expectedCode, message] of expectations) {
    const { stdout, stderr, code } = await sandbox.cli(args);
    assert.equal(code, expectedCode, args.join(" "));
    assert.match(stdout + stderr, message);
  }
});

test("a long list reaches a pipe whole", async (t) => {
  const { sandbox } = openProject(t);
  for (let index = 0; index < 2000; index++) {
    sandbox.write(`${BACKLOG}/item${index}.json`, { title: "x".repeat(200) });
  }
  assert.equal(JSON.parse((await sandbox.cli(["backlog", "list", "--json"])).stdout).length, 2000);
});

test("doctor passes a sound install, and names each fault in settings and data", async (t) => {
  const { sandbox } = openProject(t);
  const sound = await sandbox.cli(["doctor"]);
  assert.match(sound.stdout, /^✓ install.*\n✓ settings.*\n✓ docs: 0 documents.*\n✓ backlog.*\n$/);
  assert.equal(sound.code, 0);

  sandbox.configure({
    packages: [],
    acp: { agents: { bot: { command: "no-such-agent" } } },
    bosun: { team: { tasks: { maxVisible: 0 } }, typo: {} },
  });
  sandbox.write(".pi/docs/bad.md", "---\ntitle: a: b\n---\n");
  sandbox.write(`${BACKLOG}/backlog.json`, [{ code: "pending1", title: "Pending" }]);
  const { stdout, code } = await sandbox.cli(["doctor", "--json"]);
  const { install, settings, docs, backlog } = JSON.parse(stdout);
  assert.equal(code, 1);
  assert.match(install.warnings[0], /pi install/);
  assert.match(
    settings.problems.join("\n"),
    /^.*no-such-agent.*\n.*bosun\.typo is not a setting.*\n.*maxVisible cannot be used.*$/,
  );
  assert.ok(docs.problems[0].includes(join(sandbox.project, ".pi/docs/bad.md")));
  assert.match(backlog.summary, /^0 backlog items .*, and 1 to import/);
});
