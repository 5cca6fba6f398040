import assert from "node:assert/strict";
import {
  chmodSync,
  cpSync,
  linkSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { BacklogRepository, DocsRepository } from "pi-bosun";
import { crashWriters } from "./support/crash-writers.js";
import { BACKLOG, openProject, titles } from "./support/project.js";

test("no acknowledged write is lost among processes that are killed, and git sees only items", async (t) => {
  const { sandbox } = openProject(t);
  sandbox.git(["init"]);
  const { kills, ...outcome } = await crashWriters(sandbox, {
    processes: 4,
    writes: 60,
    killEvery: 8,
  });
  assert.deepEqual(outcome, { acknowledged: 240, lost: 0, problems: [] });
  assert.ok(kills > 0);
  for (const line of sandbox.git(["status", "--porcelain", "-uall"]).trim().split("\n")) {
    assert.match(line, /^\?\? \.context\/project\/backlog\/\w{10}\.json$/);
  }
});

for (const size of [0, 300, 2600]) {
  test(`among ${size} items, another's write shows at once, and a hand edit in 200 ms`, async (t) => {
    const { sandbox, backlog, open } = openProject(t);
    for (let index = 0; index < size; index++) {
      sandbox.write(`${BACKLOG}/item${index}.json`, { title: `Item ${index}` });
    }
    const { code } = await backlog.add({ title: "First" });
    const other = open(BacklogRepository);
    await other.search("first");
    await sleep(200);
    for (const title of ["Second", "Third", "Fourth"]) {
      await backlog.update(code, { title });
      assert.deepEqual(titles(await other.search(title)), [title]);
    }

    sandbox.write(`${BACKLOG}/${code}.json`, { code, title: "Manual" });
    await sleep(200);
    assert.deepEqual(titles(await other.search("manual")), ["Manual"]);
    assert.equal((await other.search("fourth")).total, 0);
  });
}

test("an edit that gives no event and keeps the size and time shows, and is not overwritten", async (t) => {
  const { sandbox, backlog } = openProject(t);
  const { code } = await backlog.add({ title: "Before" });
  const file = join(sandbox.project, BACKLOG, `${code}.json`);
  const alias = join(sandbox.root, "alias");
  linkSync(file, alias);
  utimesSync(alias, 1000, 1000);
  await sleep(50);
  await backlog.all();

  writeFileSync(alias, sandbox.read(file).replace("Before", "Edited"));
  utimesSync(alias, 1000, 1000);
  assert.deepEqual(titles(await backlog.all()), ["Edited"]);
  assert.equal((await backlog.update(code, { priority: "low" })).title, "Edited");
});

test("branches that add, edit and remove different items merge, children of one parent too", async (t) => {
  const { sandbox, backlog, docs } = openProject(t);
  const commit = () => [sandbox.git(["add", "."]), sandbox.git(["commit", "-m", "Work"])];
  sandbox.git(["init", "-b", "main"]);
  const epic = await backlog.add({ title: "Epic", type: "epic" });
  const [first, second] = [
    await backlog.add({ title: "First", parentCode: epic.code }),
    await backlog.add({ title: "Second", parentCode: epic.code }),
  ];
  commit();

  sandbox.git(["switch", "-c", "other"]);
  await backlog.update(first.code, { status: "done" });
  await backlog.add({ title: "Theirs" });
  await docs.add({ title: "Same title" });
  commit();
  sandbox.git(["switch", "main"]);
  assert.deepEqual(titles(await backlog.all()), ["Epic", "First", "Second"]);
  await backlog.update(second.code, { status: "cancelled" });
  await backlog.update(epic.code, { title: "Renamed" });
  await docs.add({ title: "Same title" });
  commit();

  sandbox.git(["merge", "other", "-m", "Merge"]);
  assert.equal((await backlog.getOneById(epic.code)).status, "done");
  assert.deepEqual(titles(await backlog.all()), ["Renamed", "First", "Second", "Theirs"]);
  assert.equal((await docs.all()).length, 2);
  assert.equal(sandbox.git(["status", "--porcelain"]), "");
});

test("publish leaves a folder alone that it did not write", async (t) => {
  const { sandbox, docs } = openProject(t);
  await docs.add({ title: "Guide" });
  sandbox.write("docs/.retype-src/mine.md", "Mine");
  await assert.rejects(docs.publish(), /holds mine\.md/);
  assert.equal(sandbox.read("docs/.retype-src/mine.md"), "Mine");
});

test("a file that cannot be read is named and left alone, and the rest works", async (t) => {
  const { sandbox, backlog } = openProject(t);
  const good = await backlog.add({ title: "Good" });
  const bad = {
    conflict: ['{\n<<<<<<< HEAD\n"title": "a"\n=======\n', /unresolved merge conflict/],
    broken: ['{"title": ', /not valid JSON/],
    future: ['{"formatVersion": 2, "title": "New"}', /format 2.*Update pi-bosun/],
    latin: [Buffer.from('{"title": "caf\xe9"}', "latin1"), /not UTF-8/],
    huge: [" ".repeat(17 << 20), /larger than 16 MiB/],
    untitled: ["{}", /no `title`/],
  };
  const pathOf = (code) => join(sandbox.project, BACKLOG, `${code}.json`);
  for (const [code, [content, cause]] of Object.entries(bad)) {
    writeFileSync(pathOf(code), content);
    await assert.rejects(backlog.update(code, { title: "Mended" }), cause);
    await assert.rejects(backlog.delete(code), cause);
    assert.equal(sandbox.read(pathOf(code)), content.toString());
  }
  symlinkSync(sandbox.write("secret.json", { title: "Secret" }), pathOf("link"));
  cpSync(pathOf(good.code), pathOf("a copy"));

  const page = await backlog.listBy();
  assert.deepEqual(titles(page), ["Good"]);
  for (const code of [...Object.keys(bad), "link", "a copy"]) {
    assert.ok(
      page.problems.some((problem) => problem.includes(pathOf(code))),
      code,
    );
  }
  const waiting = await backlog.add({ title: "Waits", dependsOn: [good.code] });
  rmSync(pathOf("a copy"));
  writeFileSync(pathOf(good.code), "{");
  assert.deepEqual((await backlog.getOneById(waiting.code)).blockedBy, [good.code]);
});

test("unknown fields, comments, line ends and the file's mode survive a rewrite", async (t) => {
  const { sandbox, backlog, docs } = openProject(t);
  const item = sandbox.write(`${BACKLOG}/mine.json`, { title: "Mine", sprint: { number: 7 } });
  chmodSync(item, 0o600);
  await backlog.update("mine", { priority: "high" });
  const { sprint, priority, formatVersion } = JSON.parse(sandbox.read(item));
  assert.deepEqual([sprint, priority, formatVersion], [{ number: 7 }, "high", 1]);
  assert.equal(statSync(item).mode & 0o777, 0o600);

  const head = "---\r\n# Reviewed.\r\ntitle: Notes\r\nversion: 1.10\r\n";
  const doc = sandbox.write(".pi/docs/notes.md", `${head}---\r\n\r\none\r\ntwo\r\n`);
  await docs.updateBody("notes", { mode: "replace", value: "one\ntwo", replacement: "three" });
  assert.ok(sandbox.read(doc).startsWith(head));
  assert.ok(sandbox.read(doc).endsWith("\r\n---\r\n\r\nthree\r\n"));
});

test("files as people save and type them read like clean ones", async (t) => {
  const { sandbox, backlog, docs } = openProject(t);
  const createdAt = "2024-03-04T00:00:00.000Z";
  const json = JSON.stringify(
    { title: "Café", status: "in_progress", tags: ["a", "b"], createdAt, updatedAt: createdAt },
    null,
    2,
  );
  const markdown = `---\ntitle: Café\ntags: [a, b]\ncreatedAt: ${createdAt}\nupdatedAt: ${createdAt}\n---\nText\n`;
  const spellings = [
    (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text) => `\n\n${text}`,
    (text) =>
      text
        .replace("title", "Title")
        .replace("createdAt", "created_at")
        .replace("in_progress", "In Progress"),
    (text) => text.replace(createdAt, "4 March 2024").replace(/\[[^\]]*\]/, '"a, b"'),
  ];
  for (const [repository, file, clean] of [
    [backlog, `${BACKLOG}/item.json`, json],
    [docs, ".pi/docs/item.md", markdown],
  ]) {
    const path = sandbox.write(file, clean);
    const expected = await repository.getOneByIdOrFail("item");
    for (const spell of spellings) {
      writeFileSync(path, spell(clean));
      assert.deepEqual(await repository.getOneByIdOrFail("item"), expected, String(spell));
    }
    writeFileSync(path, clean.replace(createdAt, "03/04/2024"));
    assert.match(
      (await repository.listBy()).problems[0],
      /"03\/04\/2024", which is not a clear date/,
    );
  }
});

