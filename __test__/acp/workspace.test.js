// No real agent among the devDependencies uses `fs` or `terminal`.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isAlive, until } from "../harness/wait.js";
import { askPermission, script, toolCall, withAgent } from "./support/scripted.js";

const ask = (method, params) => ["ask", { method, params }];
const read = (path, range) => ask("fs/read_text_file", { path, ...range });
const write = (path, content) => ask("fs/write_text_file", { path, content });
const terminal = (method, params) => ask(`terminal/${method}`, params);
const run = (params) => [terminal("create", params), terminal("wait_for_exit"), terminal("output")];

test("an agent reads and writes files, but not the backlog's", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const path = join(sandbox.project, "new/notes.txt");
  const item = join(sandbox.project, ".context/project/backlog/abc.json");
  writeFileSync(join(sandbox.project, "binary"), Buffer.from([0xff, 0xfe]));
  await sandbox.run([
    "-p",
    script(
      read(path),
      write(path, "one\r\ntwo\r\nthree"),
      read(path),
      read(path, { line: 2, limit: 1 }),
      read("binary"),
      read(sandbox.project),
      write(item, "{}"),
      write(path),
    ),
  ]);
  const [missing, written, whole, part, ...refusals] = agent.answers();
  assert.deepEqual([missing.code, written], [-32002, {}]);
  assert.deepEqual([whole.content, part.content], ["one\r\ntwo\r\nthree", "two\r\n"]);
  const causes = [/valid UTF-8/, /is not a file/, /part of the backlog/, /missing field `content`/];
  for (const [index, cause] of causes.entries()) {
    assert.match(refusals[index].message, cause);
  }
  assert.ok(!existsSync(item));
});

test("Gemini CLI, which cannot create a file after an error, reads a missing one as empty", async (t) => {
  const { sandbox, agent } = withAgent(t, { programName: "gemini-cli" });
  await sandbox.run(["-p", script(read("new.txt"))]);
  assert.deepEqual(agent.answers(), [{ content: "" }]);
});

test("a terminal runs a program or a line, keeps the end of its output, and is killed", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const cwd = join(sandbox.write("deck/file", ""), "..");
  const env = [{ name: "WORD", value: "ahoy" }];
  await sandbox.run([
    "-p",
    script(
      ...run({ command: "echo", args: ["$HOME; a b"] }),
      ...run({ command: "echo $WORD; ls; exit 3", cwd, env }),
      ...run({ command: "printf aééé", outputByteLimit: 5 }),
      terminal("create", { command: "sleep", args: ["600"] }),
      terminal("kill"),
      terminal("output"),
      terminal("release"),
      terminal("output"),
      terminal("create", { command: "no-such-program", args: ["x"] }),
    ),
  ]);
  const outputs = agent.answers().filter((answer) => "output" in answer);
  assert.deepEqual(
    outputs.map(({ output, truncated, exitStatus }) => [output, truncated, exitStatus]),
    [
      ["$HOME; a b\n", false, { exitCode: 0, signal: null }],
      ["ahoy\nfile\n", false, { exitCode: 3, signal: null }],
      ["éé", true, { exitCode: 0, signal: null }],
      ["", false, { exitCode: null, signal: "SIGTERM" }],
    ],
  );
  const [released, unknown] = agent.answers().slice(-2);
  assert.equal(released.code, -32002);
  assert.match(unknown.message, /Could not start no-such-program/);
});

test("a row shows its terminal, even a released one, and a kill tells how it ended", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const pi = sandbox.rpc();
  await pi.prompt(
    script(
      terminal("create", { command: "trap 'echo bye; exit 3' TERM; sleep 600 & touch up; wait" }),
      ["embedTerminal", "1"],
      ["awaitFile", join(sandbox.project, "up")],
      terminal("kill"),
      terminal("wait_for_exit"),
      terminal("release"),
      toolCall("1", { status: "failed" }),
    ),
  );
  assert.deepEqual(agent.answers()[2], { exitCode: 3, signal: null });
  const { output, exitCode } = pi.entries("acp-activity").at(-1).row;
  assert.deepEqual([output, exitCode], ["bye", 3]);
});

test("a feature's plain tool_call handler judges an agent, until it is removed", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const feature = sandbox.writeFeature(`initialize(pi) {
    const remove = pi.on("tool_call", (_, { cwd }) => (remove(), { block: true, reason: cwd }));
  }`);
  await sandbox.run(["-e", feature, "-p", script(write("a", ""), write("a", ""))]);
  const [refused, written] = agent.answers();
  assert.deepEqual([refused.message, written], [sandbox.project, {}]);
});

test("a terminal that is never released ends with its agent", async (t) => {
  const { sandbox } = withAgent(t);
  const pi = sandbox.rpc();
  await pi.prompt(script(...run({ command: "sleep 600 & echo $! > pid" })));
  const pid = Number(sandbox.read("pid"));
  assert.ok(isAlive(pid));
  await pi.prompt(script(["exit", 1]));
  await until(() => !isAlive(pid));
});

test("team mode guards the main agent's commands, and confirms an edit once", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const path = sandbox.write("notes.txt", "old");
  sandbox.write(".pi/PROFILE.md", "A boat.");
  const pi = sandbox.rpc(["--approve"]);
  await pi.command("/team off");
  const removal = (name) => run({ command: `rm ${sandbox.write(name, "")}` });
  await pi.prompt(script(...removal("first")));
  await pi.command("/team on");
  const done = pi.prompt(
    script(
      removal("second")[0],
      askPermission(undefined, undefined, { kind: "edit", locations: [{ path }] }),
      write(path, "new"),
      write(path, "newer"),
    ),
  );
  for (const answer of ["Allow", "Refuse"]) {
    const dialog = await pi.dialog();
    assert.match(dialog.title, /Let the agent write .*notes\.txt/);
    dialog.answer(answer);
  }
  await done;
  assert.match(agent.answers()[3].message, /is refused/);
  assert.deepEqual(
    ["first", "second"].filter((name) => existsSync(join(sandbox.project, name))),
    ["second"],
  );
  assert.equal(sandbox.read("notes.txt"), "new");
});
