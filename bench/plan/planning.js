import assert from "node:assert/strict";
import { PlanWorkflow, parsePlan } from "pi-bosun";
import { Sandbox } from "../../__test__/harness/sandbox.js";
import { compare, format } from "../measure.js";

const COMMAND = "cd src && git log --oneline -20 | grep -i 'fix' | sed -n '1,5p' 2>/dev/null";
const DETAILS = "   - a detail of this step, in `some/file.ts`\n".repeat(10);

/** What each call costs while a plan is being written, through the API and the command line. */
export async function* planning(context) {
  const sandbox = new Sandbox(context);
  const workflow = new PlanWorkflow({ cwd: sandbox.project, env: {} });
  sandbox.onClose(() => workflow.close());
  await workflow.begin();
  const row = async (figure, rounds, work) => {
    const [{ ms }] = await compare(rounds, async () => {
      const start = performance.now();
      await work();
      return { ms: performance.now() - start };
    });
    return { figure, ours: format(ms, "ms") };
  };

  yield await row("the gate, on a shell pipeline", 101, async () =>
    assert.equal(await workflow.objection("bash", { command: COMMAND }), undefined),
  );
  for (const count of [100, 1000]) {
    for (let index = 0; index < count; index++) {
      const path = `.pi/context-optimizer/session-${index % 50}/knowledge/${index}.md`;
      sandbox.write(
        path,
        `# Lesson ${index}\n\n${`Part ${index} of the login needs care. `.repeat(20)}`,
      );
    }
    const figure = `a prompt, among ${count.toLocaleString("en-US")} knowledge items`;
    yield await row(figure, 11, () => workflow.guidance("Fix the login"));
  }
  const planOf = (count) =>
    Array.from({ length: count }, (_, index) => `${index + 1}. Do it\n${DETAILS}`).join("");
  for (const count of [50, 500]) {
    const plan = planOf(count);
    yield await row(`\`parsePlan\`, ${count} steps`, 11, () =>
      assert.equal(parsePlan(plan).length, count),
    );
  }
  await workflow.callTool("write_plan", { content: planOf(50) });
  yield await row("a whole `pi-bosun plan status`", 11, async () =>
    assert.match((await sandbox.cli(["plan", "status"])).stdout, /It has 50 steps/),
  );
}
