import assert from "node:assert/strict";
import { chmodSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { packageRoot, Sandbox } from "../harness/sandbox.js";
import { Desktop, missingPrograms } from "./support/desktop.js";

const skip = missingPrograms.length > 0 && `not installed: ${missingPrograms.join(", ")}`;

/** `/toast` takes a list of calls, and makes them all at once. */
const EXTENSION = `
  import * as sdk from ${JSON.stringify(join(packageRoot, "js/sdk/index.ts"))};
  class Toasts extends sdk.PipaBaseFeature {
    initialize(pi) {
      pi.registerCommand("toast", {
        handler: (calls) => Promise.all(JSON.parse(calls).map((call) => this.pipa.toast.show(...call))),
      });
      pi.on("agent_end", () => void this.pipa.toast.show("[name] is done"));
    }
  }
  export default (pi) => sdk.applyFeatures(pi, [Toasts]);`;

async function sandboxWithExtension(t) {
  const sandbox = new Sandbox(t);
  sandbox.configure({ packages: [], extensions: [sandbox.write("toasts.ts", EXTENSION)] });
  await sandbox.scriptModel();
  return sandbox;
}

/** Makes the calls, and returns the warnings that they gave. */
async function show(pi, ...calls) {
  const warnings = await pi.command(`/toast ${JSON.stringify(calls)}`);
  assert.deepEqual(
    pi.records.filter((record) => record.type === "extension_error"),
    [],
  );
  assert.equal(pi.stderr, "");
  return warnings;
}

test("toasts on a desktop", { skip }, async (t) => {
  const sandbox = await sandboxWithExtension(t);
  const desktop = await Desktop.start(sandbox);
  await Promise.all([desktop.startDunst(), desktop.startWindowManager()]);
  await desktop.focus("Mail");
  const pi = sandbox.rpc([], { env: desktop.env });

  await t.test("carry their options, and the session's identity", async () => {
    const options = {
      subtitle: "Deploy",
      urgency: "critical",
      timeout: 1,
      icon: "mail",
      sound: true,
      title: "Mine",
    };
    assert.equal(await show(pi, ["[name] at depth [depth], [unknown]", options]), "");
    const [{ summary, body, urgency, timeout, icon }] = await desktop.takeToasts();
    assert.deepEqual(
      { summary, body, urgency, timeout, icon },
      {
        summary: "Pi",
        body: "Deploy\nmain at depth 0, [unknown]",
        urgency: "CRITICAL",
        timeout: "1000",
        icon: "mail",
      },
    );
  });

  await t.test("are dropped while a terminal has focus, and only then", async () => {
    await desktop.focus("XTerm");
    assert.equal(await show(pi, ["Look here"]), "");
    assert.deepEqual(await desktop.takeBodies(), []);
    await desktop.focus("Browser");
    await show(pi, ["Look here", { timeout: 1 }]);
    assert.deepEqual(await desktop.takeBodies(), ["Look here"]);
  });

  await t.test("stay text", async () => {
    await show(pi, [String.raw`--help <b>&amp; "$(id)" C:\new é`, { timeout: 1 }]);
    assert.deepEqual(await desktop.takeBodies(), [
      String.raw`--help &lt;b&gt;&amp;amp; "$(id)" C:\new é`,
    ]);
  });

  await t.test("repeat once they have expired", async () => {
    await sleep(1000);
    await show(pi, ["Look here", { timeout: 60 }]);
    assert.deepEqual(await desktop.takeBodies(), ["Look here"]);
  });

  await t.test("do not repeat before, at once or from another session", async () => {
    await show(pi, ["I am [name]", { timeout: 60 }], ["I am main", { timeout: 60 }]);
    await pi.send("new_session");
    await show(pi, ["I am main"]);
    assert.deepEqual(await desktop.takeBodies(), ["I am main"]);
  });

  await t.test("stop at five on screen", async () => {
    await show(pi, ...Array.from({ length: 200 }, (_, index) => [`Flood ${index}`]));
    const alreadyOnScreen = 2;
    assert.equal((await desktop.takeBodies()).length, 5 - alreadyOnScreen);
  });

  await t.test("arrive from the end of `pi -p`, though nothing awaits them", async () => {
    const outcome = await sandbox.run(["-p", "Hello"], { env: desktop.env });
    assert.deepEqual(outcome, { stdout: "Scripted answer.\n", stderr: "", code: 0 });
    assert.deepEqual(await desktop.takeBodies(), ["main is done"]);
  });
});

test("toasts on a broken desktop", { skip }, async (t) => {
  const sandbox = await sandboxWithExtension(t);
  const desktop = await Desktop.start(sandbox);
  const pi = sandbox.rpc([], { env: desktop.env });

  await t.test("warn once of no window manager, and once of no daemon", async () => {
    assert.match(
      await show(pi, ["One"]),
      /which window has focus.*\n.*Could not show a toast: notify-send failed/,
    );
    assert.equal(await show(pi, ["One"]), "");
  });

  const dunst = await desktop.startDunst();
  await t.test("go out although the focus is unknown", async () => {
    await show(pi, ["One"]);
    assert.deepEqual(await desktop.takeBodies(), ["One"]);
  });

  await t.test("do not wait long for a daemon that hangs", async () => {
    dunst.kill("SIGSTOP");
    const { stderr, code } = await sandbox.run(["-p", '/toast [["Two"]]'], { env: desktop.env });
    assert.match(stderr, /notify-send did not finish within 2s/);
    assert.equal(code, 0);
  });
});

test("with no desktop, a toast starts nothing", {
  skip: process.platform !== "linux",
}, async (t) => {
  const sandbox = await sandboxWithExtension(t);
  const trace = join(sandbox.root, "started");
  const spies = ["notify-send", "xprop"].map((name) =>
    sandbox.write(`../bin/${name}`, `#!/bin/sh\n: >${trace}`),
  );
  for (const spy of spies) {
    chmodSync(spy, 0o755);
  }
  const pi = sandbox.rpc([], { env: { PATH: `${dirname(spies[0])}:${sandbox.env.PATH}` } });
  assert.equal(await show(pi, ["Hello"], [null, "not options"]), "");
  assert.ok(!existsSync(trace));
});
