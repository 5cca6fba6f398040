import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { BOTH, emit, PrunedSession } from "../../__test__/team/support/hygiene.js";
import { format } from "../measure.js";

const RUNS = 20;
const TURNS_PER_RUN = 10;
const BYTES_PER_TOKEN = 4;
const READ_PRICE = 0.1;
const WRITE_PRICE = 1.25;
const SMALLEST_RESULT = 100;
/** Where Pi's own tools cut their output. */
const LARGEST_RESULT = 50 * 1024;

/** A scripted session of 200 turns, beside the same session with no pruning. */
export async function* pruning(context) {
  const ours = await measure(context, BOTH);
  const peer = await measure(context, []);
  const row = (figure, field, target, isMet) => {
    const share = ours[field] / peer[field];
    return {
      figure,
      ours: format(ours[field] / 1e6, "M"),
      peer: format(peer[field] / 1e6, "M"),
      ratio: percent(share - 1),
      target,
      isMet: isMet(share),
    };
  };
  const isLower = (share) => share < 1;

  yield row("input tokens in 200 turns, as bytes / 4", "tokens", "-50%", (share) => share <= 0.5);
  yield {
    figure: "requests that extend the last byte for byte",
    ours: percent(ours.extending),
    peer: percent(peer.extending),
    target: "90%",
    isMet: ours.extending >= 0.9,
  };
  yield row(
    "bill in tokens, with cache reads at 0.1x and writes at 1.25x",
    "bill",
    "lower",
    isLower,
  );
  yield row("the same, if a batch voids the whole cache", "worstBill", "lower", isLower);
}

async function measure(context, features) {
  const session = await PrunedSession.start(context, features);
  for (let run = 0; run < RUNS; run++) {
    await session.send("Keep your checklist up to date, and finish what is in progress.");
    await session.run(Array.from({ length: TURNS_PER_RUN - 1 }, (_, turn) => callFor(run, turn)));
  }
  const prompts = session.prompts().map((prompt) => Buffer.from(prompt));
  assert.equal(prompts.length, RUNS * TURNS_PER_RUN);

  const breaks = session.breaks();
  const totals = { tokens: 0, bill: 0, worstBill: 0 };
  for (const [number, prompt] of prompts.entries()) {
    const previous = prompts[number - 1] ?? Buffer.alloc(0);
    const isBreak = breaks.includes(number);
    const shared = isBreak
      ? prompt.findIndex((byte, offset) => byte !== previous[offset])
      : previous.length;
    totals.tokens += prompt.length / BYTES_PER_TOKEN;
    totals.bill += price(prompt.length, shared);
    totals.worstBill += price(prompt.length, isBreak ? 0 : shared);
  }
  return { ...totals, extending: 1 - breaks.length / (prompts.length - 1) };
}

/** Sizes are even on a log scale, and one call in twenty fails. A hash draws both, repeatably. */
function callFor(run, turn) {
  const label = `${run}.${turn}`;
  const digest = createHash("sha256").update(label).digest();
  const [sizeDraw, failureDraw] = [0, 4].map((offset) => digest.readUInt32BE(offset) / 2 ** 32);
  const size = Math.round(SMALLEST_RESULT * (LARGEST_RESULT / SMALLEST_RESULT) ** sizeDraw);
  return emit(label, size, { fails: failureDraw < 0.05 });
}

function price(bytes, cachedBytes) {
  return (cachedBytes * READ_PRICE + (bytes - cachedBytes) * WRITE_PRICE) / BYTES_PER_TOKEN;
}

function percent(share) {
  return `${(share * 100).toFixed(1)}%`;
}
