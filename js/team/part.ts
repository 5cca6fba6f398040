import { BacklogRepository, DocsRepository } from "../api/collections.ts";
import { rescuePrompt } from "../pi/arguments.ts";
import { TEAM_MESSAGE } from "../pi/message-types.ts";
import { announceProblems, definePart } from "../pi/part.ts";
import { BacklogFeature, DocsFeature } from "../project/features.ts";
import { applyFeatures } from "../sdk/apply.ts";
import { findComposition } from "../sdk/composition.ts";
import { readUserConfig } from "../sdk/config.ts";
import { teamMessageRows, toolRows } from "../sdk/tool-rows.ts";
import { TaskFeature, TeammateFeature } from "./features.ts";
import { TeamModeFeature } from "./mode-feature.ts";
import { TodoFeature } from "./todo-feature.ts";

const FEATURES = [
  DocsFeature,
  BacklogFeature,
  TodoFeature,
  TaskFeature,
  TeammateFeature,
  TeamModeFeature,
];
const TOOLS = ["docs", "backlog", "todo", "task", "teammates"];

export default definePart("team", async (pi) => {
  pi.registerFlag("team", { type: "boolean", description: "Start in team mode" });
  rescuePrompt(pi, "--team");
  announceProblems(pi, readUserConfig().problems);
  await applyFeatures(pi, FEATURES);
  // After `/reload` and `/resume`, Pi draws the history before features have started.
  pi.registerToolRenderer(
    (name, next) => next() ?? (TOOLS.includes(name) ? toolRows(name) : undefined),
  );
  pi.registerMessageRenderer(TEAM_MESSAGE, teamMessageRows);

  return async ({ cwd, sessionManager }) => {
    const composition = findComposition(pi, sessionManager.getSessionId());
    const mode = composition?.providers.get("teamMode") as TeamModeFeature | undefined;
    const checks = await Promise.all(
      [DocsRepository, BacklogRepository].map((Repository) => {
        const repository = new Repository({ cwd });
        return repository.check().finally(() => repository.close());
      }),
    );
    return {
      lines: [
        ...checks.map((check) => check.summary),
        `Team mode is ${mode?.isOn ? "on" : "off"}.`,
      ],
      problems: [
        ...(composition?.family.problems ?? []),
        ...checks.flatMap((check) => check.problems),
      ],
    };
  };
});
