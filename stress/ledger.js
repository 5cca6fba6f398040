// What was asked for and acknowledged, and whether the disk agrees. Each write carries a mark.

import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BacklogRepository, DocsRepository } from "pi-bosun";

export const MARK = /mark-\d+-end/g;

export class Ledger {
  /** The status that each gadget was last acknowledged to have, unless a switch is in doubt. */
  gadgets = new Map();
  acknowledged = new Set();
  /** For each mark, the store that it belongs in. */
  marks = new Map();
  #world;

  constructor(world) {
    this.#world = world;
  }

  newMark(store) {
    const mark = `mark-${this.marks.size}-end`;
    this.marks.set(mark, store);
    return mark;
  }

  acknowledge(...marks) {
    for (const mark of marks) {
      this.acknowledged.add(mark);
    }
  }

  /** The marks of the work that teammates have handed in. */
  reportedWork() {
    const reports = this.#readAll(
      "home/.pi/tasks/*/reports/**/*.md",
      "project/.pi/context-optimizer/**/step-results/*.md",
    );
    return reports.join().match(MARK) ?? [];
  }

  /** Nothing may be at work, and no file damaged. */
  async audit() {
    const { report, sandbox } = this.#world;
    const stores = await this.#readStores();
    for (const [mark, store] of this.marks) {
      const copies = stores[store].split(mark).length - 1;
      if (copies === 0 && this.acknowledged.has(mark)) {
        report.fail("lost", `${mark} is not in ${store}`);
      } else if (copies > 1) {
        report.fail("twice", `${mark} is in ${store} ${copies} times`);
      }
    }
    const config = join(sandbox.project, ".pi/pi-gadget/config.json");
    const saved = existsSync(config) ? JSON.parse(sandbox.read(config)) : {};
    for (const [name, status] of this.gadgets) {
      if (saved[name]?.status !== status) {
        report.fail("lost", `${name} is not ${status}`);
      }
    }
  }

  async #readStores() {
    const { sandbox, shellLog, report } = this.#world;
    const bodiesIn = async (Repository) => {
      await using repository = new Repository({ cwd: sandbox.project });
      for (const problem of (await repository.check()).problems) {
        report.fail("lost", problem);
      }
      return (await repository.all()).map(({ body }) => body).join();
    };
    const itemsIn = (pattern) => this.#readAll(pattern).flatMap((text) => JSON.parse(text).items);
    return {
      docs: await bodiesIn(DocsRepository),
      backlog: await bodiesIn(BacklogRepository),
      todo: this.#readAll("home/.pi/sessions/*/todo.json").join(),
      tasks: itemsIn("home/.pi/tasks/*/tasks.json")
        .map(({ description }) => description)
        .join(),
      work: this.#readAll("project/work/*").join(),
      shell: sandbox.read(shellLog),
    };
  }

  #readAll(...patterns) {
    const { root } = this.#world.sandbox;
    return globSync(patterns, { cwd: root }).map((path) => readIfPresent(join(root, path)));
  }
}

/** A new plan may move the files of the last one between the listing and the read. */
function readIfPresent(path) {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (error.code !== "ENOENT") {
      throw error;
    }
    return "";
  }
}
