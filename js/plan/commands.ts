import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CommandName } from "./part.ts";
import type { Planner } from "./planner.ts";
import { review } from "./review.ts";

const NO_PLAN = "No plan is under way. /plan starts one.";
const STARTED = "Plan mode is on: nothing changes until you approve a plan. Say what you want.";

/** Runs a slash command, and returns what to show. Only starting a plan makes a planner, and files. */
export async function runCommand(
  getPlanner: () => Promise<Planner>,
  hasPlanner: boolean,
  name: CommandName,
  args: string,
  context: ExtensionContext,
): Promise<string | undefined> {
  const starts = name === "grill" || (name === "plan" && !/^(status|retry|stop)$/i.test(args));
  if (!hasPlanner && !starts) {
    return NO_PLAN;
  }
  const planner = await getPlanner();
  try {
    return await (name === "plan" ? runPlan(planner, args, context) : run(planner, name, args));
  } finally {
    // `pi -p` exits as soon as its command returns.
    if (!context.hasUI) {
      await planner.settled();
    }
  }
}

async function run({ link }: Planner, name: CommandName, args: string): Promise<undefined> {
  if (name === "approve") {
    await link.send({ type: "approve", words: args });
  } else if (name === "reject") {
    await link.send({ type: "judge", verdict: { approval: "rejected", reason: args } });
  } else {
    await link.send({ type: name === "grill" ? "grill" : "endInterview", remark: args });
  }
}

async function runPlan(
  planner: Planner,
  args: string,
  context: ExtensionContext,
): Promise<string | undefined> {
  const word = args.toLowerCase();
  const phase = planner.view?.phase;
  if (word === "stop" && planner.dropLoneGate()) {
    return "Plan mode is off.";
  }
  if (word === "stop") {
    // A change that the model is about to make has not been approved.
    if (planner.view?.isGated && !context.isIdle()) {
      context.abort();
    }
    return planner.link.send({ type: "stop" });
  }
  if (word === "retry" || (phase === "EXECUTING" && /^retry\b/.test(word))) {
    return planner.link.send({ type: "retry", notes: args.slice("retry".length) });
  }
  if (!word && phase === "REVIEW_PENDING" && context.mode === "tui") {
    await review(planner, context);
    return undefined;
  }
  if (word === "status" || (!word && planner.isUnderWay)) {
    return planner.describe();
  }
  await planner.link.send({ type: "begin", goal: args });
  planner.ask(args);
  return args ? undefined : STARTED;
}
