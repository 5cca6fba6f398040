import assert from "node:assert/strict";
import { existsSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { TodoRepository } from "pi-bosun";
import { BACKLOG, openProjectForPi } from "./support/project.js";

/** Calls a tool, which must succeed. */
function caller(pi, tool) {
  return async (action, input) => {
    const result = await pi.callTool(tool, { action, ...input });
    assert.ok(!result.isError, result.text);
    return result;
  };
}

test("a model takes a document through every action", async (t) => {
  const { sandbox, docs } = await openProjectForPi(t);
  const call = caller(sandbox.rpc(), "docs");
  const { code } = (
    await call("instantiate", { title: "Deploys", body: "Use C:\\old.", summary: "How" })
  ).details;
  await call("update-frontmatter", { code, field: "tags", value: ["ops", "howto"] });
  await call("update-body", {
    code,
    mode: "replace",
    value: "old",
    replacement: "new",
    summary: "Steps",
  });
  await call("update-metadata", { code, metadata: { owner: "ops" } });

  const row = `${code} Deploys #ops #howto`;
  assert.equal(
    (await call("list", { tags: ["ops"], sort: { field: "title", order: "ASC" } })).text,
    `${row}\n    Steps`,
  );
  assert.equal((await call("select", { query: "deplyos" })).text, `${row}\n    Use C:\\new.`);
  assert.match((await call("get", { code })).text, /metadata: {"owner":"ops"}\n\nUse C:\\new\.$/);

  const site = (await call("publish")).details;
  assert.match(sandbox.read(fileURLToPath(site.url)), /Deploys/);
  assert.match(sandbox.read("docs/.retype-src/deploys.md"), /Use C:\\new\./);
  await call("remove", { code });
  assert.deepEqual(await docs.all(), []);
});

test("a model works the backlog, and each error says what to send instead", async (t) => {
  const { sandbox, backlog } = await openProjectForPi(t);
  const pi = sandbox.rpc();
  const call = caller(pi, "backlog");
  const add = async (input) =>
    (await call("instantiate", { type: "task", priority: "high", body: "", ...input })).details
      .code;
  const first = await add({ title: "First" });
  const code = await add({
    title: "Second",
    dependsOn: [first],
    domain: ["ui"],
    query: "",
    parentCode: null,
  });
  assert.equal((await call("ready")).text, `${first} [triage, high, task] First`);
  assert.match((await call("list")).text, new RegExp(`Second \\(blocked by ${first}\\)$`));
  await call("update-frontmatter", { code: first, status: "done", tags: "a, b" });
  assert.deepEqual(
    (await call("update-frontmatter", { code: first, order: 1, tags: [], query: "" })).details.tags,
    ["a", "b"],
  );
  assert.equal(
    (await call("update-frontmatter", { code: first, tags: [] })).details.tags,
    undefined,
  );
  await call("update-frontmatter", { code, field: "order", value: 2 });
  await call("update-frontmatter", { code, field: "domain", value: null });
  const { order, domain, blockedBy } = await backlog.getOneById(code);
  assert.deepEqual([order, domain, blockedBy], [2, undefined, undefined]);

  const mistakes = [
    [{ action: "select" }, /`select` needs `query`/],
    [
      { action: "update-frontmatter", code, field: "body", value: "x" },
      /`field` must be one of: title, /,
    ],
    [{ action: "update-frontmatter", code, field: "status", value: "wip" }, /Use one of: triage, /],
    [{ action: "update-body", code, mode: "replace", value: "x" }, /needs `replacement`/],
    [{ action: "remove", code, title: "Second" }, /does not take `title`. It takes: code/],
    [{ action: "get", code: "none" }, /No backlog item has the code "none"/],
  ];
  for (const [input, message] of mistakes) {
    const { text, isError } = await pi.callTool("backlog", input);
    assert.ok(isError);
    assert.match(text, message);
  }
});

test("results are bounded, and paging gives the rest", async (t) => {
  const { sandbox, backlog } = await openProjectForPi(t);
  for (let index = 0; index < 60; index++) {
    sandbox.write(`${BACKLOG}/item${index}.json`, { title: `Item ${index}` });
  }
  const { code } = await backlog.add({ title: "Long", body: `${"é".repeat(20_000)}end` });
  const call = caller(sandbox.rpc(), "backlog");
  assert.match((await call("list")).text, /\n1 to 50 of 61\. For more, use offset 50\.$/);
  assert.equal((await call("list", { offset: 50 })).details.items.length, 11);
  const offset = Number((await call("get", { code })).text.match(/use offset (\d+)\.]$/)[1]);
  assert.ok(
    (await call("get", { code, offset })).text.endsWith(
      `\n\n${"é".repeat(20_000 - offset / 2)}end`,
    ),
  );
});

