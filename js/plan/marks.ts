// What the conversation records of its plan, so that the plan follows its branch.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Mark } from "../api/plan-link.ts";
import { PLAN_MESSAGE } from "../pi/message-types.ts";

/** The mark of the plan that is under way on the current branch, if any is. */
export function currentMark({ sessionManager }: ExtensionContext): Mark | undefined {
  const entry = sessionManager
    .getBranch()
    .findLast((entry) => entry.type === "custom" && entry.customType === PLAN_MESSAGE);
  const mark = entry?.type === "custom" ? (entry.data as Mark) : undefined;
  return mark?.stage === "over" ? undefined : mark;
}
