import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { BacklogRepository, DocsRepository } from "pi-bosun";
import { Broker } from "../../__test__/broker/support/broker.js";
import { bosunCli, Sandbox } from "../../__test__/harness/sandbox.js";
import { obeyPrompt } from "../../__test__/harness/scripted-llm.js";
import { crashWriters } from "../../__test__/project/support/crash-writers.js";
import { compare, format, percentile, speedRow } from "../measure.js";
import { installPeer } from "../peers.js";
import { Corpus } from "./corpus.js";

const DATE = "2026-01-01T10:00:00.000Z";
const FILES = {
  backlog: ({ title, body }, code) => [
    `.context/project/backlog/${code}.json`,
    {
      formatVersion: 1,
      code,
      title,
      type: "task",
      status: "triage",
      priority: "medium",
      createdAt: DATE,
      updatedAt: DATE,
      body,
    },
  ],
  docs: ({ title, body }, code) => [
    `.pi/docs/${code}.md`,
    `---\nformatVersion: 1\ncode: ${code}\ntitle: ${title}\ncreatedAt: ${DATE}\nupdatedAt: ${DATE}\n---\n\n${body}\n`,
  ],
  peer: ({ title, body }, _code, number) => [
    `backlog/tasks/task-${number} - Item.md`,
    `---\nid: TASK-${number}\ntitle: ${title}\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-01 10:00'\nlabels: []\ndependencies: []\n---\n\n## Description\n\n${body}\n`,
  ],
};

/** A project with `count` items, whose codes are `item1` and up. */
function projectWith(context, count, kind = "backlog") {
  const sandbox = new Sandbox(context);
  const corpus = new Corpus();
  for (let number = 1; number <= count; number++) {
    sandbox.write(...FILES[kind](corpus.item(), `item${number}`, number));
  }
  // Otherwise the first durable write would wait for all of these.
  execFileSync("sync");
  return { sandbox, corpus, count };
}

async function timed(work) {
  const start = performance.now();
  await work();
  return { ms: performance.now() - start };
}

/** Whole processes, beside Backlog.md's own binary without its Node launcher. */
export async function* cli(context) {
  const ours = projectWith(context, 1000);
  const peer = projectWith(context, 1000, "peer");
  const modules = installPeer("backlog.md@1.52.0");
  const binary = join(modules, `backlog.md-${process.platform}-${process.arch}/backlog`);
  // Into a file, since the peer exits before a pipe has taken a long list.
  const run = ({ sandbox }, program, args) => {
    const output = join(sandbox.root, "output");
    const stdout = openSync(output, "w");
    execFileSync(program, args, {
      cwd: sandbox.project,
      env: sandbox.env,
      stdio: ["ignore", stdout],
    });
    closeSync(stdout);
    return sandbox.read(output);
  };
  run(peer, binary, ["init", "bench", "--defaults", "--no-git", "--integration-mode", "none"]);

  const word = new Corpus()
    .item()
    .title.split(" ")
    .toSorted((left, right) => right.length - left.length)[0];
  let round = 0;
  const commands = {
    add: [() => ["add", "A new item"], () => ["task", "create", "A new item"], /Created/],
    list: [() => ["list"], () => ["task", "list", "--plain"], /(item|TASK-)1000\b/],
    search: [() => ["search", word], () => ["search", word, "--plain"], /(item|TASK-)\d/],
    edit: [
      () => ["edit", "item500", "--title", `Title ${round++}`],
      () => ["task", "edit", "500", "--title", `Title ${round++}`],
      /Updated/,
    ],
  };
  for (const [name, [ourArgs, peerArgs, expected]] of Object.entries(commands)) {
    const [mine, theirs] = await compare(
      9,
      () =>
        timed(() =>
          assert.match(run(ours, process.execPath, [bosunCli, "backlog", ...ourArgs()]), expected),
        ),
      () => timed(() => assert.match(run(peer, binary, peerArgs()), expected)),
    );
    yield speedRow(`\`${name}\` among 1,000 items`, mine.ms, theirs.ms, 5);
  }
}

