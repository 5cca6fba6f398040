import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Sandbox } from "../harness/sandbox.js";
import { ScriptedLlm } from "../harness/scripted-llm.js";
import { realAgents } from "./support/real-agents.js";
import { image } from "./support/scripted.js";

for (const [key, recipe] of Object.entries(realAgents)) {
  async function setUp(t) {
    const sandbox = new Sandbox(t);
    const llm = await ScriptedLlm.start(({ prompt, hasToolResult, tools }) => {
      if (prompt.includes("Edit the notes") && tools.length > 0 && !hasToolResult) {
        return recipe.shell("echo edited | tee notes.txt");
      }
      if (prompt.endsWith("Fail")) {
        return { error: "The scripted model is down" };
      }
      return { text: "All done here.", hang: prompt.endsWith("Hang") };
    });
    sandbox.onClose(() => llm.close());
    sandbox.configure({
      defaultProvider: "acp",
      defaultModel: key,
      compaction: { keepRecentTokens: 1 },
      acp: { agents: { [key]: recipe.install(sandbox, llm) } },
    });
    const requestFor = (ending) =>
      llm.requests.findLast(({ prompt, tools }) => prompt.endsWith(ending) && tools.length > 0);
    return { sandbox, llm, requestFor };
  }

  describe(key, () => {
    test("edits a file through pi -p, which prints the answer alone", async (t) => {
      const { sandbox } = await setUp(t);
      sandbox.write("notes.txt", "original\n");
      const { stdout, stderr, code } = await sandbox.run([
        "-p",
        "--model",
        `acp/${key}`,
        "Edit the notes",
      ]);
      assert.deepEqual({ stdout, code }, { stdout: "All done here.\n", code: 0 }, stderr);
      assert.equal(sandbox.read("notes.txt"), "edited\n");
    });

    test("shows its shell output, context, models and commands, and takes an image", async (t) => {
      const { sandbox, requestFor } = await setUp(t);
      const pi = sandbox.rpc();
      await pi.prompt("Edit the notes");
      const { row } = pi.entries("acp-activity").at(-1);
      assert.deepEqual([row.status, row.output], ["completed", "edited"]);
      assert.match(row.title + row.input, /tee notes\.txt/);
      assert.equal((await pi.send("get_session_stats")).contextUsage.tokens, 1230);

      const { models } = await pi.send("get_available_models");
      assert.ok(models.some(({ id }) => id.startsWith(`${key}/`)));
      assert.match(await pi.command(`/${key}`), new RegExp(`/${key} compact`));

      await pi.prompt("Look", { images: [image] });
      assert.ok(requestFor("Look").history.includes("data:image/png;base64,"));
    });

    test("goes on after an abort and after its model fails", async (t) => {
      const { sandbox, requestFor } = await setUp(t);
      const pi = sandbox.rpc();
      await pi.send("prompt", { message: "Hang" });
      await pi.waitFor((record) => record.assistantMessageEvent?.type === "text_delta");
      await pi.send("abort");
      assert.equal(pi.replies().at(-1).stopReason, "aborted");

      const failed = await pi.prompt("Fail");
      const shown = [failed.text, failed.errorMessage, ...pi.notifications()].join("\n");
      assert.match(shown, /The scripted model is down|ended its turn without an answer/);
      assert.equal((await pi.prompt("Again")).text, "All done here.");
      assert.ok(!requestFor("Again").history.includes("<history>"));
    });

    test("continues its own session in a new Pi, with no replay and no transcript", async (t) => {
      const { sandbox, requestFor } = await setUp(t);
      await sandbox.run(["-p", "The word is marlinspike"]);
      const { stdout } = await sandbox.run(["-p", "--continue", "Which word?"]);
      assert.equal(stdout, "All done here.\n");
      const { history } = requestFor("Which word?");
      assert.ok(history.includes("marlinspike") && !history.includes("<history>"));
    });

    test("leaves the project alone when a summary tempts its model to use a tool", async (t) => {
      const { sandbox, requestFor } = await setUp(t);
      const pi = sandbox.rpc();
      await pi.prompt("Edit the notes");
      await pi.prompt("Thanks");
      rmSync(join(sandbox.project, "notes.txt"));

      const { summary } = await pi.send("compact");
      assert.match(summary, /Edit the notes|All done here/);
      assert.ok(!existsSync(join(sandbox.project, "notes.txt")));
      assert.ok(!requestFor("Thanks").history.includes("summar"));
    });
  });
}