test("a plain Markdown file is a document, and keeps its code when it is edited", async (t) => {
  const { sandbox, docs } = openProject(t);
  sandbox.write(".pi/docs/guides/Setup.MD", "# Setting up\n\nRun it.\n");
  sandbox.write(".pi/docs/.drafts/hidden.md", "# Hidden");
  const [{ code, title, body }, ...others] = await docs.all();
  assert.deepEqual(
    [code, title, body, others],
    ["guides/Setup", "Setting up", "# Setting up\n\nRun it.", []],
  );
  await docs.update(code, { tags: ["howto"] });
  assert.match(
    sandbox.read(".pi/docs/guides/Setup.MD"),
    /^---\n.*code: guides\/Setup\n.*---\n\n# Setting up\n\nRun it\.\n$/s,
  );
});

test("the root is the nearest folder with data, up to the git root and never the home folder", async (t) => {
  const { sandbox, docs, open } = openProject(t);
  await docs.add({ title: "At the top" });
  const folderOf = async (cwd) => {
    mkdirSync(cwd, { recursive: true });
    return (await sandbox.cli(["doctor", "--json"], { cwd })).stdout.match(
      /items? in (.*)\/\.context/,
    )[1];
  };
  assert.equal(await folderOf(join(sandbox.project, "a/b")), sandbox.project);
  assert.deepEqual(titles(await open(DocsRepository, join(sandbox.project, "a/b")).all()), [
    "At the top",
  ]);
  sandbox.git(["init"], join(sandbox.project, "a"));
  assert.equal(await folderOf(join(sandbox.project, "a/b")), join(sandbox.project, "a/b"));
  sandbox.write(join(sandbox.home, ".pi/docs/mine.md"), "# Mine");
  assert.equal(await folderOf(join(sandbox.home, "work")), join(sandbox.home, "work"));

  await sandbox.cli(["backlog", "add", "Elsewhere"], { env: { BACKLOG_BASE_DIR: "plans" } });
  assert.equal(
    readdirSync(join(sandbox.project, "plans")).filter((name) => name.endsWith(".json")).length,
    1,
  );
});

test("reading, and a change that is refused, create nothing", async (t) => {
  const { sandbox, backlog, docs } = openProject(t);
  await Promise.all([backlog.all(), backlog.ready(), docs.search("word"), docs.check()]);
  await assert.rejects(backlog.add({ title: "x" }), { kind: "invalid_input" });
  await assert.rejects(backlog.add({ title: "Orphan", parentCode: "none" }), { kind: "not_found" });
  await assert.rejects(docs.delete("none"), { kind: "not_found" });
  assert.deepEqual(readdirSync(sandbox.project), []);
});
