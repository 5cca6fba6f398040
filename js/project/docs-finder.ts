import { Input } from "@earendil-works/pi-tui";
import type { DocItem, DocsRepository, Hit, Page } from "../../index.d.ts";
import { messageOf } from "../addon/load.ts";
import {
  movement,
  oneLine,
  type Picker,
  problemLines,
  type Stage,
  windowStart,
  within,
} from "../pi/screen.ts";

const MAX_RESULTS = 200;
const LINES_PER_RESULT = 2;
/** The search box, and a problem. */
const OTHER_LINES = 4;

/** A search box over the documents, whose results follow each key. */
export class DocsFinder implements Picker {
  readonly hint = "type to search · ↑↓ choose · enter read · esc close";
  readonly #docs: DocsRepository;
  readonly #input = new Input({ prompt: "Search: " });
  #page: Page<Hit<DocItem>> = { items: [], total: 0, problems: [] };
  /** The latest search. They finish in the order that they start. */
  #loading: Promise<void> = Promise.resolve();
  #row = 0;

  constructor(docs: DocsRepository, words: string) {
    this.#docs = docs;
    this.#input.setValue(words);
  }

  async load(): Promise<void> {
    const words = this.#input.getValue();
    const query = { limit: MAX_RESULTS };
    const pending = /[\p{L}\p{N}]/u.test(words)
      ? this.#docs.search(words, query)
      : this.#docs.listBy({ ...query, sort: { field: "updatedAt", order: "DESC" } });
    this.#page = await pending.catch((error) => ({
      items: [],
      total: 0,
      problems: [messageOf(error)],
    }));
    this.#row = within(this.#row, this.#page.items.length);
  }

  heading({ theme }: Stage): string {
    return theme.fg("accent", theme.bold("Docs")) + theme.fg("dim", `  ${this.#page.total} found`);
  }

  body(stage: Stage, width: number): string[] {
    const { theme } = stage;
    const { items, problems } = this.#page;
    const size = resultsPerPage(stage);
    const first = windowStart(this.#row, items.length, size);
    const results = items.slice(first, first + size).flatMap((doc, index) => {
      const title = oneLine(doc.title);
      const tags = oneLine((doc.tags ?? []).map((tag) => ` #${tag}`).join(""));
      return [
        (first + index === this.#row ? theme.fg("accent", `› ${title}`) : `  ${title}`) +
          theme.fg("dim", tags),
        theme.fg("dim", `  ${oneLine(doc.snippet || doc.summary || doc.code)}`),
      ];
    });
    const nothing = this.#input.getValue()
      ? "Nothing matches."
      : "Nothing yet. Ask the agent, or put Markdown files in .pi/docs.";
    this.#input.focused = stage.focused;
    return [
      ...this.#input.render(width),
      "",
      ...(results.length > 0 ? results : [theme.fg("dim", nothing)]),
      ...problemLines(stage, problems),
    ];
  }

  handleInput(stage: Stage, data: string): void {
    const rows = movement(stage, data, resultsPerPage(stage));
    if (rows !== 0) {
      this.#row = within(this.#row + rows, this.#page.items.length);
    } else if (stage.keybindings.matches(data, "tui.select.confirm")) {
      // A quick typist's Enter comes before the results that it is meant for.
      void this.#loading.then(() => this.#open(stage));
    } else {
      this.#input.handleInput(data);
      this.#row = 0;
      this.#loading = this.load().then(stage.redraw);
    }
  }

  #open(stage: Stage): void {
    const doc = this.#page.items[this.#row];
    if (doc) {
      stage.choose(doc.code);
    }
  }
}

function resultsPerPage({ height }: Stage): number {
  return Math.max(1, Math.floor((height - OTHER_LINES) / LINES_PER_RESULT));
}
