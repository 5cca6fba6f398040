// A small shop whose receipts are not finished, and the lines that its agents will say.

import { spawnSync } from "node:child_process";
import { BacklogRepository } from "pi-bosun";
import { installAgents, realAgents } from "../__test__/acp/support/real-agents.js";
import { planStage, walkthrough } from "../__test__/plan/support/plan.js";
import { task } from "../__test__/team/support/team.js";

const FILES = {
  "package.json": { type: "module" },
  "discount.js": "export const discount = (cents) => cents;\n",
  "money.js": "export const money = (cents) => String(cents);\n",
  "receipt.test.js": `import assert from "node:assert";
import { discount } from "./discount.js";
import { money } from "./money.js";

assert.equal(money(discount(2000, 15)), "$17.00");
`,
  ".pi/teammates/codex.md": "---\ndescription: Codex, over ACP\nmodel: acp/codex\n---\n",
};
const DISCOUNT =
  "export const discount = (cents, percent) => Math.round(cents * (1 - percent / 100));\n";
const MONEY = 'export const money = (cents) => "$" + (cents / 100).toFixed(2);';

export const PLAN = `# Put discounts on receipts

\`receipt.test.js\` fails: discounts are ignored, and cents are printed raw.

## Steps

1. Apply the percentage in \`discount.js\` (depends: none)
2. Print dollars and cents in \`money.js\` (agent: codex; depends: none)
`;
export const WALKTHROUGH = "Receipts now apply discounts and print dollars. `node --test` passes.";

/**
 * Makes the repository, with its backlog item. Neither teammate finishes until both are at work,
 * and `whileBothWork` has resolved.
 */
export async function openShop(context, whileBothWork = () => {}) {
  const arrivals = [Promise.withResolvers(), Promise.withResolvers()];
  const together = Promise.all(arrivals.map(({ promise }) => promise)).then(whileBothWork);
  const finish = (step, report) => async () => {
    arrivals[step - 1].resolve();
    await together;
    const closing =
      "It is a pure function, and I touched no other file, so the two steps cannot clash.";
    return task("complete", { id: `step-${step}`, report: `${report} ${closing}` });
  };
  const staged = await planStage(context, {
    "worker-1": [
      { tool: "write", input: { path: "discount.js", content: DISCOUNT } },
      finish(1, "`discount` takes a percentage off, and rounds to a cent."),
    ],
    "codex-1": [
      realAgents["codex-acp"].shell(`echo '${MONEY}' > money.js`),
      finish(2, "`money` prints dollars with two decimals."),
    ],
  });
  const { sandbox, llm, parts } = staged;
  installAgents(sandbox, llm);
  const plan = { isolation: "worktree", check: "node --test" };
  sandbox.configure({ bosun: { plan, team: { defaultModel: "scripted/one" } } });

  for (const [path, content] of Object.entries(FILES)) {
    sandbox.write(path, content);
  }
  const backlog = new BacklogRepository({ cwd: sandbox.project });
  const { code } = await backlog.add({ title: "Put discounts on receipts", priority: "high" });
  sandbox.git(["init"]);
  sandbox.git(["add", "."]);
  sandbox.git(["commit", "-m", "Start the shop"]);

  parts.main = [
    { tool: "backlog", input: { action: "ready" } },
    { tool: "write_plan", input: { content: PLAN, backlog: code } },
    walkthrough(WALKTHROUGH),
    "The item is done.",
  ];
  const options = { cwd: sandbox.project, env: sandbox.env };
  return {
    ...staged,
    code,
    item: () => backlog.getOneByIdOrFail(code),
    testsPass: () => spawnSync(process.execPath, ["--test"], options).status === 0,
  };
}
