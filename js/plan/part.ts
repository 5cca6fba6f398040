// All but the names of the commands loads when a plan is first started or resumed.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { rescuePrompt } from "../pi/arguments.ts";
import { judgeByGate } from "../pi/gate.ts";
import { PLAN_MESSAGE } from "../pi/message-types.ts";
import { announceProblems, definePart } from "../pi/part.ts";
import { userSettingsFile } from "../pi/settings.ts";
import { tell } from "../pi/tell.ts";
import { toolboxOf } from "../pi/toolbox.ts";
import { wasVetted } from "../pi/trust.ts";
import { currentMark } from "./marks.ts";
import type { Planner } from "./planner.ts";
import { planMessageRows } from "./rows.ts";

const COMMANDS = {
  plan: "Plan before anything changes: /plan [goal], or status, retry or stop",
  grill: "Have the agent question you before it writes the plan",
  done: "End those questions, and have the plan written",
  approve: "Run the plan: /approve [here,] [notes]",
  reject: "Send the plan back: /reject [reason]",
};
const SUBCOMMANDS = ["status", "retry", "stop"];

export type CommandName = keyof typeof COMMANDS;

export default definePart("plan", async (pi, addon) => {
  const problems = addon.planProblems(userSettingsFile());
  announceProblems(pi, problems);

  let isVetted = false;
  let planner: Promise<Planner> | undefined;
  function plannerFor(context: ExtensionContext): Promise<Planner> {
    planner ??= import("./planner.ts").then(
      ({ Planner }) => new Planner(pi, context, problems, isVetted),
    );
    return planner;
  }
  function run(name: CommandName, args: string, context: ExtensionContext): Promise<void> {
    return tell(context, async () => {
      const { runCommand } = await import("./commands.ts");
      return runCommand(() => plannerFor(context), planner !== undefined, name, args, context);
    });
  }

  for (const [name, description] of Object.entries(COMMANDS)) {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions: (prefix) =>
        SUBCOMMANDS.filter((word) => name === "plan" && prefix && word.startsWith(prefix)).map(
          (value) => ({ value, label: value }),
        ),
      handler: (args, context) => run(name as CommandName, args.trim(), context),
    });
  }
  pi.registerShortcut("ctrl+alt+p", {
    description: "Start a plan, or review the one that is written",
    handler: (context) => run("plan", "", context),
  });
  pi.registerFlag("plan", { type: "boolean", description: "Start in plan mode" });
  pi.registerMessageRenderer(PLAN_MESSAGE, planMessageRows);
  toolboxOf(pi).promised.push(() => JSON.parse(addon.planTools()));
  pi.on("tool_call", (event, context) => judgeByGate(pi, pi, event, context));

  let isStartup = false;
  pi.on("session_start", ({ reason }, context) => {
    isStartup = reason === "startup";
    isVetted = wasVetted(context);
  });
  // This comes after every extension's `session_start`, so the team is there to take steps.
  pi.on("resources_discover", async (_event, context) => {
    const mark = currentMark(context);
    if (mark || (isStartup && pi.getFlag("plan"))) {
      await (await plannerFor(context)).start(mark);
    }
  });
  pi.on("session_tree", async (_event, context) => {
    const mark = currentMark(context);
    if (mark || planner) {
      await (await plannerFor(context)).follow(mark);
    }
  });
  rescuePrompt(pi, "--plan");

  return async () => ({
    lines: [(await (await planner)?.describe())?.split("\n")[0] ?? "No plan is under way."],
    problems,
  });
});
