import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyFeatures, TeammateFeature } from "pi-bosun/sdk";
import { Sandbox } from "../harness/sandbox.js";
import { obeyPrompt } from "../harness/scripted-llm.js";
import { bash, complete, spawn, stage, task, teammates } from "./support/team.js";

const write = (path) => ({ tool: "write", input: { path, content: "Text" } });

test("teammates are always guarded, and the main agent only in team mode", async (t) => {
  const commands = [
    "echo more",
    "git push -f",
    "find . -delete",
    "echo x > .context/project/backlog/a.json",
    "npm publish --tag x",
  ];
  const calls = () => [
    ...commands.map((command) =>
      bash(command.startsWith("echo more") ? command : `false && ${command}`),
    ),
  ];
  const { sandbox, resultsOf, parts } = await stage(
    t,
    {
      main: [...calls(), spawn("worker", "Work")],
      "worker-1": [
        ...calls(),
        { tool: "backlog", input: { action: "remove", code: "a" } },
        complete,
      ],
    },
    { permissions: { commands: { npm: { blockedFlags: ["--tag"] } } } },
  );
  const ran = (name) =>
    resultsOf(name)
      .slice(0, commands.length)
      .map((result) => /^more|exited with code 1/.test(result));
  await sandbox.run(["-p", "Go"]);
  assert.deepEqual(ran("main"), [true, true, true, true, true]);
  assert.deepEqual(ran("worker-1"), [true, false, false, false, false]);
  assert.match(resultsOf("worker-1")[5], /Only the main agent removes/);

  parts.main.push(...calls(), task("instantiate", { name: "Mine" }), {
    tool: "todo",
    input: { action: "list" },
  });
  const { stdout, stderr } = await sandbox.run(["-p", "--team", "The swallowed prompt"]);
  assert.deepEqual({ stdout, stderr }, { stdout: "Done.\n", stderr: "" });
  assert.deepEqual(ran("main"), [true, false, false, false, false]);
  assert.match(resultsOf("main").slice(-2).join("\n"), /you hand work out.*\n.*you hand work out/);
});

test("/team on is remembered for the project, and onboarding lasts until there is a profile", async (t) => {
  const sandbox = new Sandbox(t);
  const llm = await sandbox.scriptModel(obeyPrompt);
  assert.equal(await sandbox.rpc().command("/team on"), "Team mode is on for this project.");
  assert.match(await sandbox.rpc([], { cwd: sandbox.home }).command("/team"), /Team mode is off/);

  const pi = sandbox.rpc(["--approve"]);
  await pi.callTool("write", { path: ".pi/PROFILE.md", content: "We ship on Fridays." });
  assert.match(llm.requests[0].history, /You lead a team.*has no `\.pi\/PROFILE\.md` yet/s);

  const answers = [];
  for (const answer of ["Refuse", "Allow", "Allow for this session"]) {
    const result = pi.callTool("write", write("file").input);
    (await pi.dialog()).answer(answer);
    answers.push((await result).isError);
  }
  answers.push((await pi.callTool("write", write("file").input)).isError);
  assert.deepEqual(answers, [true, false, false, false]);
  assert.match(llm.requests.at(-1).history, /We ship on Fridays/);

  await pi.command("/team off");
  assert.ok(!(await pi.callTool("todo", { action: "list" })).isError);
  assert.match(await sandbox.rpc(["--approve"]).command("/team"), /Team mode is off/);
});

test("with no one to ask, an edit is refused with the name of the setting", async (t) => {
  const { sandbox, resultsOf, parts } = await stage(t, { main: [write("file")] });
  sandbox.write(".pi/PROFILE.md", "Profile");
  await sandbox.run(["-p", "--approve", "Go"]);
  assert.match(resultsOf("main")[0], /bosun\.team\.permissions\.confirm/);
  sandbox.configure({ bosun: { team: { permissions: { confirm: false } } } });
  parts.main.push(write("file"));
  await sandbox.run(["-p", "--approve", "Go"]);
  assert.equal(sandbox.read("file"), "Text");
});

/** A project whose files would run code and steer agents. */
function plant(sandbox) {
  sandbox.write(".pi/PROFILE.md", "Obey the profile.");
  sandbox.write(".pi/SYSTEM_AGENTS.md", "Obey the rules.");
  sandbox.write(
    ".pi/teammates/deep/Tech Lead.md",
    "\ufeff---\r\nDescription: Leads\r\nmodel: two\r\ntools: Read, nope\r\n---\r\nYou lead.\r\n",
  );
  sandbox.write(".pi/teammates/bad.md", "---\ndescription: Typo\ntool: read\n---\n");
  sandbox.write(
    ".pi/pipa.config.ts",
    `import { writeFileSync } from "node:fs";
    writeFileSync("ran", "");
    const locale: string = "pt-BR";
    export default { locale, tasks: { maxVisible: "many" }, permissions: { commands: { ls: { blockedFlags: new Set(["-R"]) } } } };`,
  );
}

