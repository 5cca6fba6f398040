import { Host } from "../addon/host.ts";
import { announceProblems, definePart } from "../pi/part.ts";
import { projectSettingsFile, userSettingsFile } from "../pi/settings.ts";
import type { AgentStatus, ProviderStatus, Question, Signal } from "./types.ts";

export default definePart("acp", async (pi, addon) => {
  const settingsPath = userSettingsFile();
  const host = new Host<Question, Signal>();
  const native = new addon.NativeAcpProvider(settingsPath, host.callback);

  const status: ProviderStatus = JSON.parse(native.status());
  announceProblems(pi, status.problems);
  // The rest is loaded only for those who use it.
  if (status.agents.length > 0) {
    const { registerAcp } = await import("./register.ts");
    registerAcp(pi, native, host);
  }

  return async (context) => {
    const { agents, autoApprove, problems }: ProviderStatus = JSON.parse(native.status());
    const projectPath = projectSettingsFile(context.cwd);
    const projectProblem =
      projectPath === settingsPath ? null : await native.projectProblem(projectPath);
    const lines =
      agents.length === 0
        ? [`No agents configured. Add them under acp.agents in ${settingsPath}.`]
        : [
            ...agents.map(describeAgent),
            `Permissions: ${autoApprove ? "approved once each" : "asked"}.`,
          ];
    return { lines, problems: projectProblem ? [...problems, projectProblem] : problems };
  };
});

function describeAgent({ key, name, pid, failure }: AgentStatus): string {
  const stopped = failure ? `failed to start. ${failure}` : "starts on first use";
  return `acp/${key} (${name}): ${pid ? `running, pid ${pid}` : stopped}`;
}
