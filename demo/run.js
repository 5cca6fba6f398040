// `npm run demo`: a backlog item goes through a plan, an approval and a mixed team, in real Pi.

import assert from "node:assert/strict";
import { withCleanup } from "../__test__/harness/sandbox.js";
import { openShop } from "./scenario.js";

function show(heading, body = "") {
  console.log(`\n▶ ${heading}\n${body.trim().replace(/^(?=.)/gm, "  ")}`.trimEnd());
}

console.log(
  "Pi, Codex and git are real here. Only the LLM is scripted, so no key or network is needed.",
);

await withCleanup(async (context) => {
  const { sandbox, files, item, testsPass } = await openShop(context, async () => {
    show(
      "A Pi teammate and Codex are at work together, each in its own worktree.",
      await pi.command("/team"),
    );
  });
  assert.ok(!testsPass());
  show(
    "A scratch repository has a failing test, and this backlog.",
    (await sandbox.cli(["backlog", "list"])).stdout,
  );

  const pi = sandbox.rpc(["--approve"]);
  await pi.prompt("/plan Take the next item of the backlog");
  show("Pi has written a plan, and may change nothing yet.", files.read("plan.md"));
  assert.equal(sandbox.git(["status", "--porcelain"]), "");

  show('An editor approves it, by writing {"approval":"approved"} to status.json.');
  files.write("status.json", { approval: "approved" });
  await files.reaches("INERT");
  show(
    "Their work is merged back.",
    files.read("tasks.md") + sandbox.git(["diff", "--stat", "--", "*.js"]),
  );

  assert.ok(testsPass());
  show(
    "The repository's tests pass, and Pi ends with a walkthrough.",
    files.read("walkthrough.md"),
  );
  const { status, body } = await item();
  assert.equal(status, "done");
  show(`The backlog item is ${status}, and links to it.`, body);
});
