import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { ACTIVITY_ENTRY } from "../pi/message-types.ts";
import { type Activity, ActivityView } from "./activity-view.ts";
import type { ActivityEvent, ToolRow } from "./types.ts";

/** A turn's first entry draws all of its activity. The later ones only record changes. */
export type ActivityEntry = ActivityEvent & { turn: string; isFirst: boolean };

/**
 * The tool calls and plan of each turn, kept as custom entries in Pi's session.
 * An entry executes nothing, and leaves the reply in one message, which `pi -p` prints whole.
 */
export class ActivityLog {
  readonly #pi: ExtensionAPI;
  readonly #turns = new Map<string, Activity>();

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
    pi.registerEntryRenderer<ActivityEntry>(ACTIVITY_ENTRY, ({ data }, options, theme) =>
      data?.isFirst ? new ActivityView(this.#activityOf(data.turn), options, theme) : undefined,
    );
  }

  /** Reads the activity of a session that is being resumed. */
  load(entries: SessionEntry[]): void {
    for (const entry of entries) {
      if (entry.type === "custom" && entry.customType === ACTIVITY_ENTRY) {
        const data = entry.data as ActivityEntry;
        // A call that is still open in the file was cut off with Pi.
        const isCutOff = data.type === "tool" && isOpen(data.row);
        this.#apply(
          data.turn,
          isCutOff ? { ...data, row: { ...data.row, status: "unfinished" } } : data,
        );
      }
    }
  }

  /** Shows a change. Of a tool call, only the start and the end are saved. */
  record(turn: string, event: ActivityEvent): void {
    const { rows, revision } = this.#activityOf(turn);
    const isProgress = event.type === "tool" && isOpen(event.row) && rows.has(event.row.id);
    this.#apply(turn, event);
    if (!isProgress) {
      this.#pi.appendEntry<ActivityEntry>(ACTIVITY_ENTRY, {
        ...event,
        turn,
        isFirst: revision === 0,
      });
    }
  }

  /** The title of the newest call that is still under way. */
  currentCall(turn: string): string | undefined {
    return [...this.#activityOf(turn).rows.values()].findLast(isOpen)?.title;
  }

  #apply(turn: string, event: ActivityEvent): void {
    const activity = this.#activityOf(turn);
    activity.revision += 1;
    if (event.type === "tool") {
      activity.rows.set(event.row.id, event.row);
    } else {
      activity.plan = event.entries;
    }
  }

  #activityOf(turn: string): Activity {
    const activity = this.#turns.get(turn) ?? { rows: new Map(), plan: [], revision: 0 };
    this.#turns.set(turn, activity);
    return activity;
  }
}

function isOpen(row: ToolRow): boolean {
  return row.status === "pending" || row.status === "in_progress";
}
