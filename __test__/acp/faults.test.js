import assert from "node:assert/strict";
import { test } from "node:test";
import { blockSessionFile } from "../harness/session-file.js";
import {
  askPermission,
  permissionAnswer,
  script,
  toolCall,
  withAgent,
} from "./support/scripted.js";

const MEBIBYTE = 1 << 20;

test("junk, split frames and unknown or malformed updates do not break a turn", async (t) => {
  const { sandbox } = withAgent(t);
  const nested = `${"[".repeat(5000)}${"]".repeat(5000)}`;
  const { stdout, code } = await sandbox.run([
    "-p",
    script(
      ["raw", 'Loaded cached credentials.\n\n{"level":"info","id":3}\n{broken\nnull\n'],
      ["say", "a"],
      ["raw", [0xff, 0xfe, 0x0a]],
      ["raw", "\u001b]0;window title\u0007"],
      ["say", "b"],
      ["update", { sessionUpdate: "not_yet_invented", content: 7 }],
      ["update", { sessionUpdate: "agent_message_chunk" }],
      ["update", { sessionUpdate: "plan", entries: "none" }],
      ["update", null],
      ["raw", `{"jsonrpc":"2.0","method":"_vendor/ping","params":${nested}}\n`],
      ["raw", '{"jsonrpc":"2.0","id":999,"result":{}}\n'],
      ["sayByteByByte", "é😀"],
      ["say", "\ud83c"],
      ["sleep", 20],
      ["say", "\udf89"],
      ["say", "\u001b[31m!\u001b]52;c;ZXZpbA==\u0007"],
    ),
  ]);
  assert.deepEqual({ stdout, code }, { stdout: "abé😀🎉!\n", code: 0 });
});

test("a frame behind unfinished output counts, and one that a log line quotes does not", async (t) => {
  const { sandbox } = withAgent(t, { logsToStdout: true });
  const steps = [
    ["sayBehind", ["Loading... ", "a"]],
    ["sayBehind", ["sending: ", "b"]],
    ["say", "b"],
    ["say", "c"],
    ["sayBehind", ["sent: ", "c"]],
    askPermission(undefined, 3),
    ["raw", "Saving: "],
  ];
  assert.equal(
    (await sandbox.run(["-p", script(...steps)])).stdout,
    `abc\n\n${permissionAnswer("allow_once")}\n`,
  );
});

test("an error with no id fails the request that it follows", async (t) => {
  const { sandbox } = withAgent(t);
  const rejection = '{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Too large"}}\n';
  assert.match(
    (await sandbox.run(["-p", script(["raw", rejection], ["hang"])])).stderr,
    /reported: Too large/,
  );
});

test("what an agent prints while it signs in is shown", async (t) => {
  const config = { requiresAuth: true, neverAnswers: "authenticate", signInCode: "Enter ABC-123" };
  const pi = withAgent(t, config, { agent: { authMethod: "token" } }).sandbox.rpc();
  assert.match(await pi.command("/bot"), /Send it a prompt to sign in/);
  await pi.send("prompt", { message: "Hello" });
  await pi.waitFor((record) => record.message === "Scripted: Enter ABC-123");
});

test("a request that we do not serve gets method-not-found", async (t) => {
  const { sandbox } = withAgent(t);
  const { stdout } = await sandbox.run([
    "-p",
    script(["ask", { method: "_editor/open", id: "x" }]),
  ]);
  assert.equal(JSON.parse(stdout).code, -32601);
});

test("a 30 MB frame arrives whole", async (t) => {
  const { sandbox } = withAgent(t);
  const { stdout } = await sandbox.run(["-p", script(["sayBig", 30 * MEBIBYTE])]);
  assert.equal(stdout.length, 30 * MEBIBYTE + 1);
});

test("a frame past the cap fails its turn, and the next turn works", async (t) => {
  const { sandbox, agent } = withAgent(t);
  const pi = sandbox.rpc();
  const failed = await pi.prompt(script(["sayBig", 65 * MEBIBYTE], ["say", "Leak"]));
  assert.match(failed.errorMessage, /Scripted sent a message larger than the limit of 64 MiB/);
  assert.equal((await pi.prompt("Next")).text, "Heard: Next");
  assert.equal(agent.starts().length, 1);
});

test("an error shows its data and the end of stderr, without secrets", async (t) => {
  const { sandbox } = withAgent(t, {}, { agent: { env: { BOT_API_KEY: "sk-very-secret" } } });
  const error = { code: -32603, message: "Internal error", data: { message: "model is gone" } };
  const { stderr, code } = await sandbox.run([
    "-p",
    script(["stderr", "bad key sk-very-secret"], ["fail", error]),
  ]);
  assert.equal(code, 1);
  assert.match(
    stderr,
    /^Scripted reported: Internal error \(message: model is gone\)\nIts last output:\nbad key \[redacted\]\n/,
  );
});

test("a crash keeps the agent's last words, and says how it ended", async (t) => {
  const { sandbox } = withAgent(t);
  const reply = await sandbox
    .rpc()
    .prompt(script(["count", 5000], ["stderr", "out of memory"], ["exit", 3]));
  assert.ok(reply.text.endsWith(" 4999 "));
  assert.match(
    reply.errorMessage,
    /Scripted exited \(exit status: 3\)\.\nIts last output:\nout of memory/,
  );
});

