import { join } from "node:path";
import { PlanWorkflow } from "pi-bosun";

const PATIENCE_MS = 20_000;

/** Has another process reject `count` revisions while the workflow keeps publishing. Returns the number of each that the model was told of. */
export async function raceVerdicts(sandbox, count) {
  const heard = [];
  const onMessage = ({ text }) => heard.push(Number(text.match(/No\. (\d+)/)[1]));
  const workflow = new PlanWorkflow({ cwd: sandbox.project, env: {}, onMessage });
  sandbox.onClose(() => workflow.close());
  await workflow.begin();
  const status = join(workflow.state.artifactDir, "status.json");
  sandbox.spawnNode([join(import.meta.dirname, "hasty-host.js"), status, count]);
  for (let revision = 1; revision <= count; revision++) {
    await workflow.callTool("write_plan", { content: `1. Try ${revision}` });
    const deadline = Date.now() + PATIENCE_MS;
    while (workflow.state.phase === "REVIEW_PENDING") {
      await workflow.resume();
      if (Date.now() > deadline) {
        return heard;
      }
    }
  }
  return heard;
}
