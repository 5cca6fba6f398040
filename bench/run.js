// `npm run bench [-- name …]`: every figure of docs/performance.md, beside its peer, in one run.

import { cpus } from "node:os";
import { withCleanup } from "../__test__/harness/sandbox.js";
import * as acp from "./acp/benchmarks.js";
import { mcp } from "./acp/tool-calls.js";
import * as broker from "./broker/benchmarks.js";
import { gadgets } from "./gadgets.js";
import { load } from "./load.js";
import * as plan from "./plan/benchmarks.js";
import { planning } from "./plan/planning.js";
import * as project from "./project/benchmarks.js";
import { pruning } from "./team/pruning.js";
import * as team from "./team/teammates.js";
import { worktrees } from "./team/worktrees.js";

const benchmarks = {
  load,
  ...acp,
  mcp,
  ...broker,
  ...project,
  ...team,
  worktrees,
  planning,
  ...plan,
  pruning,
  gadgets,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
const unknown = names.filter((name) => !(name in benchmarks));
if (unknown.length > 0) {
  console.error(
    `No benchmark ${unknown.join(", ")}. There are: ${Object.keys(benchmarks).join(", ")}.`,
  );
  process.exit(2);
}

console.log(
  `${cpus().length} × ${cpus()[0].model}, ${process.platform}, Node ${process.versions.node}\n`,
);
console.log("| Command | Figure | pi-bosun | Peer | Ratio | Target |\n|---|---|---|---|---|---|");
for (const name of names) {
  await withCleanup(async (context) => {
    for await (const row of benchmarks[name](context)) {
      const { figure, ours, peer = "", ratio = "", target, isMet } = row;
      const verdict = target ? `${target}: ${isMet ? "met" : "MISSED"}` : "";
      console.log(`| ${name} | ${figure} | ${ours} | ${peer} | ${ratio} | ${verdict} |`);
    }
  });
}