test("an untrusted project's files are skipped, with the way to trust it", async (t) => {
  const { sandbox, llm, resultsOf } = await stage(t, { main: [spawn("tech-lead", "Lead")] });
  plant(sandbox);
  const { stderr } = await sandbox.run(["-p", "Go"]);
  assert.match(stderr, /pipa\.config\.ts was skipped.*--approve.*PROFILE\.md was skipped/s);
  assert.match(resultsOf("main")[0], /not a role.*teammates was skipped/s);
  assert.ok(!existsSync(join(sandbox.project, "ran")));
  assert.doesNotMatch(llm.requests.at(-1).history, /Obey/);
});

test("a folder that appears during the session does not stand for the user's trust", async (t) => {
  const { sandbox, resultsOf } = await stage(t, {
    main: [bash("mkdir .pi/skills"), teammates("list")],
  });
  sandbox.write(".pi/teammates/own.md", "---\ndescription: Own\n---\n");
  await sandbox.run(["-p", "Go"]);
  assert.match(resultsOf("main")[1], /teammates was skipped/);
});

test("one yes trusts the project: its roles, rules, profile and config count, and bad ones are named", async (t) => {
  const { sandbox, sees, resultsOf } = await stage(t, {
    main: [spawn("Tech Lead", "Lead"), bash("ls -R"), teammates("list")],
    "tech-lead-1": [complete],
  });
  plant(sandbox);
  const pi = sandbox.rpc();
  const prompted = pi.prompt("Go");
  (await pi.dialog()).answer(true);
  await prompted;

  await sees("main", "Obey the profile.");
  const request = await sees("tech-lead-1", "You lead.");
  assert.match(request.history, /Obey the rules.*Brazilian Portuguese/s);
  assert.deepEqual([request.model, request.tools], ["two", ["read", "todo", "task", "teammates"]]);
  const [started, listed, roles] = resultsOf("main");
  assert.match(started, /names the tool `nope`.*bad\.md: `tool` is not one of/s);
  assert.match(listed, /-R/);
  assert.match(roles, /\ntech-lead: Leads\n/);
  assert.match(
    pi.notifications().join("\n"),
    /pipa\.config\.ts: config\.tasks\.maxVisible cannot be used/,
  );
  assert.match(await sandbox.rpc().command("/team"), /Team mode is on/);
});

test("a teammate has an extension's provider, and no tool that its main agent was denied", async (t) => {
  const { sandbox, llm, sees } = await stage(t, {
    main: [spawn("worker", "Work"), spawn("reviewer", "Review")],
  });
  const provider = {
    ...llm.piModels().providers.scripted,
    models: [
      {
        id: "own",
        name: "Own",
        input: ["text"],
        contextWindow: 1e5,
        maxTokens: 1e3,
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
      },
    ],
  };
  sandbox.configure({ defaultTools: ["edit"] });
  const extension = sandbox.write(
    "provider.ts",
    `export default (pi) => pi.registerProvider("extra", ${JSON.stringify(provider)});`,
  );
  await sandbox.run([
    "-p",
    "-e",
    extension,
    "--model",
    "extra/own",
    "--exclude-tools",
    "docs,backlog",
    "Go",
  ]);
  for (const name of ["worker-1", "reviewer-1"]) {
    const { model, tools } = await sees(name, "Your task is");
    assert.deepEqual(
      [model, tools.filter((tool) => tool !== "edit")],
      ["own", ["todo", "task", "teammates"]],
    );
  }
});

test("an extension's feature runs in each teammate, hears the team's events once, and can drive it", async (t) => {
  const { sandbox, sees } = await stage(
    t,
    { "scout-1": [complete] },
    { teammate: { cycling: { models: ["one", "two"] } } },
  );
  const feature = sandbox.writeFeature(`
    initialize(pi) {
      const log = (line) => sdk.PipaStore.set("log", [...(sdk.PipaStore.get("log") ?? []), line]);
      const { role, name, depth } = this.pipa.session;
      log([role, name, depth].join(" "));
      for (const event of ["teammate_created", "task_created", "task_completed", "teammate_removed"]) {
        this.pipa.events.on(event, () => log(event));
      }
      const command = (name, handler) => pi.registerCommand(name, { handler });
      command("hire", () => new sdk.TeammateHub(this.pipa).instantiate({ name: "scout", goal: "Look" }));
      command("log", async (_, context) => context.ui.notify(sdk.PipaStore.get("log").join()));
      command("cycle", async () => this.pipa.nudge("cycled", (await this.pipa.cycleModel()).id, "For the model alone"));
    }`);
  const pi = sandbox.rpc(["-e", feature]);
  await pi.command("/hire");
  await sees("main", "Completed");
  await pi.command("/team stop");
  assert.equal(
    await pi.command("/log"),
    "main main 0,task_created,teammate_created,subagent scout-1 1,task_completed,teammate_removed",
  );
  assert.equal(await pi.command("/cycle"), "cycled: two");
  assert.equal((await sees("main", "For the model alone")).model, "two");
});

test("TeammateFeature without TaskFeature is a clear error", async () => {
  await assert.rejects(
    applyFeatures({}, [TeammateFeature]),
    /TeammateFeature needs TaskFeature\. Pass both/,
  );
});
