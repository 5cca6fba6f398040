import assert from "node:assert/strict";
import { existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { GadgetConfig } from "pi-bosun";
import { packageRoot, Sandbox } from "../harness/sandbox.js";
import { withoutTmux } from "../harness/terminal.js";
import { isAlive, until } from "../harness/wait.js";
import { bash, spawn, stage } from "../team/support/team.js";

const GADGETS = ["pi-clear", "pi-exit", "pi-cite-wslpath"];
const ON = { status: "enabled" };
const OFF = { status: "disabled" };

function setUp(t) {
  const sandbox = new Sandbox(t);
  return {
    sandbox,
    user: join(sandbox.agentDir, "pi-gadget/config.json"),
    project: join(sandbox.project, ".pi/pi-gadget/config.json"),
    config: new GadgetConfig({ cwd: sandbox.project, agentDir: sandbox.agentDir }),
    json: (path) => JSON.parse(sandbox.read(path)),
  };
}

async function commandsOf(pi) {
  const { commands } = await pi.send("get_commands");
  return commands
    .map(({ name }) => name)
    .filter((name) => /^(clear|exit|gadgets)/.test(name))
    .sort();
}

test("the project's file overrides the user's key by key, with the other parts off", async (t) => {
  const { sandbox, user, project } = setUp(t);
  sandbox.configure({
    packages: [{ source: packageRoot, extensions: ["js/extensions/gadgets.ts"] }],
  });
  const llm = await sandbox.scriptModel();
  sandbox.write(user, Object.fromEntries(GADGETS.map((name) => [name, OFF])));
  sandbox.write(project, { "pi-clear": ON });
  const pi = sandbox.rpc();
  assert.deepEqual(await commandsOf(pi), ["clear", "gadgets"]);
  const rows = (await pi.command("/gadgets list")).split("\n", 2).map((row) => row.split(/ +/));
  assert.deepEqual(rows, [
    ["pi-clear", "enabled", project],
    ["pi-exit", "disabled", user],
  ]);
  await pi.prompt(":q");
  assert.deepEqual(llm.requests[0].tools, ["read", "bash", "edit", "write"]);
});

test("a switch keeps other keys, reloads, and leaves only its file for git", async (t) => {
  const { sandbox, project, json } = setUp(t);
  sandbox.git(["init"]);
  sandbox.write(project, { note: [1], "pi-exit": { why: "habit", ...ON } });
  const pi = sandbox.rpc();
  assert.equal(await pi.command("/gadgets disable pi-exit"), `pi-exit is disabled in ${project}.`);
  assert.deepEqual(json(project), { note: [1], "pi-exit": { why: "habit", ...OFF } });
  assert.deepEqual(await commandsOf(pi), ["clear", "gadgets"]);
  assert.match(await pi.command("/bosun"), /gadgets\n.*\n {2}pi-exit is disabled/);
  await pi.command("/gadgets enable pi-exit");
  assert.deepEqual(await commandsOf(pi), ["clear", "exit", "gadgets"]);
  assert.equal(sandbox.git(["status", "--short", "-uall"]), "?? .pi/pi-gadget/config.json\n");
});

test("--global writes the project's file only if there is one", async (t) => {
  const { sandbox, user, project, json } = setUp(t);
  const pi = sandbox.rpc();
  await pi.command("/gadgets disable --global pi-clear");
  assert.deepEqual([json(user), existsSync(dirname(project))], [{ "pi-clear": OFF }, false]);
  sandbox.write(project, { "pi-clear": OFF });
  await pi.command("/gadgets enable pi-clear --global");
  assert.deepEqual([json(user), json(project)], [{ "pi-clear": ON }, { "pi-clear": ON }]);
});

test("a mistyped command says what to type, and writes nothing", async (t) => {
  const { sandbox, project } = setUp(t);
  const pi = sandbox.rpc();
  for (const args of ["list --global", "enable", "toggle pi-exit", "enable pi-exit pi-clear"]) {
    assert.match(await pi.command(`/gadgets ${args}`), /^Use \/gadgets list, or/);
  }
  assert.match(await pi.command("/gadgets disable x"), /no gadget `x`. Use one of: pi-clear/);
  assert.ok(!existsSync(dirname(project)));
});

test("a switch during a turn is saved, and asks for a reload", async (t) => {
  const { sandbox, project, json } = setUp(t);
  const llm = await sandbox.scriptModel(() => ({ text: "Thinking", hang: true }));
  const pi = sandbox.rpc();
  await pi.send("prompt", { message: "Hello" });
  await until(() => llm.requests.length);
  assert.match(await pi.command("/gadgets disable pi-exit"), /run \/reload/);
  assert.deepEqual(json(project), { "pi-exit": OFF });
});

test("a switch does not reload over a working teammate", { skip: withoutTmux }, async (t) => {
  const { sandbox } = await stage(t, {
    main: [spawn("worker", "Wait"), "Started."],
    "worker-1": [bash("sh -c 'echo $$ > pid; exec sleep 600'")],
  });
  sandbox.write("pid", "");
  const terminal = await sandbox.terminal(["Go"]);
  const pid = await until(() => Number(sandbox.read("pid")));
  await terminal.waitFor(/Started\./);
  terminal.submit("/gadgets disable pi-clear");
  await terminal.waitFor(/run\s+\/reload/);
  assert.ok(isAlive(pid));
});

test("only a change reloads, and the list marks an edit that is not in effect", async (t) => {
  const { sandbox, project } = setUp(t);
  const pi = sandbox.rpc();
  await commandsOf(pi);
  sandbox.write(project, { "pi-exit": OFF });
  await pi.command("/gadgets enable pi-clear");
  assert.deepEqual(await commandsOf(pi), ["clear", "exit", "gadgets"]);
  assert.deepEqual((await pi.command("/gadgets list")).match(/^\S+(?=.*after \/reload)/gm), [
    "pi-exit",
  ]);
  await pi.command("/gadgets disable pi-exit");
  assert.deepEqual(await commandsOf(pi), ["clear", "gadgets"]);
});

test("a broken file is named and skipped, and stops every write", async (t) => {
  const { sandbox, user, project, config, json } = setUp(t);
  sandbox.write(user, { "pi-exit": OFF });
  for (const content of ["null", "[]", '{"pi-exit": "enabled"}', '{"pi-clear": {']) {
    sandbox.write(project, content);
    assert.ok(config.read().problems[0].startsWith(project), content);
    await assert.rejects(
      config.set("pi-exit", "enabled", { global: true }),
      ({ kind, message }) => kind === "unreadable" && message.includes(project),
    );
    assert.deepEqual([sandbox.read(project), json(user)], [content, { "pi-exit": OFF }]);
  }
  const pi = sandbox.rpc();
  assert.deepEqual(await commandsOf(pi), ["clear", "gadgets"]);
  assert.match(pi.notifications().join("\n"), /^pi-bosun: \S+config\.json is not valid JSON.*$/);
  assert.match(await pi.command("/gadgets enable pi-exit"), /config\.json.*Nothing was changed/);
});

test("a file as people save it counts, and a wrong word in it is named", async (t) => {
  const { sandbox, project, config, json } = setUp(t);
  sandbox.write(project, '\ufeff{\r\n"PI-Exit": {"Status": "Disabled"}\r\n}\r\n\r\n');
  assert.deepEqual(config.read().gadgets[1], { name: "pi-exit", ...OFF, file: project });
  await config.set("pi-exit", "enabled");
  assert.deepEqual(json(project), { "PI-Exit": { Status: "enabled" } });

  sandbox.write(project, { "pi-exit": { status: "off" }, "pi-claer": OFF, note: "mine" });
  assert.deepEqual(config.read().problems, [
    `${project}: pi-exit.status must be "enabled" or "disabled"`,
    `${project}: pi-claer is not a gadget; use one of ${GADGETS.join(", ")}`,
  ]);
});

test("writers at the same time lose nothing, and a linked user file stays a link", async (t) => {
  const { sandbox, user, config, json } = setUp(t);
  mkdirSync(dirname(user));
  symlinkSync(sandbox.write("../dotfiles/gadgets.json", {}), user);
  await Promise.all(GADGETS.map((name) => config.set(name, "disabled", { global: true })));
  assert.deepEqual(Object.values(json(user)), [OFF, OFF, OFF]);
  assert.ok(lstatSync(user).isSymbolicLink());
  assert.deepEqual(readdirSync(join(sandbox.root, "dotfiles")), ["gadgets.json"]);
});

test("a linked project file is named, and neither read nor written", async (t) => {
  const { sandbox, project, config, json } = setUp(t);
  mkdirSync(dirname(project), { recursive: true });
  symlinkSync(sandbox.write("../other.json", {}), project);
  assert.ok(config.read().problems[0].includes(project));
  await assert.rejects(config.set("pi-exit", "disabled"));
  assert.deepEqual(json(project), {});
});

test("an untrusted project's file is neither read nor written", async (t) => {
  const { sandbox, project, json } = setUp(t);
  sandbox.write(project, { "pi-exit": OFF });
  const pi = sandbox.rpc(["--no-approve"]);
  assert.deepEqual(await commandsOf(pi), ["clear", "exit", "gadgets"]);
  assert.match(await pi.command("/gadgets disable pi-clear"), /not trusted/);
  await pi.command("/gadgets disable --global pi-clear");
  assert.deepEqual(await commandsOf(pi), ["exit", "gadgets"]);
  assert.deepEqual(json(project), { "pi-exit": OFF });
});

test("either variable moves the user's file", async (t) => {
  const { sandbox } = setUp(t);
  for (const variable of ["PI_AGENT_DIR", "PI_CODING_AGENT_DIR"]) {
    const folder = join(sandbox.root, variable);
    sandbox.write(join(folder, "settings.json"), { packages: [packageRoot] });
    sandbox.write(join(folder, "pi-gadget/config.json"), { "pi-clear": OFF });
    const pi = sandbox.rpc([], { env: { [variable]: folder } });
    assert.deepEqual(await commandsOf(pi), ["exit", "gadgets"]);
  }
});

test("the terminal completes the command, and shows its result", {
  skip: withoutTmux,
}, async (t) => {
  const { sandbox } = setUp(t);
  await sandbox.scriptModel();
  const terminal = await sandbox.terminal();
  // The editor takes keys before Pi has set up completion for extensions.
  terminal.submit("/gadgets list");
  await terminal.waitFor(/Use \/gadgets list/);
  terminal.type("/gadgets disable pi-e");
  await terminal.waitFor(/→ disable pi-exit/);
  terminal.press("Tab");
  await terminal.waitFor(/\/gadgets disable pi-exit/);
  terminal.press("Enter");
  await terminal.waitFor(/pi-exit is disabled in/);
  terminal.type("/clea");
  await terminal.waitFor(/Start a fresh session/);
});
