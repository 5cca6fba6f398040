import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { symlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { getMarkdownTheme, initTheme } from "@earendil-works/pi-coding-agent";
import { Markdown, setCapabilities } from "@earendil-works/pi-tui";
import { FileLinks } from "pi-bosun";
import { Sandbox } from "../harness/sandbox.js";
import { obeyPrompt } from "../harness/scripted-llm.js";
import { withoutTmux } from "../harness/terminal.js";
import { until } from "../harness/wait.js";

const TOOL = "pi-cite-wslpath";
const UBUNTU = "file://wsl.localhost/Ubuntu";
const onLinux = { skip: process.platform !== "linux" && "WSL is Linux" };

initTheme("dark");
setCapabilities({ images: null, trueColor: false, hyperlinks: true });

/** The label and the target of each OSC 8 link in terminal output. */
function hyperlinks(output) {
  const [, ...pieces] = output.replaceAll("\x07", "\x1b\\").split("\x1b]8;");
  return pieces
    .map((piece) => piece.slice(piece.indexOf(";") + 1).split("\x1b\\"))
    .filter(([uri]) => uri)
    .map(([uri, label]) => [stripVTControlCharacters(label), uri]);
}

function rendered(markdown, width = 500) {
  return hyperlinks(new Markdown(markdown, 0, 0, getMarkdownTheme()).render(width).join("\n"));
}

/** What Pi shows of `markdown`, with no link's target. */
function visible(markdown) {
  const theme = { ...getMarkdownTheme(), resolveLink: () => "file:///" };
  const lines = new Markdown(markdown, 0, 0, theme).render(500);
  return lines.map((line) => stripVTControlCharacters(line).trimEnd()).join("\n");
}

/** Up to `most` of `pieces`, always the same for one `seed`. */
function drawn(pieces, seed, most) {
  const draws = createHash("sha256")
    .update(String(seed))
    .digest()
    .subarray(0, 1 + (seed % most));
  return Array.from(draws, (draw) => pieces[draw % pieces.length]).join("");
}

async function inWsl(t, script = obeyPrompt) {
  const sandbox = new Sandbox(t);
  Object.assign(sandbox.env, { WSL_DISTRO_NAME: "Ubuntu", PI_HYPERLINKS: "1" });
  return { sandbox, llm: await sandbox.scriptModel(script), project: UBUNTU + sandbox.project };
}

function notes(pi) {
  return pi.records
    .filter(({ type, message }) => type === "message_end" && message.customType === TOOL)
    .map(({ message }) => message.content);
}

test("each kind of path has the right label and target once Pi renders it", onLinux, async (t) => {
  const { sandbox, project } = await inWsl(t);
  const names = {
    "a b.md": "a%20b.md",
    "C#/50%20.cs": "C%23/50%2520.cs",
    "a).txt": "a%29.txt",
    "[id](x).tsx": "%5Bid%5D%28x%29.tsx",
    "pkg/__init__.py": "pkg/__init__.py",
    "文档/说明.md": "文档/说明.md",
    "log:12": "log:12",
  };
  for (const name of Object.keys(names)) {
    sandbox.write(name, "");
  }
  const inHome = sandbox.write(join(sandbox.home, "notes.md"), "");
  const cases = [
    ...Object.entries(names).map(([name, encoded]) => [name, `${project}/${encoded}`]),
    ["a b.md:12:3", `${project}/a%20b.md`],
    ["~/notes.md", UBUNTU + inHome],
    [inHome, UBUNTU + inHome, "~/notes.md"],
    [`file://${inHome}`, UBUNTU + inHome, "~/notes.md"],
    ["Q:\\My Files\\[1]\\(a).txt", "file:///Q:/My%20Files/%5B1%5D/%28a%29.txt"],
    ["\\\\wsl$\\Debian\\etc", "file://wsl.localhost/Debian/etc"],
  ];
  const { text } = await sandbox.rpc().callTool(TOOL, { paths: cases.map(([path]) => path) });
  assert.deepEqual(
    rendered(text),
    cases.map(([path, uri, label = path]) => [label, uri]),
  );
  assert.doesNotMatch(text, /!\s/);
});

test(
  "a missing file and a foreign host are marked, and bad input is refused",
  onLinux,
  async (t) => {
    const { sandbox } = await inWsl(t);
    const pi = sandbox.rpc();
    const cite = async (...paths) => (await pi.callTool(TOOL, { paths })).text;
    assert.equal(await cite("/mnt/q/gone"), "1. [/mnt/q/gone](file:///Q:/gone)\n   ! not found");
    assert.match(await cite("\\\\wsl$\\ubuntu\\gone"), /! not found$/);
    assert.match(await cite("\\\\nas\\a"), /\(file:\/\/nas\/a\)\n {3}! on another host/);
    assert.match(await cite(" "), /A path is empty/);
    assert.match(await cite("file://"), /A path is empty/);
    assert.match(await cite("\\\\"), /names no server/);
    assert.match(await cite("https://example.com"), /is a URL, not a path/);
    assert.match(await cite("a".repeat(5000)), /over 4096 bytes/);
    await assert.rejects(new FileLinks().cite(Array(21).fill("a")), { kind: "invalid_input" });
  },
);

test("any name survives Pi's renderer", async () => {
  const links = new FileLinks({ wsl: { distro: "Ubuntu" } });
  const alphabet = [..."[]()[]()\\\\`*_~$<>&;#%!|:@'\"-. a1文😀", "amp;", "<!--", "www."];
  for (let seed = 0; seed < 3000; seed++) {
    const path = `/gone/${drawn(alphabet, seed, 10)}x`;
    const [{ markdown }] = await links.cite([path]);
    const shown = rendered(`See ${markdown} and ${markdown}.`);
    const link = [path, `${UBUNTU}${path}`];
    assert.deepEqual(
      shown.map(([label, uri]) => [label, decodeURIComponent(uri)]),
      [link, link],
      markdown,
    );
  }
});

test("a repair never changes the text that Pi shows", onLinux, () => {
  const links = new FileLinks({ wsl: { distro: "Ubuntu" } });
  const pieces = [
    ...["file:///etc", "file:///a/b.md", " file:///a/__b__.py", " file:///a", "<file:///a>"],
    ...["[x](/etc)", "[x](file:///a)", "[r]", "\n\n[r]: file:///a\n\n", "[^1]: ", "[x](", "](u)"],
    ...["https://x.org/?u=", "www.x.org/", "$$", "\\[", "\\]", "\\(", "\\)", "\\_", "**", "~~"],
    ...["\n\n", "\n- ", "\n> ", "<b>", "&amp;", "'s", ..."    \n![]()\\$*_`|<>,.—a1文。"],
  ];
  const replies = [
    "https://x.org/?u=file:///etc/hosts",
    "Done!file:///etc",
    "[x](file:///tmp/a b.md)",
    "\\file:///a",
    "![see file:///a](u)",
    "$file:///a/b$",
    "[^1]: file:///etc",
    "\\[ f[x](/etc) \\]",
    "a**file:///etc**b",
  ];
  assert.deepEqual(
    replies.map((reply) => links.repair(reply)),
    replies,
  );

  let repairs = 0;
  for (let seed = 0; seed < 20_000; seed++) {
    const reply = drawn(pieces, seed, 12);
    const repaired = links.repair(reply);
    if (repaired !== reply) {
      repairs++;
      assert.equal(visible(repaired), visible(reply), JSON.stringify(reply));
    }
  }
  assert.ok(repairs > 2000, `Only ${repairs} replies were repaired.`);
});

test("the screen and the note both find the file that a URI means", onLinux, async (t) => {
  const { sandbox, project } = await inWsl(t);
  const here = `file://${sandbox.project}`;
  const cases = {
    "a.ts": `${here}/a.ts—it is`,
    "b.ts": `${here}/b.ts's`,
    "说明.md": `见${here}/说明.md这个文件`,
    Makefile: `见${here}/Makefile文件`,
    "a_b.ts": `${here}/a\\_b.ts`,
    c: `${here}/c,${here}/c`,
    "d.ts": `[x](${here}/d.ts?line=3)`,
    "e—f.md": `${here}/e—f.md`,
    "run-10:30:15": `${here}/run-10:30:15`,
    "log:1": `${here}/log:1:7`,
    g: `file://${hostname()}${sandbox.project}/g`,
  };
  const links = new FileLinks({ wsl: { distro: "Ubuntu" } });
  const targets = (markdown) => [...new Set(rendered(markdown).map(([, uri]) => uri))];
  for (const [name, reply] of Object.entries(cases)) {
    sandbox.write(name, "");
    assert.deepEqual(targets(links.repair(reply)), [`${project}/${name}`], reply);
  }
  const pi = sandbox.rpc();
  await pi.prompt(JSON.stringify({ text: `${Object.values(cases).join("\n")} [api](/api/users)` }));
  const [note] = notes(pi);
  assert.deepEqual(
    targets(note),
    Object.keys(cases).map((name) => `${project}/${name}`),
  );
  assert.doesNotMatch(note, /not found/);
});

test("a path is found as grep, a shell or `ls --hyperlink` gives it", onLinux, async (t) => {
  const sandbox = new Sandbox(t);
  const file = sandbox.write("real/x", "");
  sandbox.write("real/sub/y", "");
  symlinkSync("real/sub", join(sandbox.project, "link"));
  const links = new FileLinks({ cwd: sandbox.project, wsl: { distro: "Ubuntu" } });
  const paths = ["real/x:12:", "real/x:12:3:", "link/../x", `file://${hostname()}${file}`];
  for (const { uri, exists, label } of await links.cite(paths)) {
    assert.deepEqual([uri, exists], [UBUNTU + file, true], label);
  }
});

test("a wrapped link keeps its target, and a name sends the terminal nothing", async () => {
  const links = new FileLinks({ wsl: { distro: "Ubuntu" } });
  const [long, odd] = await links.cite([`/${"a".repeat(50)}`, "/a\x1b[31m\x07\nb"]);
  assert.deepEqual(
    rendered(long.markdown, 20).map(([, uri]) => uri),
    Array(3).fill(long.uri),
  );
  assert.deepEqual(rendered(odd.markdown), [["/a b", `${UBUNTU}/a%1B%5B31m%07%0Ab`]]);
});

test("drives are found and checked under a custom automount root", onLinux, async (t) => {
  const sandbox = new Sandbox(t);
  const file = sandbox.write("c/a b.txt", "");
  const links = new FileLinks({ wsl: { distro: "Ubuntu", automountRoot: `${sandbox.project}/` } });
  const citations = await links.cite([file, "C:\\a b.txt", "C:\\gone", "D:\\a", "/mnt/q/a"]);
  assert.deepEqual(
    citations.map(({ markdown, exists }) => [rendered(markdown)[0][1], exists]),
    [
      ["file:///C:/a%20b.txt", true],
      ["file:///C:/a%20b.txt", true],
      ["file:///C:/gone", false],
      ["file:///D:/a", null],
      [`${UBUNTU}/mnt/q/a`, false],
    ],
  );
});

test("leaked links are reported once, after the run, and start no turn", onLinux, async (t) => {
  const { sandbox, llm, project } = await inWsl(t);
  const file = sandbox.write("a_b.ts", "");
  const text = `[a](${file}:3), file://${file}, file:///gone, \`file:///code\` and file:///home/...`;
  const pi = sandbox.rpc();
  assert.equal((await pi.prompt(JSON.stringify({ text }))).text, text);
  const [note] = notes(pi);
  assert.match(note, /^>\[!note] pi-cite-wslpath auto trans:\n.*\n> - \/gone \(not found\)$/);
  assert.deepEqual(rendered(note), [[file, `${project}/a_b.ts`]]);
  assert.match(
    pi.notifications().join("\n"),
    /^pi-cite-wslpath: checked 2 file links for Windows\.$/,
  );

  await pi.prompt(JSON.stringify({ text: `[a](${project}/a_b.ts)` }));
  assert.deepEqual([notes(pi).length, llm.requests.length], [1, 2]);

  const flood = Array.from({ length: 25 }, (_, number) => `file:///gone/${number}`).join(" ");
  await pi.prompt(JSON.stringify({ text: flood }));
  assert.match(notes(pi)[1], /\/gone\/19 \(not found\)\n> - and 5 more$/);
});

test("`pi -p` still prints a reply that has a leak", onLinux, async (t) => {
  const { sandbox } = await inWsl(t, () => ({ text: "file:///etc" }));
  const { stdout, stderr } = await sandbox.run(["-p", "Hello"]);
  assert.equal(stdout, "file:///etc\n");
  assert.ok(stderr.includes(`[/etc](${UBUNTU}/etc)`), stderr);
});

test("outside WSL, links are ordinary and no reply is checked", onLinux, async (t) => {
  const sandbox = new Sandbox(t);
  await sandbox.scriptModel(obeyPrompt);
  const pi = sandbox.rpc();
  assert.equal((await pi.callTool(TOOL, { paths: ["/etc"] })).text, "1. [/etc](file:///etc)");
  await pi.prompt(JSON.stringify({ text: "file:///etc" }));
  assert.deepEqual([notes(pi), pi.notifications()], [[], []]);
});

test("the screen has working links with no tool call", {
  skip: onLinux.skip || withoutTmux,
}, async (t) => {
  const text = "[relative](a.ts:3) [uri](file:///etc) [dead](gone.ts) file:///usr";
  const { sandbox, llm, project } = await inWsl(t, () => ({ text }));
  sandbox.write("a.ts", "");
  // Not every tmux keeps OSC 8, so this reads what Pi wrote.
  sandbox.env.PI_TUI_WRITE_LOG = sandbox.write(join(sandbox.root, "output.log"), "");
  const shows = (label, uri) =>
    until(() =>
      hyperlinks(sandbox.read("../output.log")).some((link) => `${link}` === `${label},${uri}`),
    );
  const forget = () => sandbox.write("../output.log", "");

  const terminal = await sandbox.terminal();
  terminal.submit("Hello");
  await shows("relative", `${project}/a.ts`);
  await shows("uri", `${UBUNTU}/etc`);
  await shows("file:///usr", `${UBUNTU}/usr`);
  await terminal.waitFor(/dead.*auto trans/s);
  terminal.submit("Again, for file:///a_b");
  await terminal.waitFor(/auto trans.*for file:\/\/\/a_b.*auto trans/s);
  assert.ok(llm.requests[1].history.includes(text));

  forget();
  terminal.submit(`/gadgets disable ${TOOL}`);
  await terminal.waitFor(/pi-cite-wslpath is disabled/);
  await shows("uri", "file:///etc");
  forget();
  terminal.submit(`/gadgets enable ${TOOL}`);
  await terminal.waitFor(/pi-cite-wslpath is enabled/);
  await shows("uri", `${UBUNTU}/etc`);
});
