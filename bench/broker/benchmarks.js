import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { Broker, CHAPPIE, paired, startHttp } from "../../__test__/broker/support/broker.js";
import { runChaos } from "../../__test__/broker/support/chaos.js";
import { bosunCli, Sandbox } from "../../__test__/harness/sandbox.js";
import { compare, cpuMs, format, percentile, speedRow } from "../measure.js";

const SERVERS = [[bosunCli, "broker"], [join(import.meta.dirname, "sdk-server.js")]];

/** It reads /proc, so it needs Linux. */
function peakMegabytes(pid) {
  return readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1] / 1024;
}

async function elapsed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function memoryRow(figure, ours, peer) {
  return {
    figure,
    ours: format(ours, "MB"),
    peer: peer && format(peer, "MB"),
    target: "70 MB",
    isMet: ours < 70,
  };
}

/** The server alone, with the official client. */
export async function* server(context) {
  const sandbox = new Sandbox(context);
  const ready = (args) => async () => {
    const start = performance.now();
    const broker = await Broker.start(sandbox, { args });
    const ms = performance.now() - start;
    await broker.client.close();
    return { ms };
  };
  const [oursReady, peerReady] = await compare(15, ...SERVERS.map(ready));
  yield speedRow("from start to the end of the handshake", oursReady.ms, peerReady.ms, 2);

  const params = {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  };
  const load = async (args) => {
    const { client, pid } = await Broker.start(sandbox, { args });
    const before = cpuMs(pid);
    for (let call = 0; call < 75_000; call++) {
      await client.callTool({
        name: "sessions",
        arguments: {},
        _meta: { "openai/session": "chat" },
      });
    }
    const ms = cpuMs(pid) - before;
    for (let handshake = 0; handshake < 5000; handshake++) {
      await client.request({ method: "initialize", params });
    }
    const megabytes = peakMegabytes(pid);
    await client.close();
    return { ms, megabytes };
  };
  const [ours, peer] = [await load(SERVERS[0]), await load(SERVERS[1])];
  yield speedRow("CPU for 75,000 `sessions` calls", ours.ms, peer.ms, 2);
  yield memoryRow("peak memory after those and 5,000 handshakes", ours.megabytes, peer.megabytes);

  const endpoint = await startHttp(sandbox);
  for (let handshake = 0; handshake < 5000; handshake++) {
    const broker = await Broker.connect({ onClose() {} }, endpoint);
    await broker.chat()("sessions");
    await broker.client.close();
  }
  yield memoryRow("peak memory after 5,000 HTTP clients", peakMegabytes(endpoint.pid));
}

/** A small `read` from the client through the broker and `pi -p`, beside the same read in Pi alone. */
export async function* read(context) {
  const CALLS = 2000;
  const medians = (times) => ({
    first: percentile(times.slice(0, 50), 0.5),
    last: percentile(times.slice(-50), 0.5),
  });
  const project = () => {
    const sandbox = new Sandbox(context);
    sandbox.write("small.txt", "A few words.\n");
    return sandbox;
  };
  const throughBroker = async () => {
    const sandbox = project();
    const chat = (await Broker.start(sandbox)).chat("chat");
    const exited = sandbox.run(["-p", ...CHAPPIE, "Read"]);
    await chat("init");
    const times = [];
    while (times.length < CALLS) {
      times.push(
        await elapsed(async () =>
          assert.equal((await chat("read", { path: "small.txt" })).text, "A few words.\n"),
        ),
      );
    }
    await chat("chat", { text: "Done." });
    await exited;
    return medians(times);
  };
  const piAlone = async () => {
    const args = [
      "-e",
      join(import.meta.dirname, "read-loop.ts"),
      "-p",
      "--model",
      "loop/loop",
      "Read",
    ];
    return medians(JSON.parse((await project().run(args, { env: { CALLS } })).stdout));
  };
  const [ours, alone] = await compare(3, throughBroker, piAlone);
  const row = (figure, field) => ({
    figure,
    ours: format(ours[field], "ms"),
    peer: format(alone[field], "ms"),
    ratio: `ours: ${(ours[field] - alone[field]).toFixed(2)} ms`,
  });
  yield { ...row("median of calls 1 to 50", "first"), target: "5 ms", isMet: ours.first <= 5 };
  yield row("median of calls 1,951 to 2,000", "last");
}

export async function* chaos(context) {
  const { ran, kills, lost, twice } = await runChaos(new Sandbox(context), {
    chatCount: 20,
    sessionCount: 10,
    callsPerChat: 60,
    killEveryMs: 700,
  });
  yield {
    figure: `20 chats, 10 sessions, ${kills} kills, ${ran.toLocaleString("en-US")} commands run`,
    ours: `${lost} lost, ${twice} twice`,
    target: "none",
    isMet: lost + twice === 0,
  };
}

export async function* download(context) {
  const mebibyte = Buffer.alloc(1 << 20, "x");
  const host = createServer((request, response) => {
    const count = Number(request.url.slice(1));
    Readable.from(Array(count).fill(mebibyte)).pipe(
      response.writeHead(200, { "content-length": count << 20 }),
    );
  });
  await once(host.listen(0, "127.0.0.1"), "listening");
  context.after(() => host.close());
  const origin = `http://127.0.0.1:${host.address().port}`;
  const { sandbox, pi, chat } = await paired(context, {
    settings: { allowedDownloadOrigins: [origin] },
  });

  const path = join(sandbox.project, "download.bin");
  const timed = (count, fetch) => async () => {
    const ms = await elapsed(() => fetch(`${origin}/${count}`));
    assert.equal(statSync(path).size, count << 20);
    rmSync(path);
    return { ms };
  };
  const transfer = (download_url) =>
    chat("transfer", { paths: [path], files: [{ file_id: "1", download_url }] });
  const curl = (url) =>
    promisify(execFile)("curl", ["--silent", "--noproxy", "*", "--output", path, url]);
  await timed(16, transfer)();
  const before = peakMegabytes(pi.child.pid);
  const [ours, peer] = await compare(3, timed(1024, transfer), timed(1024, curl));
  yield speedRow("1 GiB through `transfer`", ours.ms, peer.ms, 0.5);
  yield {
    figure: "growth of Pi's peak memory since a 16 MiB one",
    ours: format(peakMegabytes(pi.child.pid) - before, "MB"),
  };
}