test("a crash is noticed though an orphan keeps the pipes open and busy", async (t) => {
  const { sandbox } = withAgent(t);
  const pi = sandbox.rpc();
  for (const code of [0, 1]) {
    const orphan = ["spawnStubborn", { script: "while :; do echo noise; sleep 0.01; done" }];
    assert.match((await pi.prompt(script(orphan, ["exit", code]))).errorMessage, /Scripted exited/);
  }
});

const endings = {
  "an internal error": ["fail", { code: -32603, message: "Internal error" }],
  "a timeout": ["fail", { code: 1, message: "503: request timed out, connection terminated" }],
  "a context overflow": [
    "fail",
    { code: 1, message: "prompt is too long: context_length_exceeded" },
  ],
  "a refusal": ["end", { stopReason: "refusal" }],
  "a token limit": ["end", { stopReason: "max_tokens" }],
  "a crash": ["exit", 1],
};
for (const [name, ending] of Object.entries(endings)) {
  test(`Pi does not resend a prompt after ${name}, or drop the reply`, async (t) => {
    const { sandbox, agent } = withAgent(t);
    sandbox.configure({ retry: { baseDelayMs: 1 }, compaction: { keepRecentTokens: 1 } });
    const pi = sandbox.rpc();
    await pi.prompt("First");
    await pi.prompt(
      script(toolCall("1", { title: "Deploy", status: "completed" }), ["say", "Partial"], ending),
    );
    assert.equal(agent.prompts().length, 2);
    assert.deepEqual(
      pi.records.filter(({ type }) => /^(auto_retry|compaction)_/.test(type)),
      [],
    );
    const { messages } = await pi.send("get_messages");
    assert.deepEqual(messages.at(-1).content, [{ type: "text", text: "Partial" }]);
  });
}

test("a retry that another extension brings about is refused", async (t) => {
  const { sandbox, agent } = withAgent(t);
  sandbox.configure({ retry: { baseDelayMs: 1 } });
  const rewriter = sandbox.write(
    "rewriter.ts",
    `export default (pi) => pi.on("message_end", ({ message }) =>
      message.errorMessage?.includes("boom") ? { message: { ...message, errorMessage: "overloaded" } } : undefined);`,
  );
  const reply = await sandbox
    .rpc(["-e", rewriter])
    .prompt(script(["fail", { code: 1, message: "boom" }]));
  assert.match(reply.errorMessage, /already been sent this prompt/);
  assert.equal(agent.prompts().length, 1);
});

const failedStarts = [
  [
    "a missing command",
    {},
    { agent: { command: "no-such-agent" } },
    /Could not start Scripted: the command `no-such-agent` was not found/,
  ],
  [
    "a command line in `command`",
    {},
    { agent: { command: "bot --acp" } },
    /put arguments in `args`/,
  ],
  [
    "a program that is no agent",
    {},
    { agent: { args: ["-e", "console.log('Usage: bot')"] } },
    /exited.*\nIts last output:\nUsage: bot/,
  ],
  ["another protocol version", { protocolVersion: 2 }, {}, /speaks ACP protocol version 2/],
  [
    "silence",
    { neverAnswers: "initialize" },
    { handshakeTimeoutMs: 200 },
    /did not answer initialize within 200 ms/,
  ],
  ["no sign-in", { requiresAuth: true }, {}, /set `authMethod` to one of: token \(Use a token\)/],
  [
    "a sign-in that does not help",
    { requiresAuth: true },
    { agent: { authMethod: "wrong" } },
    /Authentication required/,
  ],
];
for (const [name, config, settings, expected] of failedStarts) {
  test(`${name} is named as the cause`, async (t) => {
    const { sandbox } = withAgent(t, config, settings);
    const { stderr, code } = await sandbox.run(["-p", "Hello"]);
    assert.match(stderr, expected);
    assert.equal(code, 1);
  });
}

test("the configured method signs in, once it is asked for", async (t) => {
  const { sandbox, agent } = withAgent(
    t,
    { requiresAuth: true },
    { agent: { authMethod: "token" } },
  );
  assert.equal((await sandbox.run(["-p", "Hello"])).stdout, "Heard: Hello\n");
  assert.deepEqual(agent.methods(), [
    "initialize",
    "session/new",
    "authenticate",
    "session/new",
    "session/prompt",
  ]);
});

test("a sign-in that lapses is renewed before the next prompt", async (t) => {
  const { sandbox, agent } = withAgent(
    t,
    { restores: "resume" },
    { agent: { authMethod: "token" } },
  );
  const pi = sandbox.rpc();
  const refused = await pi.prompt(
    script(["fail", { code: -32000, message: "Authentication required" }]),
  );
  assert.match(refused.errorMessage, /Sign in with the agent's own command/);
  await pi.prompt("Again");
  assert.deepEqual(agent.methods().slice(-3), ["authenticate", "session/resume", "session/prompt"]);
  assert.match(agent.prompts()[1].text, /<user>\n\[\["fail".*Again$/s, "it never read the first");
});

test("text between turns that Pi cannot write to its session does not take Pi down", async (t) => {
  const { sandbox } = withAgent(t);
  const pi = sandbox.rpc();
  const go = `${sandbox.project}/go`;
  await pi.prompt(script(["say", "Early"], ["endEarly"], ["awaitFile", go], ["say", "Late"]));
  const unblock = await blockSessionFile(pi);
  sandbox.write(go, "");
  await Promise.race([pi.exited, pi.waitFor(({ message }) => /EISDIR/.test(message))]);
  assert.equal(pi.child.exitCode, null, pi.stderr);
  unblock();
  assert.equal((await pi.prompt("Again")).text, "Heard: Again");
});