test("the guard knows the backlog's files by any path, and lets a broken one be repaired", async (t) => {
  const { sandbox, backlog } = await openProjectForPi(t);
  const { code } = await backlog.add({ title: "Guarded" });
  const file = join(sandbox.project, BACKLOG, `${code}.json`);
  sandbox.write(`${BACKLOG}/backlog.json`, []);
  symlinkSync(join(sandbox.project, BACKLOG), join(sandbox.home, "folder"));
  symlinkSync(join(sandbox.project, BACKLOG, "new.json"), join(sandbox.project, "dangling"));
  const pi = sandbox.rpc(["--tools", "read,write,edit,find,backlog"]);
  const isGuarded = async (tool, input) =>
    /Use the `backlog` tool/.test((await pi.callTool(tool, input)).text);

  const spellings = [
    file,
    `./nowhere/../${BACKLOG}//${code}.json`,
    `~/folder/${code}.json`,
    pathToFileURL(file).href,
    `${BACKLOG}/backlog.json`,
  ];
  for (const path of spellings) {
    assert.ok(await isGuarded("read", { path }), path);
  }
  assert.ok(await isGuarded("write", { path: "dangling", content: "{}" }));
  assert.ok(await isGuarded("edit", { path: file, edits: [{ oldText: "Guarded", newText: "x" }] }));
  assert.ok(await isGuarded("find", { path: `${BACKLOG}/`, pattern: "*" }));
  assert.ok(!(await isGuarded("find", { path: ".context", pattern: "*.json" })));
  assert.ok(!(await isGuarded("write", { path: "src/backlog.json", content: "{}" })));

  assert.ok(await isGuarded("write", { path: `${BACKLOG}/.imported.json`, content: "" }));
  assert.ok(
    !(await isGuarded("read", { path: sandbox.write(`${BACKLOG}/copy.json`, sandbox.read(file)) })),
  );

  sandbox.write(file, "<<<<<<< HEAD");
  assert.equal((await pi.callTool("read", { path: file })).text, "<<<<<<< HEAD");
  await pi.callTool("write", { path: file, content: '{"title": "Mended"}' });
  assert.equal((await backlog.getOneById(code)).title, "Mended");
});

test("a checklist belongs to its session, and comes back with it", async (t) => {
  const { sandbox } = await openProjectForPi(t);
  const pi = sandbox.rpc();
  const call = caller(pi, "todo");
  const { id, sessionId } = (await call("instantiate", { item: "Write it" })).details;
  const other = (await call("instantiate", { item: "Test it" })).details.id;
  await call("update", { id, status: "completed", text: "Wrote it" });
  assert.equal((await call("list")).text, `${id} [x] Wrote it\n${other} [ ] Test it`);
  const folder = join(sandbox.home, ".pi/sessions", sessionId);
  assert.equal(JSON.parse(sandbox.read(join(folder, "todo.json"))).items.length, 2);
  assert.equal(statSync(folder).mode & 0o777, 0o700);

  const { sessionFile } = await pi.send("get_state");
  await pi.send("new_session");
  assert.equal((await call("list")).text, "The checklist is empty.");
  await pi.send("switch_session", { sessionPath: sessionFile });
  await call("remove", { id });
  assert.equal((await call("list")).text, `${other} [ ] Test it`);
  await call("clear");
  assert.deepEqual(await new TodoRepository({ sessionId, home: sandbox.home }).all(), []);

  await new TodoRepository({
    sessionId: "child",
    parentSessionId: sessionId,
    home: sandbox.home,
  }).add({ text: "Mine" });
  assert.ok(existsSync(join(folder, "child/todo.json")));
  assert.throws(() => new TodoRepository({ sessionId: "../up" }), /not a session id/);
});

test("without a terminal, /backlog, /docs and /bosun answer in text and call no model", async (t) => {
  const { sandbox, backlog, docs, llm } = await openProjectForPi(t);
  const { code } = await backlog.add({ title: "Ship it", body: "Soon." });
  await docs.add({ title: "Guide", body: "About shipping." });
  const pi = sandbox.rpc();
  assert.equal(await pi.command("/backlog"), `${code} [triage, medium, task] Ship it`);
  assert.match(await pi.command(`/backlog ${code}`), /\n\nSoon\.$/);
  assert.match(await pi.command("/docs shipping"), /Guide\n {4}About shipping\./);
  assert.match(
    await pi.command("/docs-publish"),
    /^Published 1 document with the built-in renderer: file:/,
  );
  assert.match(await pi.command("/bosun"), /team\n {2}1 document in .*\n {2}1 backlog item in /);
  assert.equal(llm.requests.length, 0);
});
