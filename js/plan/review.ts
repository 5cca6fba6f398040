// The review screen: read the plan or its diff, edit it, approve it or reject it.

import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import type { PlanVerdict } from "../../index.d.ts";
import { Reader } from "../pi/reader.ts";
import { oneLine, type Screen, type Stage, show } from "../pi/screen.ts";
import type { Planner } from "./planner.ts";

const CHOICES = { a: "approve", h: "here", r: "reject", e: "edit" } as const;

/** What `Command::Review` gives. */
interface Review {
  text: string;
  diff: string;
  summary: string;
}

/** Esc at any point leaves the plan pending. */
export async function review(planner: Planner, context: ExtensionContext): Promise<void> {
  const { link, changes } = planner;
  const revision = planner.view?.revision;
  // A verdict from elsewhere closes whatever is open, so that no answer can reach a later revision.
  const outdated = new AbortController();
  const { signal } = outdated;
  const checkRevision = (): void => {
    if (planner.view?.phase !== "REVIEW_PENDING" || planner.view.revision !== revision) {
      outdated.abort();
    }
  };
  changes.addEventListener("change", checkRevision, { signal });
  try {
    while (!signal.aborted) {
      const plan = await link.send<Review>({ type: "review" });
      const choice = await show(context, new ReviewScreen(plan, revision), signal);
      if (!choice) {
        return;
      }
      if (choice === "edit") {
        const text = await context.ui.editor("Edit the plan", plan.text);
        await (text !== undefined && link.send({ type: "edit", base: plan.text, text }));
      } else {
        const verdict = await askForVerdict(context, choice, signal);
        await (verdict && !signal.aborted && link.send({ type: "judge", verdict }));
      }
    }
  } finally {
    outdated.abort();
  }
}

async function askForVerdict(
  { ui }: ExtensionContext,
  choice: string,
  signal: AbortSignal,
): Promise<PlanVerdict | undefined> {
  const title =
    choice === "reject" ? "Reject: what should change?" : "Approve: add notes, or just press Enter";
  const remark = await ui.input(title, undefined, { signal });
  if (remark === undefined) {
    return undefined;
  }
  return choice === "reject"
    ? { approval: "rejected", reason: remark }
    : { approval: "approved", notes: remark, here: choice === "here" };
}

class ReviewScreen implements Screen {
  readonly hint: string;
  readonly #summary: string;
  /** The one that is shown comes first. */
  readonly #readers: Reader[];

  constructor({ text, diff, summary }: Review, revision: number | undefined) {
    const fence = "`".repeat(8);
    this.#summary = summary.split("\n")[0] ?? "";
    this.#readers = [new Reader(`Plan, revision ${revision}`, `${text}\n\n---\n\n${summary}`)];
    if (diff) {
      this.#readers.push(new Reader("What has changed", `${fence}diff\n${diff}${fence}`));
    }
    this.hint = `a approve · h approve here · r reject · e edit${diff ? " · d diff" : ""} · ↑↓ scroll · esc later`;
  }

  heading(stage: Stage): string {
    return this.#reader.heading(stage) + this.#note(stage.theme);
  }

  body(stage: Stage, width: number): readonly string[] {
    return this.#reader.body(stage, width);
  }

  handleInput(stage: Stage, data: string): void {
    const chosen = Object.entries(CHOICES).find(([key]) =>
      matchesKey(data, key as keyof typeof CHOICES),
    );
    if (chosen) {
      stage.choose(chosen[1]);
    } else if (matchesKey(data, "d")) {
      this.#readers.reverse();
    } else {
      this.#reader.handleInput(stage, data);
    }
  }

  invalidate(): void {
    for (const reader of this.#readers) {
      reader.invalidate();
    }
  }

  get #reader(): Reader {
    return this.#readers[0] as Reader;
  }

  #note(theme: Theme): string {
    return theme.fg("muted", `  ${oneLine(this.#summary)}`);
  }
}