/** A running process, through the API. */
export async function* store(context) {
  const small = projectWith(context, 100);
  for (const [kind, count] of [
    ["backlog", 10_000],
    ["docs", 10_000],
    ["backlog", 100_000],
  ]) {
    const project = projectWith(context, count, kind);
    const Repository = kind === "docs" ? DocsRepository : BacklogRepository;
    const label = `${count.toLocaleString("en-US")} ${kind === "docs" ? "docs" : "items"}`;
    const target = (text, isMet) => (count === 10_000 ? { target: text, isMet } : {});

    const stalls = monitorEventLoopDelay({ resolution: 1 });
    stalls.enable();
    const [firstUse] = await compare(3, async () => {
      await using fresh = new Repository({ cwd: project.sandbox.project });
      return await timed(() => fresh.search(project.corpus.query()));
    });
    stalls.disable();
    yield {
      figure: `first use, a search, of ${label}`,
      ours: `${format(firstUse.ms, "ms")}; longest stall ${format(stalls.max / 1e6, "ms")}`,
      ...target("300 ms", firstUse.ms <= 300),
    };

    await using repository = new Repository({ cwd: project.sandbox.project });
    await repository.search(project.corpus.query());
    const searches = [];
    for (let index = 0; index < 100; index++) {
      // Longer than any scan is trusted, as between a model's calls.
      await sleep(110);
      const query = project.corpus.query();
      searches.push((await timed(() => repository.search(query))).ms);
    }
    const p95 = percentile(searches, 0.95);
    yield { figure: `search p95, ${label}`, ours: format(p95, "ms"), ...target("5 ms", p95 <= 5) };

    if (kind === "backlog") {
      await using baseline = new Repository({ cwd: small.sandbox.project });
      await baseline.search("word");
      const [large, few] = await compare(
        101,
        () => timeWrites(repository, project),
        () => timeWrites(baseline, small),
      );
      const ratio = large.ms / few.ms;
      yield {
        figure: `a durable write, ${label} beside 100`,
        ours: format(large.ms, "ms"),
        peer: format(few.ms, "ms"),
        ratio: `${ratio.toFixed(2)}x the cost`,
        ...target("1.5x", ratio <= 1.5),
      };
    }
  }
}

/** The mean of an add, an edit and a removal. */
async function timeWrites(repository, { corpus, count }) {
  const item = corpus.item();
  const { ms } = await timed(async () => {
    const { code } = await repository.add(item);
    await repository.update(`item${Math.ceil(corpus.random() * count)}`, item);
    await repository.delete(code);
  });
  return { ms: ms / 3 };
}

/** The tools as a model calls them in Pi, and `publish`. */
export async function* tools(context) {
  const { sandbox, corpus } = projectWith(context, 10_000);
  await sandbox.scriptModel(obeyPrompt);
  const pi = sandbox.rpc(["--no-session"]);
  const calls = {
    select: () => ({ query: corpus.query() }),
    ready: () => ({}),
    instantiate: () => corpus.item(),
  };
  for (const [action, input] of Object.entries(calls)) {
    const [{ ms }] = await compare(15, async () => {
      assert.ok(!(await pi.callTool("backlog", { action, ...input() })).isError);
      return {
        ms: pi.records.findLast((record) => record.type === "tool_execution_end").durationMs,
      };
    });
    yield { figure: `\`backlog ${action}\` in Pi, 10,000 items`, ours: format(ms, "ms") };
  }

  for (const count of [1000, 10_000]) {
    await using docs = new DocsRepository({
      cwd: projectWith(context, count, "docs").sandbox.project,
    });
    const { ms } = await timed(() => docs.publish());
    yield { figure: `\`publish\`, ${count.toLocaleString("en-US")} docs`, ours: format(ms, "ms") };
  }
}

export async function* crash(context) {
  const options = { processes: 8, writes: 500, killEvery: 60 };
  const { acknowledged, lost, kills, problems } = await crashWriters(new Sandbox(context), options);
  yield {
    figure: `8 processes, ${kills} kills, ${acknowledged.toLocaleString("en-US")} writes acknowledged`,
    ours: `${lost} lost, ${problems.length} unreadable`,
    target: "none",
    isMet: lost + problems.length === 0,
  };
}

/** `pi-bosun mcp`, as the official client sees it. */
export async function* serve(context) {
  for (const count of [1000, 10_000]) {
    const { sandbox } = projectWith(context, count);
    const server = await Broker.start(sandbox, { args: [bosunCli, "mcp"] });
    const [{ ms }] = await compare(101, async () => {
      const start = performance.now();
      const { text } = await server.chat()("backlog", { action: "get", code: "item7" });
      assert.match(text, /item7/);
      return { ms: performance.now() - start };
    });
    const figure = `\`backlog get\` through \`pi-bosun mcp\`, ${count.toLocaleString("en-US")} items`;
    yield { figure, ours: format(ms, "ms") };
  }
}
