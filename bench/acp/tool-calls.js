import assert from "node:assert/strict";
import { join } from "node:path";
import { Sandbox } from "../../__test__/harness/sandbox.js";
import { compare, format, percentile } from "../measure.js";

const CALLS = 300;
const TARGET_MS = 1;

/** The same call from an ACP agent, as it sees it, and from a Pi model, inside Pi's tool loop. */
export async function* mcp(context) {
  const sandbox = new Sandbox(context);
  const agent = { command: process.execPath, args: [join(import.meta.dirname, "caller.js")] };
  sandbox.configure({ acp: { agents: { bench: agent } }, compaction: { enabled: false } });
  const added = await sandbox.cli(["backlog", "add", "Caulk the hull", "--json"]);
  const { code } = JSON.parse(added.stdout);

  for (const [tool, input] of [
    ["backlog", { action: "get", code }],
    ["task", { action: "list" }],
  ]) {
    const prompt = JSON.stringify({ tool, input, count: CALLS });
    const run = (args) => async () => {
      const { stdout, stderr } = await sandbox.run(["--no-session", ...args, "-p", prompt]);
      const times = JSON.parse(stdout || "[]");
      assert.equal(times.length, CALLS, stderr);
      return { ms: percentile(times, 0.5) };
    };
    const [overMcp, inPi] = await compare(
      5,
      run(["--model", "acp/bench"]),
      run(["-e", join(import.meta.dirname, "calling-model.ts"), "--model", "caller/bench"]),
    );
    yield {
      figure: `\`${tool} ${input.action}\` from an ACP agent, median`,
      ours: format(overMcp.ms, "ms"),
      peer: `${format(inPi.ms, "ms")} from a Pi model`,
      target: `${TARGET_MS} ms more`,
      isMet: overMcp.ms - inPi.ms <= TARGET_MS,
    };
  }
}
