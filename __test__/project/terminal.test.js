import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutTmux } from "../harness/terminal.js";
import { BACKLOG, openProjectForPi } from "./support/project.js";

const options = { skip: withoutTmux };

test("/backlog is a board whose cards open", options, async (t) => {
  const { sandbox, backlog, llm } = await openProjectForPi(t);
  const first = await backlog.add({ title: "Plan \x1b[41mit" });
  const body = Array.from({ length: 80 }, (_, index) => `- Step ${index}`).join("\n");
  await backlog.add({ title: "Build it", status: "in_progress", dependsOn: [first.code], body });
  sandbox.write(`${BACKLOG}/broken.json`, "{");
  const pi = await sandbox.terminal();
  pi.submit("/backlog");
  await pi.waitFor(
    /triage 1 +in progress 1 +blocked 0 +done 0.*› Plan it +Build it.*Could not read/s,
  );
  pi.press("Right", "Enter");
  await pi.waitFor(/Build it +1–\d+ of \d+.*Depends on.*Plan it.*Step 0/s);
  pi.press("PageDown", "PageDown");
  await pi.waitFor(/Step 79/);
  pi.press("Escape");
  await pi.waitFor(/› Build it/);
  pi.press("Escape");
  await pi.waitFor(/^(?!.*esc close)/s);
  assert.equal(llm.requests.length, 0);
});

test("/docs searches as the user types, and reads", options, async (t) => {
  const { sandbox, docs } = await openProjectForPi(t);
  await docs.add({ title: "Deploying", body: "# Steps\n\nPush the **button**." });
  await docs.add({ title: "Testing", summary: "How we test" });
  const pi = await sandbox.terminal();
  pi.submit("/docs");
  await pi.waitFor(/2 found.*› Testing.*How we test.*Deploying/s);
  pi.type("buton");
  await pi.waitFor(/Search: buton.*› Deploying/s);
  pi.press("Enter");
  await pi.waitFor(/Push the button\./);
});

test(
  "tool calls are rows, and the checklist is a widget that outlasts a reload",
  options,
  async (t) => {
    const { sandbox } = await openProjectForPi(t);
    const pi = await sandbox.terminal();
    pi.submit(
      JSON.stringify({ tool: "backlog", input: { action: "instantiate", title: "A new item" } }),
    );
    await pi.waitFor(/backlog instantiate A new item\s+Created \w+ \[triage.*Done\./s);
    pi.submit(
      JSON.stringify({ tool: "todo", input: { action: "instantiate", item: "First step" } }),
    );
    await pi.waitFor(/Done\..*Done\..*Todo 0\/1\s+\[ ] First step/s);
    pi.submit("/reload");
    await pi.waitFor(/backlog instantiate A new item\s+Created.*Reloaded.*Todo 0\/1/s);
  },
);
