import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export function percentile(values, share) {
  return values.toSorted((left, right) => left - right)[Math.floor((values.length - 1) * share)];
}

/**
 * Runs each contender in turn, `rounds` times after one warm-up, so that drift hits all alike.
 * Each returns an object of numbers, and the result holds the medians.
 */
export async function compare(rounds, ...contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      samples[index].push(await contender());
    }
  }
  return samples.map(([warmUp, ...runs]) => {
    const median = (field) =>
      percentile(
        runs.map((run) => run[field]),
        0.5,
      );
    return Object.fromEntries(Object.keys(warmUp).map((field) => [field, median(field)]));
  });
}

/** Times a whole Pi process, and checks that it printed `expectedLength` characters. */
export async function timePi(sandbox, args, expectedLength) {
  const env = { NODE_OPTIONS: `--require "${join(import.meta.dirname, "report-memory.cjs")}"` };
  const start = performance.now();
  const { stdout, stderr, code } = await sandbox.run(["--no-session", ...args], { env });
  const ms = performance.now() - start;
  assert.deepEqual([code, stdout.length], [0, expectedLength], stderr);
  return { ms, megabytes: Number(stderr.match(/peak (\d+)/)[1]) / 1024 };
}

/** The CPU time of a process, to the kernel's tick of 10 ms. It needs Linux. */
export function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

export function format(value, unit) {
  return `${value.toLocaleString("en-US", { maximumSignificantDigits: 3 })} ${unit}`;
}

/** A row for a time, with the peer's and how many times faster we are. */
export function speedRow(figure, oursMs, peerMs, minimumRatio) {
  const ratio = peerMs / oursMs;
  return {
    figure,
    ours: format(oursMs, "ms"),
    peer: format(peerMs, "ms"),
    ratio: `${ratio.toFixed(2)}x`,
    target: minimumRatio && `${minimumRatio}x`,
    isMet: ratio >= minimumRatio,
  };
}
