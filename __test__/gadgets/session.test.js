import assert from "node:assert/strict";
import { dirname } from "node:path";
import { test } from "node:test";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { script, withAgent } from "../acp/support/scripted.js";
import { Sandbox } from "../harness/sandbox.js";
import { withoutTmux } from "../harness/terminal.js";
import { isAlive, until } from "../harness/wait.js";
import { bash, HANG, spawn, stage } from "../team/support/team.js";

test("/clear names the old session, starts its child, and leaves it resumable", async (t) => {
  const sandbox = new Sandbox(t);
  const llm = await sandbox.scriptModel();
  const pi = sandbox.rpc();
  assert.equal(await pi.command("/clear"), "This session is empty already.");
  await pi.prompt("Remember the walrus");
  const old = await pi.send("get_state");

  assert.ok((await pi.command("/clear  First try ")).endsWith(old.sessionFile));
  await pi.prompt("Hello");
  assert.doesNotMatch(llm.requests[1].history, /walrus/);
  const fresh = await pi.send("get_state");
  assert.equal(
    JSON.parse(sandbox.read(fresh.sessionFile).split("\n")[0]).parentSession,
    old.sessionFile,
  );
  assert.equal(fresh.sessionName, undefined);

  await pi.send("switch_session", { sessionPath: old.sessionFile });
  assert.equal((await pi.send("get_state")).sessionName, "First try");
  await pi.prompt("Again");
  assert.match(llm.requests[2].history, /walrus/);
});

test("/clear saves a session that has only shell output", async (t) => {
  const sandbox = new Sandbox(t);
  const llm = await sandbox.scriptModel();
  const pi = sandbox.rpc();
  await pi.send("bash", { command: "echo walrus" });
  const { sessionFile } = await pi.send("get_state");
  assert.ok((await pi.command("/clear keep")).endsWith(sessionFile));
  const [listed] = await SessionManager.list(sandbox.project, dirname(sessionFile));
  assert.equal(listed.name, "keep");
  await pi.send("switch_session", { sessionPath: sessionFile });
  await pi.prompt("Again");
  assert.match(llm.requests[0].history, /walrus/);
});

test("/clear says when the old session was not saved, or was kept by a veto", async (t) => {
  const sandbox = new Sandbox(t);
  await sandbox.scriptModel();
  const veto = sandbox.write(
    "veto.ts",
    `export default (pi) => pi.on("session_before_switch", () => ({ cancel: true }));`,
  );
  for (const [args, message] of [
    [["--no-session"], /in memory only/],
    [["-e", veto], /^An extension cancelled \/clear\.$/],
  ]) {
    const pi = sandbox.rpc(args);
    await pi.prompt("Hello");
    assert.match(await pi.command("/clear"), message);
  }

  const pi = sandbox.rpc(["-e", veto]);
  await pi.send("bash", { command: "echo unsaved" });
  await pi.command("/clear");
  await pi.prompt("Still here");
  assert.match(sandbox.read((await pi.send("get_state")).sessionFile), /unsaved.*Still here/s);
});

test("each way to quit ends Pi, and reaches no model", async (t) => {
  const sandbox = new Sandbox(t);
  const llm = await sandbox.scriptModel();
  for (const message of ["/exit", ":q", " :Q! ", ":wq", ":WQ!\n", "/EXIT now", "/quit now"]) {
    const pi = sandbox.rpc();
    await pi.send("prompt", { message });
    assert.deepEqual(await pi.exited, [0, null], message);
  }
  assert.deepEqual(llm.requests, []);
});

test("a prompt about quitting, or one from an extension, goes to the model", async (t) => {
  const sandbox = new Sandbox(t);
  const llm = await sandbox.scriptModel();
  const sender = sandbox.write(
    "sender.ts",
    `export default (pi) => pi.registerCommand("send", { handler: async () => pi.sendUserMessage(":q") });`,
  );
  const pi = sandbox.rpc(["-e", sender]);
  for (const prompt of ["/send", ":q does what?", "/exits", ":quit"]) {
    await pi.prompt(prompt);
  }
  assert.deepEqual(
    llm.requests.map(({ prompt }) => prompt),
    [":q", ":q does what?", "/exits", ":quit"],
  );
  assert.doesNotMatch(llm.requests[0].tools.join(), /exit|quit/);
});

test("/exit in the middle of an ACP turn leaves no process", async (t) => {
  const { sandbox, agent } = withAgent(t, { ignoresShutdown: true });
  const pi = sandbox.rpc();
  await pi.send("prompt", { message: script(["spawnStubborn", {}], ["hang"]) });
  await until(() => agent.pids().length === 2);
  await pi.send("prompt", { message: "/exit" });
  assert.deepEqual(await pi.exited, [0, null]);
  assert.deepEqual(agent.pids().filter(isAlive), []);
});

for (const words of ["/exit", ":q"]) {
  test(`${words} ends a working team and its commands`, { skip: withoutTmux }, async (t) => {
    const { sandbox } = await stage(t, {
      main: [spawn("worker", "Wait"), HANG],
      "worker-1": [bash("sh -c 'echo $$ > pid; exec sleep 600'")],
    });
    sandbox.write("pid", "");
    const terminal = await sandbox.terminal();
    terminal.submit("Go");
    const pid = await until(
      () => Number(sandbox.read("pid")),
      () => terminal.screen(),
    );
    terminal.submit(words);
    await until(() => !isAlive(terminal.pid));
    assert.ok(!isAlive(pid));
  });
}

test("/exit does not wait for a compaction", { skip: withoutTmux }, async (t) => {
  const { sandbox, llm } = await stage(t, { main: ["One.", "Two.", HANG, HANG] });
  sandbox.configure({ compaction: { keepRecentTokens: 1 } });
  const terminal = await sandbox.terminal(["First", "Second"]);
  await terminal.waitFor(/Two\./);
  terminal.submit("/compact");
  await until(
    () => llm.requests.length > 2,
    () => terminal.screen(),
  );
  terminal.submit("/exit");
  await until(() => !isAlive(terminal.pid));
});
