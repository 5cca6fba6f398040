import assert from "node:assert/strict";
import { FileLinks } from "pi-bosun";
import { compare, format } from "./measure.js";

const MEGABYTE = 1 << 20;
const PROSE =
  "The handler now checks the **session** before it reads `config.timeout`, so a slow client no " +
  "longer holds the lock. Nothing else depends on the old order, and the tests cover both cases. ";

/** About a kilobyte of a coding agent's reply, with one link that Windows cannot open. */
function section(number) {
  return `## Step ${number}

${PROSE}${PROSE}

- See [the handler](file:///home/me/app/src/handler-${number}.ts:12) — and [the guide](https://example.com/guide).
- ${PROSE}

\`\`\`ts
const settings = await load("file:///home/me/app/settings.json");
for (const client of clients) {
  await client.close({ timeout: settings.timeout });
}
\`\`\`

${PROSE}

`;
}

/** The scan of a reply for links, from the JavaScript string to the list of paths. */
export async function* gadgets() {
  const inWsl = new FileLinks({ wsl: { distro: "Ubuntu" } });
  const scanning = (links, bytes, piece) => {
    const count = Math.ceil(bytes / piece(0).length);
    const reply = Array.from({ length: count }, (_, number) => piece(number)).join("");
    return () => {
      const start = performance.now();
      const leaks = links.findLeaks(reply);
      const ms = performance.now() - start;
      assert.equal(leaks.length, links.isWsl ? count : 0);
      return { ms };
    };
  };
  const onlyLinks = (number) => `[a](/home/me/${number}) file:///home/me/${number} `;
  const [one, eight, dense, denseEight, elsewhere] = await compare(
    15,
    scanning(inWsl, MEGABYTE, section),
    scanning(inWsl, 8 * MEGABYTE, section),
    scanning(inWsl, MEGABYTE, onlyLinks),
    scanning(inWsl, 8 * MEGABYTE, onlyLinks),
    scanning(new FileLinks({ wsl: null }), MEGABYTE, section),
  );

  const timeRow = (figure, { ms }, limit) => ({
    figure,
    ours: format(ms, "ms"),
    target: limit && `${limit} ms`,
    isMet: ms <= limit,
  });
  const growthRow = (small, large) => ({
    figure: "8 MB of the same, against 1 MB",
    ours: format(large.ms, "ms"),
    ratio: `${(large.ms / small.ms).toFixed(1)}x`,
    target: "linear, under 12x",
    isMet: large.ms / small.ms < 12,
  });
  yield timeRow("scan of a 1 MB reply with 1,000 bad links", one, 10);
  yield growthRow(one, eight);
  yield timeRow("scan of 1 MB of nothing but bad links", dense);
  yield growthRow(dense, denseEight);
  yield timeRow("scan of the 1 MB reply outside WSL", elsewhere, 0.01);
}
