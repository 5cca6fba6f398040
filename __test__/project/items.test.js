import assert from "node:assert/strict";
import { test } from "node:test";
import { BACKLOG, openProject, titles } from "./support/project.js";

test("body edits are literal, and a replace must match once", async (t) => {
  const { docs, backlog } = openProject(t);
  for (const repository of [docs, backlog]) {
    const { code } = await repository.add({ title: "Paths", body: "aaa PLACE" });
    const edit = async (change) => (await repository.updateBody(code, change)).body;
    const replace = (value, replacement) => edit({ mode: "replace", value, replacement });
    assert.equal(await replace("PLACE", "C:\\new $& $$"), "aaa C:\\new $& $$");
    assert.equal(await edit({ mode: "append", value: "---\r\n" }), "aaa C:\\new $& $$\n\n---\r\n");
    await assert.rejects(replace("missing", ""), /not in the body/);
    await assert.rejects(replace("aa", ""), /occurs 2 times/);
    await assert.rejects(replace("aaa"), /replacement/);
    assert.equal(await edit({ mode: "set", value: "\n\n" }), "\n\n");
  }
});

test("bad values are refused by name, and change nothing", async (t) => {
  const { backlog, docs } = openProject(t);
  const item = await backlog.add({ title: "Valid" });
  const deep = JSON.parse(`${'{"a":'.repeat(40)}1${"}".repeat(40)}`);
  const refusals = [
    [{ title: " a " }, /`title` must have 3 to 300 characters/],
    [{ status: "finished" }, /`status` cannot be "finished". Use one of: triage, /],
    [{ priority: null }, /`priority` cannot be/],
    [{ domain: ["api", "db"] }, /`domain` cannot be "db"/],
    [{ order: "first" }, /`order` must be a number/],
    [{ metadata: deep }, /nested 32 levels/],
    [{ body: "x".repeat(17 << 20) }, /at most 16 MiB/],
  ];
  for (const [patch, message] of refusals) {
    await assert.rejects(backlog.update(item.code, { tags: ["new"], ...patch }), message);
  }
  assert.deepEqual(await backlog.all(), [item]);
  await assert.rejects(docs.add({ title: "Long", summary: "x".repeat(201) }), /at most 200/);
  await assert.rejects(backlog.listBy({ status: "open" }), /`status` cannot be "open"/);
});

test("metadata merges at every depth, and a patch can hand a whole item back", async (t) => {
  const { backlog, events } = openProject(t);
  const { code } = await backlog.add({
    title: "Item",
    tags: ["a"],
    metadata: { a: { b: 1, c: 2 }, list: [1] },
  });
  const item = await backlog.updateMetadata(code.toUpperCase(), {
    a: { c: null, d: 3 },
    list: [2],
  });
  assert.deepEqual(item.metadata, { a: { b: 1, d: 3 }, list: [2] });
  assert.deepEqual(await backlog.update(code, item), item);
  assert.equal(events.length, 2);
  assert.equal((await backlog.update(code, { tags: undefined })).tags, undefined);
});

test("parents cannot dangle or cycle, and a removed item's links go with it", async (t) => {
  const { backlog, docs } = openProject(t);
  for (const repository of [docs, backlog]) {
    const top = await repository.add({ title: "Top" });
    const middle = await repository.add({ title: "Middle", parentCode: top.code });
    const leaf = await repository.add({ title: "Leaf", parentCode: middle.code });
    await assert.rejects(repository.update(top.code, { parentCode: leaf.code }), /cycle/);
    await assert.rejects(repository.update(top.code, { parentCode: top.code }), /cycle/);
    await assert.rejects(repository.update(top.code, { parentCode: "none" }), {
      kind: "not_found",
    });
    await repository.delete(middle.code);
    assert.equal((await repository.getOneById(leaf.code)).parentCode, top.code);
  }
  let parentCode;
  for (let level = 0; level < 64; level++) {
    parentCode = (await docs.add({ title: "Level", parentCode })).code;
  }
  await assert.rejects(docs.add({ title: "Too deep", parentCode }), /64 levels/);
});

test("status rolls up through every ancestor, with an event for each", async (t) => {
  const { backlog, events } = openProject(t);
  const epic = await backlog.add({ title: "Epic" });
  const story = await backlog.add({ title: "Story", parentCode: epic.code });
  const first = await backlog.add({ title: "First", parentCode: story.code });
  const second = await backlog.add({ title: "Second", parentCode: story.code });
  const changesOf = async (change) => {
    events.length = 0;
    await change();
    return events.map(
      ([name, { title, status }]) => `${name.slice("backlog_".length)} ${title} ${status}`,
    );
  };

  assert.deepEqual(await changesOf(() => backlog.update(first.code, { status: "done" })), [
    "updated First done",
    "updated Story in_progress",
    "updated Epic in_progress",
  ]);
  await backlog.update(second.code, { status: "cancelled" });
  assert.deepEqual(titles(await backlog.listBy({ status: "done" })), ["Epic", "Story", "First"]);
  await backlog.update(epic.code, { status: "done" });
  assert.deepEqual(await changesOf(() => backlog.add({ title: "Late", parentCode: story.code })), [
    "created Late triage",
    "updated Epic in_progress",
    "updated Story in_progress",
  ]);
  const late = await backlog.findOneBy((item) => item.title === "Late");
  assert.deepEqual(await changesOf(() => backlog.delete(late.code)), [
    "removed Late triage",
    "updated Story done",
    "updated Epic done",
  ]);
});

