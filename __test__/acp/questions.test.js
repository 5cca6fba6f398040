import assert from "node:assert/strict";
import { test } from "node:test";
import {
  askPermission,
  permissionAnswer,
  script,
  toolCall,
  withAgent,
} from "./support/scripted.js";

const elicit = (params) => [
  "ask",
  { method: "elicitation/create", params: { message: "Set up", ...params } },
];

const unattended = [
  ["is approved once by default", {}, undefined, "allow_once"],
  ["is never approved for always", {}, ["allow_always", "reject_once"], "reject_once"],
  ["is never rejected for always", {}, ["allow_always", "reject_always"], undefined],
  ["is rejected when approval is off", { ACP_AUTO_APPROVE: "0" }, undefined, "reject_once"],
];
for (const [name, env, kinds, expected] of unattended) {
  test(`with no UI, a permission ${name}`, async (t) => {
    const { sandbox } = withAgent(t);
    const { stdout, stderr } = await sandbox.run(
      ["-p", script(askPermission(kinds, "string-id"))],
      { env },
    );
    assert.equal(stdout, `${permissionAnswer(expected)}\n`);
    assert.equal(stderr.includes("Refused Scripted permission"), expected !== "allow_once");
  });
}

test("the permission dialog names the agent and the command; dismissing it cancels", async (t) => {
  const { sandbox } = withAgent(t, {}, { autoApproveTools: false });
  const pi = sandbox.rpc();
  const call = toolCall("1", { title: "Terminal", rawInput: { command: "rm -r build" } });
  const reply = pi.prompt(script(call, askPermission(), askPermission()));
  const dialog = await pi.dialog();
  assert.equal(dialog.title, "Scripted asks for permission: Terminal\nrm -r build");
  assert.deepEqual(dialog.options, ["allow once", "reject once", "allow always"]);
  dialog.answer("allow always");
  (await pi.dialog()).answer();
  assert.equal((await reply).text, permissionAnswer("allow_always") + permissionAnswer());
});

test("a long request is read page by page, and Enter approves only on the last", async (t) => {
  const { sandbox } = withAgent(t, {}, { autoApproveTools: false });
  const pi = sandbox.rpc();
  const title = Array.from({ length: 30 }, (_, index) => `echo ${index}`).join("\n");
  const reply = pi.prompt(script(toolCall("1", { title }), askPermission()));
  let shown = "";
  for (let first = ""; first !== "allow once"; ) {
    const dialog = await pi.dialog();
    assert.ok(dialog.title.split("\n").length <= 10);
    shown += dialog.title;
    [first] = dialog.options;
    dialog.answer(first);
  }
  assert.equal(shown, `Scripted asks for permission: ${title}`);
  assert.equal((await reply).text, permissionAnswer("allow_once"));
});

test("a question that the agent withdraws is closed", async (t) => {
  const { sandbox } = withAgent(t, {}, { autoApproveTools: false });
  const reply = await sandbox
    .rpc()
    .prompt(script(["withdrawSoon", 7], askPermission(undefined, 7)));
  assert.equal(reply.text, permissionAnswer());
});

test("a form is filled in field by field, and a bad answer is asked for again", async (t) => {
  const { sandbox } = withAgent(t);
  const pi = sandbox.rpc();
  const properties = {
    name: { type: "string", title: "Your name" },
    port: { type: "integer", maximum: 100 },
    region: { type: "string", default: "eu" },
    note: { type: "string" },
    size: {
      type: "string",
      oneOf: [
        { const: "s", title: "Small" },
        { const: "l", title: "Large" },
      ],
    },
    tags: { type: "array", items: { type: "string", enum: ["a", "b"] } },
    force: { type: "boolean" },
  };
  const reply = pi.prompt(
    script(elicit({ mode: "form", requestedSchema: { properties, required: ["name", "port"] } })),
  );
  for (const [title, answer] of [
    [/^Scripted asks: Set up\nYour name$/, "Zoë"],
    [/port$/, "8080"],
    [/port\nIt must be at most 100\.$/, "80"],
    [/region \(default: "eu"\)$/, ""],
    [/note \(optional\)$/, ""],
    [/size$/, "Large"],
    [/tags$/, "[ ] b"],
    [/tags$/, "Done"],
    [/force$/, "No"],
  ]) {
    const dialog = await pi.dialog();
    assert.match(dialog.title, title);
    dialog.answer(answer);
  }
  assert.deepEqual(JSON.parse((await reply).text), {
    action: "accept",
    content: { name: "Zoë", port: 80, region: "eu", size: "l", tags: ["b"], force: false },
  });
});

test("a link is shown, and can be accepted, declined or dismissed", async (t) => {
  const { sandbox } = withAgent(t);
  const pi = sandbox.rpc();
  const link = script(
    elicit({ mode: "url", elicitationId: "1", url: "https://example.com/login" }),
  );
  for (const [answer, action] of [
    ["Continue", "accept"],
    ["Decline", "decline"],
    [undefined, "cancel"],
  ]) {
    const reply = pi.prompt(link);
    const dialog = await pi.dialog();
    assert.match(dialog.title, /\nhttps:\/\/example\.com\/login$/);
    dialog.answer(answer);
    assert.deepEqual(JSON.parse((await reply).text), { action });
  }
  assert.equal((await sandbox.run(["-p", link])).stdout, '{"action":"cancel"}\n');
});
