import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { bosunCli, Sandbox } from "../harness/sandbox.js";

for (const mode of ["legacy", "auto"]) {
  test(`pi-bosun mcp serves docs and backlog to the official client (${mode})`, async (t) => {
    const sandbox = new Sandbox(t);
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const { env, project: cwd } = sandbox;
    const args = [bosunCli, "mcp"];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd }));
    sandbox.onClose(() => client.close());
    const call = async (name, input) => {
      const { content, isError } = await client.callTool({ name, arguments: input });
      return `${isError ? "Error: " : ""}${content[0].text}`;
    };

    const { tools } = await client.listTools();
    assert.deepEqual(
      tools.map(({ name }) => name),
      ["docs", "backlog"],
    );
    await call("docs", {
      action: "instantiate",
      title: "Knots",
      summary: "Ropes",
      body: "Bowline",
    });
    assert.match(await call("docs", { action: "select", query: "bowline" }), /Knots/);
    assert.match((await sandbox.cli(["docs", "list"])).stdout, /Knots/);
    await sandbox.cli(["backlog", "add", "Splice the line"]);
    assert.match(await call("backlog", { action: "ready" }), /Splice the line/);

    assert.match(await call("backlog", { action: "get" }), /^Error: `get` needs `code`/);
    assert.match(await call("docs", { action: "list", tags: "a" }), /^Error: Invalid `tags`/);
    await assert.rejects(call("task", {}), { code: -32602, message: /There is no tool `task`/ });
    const huge = { action: "instantiate", title: "Huge", summary: "A", body: "x".repeat(17 << 20) };
    assert.match(await call("docs", huge), /^Error: .*MiB/);
    assert.match(await call("docs", { action: "list" }), /Knots/);
  });
}

test("pi-bosun mcp answers what was sent before its input ended, and exits", async (t) => {
  const params = { name: "backlog", arguments: { action: "instantiate", title: "Last words" } };
  const input = `junk\n${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  const { stdout, code } = await new Sandbox(t).cli(["mcp"], { input });
  assert.equal(code, 0);
  assert.match(JSON.parse(stdout.trim().split("\n").at(-1)).result.content[0].text, /Last words/);
});