test("ready gives open, unblocked work by priority, and no wait can be circular", async (t) => {
  const { backlog } = openProject(t);
  const add = async (title, fields) => (await backlog.add({ title, ...fields })).code;
  const schema = await add("Schema", { priority: "low" });
  const epic = await add("Epic", { dependsOn: [schema] });
  const child = await add("Child", { parentCode: epic, priority: "critical" });
  const after = await add("After", { dependsOn: [epic] });
  await add("Later", { priority: "high", order: 2 });
  await add("Sooner", { priority: "high", order: 1 });
  await add("Held", { parentCode: await add("Stuck", { status: "blocked" }) });
  assert.deepEqual(titles(await backlog.ready()), ["Sooner", "Later", "Schema"]);

  for (const [code, patch] of [
    [schema, { dependsOn: [schema] }],
    [schema, { dependsOn: [after] }],
    [schema, { dependsOn: [child] }],
    [child, { dependsOn: [epic] }],
    [epic, { dependsOn: [child] }],
    [schema, { parentCode: child }],
  ]) {
    await assert.rejects(backlog.update(code, patch), /cycle/, JSON.stringify(patch));
  }

  await backlog.delete(schema);
  assert.equal((await backlog.getOneById(epic)).dependsOn, undefined);
  assert.deepEqual(titles(await backlog.ready({ limit: 1 })), ["Child"]);
  await backlog.update(child, { status: "done" });
  assert.deepEqual(titles(await backlog.ready()), ["Sooner", "Later", "After"]);
});

test("a cycle that a merge left is served, reported and can be mended", async (t) => {
  const { sandbox, backlog } = openProject(t);
  sandbox.write(`${BACKLOG}/one.json`, { title: "One", parentCode: "two" });
  sandbox.write(`${BACKLOG}/two.json`, { title: "Two", parentCode: "one" });
  assert.match((await backlog.check()).warnings.join("\n"), /one: .*cycle.*\ntwo: .*cycle/);
  await backlog.update("one", { parentCode: null });
  assert.deepEqual((await backlog.check()).warnings, []);
});

test("lists filter, sort and page, and calls take effect in the order that they are made", async (t) => {
  const { docs } = openProject(t);
  const given = ["beta", "Alpha", "gamma", "Delta"];
  await Promise.all(
    given.map((title, index) => docs.add({ title, body: "Text", tags: [`Tag${index % 2}`] })),
  );
  assert.deepEqual(titles(await docs.all()), given);
  assert.deepEqual(titles(await docs.listBy({ tags: ["tag1", "other"] })), ["Alpha", "Delta"]);
  const page = await docs.listBy({ sort: { field: "title", order: "DESC" }, offset: 1, limit: 2 });
  assert.deepEqual(
    [titles(page), page.total, page.items[0].body],
    [["Delta", "beta"], 4, undefined],
  );
});

test("search ranks titles first, and sees past case, accents, a typo and missing spaces", async (t) => {
  const { docs } = openProject(t);
  const filler = "Nothing of note happens here. ".repeat(40);
  const bodies = {
    "Release steps": `${filler}Rotate the authentication keys first. ${filler}`,
    Authentication: "How users sign in.",
    "Configuração do café": "Máquinas.",
    设计说明: "这个文档介绍数据库连接池的配置。",
    ルーティング: "ファイルのパスを解決します。",
    Transport: "バスで行きます。",
  };
  for (const [title, body] of Object.entries(bodies)) {
    await docs.add({ title, body });
  }
  const expectations = {
    AUTHENTICATION: ["Authentication", "Release steps"],
    authentcation: ["Authentication", "Release steps"],
    auth: ["Authentication", "Release steps"],
    "authentication keys": ["Release steps", "Authentication"],
    "configuracao CAFE": ["Configuração do café"],
    maquinsa: ["Configuração do café"],
    连接池: ["设计说明"],
    池: ["设计说明"],
    ﾊﾟｽ: ["ルーティング"],
    zebra: [],
  };
  for (const [words, expected] of Object.entries(expectations)) {
    assert.deepEqual(titles(await docs.search(words)), expected, words);
  }
  const [hit] = (await docs.search("rotate")).items;
  assert.match(hit.snippet, /^….{10,50}Rotate the authentication keys first\..{50,130}…$/);
  assert.deepEqual(titles(await docs.search(hit.code)), ["Release steps"]);
  await assert.rejects(docs.search(" ?"), /needs a word/);
});
