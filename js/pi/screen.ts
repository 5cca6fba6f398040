// A screen that takes the editor's place until Esc: a heading, a body and a line of keys.

import type { ExtensionContext, KeybindingsManager, Theme } from "@earendil-works/pi-coding-agent";
import { truncateToWidth } from "@earendil-works/pi-tui";
import { loadAddon } from "../addon/load.ts";
import { cached } from "../sdk/tool-rows.ts";

/** The rows of the frame, and of what Pi draws around it. */
const RESERVED_ROWS = 11;

const { printable } = loadAddon();

/** What a screen is given. */
export interface Stage {
  theme: Theme;
  keybindings: KeybindingsManager;
  /** The most lines that the body may have. */
  height: number;
  /** Whether it has the keyboard. */
  focused: boolean;
  redraw(): void;
  /** Closes the screen with a choice. */
  choose(choice: string): void;
}

export interface Screen {
  heading(stage: Stage): string;
  body(stage: Stage, width: number): readonly string[];
  hint: string;
  handleInput(stage: Stage, data: string): void;
  invalidate?(): void;
}

/** A screen on which the user chooses something, and that keeps its place between showings. */
export interface Picker extends Screen {
  load(): Promise<void>;
}

/** Resolves to the user's choice, or to nothing after Esc or once `signal` fires. */
export function show(
  context: ExtensionContext,
  screen: Screen,
  signal?: AbortSignal,
): Promise<string | undefined> {
  return context.ui.custom((tui, theme, keybindings, done) => {
    const close = (): void => done(undefined);
    signal?.addEventListener("abort", close);
    const stage: Stage = {
      theme,
      keybindings,
      focused: true,
      get height() {
        return Math.max(3, tui.terminal.rows - RESERVED_ROWS);
      },
      redraw: () => tui.requestRender(),
      choose: done,
    };
    return Object.assign(stage, {
      // Otherwise the page keys scroll the transcript behind it.
      capturesViewportInput: true,
      render(width: number): string[] {
        const rule = theme.fg("border", "─".repeat(width));
        const body = screen.body(stage, Math.max(1, width - 2));
        const lines = [screen.heading(stage), "", ...body, "", theme.fg("dim", screen.hint)];
        return [rule, ...lines.map((line) => truncateToWidth(` ${line}`, width, "…")), rule];
      },
      handleInput(data: string): void {
        if (keybindings.matches(data, "tui.select.cancel")) {
          done(undefined);
        } else {
          screen.handleInput(stage, data);
          tui.requestRender();
        }
      },
      invalidate: () => screen.invalidate?.(),
      dispose: () => signal?.removeEventListener("abort", close),
    });
  });
}

/** Puts `lines` above the editor, each cut to the width, or with none takes the widget away. */
export function showLines({ ui, mode }: ExtensionContext, key: string, lines: string[]): void {
  if (lines.length === 0 || mode !== "tui") {
    ui.setWidget(key, lines.length === 0 ? undefined : lines);
  } else {
    ui.setWidget(key, () =>
      cached((width) => lines.map((line) => truncateToWidth(` ${line}`, width, "…"))),
    );
  }
}

/** How many rows the key in `data` moves by, where a page has `page` rows. */
export function movement({ keybindings }: Stage, data: string, page: number): number {
  const moves = [
    ["tui.select.up", -1],
    ["tui.select.down", 1],
    ["tui.select.pageUp", -page],
    ["tui.select.pageDown", page],
  ] as const;
  return moves.find(([key]) => keybindings.matches(data, key))?.[1] ?? 0;
}

/** `index`, brought among `length` items. */
export function within(index: number, length: number): number {
  return Math.max(0, Math.min(index, length - 1));
}

/** The first of the `size` items to show, so that `selected` is among them. */
export function windowStart(selected: number, length: number, size: number): number {
  return within(selected - Math.floor(size / 2), length - size + 1);
}

/** Someone's text, safe to draw on one line. */
export function oneLine(text: string): string {
  return printable(text.slice(0, 1000)).replace(/\s+/g, " ");
}

/** A line about the files that a list left out, or nothing. */
export function problemLines({ theme }: Stage, problems: string[]): string[] {
  const more = problems.length > 1 ? `(1 of ${problems.length}) ` : "";
  return problems.slice(0, 1).flatMap((first) => ["", theme.fg("warning", more + oneLine(first))]);
}
