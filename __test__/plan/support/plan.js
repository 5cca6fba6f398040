import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../harness/wait.js";
import { REPORT, stage, task } from "../../team/support/team.js";

export const PLAN = "# Greet\n\n## Steps\n1. Write the greeting\n2. Write the farewell\n";

export const writePlan = (content = PLAN) => ({ tool: "write_plan", input: { content } });
export const walkthrough = (content = "All is done.") => ({
  tool: "write_walkthrough",
  input: { content },
});
export const updateTasks = (...items) => ({ tool: "update_tasks", input: { items } });

/** The number of the step that a teammate was given. */
export function stepIn({ history }) {
  return Number(history.match(/Your task is step-(\d+)/)?.[1]);
}

export const finishStep = (request) =>
  task("complete", {
    id: `step-${stepIn(request)}`,
    report: `Result ${stepIn(request)}. ${REPORT}`,
  });

/** A project's plan, as a host sees it. */
export class PlanFiles {
  constructor(project) {
    this.root = join(project, ".pi/context-optimizer");
  }

  get active() {
    const file = join(this.root, "active.json");
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  }

  path(name) {
    return join(this.active.artifactDir, name);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  write(name, content) {
    writeFileSync(this.path(name), typeof content === "string" ? content : JSON.stringify(content));
  }

  /** Waits until `active.json` has this phase and these other fields. */
  reaches(phase, fields = {}) {
    const wanted = Object.entries({ phase, ...fields });
    return until(
      () => wanted.every(([key, value]) => this.active?.[key] === value),
      () => `${JSON.stringify(wanted)} in ${JSON.stringify(this.active)}`,
    );
  }
}

/** The team's `stage`, with `settings` as `bosun.plan`. */
export async function planStage(t, parts, settings = {}) {
  const staged = await stage(t, parts);
  staged.sandbox.configure({ bosun: { plan: { retryDelayMs: 1, ...settings } } });
  return { ...staged, files: new PlanFiles(staged.sandbox.project) };
}

/** Starts Pi, and has it write the plan that is next in its script. */
export async function planning(sandbox, args = [], options = {}) {
  const pi = sandbox.rpc(args, options);
  await pi.prompt("/plan Greet people");
  return pi;
}
