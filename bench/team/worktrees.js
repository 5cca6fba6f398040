import assert from "node:assert/strict";
import { join } from "node:path";
import { complete, spawn, stage } from "../../__test__/team/support/team.js";
import { compare, format } from "../measure.js";

/** What a worktree adds before a teammate's first request, and to completing its task. */
export async function* worktrees(context) {
  for (const fileCount of [1000, 10_000]) {
    const { sandbox, parts } = await stage(context, {});
    for (let index = 0; index < fileCount; index++) {
      sandbox.write(
        `src/${index % 100}/${index}.js`,
        `export const value = ${index};\n`.repeat(80),
      );
    }
    sandbox.git(["init"]);
    sandbox.git(["add", "."]);
    sandbox.git(["commit", "--quiet", "-m", "Start"]);

    let round = 0;
    async function ours() {
      const times = [];
      const timed = (reply) => (request) => {
        times.push(performance.now());
        return typeof reply === "function" ? reply(request) : reply;
      };
      const content = `// Round ${++round}`;
      parts.main = [timed(spawn("worker", "Edit", { isolation: "worktree" }))];
      parts["worker-1"] = [
        timed({ tool: "write", input: { path: "src/0/0.js", content } }),
        timed(complete),
        timed("Done."),
      ];
      await sandbox.run(["-p", "Go"]);
      assert.equal(sandbox.read("src/0/0.js"), content);
      return { open: times[1] - times[0], apply: times[3] - times[2] };
    }
    function git() {
      const path = join(sandbox.root, "plain");
      const start = performance.now();
      sandbox.git(["worktree", "add", "--quiet", "--detach", path]);
      const open = performance.now() - start;
      sandbox.git(["worktree", "remove", path]);
      return { open };
    }

    const [{ open, apply }, peer] = await compare(3, ours, git);
    const files = `${fileCount.toLocaleString("en-US")} files`;
    yield {
      figure: `to an isolated teammate's first request, ${files}`,
      ours: format(open, "ms"),
      peer: format(peer.open, "ms"),
      ratio: `${(peer.open / open).toFixed(2)}x`,
    };
    yield { figure: `applying its work, ${files}`, ours: format(apply, "ms") };
  }
}
