import { getMarkdownTheme } from "@earendil-works/pi-coding-agent";
import { Markdown } from "@earendil-works/pi-tui";
import { loadAddon } from "../addon/load.ts";
import { movement, oneLine, type Screen, type Stage, within } from "./screen.ts";

/** Drawing more than this at once would stall the terminal. */
const MAX_CHARACTERS = 300_000;

/** A screen that scrolls through Markdown. */
export class Reader implements Screen {
  readonly hint = "↑↓ scroll · PgUp PgDn page · esc back";
  readonly #title: string;
  readonly #source: () => string;
  readonly #markdown = new Markdown("", 0, 0, getMarkdownTheme());
  #text = "";
  #top = 0;
  #lineCount = 0;
  #followsEnd: boolean;

  /** Text that is given as a function may grow, and is shown from its end. */
  constructor(title: string, markdown: string | (() => string)) {
    this.#title = oneLine(title);
    this.#source = typeof markdown === "string" ? () => markdown : markdown;
    this.#followsEnd = typeof markdown !== "string";
  }

  heading({ theme, height }: Stage): string {
    const last = Math.min(this.#top + height, this.#lineCount);
    const position =
      this.#lineCount > height ? `  ${this.#top + 1}–${last} of ${this.#lineCount}` : "";
    return theme.fg("accent", theme.bold(this.#title)) + theme.fg("dim", position);
  }

  body({ height }: Stage, width: number): readonly string[] {
    const text = this.#source();
    if (text !== this.#text) {
      const cut = text.length > MAX_CHARACTERS ? "\n\n*The rest is too long to show here.*" : "";
      this.#markdown.setText(loadAddon().printable(text.slice(0, MAX_CHARACTERS)) + cut);
      this.#text = text;
    }
    const lines = this.#markdown.render(width);
    this.#lineCount = lines.length;
    this.#top = within(this.#followsEnd ? lines.length : this.#top, lines.length - height + 1);
    return lines.slice(this.#top, this.#top + height);
  }

  handleInput(stage: Stage, data: string): void {
    this.#top += data === " " ? stage.height : movement(stage, data, stage.height);
    this.#followsEnd = this.#top + stage.height >= this.#lineCount;
  }

  invalidate(): void {
    this.#markdown.invalidate();
  }
}
