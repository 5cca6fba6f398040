import { join } from "node:path";
import { packageRoot } from "../../harness/sandbox.js";

/** Pi's arguments for `/gate`, which puts up or takes down a gate that lets only reading through. */
export function gateArguments(sandbox) {
  const source = `import { raiseGate } from ${JSON.stringify(join(packageRoot, "js/pi/gate.ts"))};
    export default (pi) => {
      let lower;
      const gate = async ({ tool, input, isReadOnly }) =>
        isReadOnly || input.command === "ls" || input.action === "list" ? undefined : "Held: " + tool;
      pi.registerCommand("gate", { handler: async () => { lower = lower ? lower() : raiseGate(pi, gate); } });
    };`;
  return ["-e", sandbox.write(join(sandbox.root, "gate.ts"), source)];
}
