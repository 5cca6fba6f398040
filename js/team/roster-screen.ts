import { matchesKey } from "@earendil-works/pi-tui";
import { movement, type Screen, type Stage, windowStart, within } from "../pi/screen.ts";
import { config } from "../sdk/session.ts";
import type { Crew } from "./crew.ts";
import { inTreeOrder, otherTasks, summary, taskLine, teammateLine } from "./panel.ts";
import type { View } from "./protocol.ts";

const VERBS = [
  ["enter", "show"],
  ["s", "steer"],
  ["x", "stop"],
] as const;

/** The whole team. Its choice is the arguments of a `/team` command. */
export class RosterScreen implements Screen {
  readonly hint = "↑↓ choose · enter transcript · s steer · x stop · esc close";
  readonly #crew: Crew;
  #row = 0;

  constructor(crew: Crew) {
    this.#crew = crew;
  }

  heading({ theme }: Stage): string {
    return theme.fg("accent", theme.bold("Team")) + theme.fg("dim", `  ${summary(this.#view)}`);
  }

  body({ theme, height }: Stage): string[] {
    const view = this.#view;
    const settings = config(this.#crew.main);
    const lines = [
      ...inTreeOrder(view.teammates).map((teammate) =>
        teammateLine(teammate, view, settings, theme),
      ),
      ...otherTasks(view).map((task) => taskLine(task, view, theme)),
    ];
    this.#row = within(this.#row, lines.length);
    const first = windowStart(this.#row, lines.length, height);
    return lines
      .slice(first, first + height)
      .map((line, index) => (first + index === this.#row ? theme.fg("accent", "› ") : "  ") + line);
  }

  handleInput(stage: Stage, data: string): void {
    const teammate = inTreeOrder(this.#view.teammates)[this.#row];
    const verb = VERBS.find(([key]) => matchesKey(data, key))?.[1];
    if (teammate && verb) {
      stage.choose(`${verb} ${teammate.name}`);
    }
    this.#row += movement(stage, data, stage.height);
  }

  /** The panel keeps this current, and Pi draws the screen again along with it. */
  get #view(): View {
    return this.#crew.lastView as View;
  }
}
