import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { bosunCli, modules, Sandbox } from "../harness/sandbox.js";
import {
  Broker,
  gatedCommand,
  startHttp,
  startPi,
  untilDeferred,
  untilListed,
} from "./support/broker.js";
import { toolCall } from "./support/raw-client.js";

function post({ url, token }, message, headers = {}) {
  const all = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    ...headers,
  };
  return request(url, { method: "POST", headers: all, agent: false }).end(
    JSON.stringify({ jsonrpc: "2.0", ...message }),
  );
}

for (const [version, options] of [
  ["2025-11-25"],
  ["2026-07-28", { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
]) {
  test(`the official client works over HTTP at ${version}, with a chat of its own`, async (t) => {
    const sandbox = new Sandbox(t);
    const [endpoint, pi] = await Promise.all([startHttp(sandbox), startPi(sandbox)]);
    const chat = (await Broker.connect(sandbox, endpoint, { options })).chat();
    await pi.send("prompt", { message: "Task" });
    assert.deepEqual((await chat("init")).inputs, ["Task"]);
    const reply = await chat("bash", { command: "echo over http" });
    assert.deepEqual([reply.text, reply.inputs], ["over http\n", []]);

    const other = (await Broker.connect(sandbox, endpoint, { name: "other", options })).chat();
    assert.equal((await other("sessions")).first.binding, null);
    assert.equal((await (await Broker.start(sandbox)).chat()("sessions")).first.sessions.length, 1);
  });
}

test("a cancel stops the work, and a dropped connection does not", async (t) => {
  const sandbox = new Sandbox(t);
  const [endpoint, pi] = await Promise.all([startHttp(sandbox), startPi(sandbox)]);
  const broker = await Broker.connect(sandbox, endpoint);
  await untilListed(broker, pi);
  const chat = broker.chat("raw");
  await chat("init", { sessionId: pi.id });

  const [cancelled, dropped] = [
    gatedCommand(sandbox, "cancelled"),
    gatedCommand(sandbox, "dropped"),
  ];
  const controller = new AbortController();
  const call = chat("bash", cancelled.args, { signal: controller.signal });
  await cancelled.started();
  controller.abort("User cancelled");
  await assert.rejects(call);
  assert.match((await untilDeferred(chat)).deferred[0].error, /cancelled/);

  const connection = post(endpoint, toolCall(1, "bash", dropped.args)).on("error", () => {});
  await dropped.started();
  connection.destroy();
  await chat("tools");
  dropped.release();
  assert.equal((await untilDeferred(chat)).text, "dropped done\n");
});

test("at 2026-07-28, where hanging up is the cancel, it stops the work", async (t) => {
  const sandbox = new Sandbox(t);
  const [endpoint, pi] = await Promise.all([startHttp(sandbox), startPi(sandbox)]);
  const options = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  const chat = (await Broker.connect(sandbox, endpoint, { options })).chat();
  await chat("init", { sessionId: pi.id });
  const job = gatedCommand(sandbox);
  const controller = new AbortController();
  const call = chat("bash", job.args, { signal: controller.signal });
  await job.started();
  controller.abort("User cancelled");
  await assert.rejects(call);
  assert.match((await untilDeferred(chat)).deferred[0].error, /cancelled while it ran/);
});

test("a request needs the token, and a local Host and Origin", async (t) => {
  const sandbox = new Sandbox(t);
  const endpoint = await startHttp(sandbox);
  assert.equal(statSync(join(sandbox.agentDir, "chappie.token")).mode & 0o777, 0o600);
  assert.match(endpoint.url, /^http:\/\/127\.0\.0\.1:/);
  for (const [headers, status] of [
    [{}, 200],
    [{ origin: "http://localhost:3000" }, 200],
    [{ authorization: "" }, 401],
    [{ authorization: `Bearer ${endpoint.token}x` }, 401],
    [{ host: "rebound.example" }, 403],
    [{ origin: "https://page.example" }, 403],
  ]) {
    const [response] = await once(post(endpoint, toolCall(1, "sessions"), headers), "response");
    assert.equal(
      response.statusCode,
      status,
      `${JSON.stringify(headers)}: ${await text(response)}`,
    );
  }

  const second = sandbox.spawnNode([bosunCli, "broker", "--http", "--port", "0"]);
  assert.match(await text(second.stderr), /Another broker is already running/);
});

test("the conformance scenarios that need no fixture tools pass", async (t) => {
  const sandbox = new Sandbox(t);
  const { url, token } = await startHttp(sandbox);
  // The suite cannot send a token, so this adds it and passes all else on as it is.
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const forward = (response) =>
      response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    incoming.pipe(request(url, { method: incoming.method, headers, agent: false }, forward));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  sandbox.onClose(() => proxy.close());

  const suite = [
    join(modules, ".bin/conformance"),
    "server",
    "--url",
    `http://127.0.0.1:${proxy.address().port}/mcp`,
  ];
  for (const scenario of [
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "server-sse-multiple-streams",
    "server-sse-polling",
    "dns-rebinding-protection",
  ]) {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [...suite, "--scenario", scenario],
      { cwd: sandbox.project, env: sandbox.env },
    );
    assert.match(stdout, /Passed: \d+\/\d+, 0 failed/, stdout);
    t.diagnostic(`${scenario}: ${stdout.match(/Passed: .*/)}`);
  }
});
