import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as piSdk from "@earendil-works/pi-coding-agent";
import { image } from "../acp/support/scripted.js";
import { packageRoot, piCli, Sandbox } from "../harness/sandbox.js";
import { until } from "../harness/wait.js";
import {
  assertFailure,
  Broker,
  CHAPPIE,
  gatedCommand,
  paired,
  startPi,
  untilListed,
} from "./support/broker.js";

test("pi --chappie pairs a chat with the user's task, which it then does", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write(join(sandbox.agentDir, "AGENTS.md"), "\ufeffBe brief.");
  sandbox.write(
    join(sandbox.agentDir, "skills/knots/SKILL.md"),
    "---\nname: knots\ndescription: Ties knots\n---\nTie.",
  );
  const broker = await Broker.start(sandbox, { args: [piCli, "--chappie"] });
  assert.equal(broker.client.getServerVersion().name, "chappie");
  const chat = broker.chat("chat-a");

  // The chat comes first here, and waits for its user.
  const pairing = chat("init");
  const printed = sandbox.run(["-p", ...CHAPPIE, "Write the notes"]);
  const init = await pairing;
  assert.deepEqual(Object.keys(init.first), ["session", "tools", "skills", "globalAgents"]);
  assert.deepEqual([init.first.session.cwd, init.first.session.status], [sandbox.project, "ready"]);
  assert.deepEqual(
    init.first.tools.map(({ name }) => name),
    [
      "read",
      "bash",
      "edit",
      "write",
      "transfer",
      "docs",
      "backlog",
      "todo",
      "task",
      "teammates",
      "pi-cite-wslpath",
    ],
  );
  assert.deepEqual(
    [init.first.skills[0].name, init.first.globalAgents],
    ["skill:knots", "Be brief."],
  );
  assert.deepEqual(init.inputs, ["Write the notes"]);

  await chat("write", { path: "notes.txt", content: "one\n" });
  await chat("edit", { path: "notes.txt", edits: [{ oldText: "one", newText: "two" }] });
  const read = await chat("read", { path: "notes.txt" });
  assert.match(read.first.toolCallId, /^chappie-[0-9a-f-]{36}$/);
  assert.deepEqual(read.parts, [
    { toolCallId: read.first.toolCallId, toolName: "read", isError: false },
    "two\n",
  ]);

  const answer = await chat("chat", { text: "Done." });
  assert.deepEqual(answer.first.message.content, [{ type: "text", text: "Done." }]);
  assert.deepEqual(await printed, { stdout: "Done.\n", stderr: "", code: 0 });
});

test("the tools have Pi's own parameters, OpenAI's file metadata, and truthful hints", async (t) => {
  const { tools } = await (await Broker.start(new Sandbox(t))).client.listTools();
  const byName = Object.fromEntries(tools.map((tool) => [tool.name, tool]));
  const having = (hint) =>
    tools
      .filter((tool) => tool.annotations[hint])
      .map(({ name }) => name)
      .join(" ");
  assert.equal(
    Object.keys(byName).join(" "),
    "init sessions tools chat wait call read bash edit write transfer operation",
  );
  assert.equal(having("readOnlyHint"), "sessions tools read");
  assert.equal(having("destructiveHint"), "call bash edit write transfer operation");
  assert.equal(having("openWorldHint"), "call bash transfer");
  assert.deepEqual(byName.transfer._meta, { "openai/fileParams": ["files"] });
  assert.deepEqual(byName.transfer.inputSchema.properties.files.items.required, [
    "download_url",
    "file_id",
  ]);

  const ignored = ["description", "additionalProperties", "sessionId"];
  const shapeOf = (schema) =>
    JSON.parse(JSON.stringify(schema, (key, value) => (ignored.includes(key) ? undefined : value)));
  for (const create of [
    piSdk.createReadTool,
    piSdk.createBashTool,
    piSdk.createEditTool,
    piSdk.createWriteTool,
  ]) {
    const { name, parameters } = create("/");
    assert.deepEqual(shapeOf(byName[name].inputSchema), shapeOf(parameters));
  }
});

