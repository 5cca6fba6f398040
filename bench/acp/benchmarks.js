import assert from "node:assert/strict";
import { join } from "node:path";
import { AcpClient } from "pi-bosun";
import { Sandbox } from "../../__test__/harness/sandbox.js";
import { compare, format, percentile, speedRow, timePi } from "../measure.js";
import { withSdkSession } from "./sdk-client.js";

const launch = { command: process.execPath, args: [join(import.meta.dirname, "agent.cjs")] };
const PRINT = ["-p", "--model", "acp/bench"];

/** A Pi with this package, and one with the peer's provider. */
function sandboxes(context) {
  const [ours, peer] = [new Sandbox(context), new Sandbox(context)];
  ours.configure({ acp: { agents: { bench: launch } } });
  peer.configure({ packages: [], extensions: [join(import.meta.dirname, "sdk-provider.ts")] });
  return [ours, peer];
}

/** Whole `pi -p` processes. */
export async function* turn(context) {
  const contenders = sandboxes(context);
  for (const { figure, prompt, length, rounds, target } of [
    { figure: "100,000 chunks", prompt: "chunks 100000", length: 500_000, rounds: 11, target: 3 },
    { figure: "1,000,000 chunks", prompt: "chunks 1000000", length: 5_000_000, rounds: 3 },
    { figure: "1,000 chunks", prompt: "chunks 1000", length: 5000, rounds: 11 },
    { figure: "5,000 edits", prompt: "tools 5000", length: 4, rounds: 5 },
    { figure: "one 30 MiB chunk", prompt: "frame 30", length: 30 << 20, rounds: 5 },
  ]) {
    const run = (sandbox) => () => timePi(sandbox, [...PRINT, prompt], length + 1);
    const [ours, peer] = await compare(rounds, ...contenders.map(run));
    const row = speedRow(`\`pi -p\`, ${figure}`, ours.ms, peer.ms, target);
    yield {
      ...row,
      ours: `${row.ours}, ${format(ours.megabytes, "MB")}`,
      peer: `${row.peer}, ${format(peer.megabytes, "MB")}`,
    };
  }
}

/** From the agent's write to Pi's `message_update`. */
export async function* latency(context) {
  const probe = join(import.meta.dirname, "latency-probe.ts");
  const run = (sandbox) => async () => {
    const { stderr } = await sandbox.run(["-e", probe, ...PRINT, "lone 200"]);
    const delays = stderr
      .trim()
      .split("\n")
      .map((microseconds) => microseconds / 1000);
    assert.equal(delays.length, 200, stderr);
    return { median: percentile(delays, 0.5), p99: percentile(delays, 0.99) };
  };
  const [ours, peer] = await compare(3, ...sandboxes(context).map(run));
  for (const field of ["median", "p99"]) {
    yield {
      ...speedRow(`a lone chunk, ${field}`, ours[field], peer[field]),
      target: "2 ms",
      isMet: ours[field] <= 2,
    };
  }
}

/** `AcpClient` with no Pi, from the first prompt to the last update. Every update is delivered. */
export async function* client() {
  for (const { figure, prompt, turns, updates, target } of [
    { figure: "100,000 chunks", prompt: "chunks 100000", turns: 1, updates: 100_000, target: 5 },
    { figure: "5,000 edits", prompt: "tools 5000", turns: 1, updates: 10_001 },
    { figure: "2,000 turns of one chunk", prompt: "tools 0", turns: 2000, updates: 2000 },
  ]) {
    let received = 0;
    const time = async (send) => {
      received = 0;
      const start = performance.now();
      for (let index = 0; index < turns; index++) {
        await send(prompt);
      }
      const ms = performance.now() - start;
      assert.equal(received, updates);
      return { ms };
    };
    const runOurs = async () => {
      await using agent = await AcpClient.start(launch);
      const session = await agent.newSession();
      return await time(async (text) => {
        for await (const _update of session.prompt(text)) {
          received++;
        }
      });
    };
    const [ours, peer] = await compare(7, runOurs, () =>
      withSdkSession(launch, () => received++, time),
    );
    yield speedRow(`\`AcpClient\`, ${figure}`, ours.ms, peer.ms, target);
  }
}
