// `node demo/picture.js`: draws docs/demo.svg from Pi's TUI in the middle of the demo. It needs tmux.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot, withCleanup } from "../__test__/harness/sandbox.js";
import { openShop } from "./scenario.js";

const [COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN] = [100, 8.4, 18, 14];
const PLAIN = { color: "#d4d4d4", background: undefined, isBold: false };
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", " ": "\u00a0" };

/** The style after one SGR sequence. Pi is asked for 24-bit colour, so there is no palette. */
function restyled(style, codes) {
  const [code, _colorSpace, ...rest] = codes.split(";").map(Number);
  const color = `rgb(${rest.slice(0, 3)})`;
  const change = {
    0: PLAIN,
    1: { isBold: true },
    38: { color },
    39: { color: PLAIN.color },
    48: { background: color },
    49: { background: undefined },
  }[code];
  return { ...style, ...change };
}

function draw(lines) {
  let style = PLAIN;
  const shapes = lines.flatMap((line, row) => {
    let column = 0;
    return line.split("\x1b[").flatMap((piece, index) => {
      const [, codes, text] = index > 0 ? piece.match(/^([\d;]*)m(.*)/) : ["", undefined, piece];
      style = codes === undefined ? style : restyled(style, codes);
      const [x, y] = [(MARGIN + column * CELL_WIDTH).toFixed(1), MARGIN + row * CELL_HEIGHT];
      const width = (text.length * CELL_WIDTH).toFixed(1);
      column += text.length;
      const weight = style.isBold ? ' font-weight="bold"' : "";
      const escaped = text.replace(/[&<> ]/g, (character) => ENTITIES[character]);
      return [
        text &&
          style.background &&
          `<rect x="${x}" y="${y}" width="${width}" height="${CELL_HEIGHT}" fill="${style.background}"/>`,
        text.trim() &&
          `<text x="${x}" y="${y + 14}" textLength="${width}" fill="${style.color}"${weight}>${escaped}</text>`,
      ];
    });
  });
  const size = [COLUMNS * CELL_WIDTH, lines.length * CELL_HEIGHT].map((side) => side + 2 * MARGIN);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${size.join(" ")}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" >`,
    "<title>Pi runs an approved plan with a Pi teammate and Codex</title>",
    '<rect width="100%" height="100%" rx="8" fill="#18181e"/>',
    ...shapes.filter(Boolean),
    "</svg>\n",
  ].join("\n");
}

await withCleanup(async (context) => {
  const { sandbox, files } = await openShop(context, async () => {
    await pi.waitFor(/worker-1 running · write.*codex-1 running/s);
    // Left out: the warnings of tmux and of Codex about the scripted model, and the scratch folder.
    const screen = pi.screen("-e", "-N").replace(/.*Warning: .*\n.*\n.*\n/g, "");
    const lines = screen
      .trimEnd()
      .split("\n")
      .filter((line) => !line.includes(sandbox.root));
    const picture = draw(
      lines.slice(Math.max(0, lines.findIndex((line) => line.includes("Take the next")) - 1)),
    );
    writeFileSync(join(packageRoot, "docs/demo.svg"), picture);
  });
  sandbox.env.COLORTERM = "truecolor";
  sandbox.configure({ theme: "dark" });
  const pi = await sandbox.terminal(["--approve"]);
  pi.submit("/plan Take the next item of the backlog");
  await pi.waitFor(/awaits you/);
  files.write("status.json", { approval: "approved" });
  await files.reaches("INERT");
});