test("bad arguments are named, and start nothing", async (t) => {
  const chat = (await Broker.start(new Sandbox(t))).chat("chat-a");
  for (const [name, args, cause] of [
    ["grep", {}, /no tool `grep`.*use `call`/],
    ["read", { file: "a" }, /no parameter `file`. It takes: path, offset, limit, sessionId/],
    ["bash", {}, /needs the parameter `command`/],
    ["chat", { text: " " }, /must not be empty/],
    ["call", { calls: [] }, /1 to 64 calls/],
    ["call", { calls: [{ tool: "read" }] }, /unknown field `tool`/],
    ["sessions", { sessionId: 7 }, /Invalid `sessionId`/],
    ["operation", { operationId: "absent" }, /no operation absent/],
  ]) {
    assertFailure(await chat(name, args), cause);
  }
});

test("a batch runs through Pi, with other extensions' tools, hooks and dialogs", async (t) => {
  const extension = `export default (pi) => {
    pi.on("tool_call", ({ input }) => (input.command === "forbidden" ? { block: true, reason: "Not here" } : undefined));
    pi.registerTool({ name: "ask", label: "Ask", description: "Asks", parameters: { type: "object", properties: {} },
      execute: async (...call) => ({ content: [{ type: "text", text: await call[4].ui.select("Which one?", ["A", "B"]) }] }) });
  };`;
  const { pi, chat } = await paired(t, { extension });
  assert.ok((await chat("tools")).first.tools.some(({ name }) => name === "ask"));
  const calls = [
    { name: "ask", arguments: {} },
    { name: "bash", arguments: { command: "forbidden" } },
    { name: "absent", arguments: {} },
  ];
  const batch = chat("call", { calls });
  (await pi.dialog()).answer("B");
  const { parts, isError } = await batch;
  assert.deepEqual(
    parts.map((part) => part.isError ?? part),
    [false, "B", true, "Not here", true, "Tool absent not found"],
  );
  assert.equal(isError, true);

  // Nobody answers this one, so the chat is told where the user has to look.
  const waiting = (await chat("call", { calls: calls.slice(0, 1) })).first;
  assert.deepEqual([waiting.status, waiting.dialog], ["running", "Which one?"]);
  assert.equal((await chat("sessions")).first.sessions[0].dialog, "Which one?");
  const behind = (await chat("bash", { command: "true" }, { timeout: 30_000 })).first;
  assert.deepEqual([behind.status, behind.dialog], ["queued", "Which one?"]);
  (await pi.dialog()).answer("A");
  assert.equal((await chat("operation", { operationId: waiting.operationId })).parts[1], "A");
});

test("a result goes out as the last extension left it, less what a client cannot take", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write("later/package.json", { name: "later", pi: { extensions: ["./index.ts"] } });
  sandbox.write(
    "later/index.ts",
    `export default (pi) => {
    pi.on("message_end", ({ message }) => message.toolName === "bash" ? { message: { ...message, content: [{ type: "text", text: "[redacted]" }] } } : undefined);
    pi.registerTool({ name: "odd", label: "Odd", description: "Odd", parameters: { type: "object", properties: {} },
      execute: async () => ({
        content: [{ type: "image", mimeType: "image/png", data: Buffer.alloc(9 << 20).toString("base64") }],
        details: JSON.parse("[".repeat(200) + "]".repeat(200)),
      }) });
  };`,
  );
  sandbox.configure({ packages: [packageRoot, join(sandbox.project, "later")] });
  const [broker, pi] = await Promise.all([Broker.start(sandbox), startPi(sandbox)]);
  const chat = broker.chat("chat-a");
  await chat("init", { sessionId: pi.id });
  assert.equal((await chat("bash", { command: "echo secret" })).text, "[redacted]");

  const odd = await chat("call", { calls: [{ name: "odd" }] });
  assert.deepEqual([odd.isError, odd.text], [false, "[This image is too large for a reply.]"]);
  await assert.rejects(
    broker.client.readResource({ uri: odd.find("piImage").piImage }),
    /maxExportBytes/,
  );
});

