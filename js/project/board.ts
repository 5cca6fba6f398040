import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { matchesKey, truncateToWidth } from "@earendil-works/pi-tui";
import type { BacklogItem, BacklogRepository, Brief } from "../../index.d.ts";
import {
  movement,
  oneLine,
  type Picker,
  problemLines,
  type Stage,
  windowStart,
  within,
} from "../pi/screen.ts";

type Card = Brief<BacklogItem>;

interface Column {
  status: string;
  cards: Card[];
}

/** Always there. Any other status gets a column where it is in use. */
const USUAL_STATUSES = ["triage", "in_progress", "blocked", "done"];
const PRIORITY_COLORS: Record<string, ThemeColor> = { critical: "error", high: "warning" };
const NARROWEST_COLUMN = 22;
const LINES_PER_CARD = 2;
/** The column headings, the selected card's line, and a problem. */
const OTHER_LINES = 6;

/** The backlog in columns by status, most urgent first. */
export class Board implements Picker {
  readonly hint = "←→ column · ↑↓ item · enter details · esc close";
  readonly #backlog: BacklogRepository;
  readonly #words: string;
  #columns: Column[] = [];
  #problems: string[] = [];
  #column = 0;
  #row = 0;

  constructor(backlog: BacklogRepository, words: string) {
    this.#backlog = backlog;
    this.#words = words;
  }

  async load(): Promise<void> {
    const { items, problems } = await (this.#words
      ? this.#backlog.search(this.#words, { limit: undefined })
      : this.#backlog.listBy({ sort: { field: "priority", order: "DESC" } }));
    const selected = this.#selected()?.code ?? items[0]?.code;
    const statuses = new Set([...USUAL_STATUSES, ...items.map((item) => item.status)]);
    this.#problems = problems;
    this.#columns = [...statuses].map((status) => ({
      status,
      cards: items.filter((item) => item.status === status),
    }));

    const isSelected = (card: Card): boolean => card.code === selected;
    this.#column = Math.max(
      0,
      this.#columns.findIndex(({ cards }) => cards.some(isSelected)),
    );
    this.#row = Math.max(0, this.#cards().findIndex(isSelected));
  }

  heading({ theme }: Stage): string {
    const count = this.#columns.reduce((sum, { cards }) => sum + cards.length, 0);
    const scope = this.#words ? ` matching “${oneLine(this.#words)}”` : "";
    return theme.fg("accent", theme.bold("Backlog")) + theme.fg("dim", `  ${count} in all${scope}`);
  }

  body(stage: Stage, width: number): string[] {
    const fitting = Math.min(
      this.#columns.length,
      Math.max(1, Math.floor(width / NARROWEST_COLUMN)),
    );
    const first = windowStart(this.#column, this.#columns.length, fitting);
    const columnWidth = Math.max(1, Math.floor(width / fitting) - 1);
    const drawn = this.#columns
      .slice(first, first + fitting)
      .map((column) => this.#drawColumn(stage, column, columnWidth));
    const cell = (line = ""): string => truncateToWidth(line, columnWidth, "…", true);
    const height = Math.max(...drawn.map((lines) => lines.length));
    const rows = Array.from({ length: height }, (_, row) =>
      drawn.map((lines) => cell(lines[row])).join(" "),
    );
    return [...rows, "", this.#caption(stage, fitting), ...problemLines(stage, this.#problems)];
  }

  handleInput(stage: Stage, data: string): void {
    const selected = this.#selected();
    if (selected && stage.keybindings.matches(data, "tui.select.confirm")) {
      stage.choose(selected.code);
      return;
    }
    const sideways = Number(matchesKey(data, "right")) - Number(matchesKey(data, "left"));
    this.#column = within(this.#column + sideways, this.#columns.length);
    this.#row = within(
      this.#row + movement(stage, data, cardsPerPage(stage)),
      this.#cards().length,
    );
  }

  #drawColumn(stage: Stage, column: Column, width: number): string[] {
    const { theme } = stage;
    const isCurrent = column === this.#columns[this.#column];
    const size = cardsPerPage(stage);
    const first = isCurrent ? windowStart(this.#row, column.cards.length, size) : 0;
    const name = oneLine(column.status).replace("_", " ");
    const cards = column.cards.slice(first, first + size).flatMap((card) => {
      const priority = theme.fg(PRIORITY_COLORS[card.priority] ?? "dim", oneLine(card.priority));
      const facts = theme.fg("dim", ` ${oneLine(card.type)}${card.blockedBy ? " · waits" : ""}`);
      const title = oneLine(card.title);
      return [
        card === this.#selected() ? theme.fg("accent", `› ${title}`) : `  ${title}`,
        `  ${priority}${facts}`,
      ];
    });
    return [
      theme.fg(isCurrent ? "accent" : "muted", theme.bold(`${name} ${column.cards.length}`)),
      theme.fg(isCurrent ? "accent" : "borderMuted", "─".repeat(width)),
      ...cards,
    ];
  }

  /** The selected card in full, since a column cuts its title short. */
  #caption({ theme }: Stage, fitting: number): string {
    const card = this.#selected();
    const hidden = this.#columns.length - fitting;
    const more =
      hidden > 0 ? theme.fg("dim", `(${hidden} more ${hidden === 1 ? "column" : "columns"}) `) : "";
    if (card) {
      return `${more}${theme.fg("dim", oneLine(card.code))} ${oneLine(card.title)}`;
    }
    const isEmpty = !this.#words && this.#columns.every(({ cards }) => cards.length === 0);
    return (
      more +
      theme.fg(
        "dim",
        isEmpty ? "Nothing yet. Ask the agent, or run: pi-bosun backlog add TITLE" : "",
      )
    );
  }

  #cards(): Card[] {
    return this.#columns[this.#column]?.cards ?? [];
  }

  #selected(): Card | undefined {
    return this.#cards()[this.#row];
  }
}

function cardsPerPage({ height }: Stage): number {
  return Math.max(1, Math.floor((height - OTHER_LINES) / LINES_PER_CARD));
}
