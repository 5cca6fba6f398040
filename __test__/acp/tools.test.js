import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { packageRoot } from "../harness/sandbox.js";
import { complete, spawn, stage } from "../team/support/team.js";
import { installAgents } from "./support/real-agents.js";
import { withAgent } from "./support/scripted.js";

const backlog = (action, input) => ({ tool: "backlog", input: { action, ...input } });

/** A client of the server that `agent` was handed. */
async function connectAs(t, agent) {
  const [{ command, args }] = agent.calls("session/new")[0].mcpServers;
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args }));
  t.after(() => client.close());
  return { client, args };
}

test("Codex, as the main model, works the backlog past the guards and leads a team", async (t) => {
  const { sandbox, llm, resultsOf, requestsOf } = await stage(t, {
    main: [
      backlog("instantiate", { title: "Caulk the hull" }),
      backlog("instantiate", { title: "Scuttle" }),
      backlog("list", { limit: "many" }),
      spawn("worker", "Fetch the oakum"),
      "Waiting.",
      "The worker is done.",
    ],
    "worker-1": [complete],
  });
  installAgents(sandbox, llm);
  sandbox.write(".pi/teammates/worker.md", "---\ndescription: Works\nmodel: scripted/one\n---\n");
  const feature = sandbox.writeFeature(`
    @sdk.PipaEvent("tool_call") judge({ input }) {
      return input.title === "Scuttle" ? { block: true, reason: "Not on my watch." } : undefined;
    }
    @sdk.PipaEvent("backlog_created") note({ title }) { console.error("created " + title); }`);

  const args = ["-p", "--approve", "-e", feature, "--model", "acp/codex", "Go"];
  const { stdout, stderr } = await sandbox.run(args);
  assert.equal(stdout, "The worker is done.\n", stderr);
  assert.deepEqual(stderr.match(/created .*/g), ["created Caulk the hull"]);
  const [created, blocked, invalid] = resultsOf("main");
  assert.match(created, /Caulk the hull/);
  assert.equal(blocked, "Not on my watch.");
  assert.match(invalid, /Validation failed.*limit/s);
  assert.match(requestsOf("main").at(-1).prompt, /worker-1.*Completed.*I did what was asked/s);
  assert.match((await sandbox.cli(["backlog", "list"])).stdout, /Caulk the hull/);
});

test("the server has Pi's definitions, is private, and ends with the session", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const llm = await sandbox.scriptModel();
  await sandbox.run(["-p", "--model", "scripted/one", "Hello"]);
  const pi = sandbox.rpc(["--exclude-tools", "todo"]);
  await pi.prompt("Hello");

  const { client, args } = await connectAs(t, agent);
  const { tools } = await client.listTools();
  for (const name of ["docs", "backlog", "task", "teammates"]) {
    const ours = llm.requests[0].body.tools.find((tool) => tool.function.name === name).function;
    const { description, inputSchema } = tools.find((tool) => tool.name === name);
    assert.deepEqual([description, inputSchema], [ours.description, ours.parameters]);
  }
  assert.ok(!tools.some(({ name }) => name === "todo"));
  await assert.rejects(client.callTool({ name: "todo", arguments: {} }), { code: -32602 });

  const params = { name: "backlog", arguments: { action: "instantiate", title: "Last words" } };
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  assert.match((await sandbox.runNode(args, { input })).stdout, /Last words/);

  const socket = args.at(-1);
  assert.equal(statSync(socket).mode & 0o777, 0o600);
  const closed = new Promise((resolve) => {
    client.onclose = resolve;
  });
  await pi.quit();
  await closed;
  assert.ok(!existsSync(socket));
});

test("a sequential call waits its turn, and a cancelled one takes its dialog with it", async (t) => {
  const { sandbox, agent } = withAgent(t);
  sandbox.write(".pi/PROFILE.md", "A boat.");
  const pi = sandbox.rpc(["--approve", "--team"]);
  await pi.prompt("Hello");
  const { client } = await connectAs(t, agent);
  const call = (name, input, options) => client.callTool({ name, arguments: input }, options);
  const remove = (options) => call("backlog", { action: "remove", code: "anything" }, options);

  const cancel = new AbortController();
  const removal = assert.rejects(remove({ signal: cancel.signal }));
  const dialog = await pi.dialog();
  await call("docs", { action: "list" });
  const listing = call("task", { action: "list" });
  assert.equal(await Promise.race([listing, sleep(200, "waiting")]), "waiting");
  cancel.abort();
  await Promise.all([removal, listing]);

  dialog.answer("Allow for this session");
  const again = remove();
  (await pi.dialog()).answer("Refuse");
  assert.match((await again).content[0].text, /did not allow/);
});

test("a side request gets no server, files or terminal", async (t) => {
  const { sandbox, agent } = withAgent(t);
  sandbox.configure({ compaction: { keepRecentTokens: 1 } });
  const pi = sandbox.rpc();
  await pi.prompt("One");
  await pi.prompt("Two");
  await pi.send("compact");
  const [main, side] = agent.calls("initialize").map((call) => call.clientCapabilities);
  assert.deepEqual([main.terminal, main.fs], [true, { readTextFile: true, writeTextFile: true }]);
  assert.deepEqual(
    [side.terminal, side.fs],
    [false, { readTextFile: false, writeTextFile: false }],
  );
  assert.deepEqual(agent.calls("session/new").at(-1).mcpServers, []);
});

test("with the other parts switched off, an agent is handed no server", async (t) => {
  const { sandbox, agent } = withAgent(t);
  sandbox.configure({ packages: [{ source: packageRoot, extensions: ["js/extensions/acp.ts"] }] });
  assert.equal((await sandbox.run(["-p", "Hello"])).stdout, "Heard: Hello\n");
  assert.deepEqual(agent.calls("session/new")[0].mcpServers, []);
});
