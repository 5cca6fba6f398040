import { BacklogRepository, DocsRepository } from "../api/collections.ts";
import { announceProblems, definePart } from "../pi/part.ts";
import { BacklogFeature, DocsFeature } from "../project/features.ts";
import { applyFeatures } from "../sdk/apply.ts";
import { readSettings } from "../sdk/session.ts";
import { toolRows } from "../sdk/tool-rows.ts";
import { TodoFeature } from "../team/todo-feature.ts";

const TOOLS = ["docs", "backlog", "todo"];

export default definePart("team", async (pi) => {
  const { problems } = readSettings();
  announceProblems(pi, problems);
  await applyFeatures(pi, [DocsFeature, BacklogFeature, TodoFeature]);
  // After `/reload` and `/resume`, Pi draws the history before features have registered their tools.
  pi.registerToolRenderer(
    (name, next) => next() ?? (TOOLS.includes(name) ? toolRows(name) : undefined),
  );

  return async ({ cwd }) => {
    const checks = await Promise.all(
      [DocsRepository, BacklogRepository].map((Repository) => {
        const repository = new Repository({ cwd });
        return repository.check().finally(() => repository.close());
      }),
    );
    return {
      lines: checks.map((check) => check.summary),
      problems: [...problems, ...checks.flatMap((check) => check.problems)],
    };
  };
});