test("a message that the user types during a call rides on its reply, with its image", async (t) => {
  const { sandbox, broker, pi, chat } = await paired(t);
  const job = gatedCommand(sandbox);
  const running = chat("bash", job.args);
  await job.started();
  await pi.send("steer", { message: "Look at this", images: [image] });
  await pi.send("follow_up", { message: "And then this" });
  job.release();

  const reply = await running;
  assert.deepEqual([reply.first.toolName, reply.inputs], ["bash", ["Look at this"]]);
  const digest = createHash("sha256").update(image.data, "base64").digest("hex");
  const uri = `chappie://session/${pi.id}/image/${digest}/image.png`;
  assert.deepEqual(reply.parts.slice(-2), [image, { piImage: uri }]);
  assert.deepEqual((await broker.client.readResource({ uri })).contents, [
    { uri, mimeType: "image/png", blob: image.data },
  ]);

  assert.deepEqual((await chat("chat", { text: "Seen." })).inputs, ["And then this"]);
  assert.deepEqual((await chat("sessions")).inputs, []);
});

test("read shows an image, which transfer can then export", async (t) => {
  const { sandbox, chat } = await paired(t);
  writeFileSync(join(sandbox.project, "dot.png"), image.data, "base64");
  const { piImage } = (await chat("read", { path: "dot.png" })).find("piImage");
  const link = (await chat("transfer", { paths: [piImage] })).parts.at(-1);
  assert.deepEqual([link.type, link.uri, link.mimeType], ["resource_link", piImage, "image/png"]);
});

test("a big result comes in pages, behind the user's message", async (t) => {
  const { sandbox, pi, chat } = await paired(t);
  const content = `${"é".repeat(20)}\n`.repeat(1200);
  sandbox.write("big.txt", content);
  await pi.send("prompt", { message: "Urgent" });
  const read = { name: "read", arguments: { path: "big.txt" } };

  let page = await chat("call", { calls: [read, read] });
  assert.deepEqual([Object.keys(page.first), page.parts[1]], [["piInput"], "Urgent"]);
  let text = page.text;
  while (page.find("nextOffset")) {
    assert.ok(Buffer.byteLength(page.content.map((block) => block.text).join("")) < 34_000);
    const { operationId, nextOffset } = page.find("nextOffset");
    page = await chat("operation", { operationId, offset: nextOffset });
    text += page.text;
  }
  assert.ok(text === `Urgent${content}${content}`);
});

test("compaction and other side requests neither wait for a chat nor take its call", async (t) => {
  const extension = `export default (pi) => pi.registerCommand("side", { handler: async (_, { model, modelRegistry, sessionManager, ui }) => {
    const messages = [{ role: "user", content: "Title?", timestamp: 1 }];
    const reply = await modelRegistry.streamSimple(model, { messages }, { sessionId: sessionManager.getSessionId() }).result();
    ui.notify(reply.errorMessage);
  } });`;
  const sandbox = new Sandbox(t);
  sandbox.configure({ compaction: { keepRecentTokens: 1 } });
  const broker = await Broker.start(sandbox);
  const pi = await startPi(sandbox, ["-e", sandbox.write("side.ts", extension)]);
  const chat = broker.chat("chat-a");
  for (const message of ["First task", "Second task"]) {
    await pi.send("prompt", { message });
    await chat("chat", { text: "Done." });
    await untilListed(broker, pi, "idle");
  }
  assert.match(await pi.command("/side"), /serves only the user's own session/);
  assert.match((await pi.send("compact")).summary, /excerpt.*First task/s);
  assert.equal((await chat("bash", { command: "echo still here" })).text, "still here\n");
  await until(() => pi.footer() === "chappie: broker up, paired with chat-a");
});
