import { test } from "node:test";
import { withoutTmux } from "../harness/terminal.js";
import { bash, complete, HANG, spawn, stage } from "./support/team.js";

test("the panel is live, and /team opens, steers and stops a teammate", {
  skip: withoutTmux,
}, async (t) => {
  const { sandbox, sees } = await stage(
    t,
    {
      main: [spawn("worker", "Paint the \x1b[41mfence"), spawn("scout", "Find a brush")],
      "worker-1": [bash("echo first coat"), HANG, HANG],
      "scout-1": [complete, "In the shed."],
    },
    { teammate: { nudgeMode: "abort" } },
  );
  const pi = await sandbox.terminal(["--team", "Get it done"]);
  await pi.waitFor(
    /Get it done.*\[scout-1] In the shed\..*Team +1 running · 1 idle · tasks 1\/2.*● worker-1 running · bash · ↑1\.2K ↓30 · one +Paint the fence.*team mode/s,
  );
  pi.submit("/team");
  await pi.waitFor(/› ● worker-1.*○ scout-1/s);
  pi.press("Enter");
  await pi.waitFor(/Your task is.*bash.*first coat.*esc back/s);
  pi.press("Escape");
  await pi.waitFor(/s steer/);
  pi.press("s");
  await pi.waitFor(/Tell worker-1/);
  pi.submit("Make it green");
  await sees("worker-1", "[user] Make it green");

  await pi.waitFor(/Sent to worker-1/);
  pi.submit("/team");
  await pi.waitFor(/x stop/);
  pi.press("x");
  await pi.waitFor(/Really stop worker-1\?/);
  pi.press("Enter");
  await pi.waitFor(/^(?!.*● worker-1).*Dismissed worker-1/s);
});
