// A host that uses nothing but a plan's files. Run it in the project, beside Pi:
// it shows each plan, and takes `y` to approve it or anything else as a reason to reject it.

import { existsSync, readFileSync, watchFile, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const ACTIVE = join(".pi", "context-optimizer", "active.json");
const SHOWN = { REVIEW_PENDING: "plan.md", EXECUTING: "tasks.md", INERT: "walkthrough.md" };

let active;

function show() {
  if (!existsSync(ACTIVE)) {
    return;
  }
  active = JSON.parse(readFileSync(ACTIVE, "utf8"));
  console.log(`== ${active.phase} ${active.done}/${active.total} ${active.reason ?? ""}`);
  const file = SHOWN[active.phase] && join(active.artifactDir, SHOWN[active.phase]);
  if (file && existsSync(file)) {
    // A model wrote it, so the terminal must not obey it.
    console.log(readFileSync(file, "utf8").replace(/[^\P{Cc}\n\t]/gu, ""));
  }
  if (active.phase === "REVIEW_PENDING") {
    console.log("Approve? Type y, or what should change.");
  }
}

function judge(answer) {
  if (active?.phase !== "REVIEW_PENDING") {
    return;
  }
  const verdict =
    answer.trim() === "y" ? { approval: "approved" } : { approval: "rejected", reason: answer };
  // With these two, the verdict cannot reach a revision that was not shown.
  const { planId, revision } = active;
  const status = JSON.stringify({ ...verdict, planId, revision });
  writeFileSync(join(active.artifactDir, "status.json"), status);
}

watchFile(ACTIVE, { interval: 50 }, show);
createInterface({ input: process.stdin }).on("line", judge).on("close", process.exit);
show();
