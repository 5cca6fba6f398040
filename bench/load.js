import { Sandbox } from "../__test__/harness/sandbox.js";
import { compare, format, timePi } from "./measure.js";

/** What having the package installed costs a `pi -p` that uses another model. */
export async function* load(context) {
  const runnerWith = async (settings) => {
    const sandbox = new Sandbox(context);
    await sandbox.scriptModel(() => ({ text: "ok" }));
    sandbox.configure(settings);
    return () => timePi(sandbox, ["-p", "--model", "scripted/one", "Hello"], "ok\n".length);
  };
  const [bare, installed, configured] = await compare(
    31,
    await runnerWith({ packages: [] }),
    await runnerWith({}),
    await runnerWith({ acp: { agents: { unused: { command: "unused" } } } }),
  );

  for (const [name, ours] of Object.entries({
    "nothing configured": installed,
    "an agent configured": configured,
  })) {
    const addedShare = ours.ms / bare.ms - 1;
    yield {
      figure: `\`pi -p\`, ${name}`,
      ours: format(ours.ms, "ms"),
      peer: format(bare.ms, "ms"),
      ratio: `+${(addedShare * 100).toFixed(1)}%`,
      target: "+10%",
      isMet: addedShare <= 0.1,
    };
    const addedMegabytes = ours.megabytes - bare.megabytes;
    yield {
      figure: "its peak memory",
      ours: format(ours.megabytes, "MB"),
      peer: format(bare.megabytes, "MB"),
      ratio: `+${addedMegabytes.toFixed(1)} MB`,
      target: "+10 MB",
      isMet: addedMegabytes <= 10,
    };
  }
}
