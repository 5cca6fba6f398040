import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BacklogRepository, DocsRepository } from "pi-bosun";
import { BACKLOG, openProject, titles } from "./support/project.js";

const dated = (day) => ({
  createdAt: `2026-01-0${day}T10:00:00.000Z`,
  updatedAt: "2026-02-01T10:00:00.000Z",
});
const pipaBacklog = [
  {
    code: "Ab_cD-12",
    title: "Clean",
    type: "epic",
    status: "done",
    priority: "high",
    body: "C:\\new",
    metadata: { a: 1 },
    ...dated(1),
  },
  {
    code: "ab_cd-12",
    title: "Odd",
    status: "Em andamento",
    tags: "a, b",
    domain: '["ui"]',
    parentCode: "gone",
    own: 1,
    ...dated(2),
  },
  { code: "-leading", title: "Hyphen", ...dated(3) },
  { code: "../../up", title: "Unsafe", ...dated(4) },
  { code: "-leading", title: "Twin", ...dated(5) },
];

test("Pipa's backlog comes in whole, with its codes and odd values, and stays untouched", async (t) => {
  const { sandbox, backlog } = openProject(t);
  const original = sandbox.read(sandbox.write(`${BACKLOG}/backlog.json`, pipaBacklog));
  const items = await backlog.all();
  assert.deepEqual(titles(items), titles(pipaBacklog));
  assert.deepEqual(items[0], pipaBacklog[0]);
  assert.deepEqual(items[1], {
    ...pipaBacklog[1],
    type: "task",
    priority: "medium",
    body: "",
    tags: ["a", "b"],
    domain: ["ui"],
  });
  assert.equal(items[3].code, "../../up");
  assert.match(
    (await backlog.check()).warnings.join("\n"),
    /`parentCode` names gone.*\n.*cannot be "Em andamento"/,
  );

  assert.equal(
    (await backlog.update("ab_cd-12", { ...items[1], domain: ["api"] })).status,
    "Em andamento",
  );
  assert.match((await sandbox.cli(["backlog", "show", "-leading"])).stdout, /Hyphen/);
  const names = readdirSync(join(sandbox.project, BACKLOG)).filter((name) =>
    /^[^.].*json$/.test(name),
  );
  assert.equal(new Set(names.map((name) => name.toLowerCase())).size, pipaBacklog.length + 1);
  assert.equal(sandbox.read(`${BACKLOG}/backlog.json`), original);
});

test("a removed item stays removed, in a clone too, while Pipa's later items still come in", async (t) => {
  const { sandbox, backlog, open } = openProject(t);
  sandbox.write(`${BACKLOG}/backlog.json`, pipaBacklog.slice(0, 2));
  await backlog.delete("Ab_cD-12");
  sandbox.write(`${BACKLOG}/backlog.json`, pipaBacklog.slice(0, 3));
  assert.deepEqual(titles(await backlog.all()), ["Odd", "Hyphen"]);

  for (const args of [
    ["init"],
    ["add", "."],
    ["commit", "-m", "All"],
    ["clone", ".", "../clone"],
  ]) {
    sandbox.git(args);
  }
  assert.deepEqual(titles(await open(BacklogRepository, join(sandbox.root, "clone")).all()), [
    "Odd",
    "Hyphen",
  ]);
});

test("processes that import at once make each item once", async (t) => {
  const { sandbox } = openProject(t);
  sandbox.write(`${BACKLOG}/backlog.json`, pipaBacklog);
  for (const { stdout } of await Promise.all(
    [1, 2, 3].map(() => sandbox.cli(["backlog", "list", "--json"])),
  )) {
    assert.deepEqual(titles(JSON.parse(stdout)), titles(pipaBacklog));
  }
});

test("Pipa's docs come in, from a subfolder too, and an unrelated entries.json is ignored", async (t) => {
  const { sandbox, docs, open } = openProject(t);
  for (const unrelated of [
    [{ title: "A blog post", body: "Text" }],
    { code: 1, title: 1, body: 1, createdAt: 1 },
    "{",
  ]) {
    sandbox.write("docs/entries.json", unrelated);
    assert.deepEqual(await docs.listBy(), { items: [], total: 0, problems: [] });
  }
  assert.deepEqual(readdirSync(sandbox.project), ["docs"]);

  const entries = [
    {
      code: "12345678",
      title: "No",
      summary: "a: b",
      body: "---\nx\n",
      metadata: { n: [0.1, null] },
      ...dated(1),
    },
    {
      code: "1e345678",
      title: "Child",
      summary: "",
      body: "",
      parentCode: "12345678",
      ...dated(2),
    },
  ];
  sandbox.write("docs/entries.json", entries);
  assert.deepEqual(await open(DocsRepository, join(sandbox.project, "docs")).all(), entries);
  assert.deepEqual(await docs.all(), entries);
});

test("a backlog.json that does not parse is named, and imported once it is mended", async (t) => {
  const { sandbox, backlog } = openProject(t);
  sandbox.write(`${BACKLOG}/backlog.json`, "[{");
  await backlog.add({ title: "Meanwhile" });
  assert.match((await backlog.listBy()).problems[0], /backlog\.json: it is not valid JSON/);
  sandbox.write(`${BACKLOG}/backlog.json`, pipaBacklog.slice(0, 1));
  const page = await backlog.listBy();
  assert.deepEqual([titles(page), page.problems], [["Clean", "Meanwhile"], []]);
});

test("an item that one branch removed stays removed, though the other imported it too", async (t) => {
  const { sandbox, backlog } = openProject(t);
  const commit = () => [sandbox.git(["add", "."]), sandbox.git(["commit", "-m", "Work"])];
  sandbox.write(`${BACKLOG}/backlog.json`, pipaBacklog.slice(0, 2));
  sandbox.git(["init", "-b", "main"]);
  commit();
  sandbox.git(["switch", "-c", "other"]);
  await backlog.delete("Ab_cD-12");
  commit();
  sandbox.git(["switch", "main"]);
  assert.match((await sandbox.cli(["backlog", "list"])).stdout, /Clean/);
  assert.deepEqual(titles(await backlog.all()), ["Clean", "Odd"]);
  commit();
  sandbox.git(["merge", "other", "-m", "Merge"]);
  assert.deepEqual(titles(await backlog.all()), ["Odd"]);
});

test("a roll-up that Pipa stored, or that a caller hands back, does not pin a parent", async (t) => {
  const { sandbox, backlog } = openProject(t);
  sandbox.write(`${BACKLOG}/backlog.json`, [
    { code: "parent01", title: "Parent", status: "blocked" },
    { code: "child001", title: "Child", status: "blocked", parentCode: "parent01" },
  ]);
  const parent = await backlog.getOneById("parent01");
  assert.equal(
    (await backlog.update(parent.code, { ...parent, title: "Renamed" })).status,
    "blocked",
  );
  await backlog.update("child001", { status: "in_progress" });
  assert.deepEqual(titles(await backlog.ready()), ["Child"]);
});
