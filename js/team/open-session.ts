// Making a teammate's Pi session out of what the main session has.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import {
  type AgentSession,
  type CreateAgentSessionOptions,
  createAgentSession,
  createBashToolDefinition,
  DefaultResourceLoader,
  type ExtensionAPI,
  getAgentDir,
  SessionManager,
  SettingsManager,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { isReadOnly, judgeByGate } from "../pi/gate.ts";
import { guardCalls } from "../pi/toolbox.ts";
import { startFeatures } from "../sdk/apply.ts";
import { compositionOf, startComposition } from "../sdk/composition.ts";
import { buildPipaApi } from "../sdk/session.ts";
import { seatAgents } from "./agent-seat.ts";
import type { Crew } from "./crew.ts";
import { findModel } from "./models.ts";
import { PermissionFeature } from "./permission-feature.ts";
import type { Launch } from "./protocol.ts";
import { PROCESS_MARK, type TeammateSession } from "./teammate-session.ts";

export async function openSession(
  crew: Crew,
  teammate: TeammateSession,
  launch: Launch,
): Promise<AgentSession> {
  const { context } = crew.main;
  const { cwd } = launch;
  const { resources } = compositionOf(crew.main).family;
  const settings = {
    ...crew.pi.getSettings(),
    packages: [],
    extensions: [],
    prompts: [],
    themes: [],
  };
  const settingsManager = SettingsManager.inMemory(settings, {
    projectTrusted: context.isProjectTrusted(),
  });
  const resourceLoader = new DefaultResourceLoader({
    cwd,
    agentDir: getAgentDir(),
    settingsManager,
    // Every installed extension would start again, for each teammate.
    noExtensions: true,
    noPromptTemplates: true,
    noThemes: true,
    noSkills: resources !== undefined,
    noContextFiles: resources !== undefined,
    skillsOverride: (found) => ({ ...found, skills: resources?.skills ?? found.skills }),
    agentsFilesOverride: (found) => ({ agentsFiles: resources?.contextFiles ?? found.agentsFiles }),
    appendSystemPromptOverride: (found) => [...found, launch.prompt],
    extensionFactories: [
      (pi) => compose(pi, crew, teammate),
      (pi) => seatAgents(pi, crew, teammate.identity, launch.prompt),
    ],
  });
  const [sessionManager] = await Promise.all([
    openHistory(crew, teammate, launch),
    resourceLoader.reload(),
  ]);

  const bash = createBashToolDefinition(cwd, {
    commandPrefix: settingsManager.getShellCommandPrefix(),
    shellPath: settingsManager.getShellPath(),
    spawnHook: (spawn) => ({
      ...spawn,
      env: { ...spawn.env, [PROCESS_MARK]: teammate.identity.id },
    }),
  });
  const { session } = await createAgentSession({
    cwd,
    // Pi offers no other way to share providers, virtual models and a key from `--api-key`.
    modelRuntime: Reflect.get(context.modelRegistry, "runtime"),
    model: findModel(context, launch.model),
    thinkingLevel: (launch.thinking ?? undefined) as CreateAgentSessionOptions["thinkingLevel"],
    tools: launch.tools,
    customTools: [bash as ToolDefinition],
    resourceLoader,
    sessionManager,
    settingsManager,
  });
  await session.bindExtensions({
    mode: "print",
    // A run that cannot start ends with no event but this.
    onError: ({ event, error }) =>
      event === "send_message" ? teammate.fail(error) : crew.warn(`${launch.name}: ${error}`),
  });
  return session;
}

/** The file that holds the history of the teammate in `folder`, if it has one yet. */
export async function historyFile(folder: string): Promise<string | undefined> {
  const name = (await readdir(folder).catch(() => [])).find((name) => name.endsWith(".jsonl"));
  return name && join(folder, name);
}

async function openHistory(
  { main }: Crew,
  { identity: { id } }: TeammateSession,
  { folder, cwd }: Launch,
): Promise<SessionManager> {
  const { sessionManager } = main.context;
  if (!sessionManager.getSessionFile()) {
    return SessionManager.inMemory(cwd, { id });
  }
  const file = await historyFile(folder);
  return file ? SessionManager.open(file, folder, cwd) : SessionManager.create(cwd, folder, { id });
}

/** A teammate has the features that its main session has, and is always guarded. */
function compose(pi: ExtensionAPI, crew: Crew, { identity, seat }: TeammateSession): void {
  const { family, features } = compositionOf(crew.main);
  startComposition(pi, identity, family);
  pi.on("session_start", (event, context) => {
    seat.attach(pi, context);
    const Features = [
      ...features.filter((slot) => slot.isOn()).map((slot) => slot.Feature),
      PermissionFeature,
    ];
    return startFeatures(
      pi,
      buildPipaApi(pi, context),
      event,
      Features.map((Feature) => ({ Feature, isOn: () => true })),
    );
  });
  pi.on("tool_call", (event, context) => judgeByGate(crew.pi, pi, event, context));
  guardCalls(pi, async ({ toolName, input }) => {
    if (identity.isStopping) {
      return undefined;
    }
    const [action, path, command] = ["action", "path", "command"]
      .map((key) => Object(input)[key])
      .map((value) => (typeof value === "string" ? value : undefined));
    const call = {
      tool: toolName,
      action,
      path,
      command,
      isReadOnly: isReadOnly(pi, toolName),
    };
    const reason = await crew.send<string | null>(identity.id, { type: "toolCall", ...call });
    return reason ? { block: true, reason } : undefined;
  });
}
