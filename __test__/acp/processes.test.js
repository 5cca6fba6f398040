import assert from "node:assert/strict";
import { once } from "node:events";
import { describe, test } from "node:test";
import { isAlive, until } from "../harness/wait.js";
import { script, withAgent } from "./support/scripted.js";

/** Outside Linux, nothing finds a process that has left its group. */
const stubbornChildren = [
  ["spawnStubborn", {}],
  ["spawnStubborn", { detached: process.platform === "linux" }],
];

// Most of each test is the wait between SIGTERM and SIGKILL.
describe("no process is left", { concurrency: 3 }, () => {
  const endings = {
    quit: (pi) => pi.quit(),
    "/new": (pi) => pi.send("new_session"),
    "/reload": (pi) => pi.command("/reload-now"),
  };
  for (const [name, end] of Object.entries(endings)) {
    test(`once ${name} is done`, async (t) => {
      const { sandbox, agent } = withAgent(t, { ignoresShutdown: true });
      const reloader = sandbox.write(
        "reloader.ts",
        `export default (pi) => pi.registerCommand("reload-now", { handler: (_, context) => context.reload() });`,
      );
      const pi = sandbox.rpc(["-e", reloader]);
      await pi.prompt(script(...stubbornChildren));
      assert.equal(agent.pids().filter(isAlive).length, 3);
      await end(pi);
      assert.deepEqual(agent.pids().filter(isAlive), []);
      if (name !== "quit") {
        assert.equal((await pi.prompt("Again")).text, "Heard: Again");
      }
    });
  }

  for (const signal of ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"]) {
    test(`after ${signal} in the middle of a turn`, async (t) => {
      const { sandbox, agent } = withAgent(t, { ignoresShutdown: true });
      const pi = sandbox.spawnPi(["-p", script(...stubbornChildren, ["say", "Working"], ["hang"])]);
      pi.stdin.end();
      await until(() => agent.pids().length === 3);
      pi.kill(signal);
      await once(pi, "exit");
      await until(() => !agent.pids().some(isAlive));
    });
  }

  test("when the agent's wrapper exited first", async (t) => {
    const { sandbox, agent } = withAgent(t, { ignoresShutdown: true });
    const args = [
      "-c",
      'exec 3<&0; "$@" <&3 &',
      "wrapper",
      agent.launch.command,
      ...agent.launch.args,
    ];
    sandbox.configure({ acp: { agents: { bot: { command: "sh", args } } } });
    const { stdout } = await sandbox.run([
      "-p",
      script(...stubbornChildren, ["sleep", 700], ["say", "Alive"]),
    ]);
    assert.equal(stdout, "Alive\n");
    assert.deepEqual(agent.pids().map(isAlive), [false, false, false]);
  });

  test("of an agent that crashed", async (t) => {
    const { sandbox, agent } = withAgent(t);
    await sandbox.rpc().prompt(script(...stubbornChildren, ["exit", 1]));
    assert.equal(agent.pids().length, 3);
    await until(() => !agent.pids().some(isAlive));
  });
});
