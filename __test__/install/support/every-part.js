import assert from "node:assert/strict";
import { join } from "node:path";
import { ScriptedAgent } from "../../acp/support/scripted.js";
import { Broker, startPi, untilListed } from "../../broker/support/broker.js";
import { finishStep, PlanFiles, walkthrough, writePlan } from "../../plan/support/plan.js";
import { nameIn } from "../../team/support/team.js";

/** Has each part of whichever copy is installed in `sandbox` do one real job. */
export async function checkEveryPart(sandbox) {
  const launch = launcherFor(sandbox, new ScriptedAgent(sandbox).launch);
  sandbox.configure({
    acp: { agents: { bot: launch } },
    // It has quotes, which each system's shell wants in its own way.
    bosun: { plan: { check: `node -e "fs.writeFileSync('checked', 'yes')"` } },
  });
  await checkAcp(sandbox);
  await checkTeamPlanAndGadgets(sandbox);
  await checkBroker(sandbox);
}

async function checkAcp(sandbox) {
  const { stdout, stderr } = await sandbox.run(["-p", "--model", "acp/bot", "Hello"]);
  assert.deepEqual({ stdout, stderr }, { stdout: "Heard: Hello\n", stderr: "" });
}

async function checkTeamPlanAndGadgets(sandbox) {
  const replies = {
    main: [
      { tool: "backlog", input: { action: "instantiate", title: "Greet people" } },
      { tool: "pi-cite-wslpath", input: { paths: ["a b.txt"] } },
      { text: "Noted." },
      writePlan("# Greet\n\n## Steps\n1. Write the greeting\n"),
      walkthrough(),
    ],
    "worker-1": [finishStep],
  };
  const llm = await sandbox.scriptModel((request) => {
    const reply = replies[nameIn(request)].shift() ?? { text: "Done." };
    return typeof reply === "function" ? reply(request) : reply;
  });
  sandbox.write("a b.txt", "");
  const pi = sandbox.rpc(["--model", "scripted/one"]);
  await pi.prompt("Note it");
  assert.match(llm.requests.at(-1).history, /\(file:\/\/\S+\/a%20b\.txt\)/);
  assert.match(await pi.command("/backlog"), /Greet people/);

  const files = new PlanFiles(sandbox.project);
  await pi.prompt("/plan Greet people");
  await pi.command("/approve");
  await files.reaches("INERT", { done: 1 });
  assert.match(files.read("step-results/step-1.md"), /Result 1\./);
  assert.equal(sandbox.read("checked"), "yes");

  await pi.idle();
  assert.doesNotMatch(await pi.command("/bosun"), /Problem|Not running|Switched off/);
  assert.deepEqual(
    pi.records.filter(({ type }) => type === "extension_error"),
    [],
  );
  await pi.quit();
}

async function checkBroker(sandbox) {
  const broker = await Broker.start(sandbox, { args: [sandbox.piCli, "--chappie"] });
  const pi = await startPi(sandbox);
  await untilListed(broker, pi);
  const chat = broker.chat("chat");
  await chat("write", { sessionId: pi.id, path: "from-chat.txt", content: "Hello" });
  assert.equal(sandbox.read("from-chat.txt"), "Hello");
  await pi.quit();
}

/** Starts the agent as npm would have installed it: on Windows, through a `.cmd` file. */
function launcherFor(sandbox, launch) {
  if (process.platform !== "win32") {
    return launch;
  }
  const command = join(sandbox.root, "launcher");
  sandbox.write(`${command}.cmd`, `@"${launch.command}" %*\r\n`);
  return { ...launch, command };
}
